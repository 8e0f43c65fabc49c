import type { BatchPlan } from "@nodemix/core";
import { MINUTE_MILLIS } from "@nodemix/core/model/time";
import { Command, Flags, type Interfaces } from "@oclif/core";
import { billingFlags, billingFrom } from "../flags/billing.ts";
import { durationMillis, inputFlags, priceFlags, reworded } from "../flags/common.ts";
import { planFlags } from "../flags/plan.ts";
import { catalogOf } from "../input/catalog.ts";
import { EXIT_FINDINGS } from "../output/failure.ts";
import { Progress } from "../output/progress.ts";
import { BATCH_FORMATS, renderBatch } from "../render/batch.ts";
import { printWarnings } from "../render/text.ts";
import { Solver } from "../solve/solver.ts";

const plan = { helpGroup: "PLAN" };

export class Batch extends Command {
  static override summary = "Find the cheapest machines for a set of jobs";
  static override description =
    "Places each job on one instance, which costs its price times its longest job. Exits with 1 if some job fits nowhere.";
  static override examples = [
    {
      description: "From a CSV with the columns name, cpu, memory, gpu, minutes and, if wanted, count",
      command: "<%= config.bin %> batch -f jobs.csv",
    },
    {
      description: "Kubernetes Jobs, on four spot instances within twelve hours",
      command: "<%= config.bin %> batch -f jobs/ --max-instances 4 --deadline 12h --allow spot",
    },
    {
      description: "A Gantt chart, and what finishing sooner would cost",
      command: "<%= config.bin %> batch -f jobs.csv --max-instances 8 --pareto -o html > plan.html",
    },
  ];
  static override flags = {
    filename: Flags.string({
      char: "f",
      multiple: true,
      required: true,
      allowStdin: false,
      helpValue: "PATH",
      helpGroup: "INPUT",
      summary: "A CSV of jobs, or manifests of Jobs and CronJobs: a file, a folder, or - for stdin",
    }),
    namespace: reworded(inputFlags.namespace, "The namespace of objects that name none"),
    ...priceFlags,
    discount: billingFlags.discount,
    price: billingFlags.price,
    deadline: durationMillis({
      ...plan,
      bareUnit: "m",
      helpValue: "DURATION",
      summary: "By when every job must end, start-up included: minutes, or a duration such as 1h30m",
    }),
    "max-instances": Flags.integer({
      ...plan,
      min: 1,
      helpValue: "N",
      summary: "Rent no more than N instances, and let jobs follow one another on them",
    }),
    pareto: Flags.boolean({ ...plan, summary: "Also show what each earlier end would cost" }),
    raw: Flags.boolean({ ...plan, summary: "Let jobs use a type's whole size, not only its allocatable" }),
    allow: reworded(planFlags.allow, "Kinds of instance that the jobs may use"),
    "time-limit": planFlags["time-limit"],
    output: Flags.option({ options: BATCH_FORMATS })({
      char: "o",
      default: "table",
      summary: "wide lists every instance, csv every job, and html draws a Gantt chart",
    }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(Batch);
    const result = await planWith(flags);
    printWarnings(result.warnings);
    process.stdout.write(await renderBatch(result, flags.output));
    if (result.unschedulable.length > 0) process.exitCode = EXIT_FINDINGS;
  }
}

async function planWith(flags: Interfaces.InferredFlags<typeof Batch.flags>): Promise<BatchPlan> {
  const solver = new Solver();
  const progress = new Progress();
  try {
    const { readBatchJobs } = await import("@nodemix/core/read/batch-jobs");
    const jobs = await readBatchJobs(flags.filename, { namespace: flags.namespace });
    const { withOwnPrices } = await import("@nodemix/core/advise/billing/prices");
    const catalog = withOwnPrices(await catalogOf(flags), billingFrom(flags));
    progress.show("Solving…");
    const options = {
      types: flags.types,
      excludeTypes: flags["exclude-types"],
      allow: flags.allow,
      raw: flags.raw,
      deadlineMinutes: flags.deadline && flags.deadline / MINUTE_MILLIS,
      maxInstances: flags["max-instances"],
      pareto: flags.pareto,
    };
    return await solver.run("batch", { jobs, catalog, options }, flags["time-limit"]);
  } finally {
    progress.clear();
    solver.close();
  }
}
