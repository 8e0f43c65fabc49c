import type { Replay } from "@nodemix/core";
import { Command, Flags } from "@oclif/core";
import { decimal, durationMillis } from "../flags/common.ts";
import { baselineFlags } from "../flags/plan.ts";
import { withProject } from "../flags/project.ts";
import { EXIT_FINDINGS } from "../output/failure.ts";
import { Progress } from "../output/progress.ts";
import { DATA_FORMATS, renderData } from "../render/data.ts";
import { printWarnings } from "../render/text.ts";
import { questionFlags, readQuestion } from "../solve/question.ts";
import { solve } from "../solve/solver.ts";

const FORMATS = ["table", ...DATA_FORMATS, "csv", "html"] as const;
const load = { helpGroup: "LOAD" };
const delay = { ...load, helpValue: "DURATION" };

export class Simulate extends Command {
  static override summary = "Replay a load curve on today's pools and on the recommended ones";
  static override description =
    "Runs models of the HorizontalPodAutoscaler, the scheduler and the node autoscaler, and gives replicas, nodes, Pending time and cost over time. The file has a column of time (minutes, 08:30 or timestamps) and a column named load, or one for each workload. A load of 1 is today's, and 2 is twice that.";
  static override examples = [
    { description: "The current context", command: "<%= config.bin %> simulate --load day.csv" },
    {
      description: "Requests a second, of which today's replicas carry 1200, with slow nodes",
      command: "<%= config.bin %> simulate --load rps.csv --load-today 1200 --node-startup 4m",
    },
    {
      description: "As charts",
      command: "<%= config.bin %> simulate -f apps/ --load day.csv -o html > day.html",
    },
  ];
  static override flags = {
    ...questionFlags,
    "ca-pools": baselineFlags["ca-pools"],
    expander: baselineFlags.expander,
    load: Flags.string({ ...load, required: true, helpValue: "FILE", summary: "The load curve, as CSV" }),
    "load-today": decimal({
      ...load,
      min: 0.001,
      helpValue: "N",
      summary:
        "The value in the file that today's replicas carry. Default: 1, or the first row's if most values are above 20",
    }),
    interpolate: Flags.boolean({
      ...load,
      summary: "Go from row to row in a straight line, and not in a step",
    }),
    "node-startup": durationMillis({
      ...delay,
      summary: "From ordering a node until it takes pods. Default: the catalog's, else 2m",
    }),
    "pod-startup": durationMillis({
      ...delay,
      summary: "From placing a pod until it is ready. Default: 30s",
    }),
    "scale-down-delay": durationMillis({
      ...delay,
      summary: "How long a node must be unneeded before it goes. Default: 10m, or 0s for Karpenter",
    }),
    output: Flags.option({ options: FORMATS })({ char: "o", default: "table", summary: "The format" }),
  };

  async run(): Promise<void> {
    const flags = await withProject((await this.parse(Simulate)).flags);
    const { readTextFile } = await import("@nodemix/core/read/text-file");
    const { parseLoadCurve } = await import("@nodemix/core/simulate/curve");
    const curve = parseLoadCurve(await readTextFile(flags.load), flags.load);
    const { snapshot, catalog, options: planning } = await readQuestion(flags);
    const seconds = (millis: number | undefined): number | undefined => millis && millis / 1000;
    const options = {
      ...planning,
      loadToday: flags["load-today"],
      interpolate: flags.interpolate,
      nodeStartupSeconds: seconds(flags["node-startup"]),
      podStartupSeconds: seconds(flags["pod-startup"]),
      scaleDownDelaySeconds: seconds(flags["scale-down-delay"]),
    };
    const progress = new Progress();
    progress.showOrLog("Planning, and replaying the curve…");
    const replay = await solve(
      "simulate",
      { snapshot, catalog, curve, options },
      flags["time-limit"],
    ).finally(() => progress.clear());
    printWarnings(replay.warnings);
    process.stdout.write(await render(replay, flags.output));
    if (replay.unschedulable.length > 0) process.exitCode = EXIT_FINDINGS;
  }
}

async function render(replay: Replay, format: (typeof FORMATS)[number]): Promise<string> {
  if (format === "json" || format === "yaml") return renderData(replay, format);
  if (format === "html") return (await import("../report/replay-page.ts")).replayPage(replay);
  const { replayCsv, replayTable } = await import("../render/replay.ts");
  return format === "csv" ? replayCsv(replay) : replayTable(replay);
}
