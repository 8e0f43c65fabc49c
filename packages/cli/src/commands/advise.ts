import type { Advice, AdviseOptions, Catalog } from "@nodemix/core";
import { BASELINES, FITS, OPT_INS, REPLICA_CHOICES, SURVIVALS } from "@nodemix/core/advise/options";
import { EXPANDER_NAMES } from "@nodemix/core/autoscalers/expanders";
import { EMIT_FORMATS } from "@nodemix/core/pools/emit/formats";
import type { PoolFile } from "@nodemix/core/pools/text/source";
import { Command, Flags, type Interfaces } from "@oclif/core";
import { EXIT_FINDINGS } from "../failure.ts";
import { decimal, inputFlags, LIST, priceFlags } from "../flags.ts";
import { readInput } from "../input.ts";
import { Progress } from "../progress.ts";
import { projectFlags, withProject } from "../project.ts";
import { ADVICE_FORMATS, renderAdvice } from "../render/advice.ts";
import { monthly, printWarnings } from "../render/text.ts";
import { Solver } from "../solver.ts";

const plan = { helpGroup: "PLAN" };
const pools = { helpGroup: "POOL FILE" };
const baseline = { helpGroup: "BASELINE" };

export class Advise extends Command {
  static override summary =
    "Find the cheapest nodes for a cluster, and compare them with today's and an autoscaler's";
  static override description =
    "Reads the live cluster, or manifests with -f, and changes nothing without --write. Exits with 1 if some pod fits no node.";
  static override examples = [
    { description: "The current context", command: "<%= config.bin %> advise" },
    {
      description: "A Helm chart, on GKE",
      command: "helm template ./chart | <%= config.bin %> advise -f - --provider gcp",
    },
    {
      description: "With arm64, and room to lose a node",
      command: "<%= config.bin %> advise --allow arm64 --survive node -o wide",
    },
    {
      description: "A patch for an eksctl file, from the live cluster's pods",
      command: "<%= config.bin %> snapshot | <%= config.bin %> advise -f - -f cluster.yaml -o diff",
    },
  ];
  static override flags = {
    ...inputFlags,
    ...projectFlags,
    ...priceFlags,
    fit: Flags.option({ options: FITS })({
      ...plan,
      summary:
        "scheduler (default): holds on the stock scheduler. steered: after a few workload patches. packed: a placement exists",
    }),
    allow: Flags.option({ options: OPT_INS, ...LIST })({
      ...plan,
      summary: "Kinds of node that every workload may use",
    }),
    "max-types": Flags.integer({
      ...plan,
      min: 0,
      helpValue: "N",
      summary: "Distinct instance types; 0 is no limit. Default: 3, plus what GPUs or selectors force",
    }),
    "min-nodes": Flags.integer({
      ...plan,
      min: 1,
      max: 10_000,
      helpValue: "N",
      summary: "Default: 2. From 2 up, no node has more than half of the CPU",
    }),
    zones: Flags.string({
      ...plan,
      ...LIST,
      helpValue: "ZONE,…",
      summary: "Zones that the plan may use. Default: today's",
    }),
    headroom: decimal({
      ...plan,
      min: 0,
      below: 100,
      helpValue: "PERCENT",
      summary: "CPU and memory to keep free on each node",
    }),
    survive: Flags.option({ options: SURVIVALS })({
      ...plan,
      summary: "Keep room for the loss of any one node or zone",
    }),
    rollouts: Flags.integer({
      ...plan,
      min: 0,
      helpValue: "N",
      summary:
        "Keep room for the N largest rolling updates. Default: 1 if today's pools do not autoscale, else 0",
    }),
    replicas: Flags.option({ options: REPLICA_CHOICES })({
      ...plan,
      summary: "The replica count of autoscaled workloads. Default: current",
    }),
    "node-fee": decimal({
      ...plan,
      min: 0,
      helpValue: "USD",
      summary: "An hourly cost for each node, such as agents, licences and its root disk",
    }),
    explain: Flags.boolean({ ...plan, summary: "Also price each costly rule and opt-in, by solving again" }),
    "why-not": Flags.string({
      ...plan,
      ...LIST,
      helpValue: "TYPE,…",
      summary: "Say why the plan does without these types",
    }),
    "time-limit": decimal({
      ...plan,
      min: 0,
      helpValue: "SECONDS",
      summary: "Then give the best plan so far",
    }),
    baselines: Flags.option({ options: [...BASELINES, "none"] as const, ...LIST })({
      ...baseline,
      summary: "Default: cluster-autoscaler, and karpenter where it is in use",
    }),
    "ca-pools": Flags.string({
      ...baseline,
      ...LIST,
      helpValue: "TYPE,…",
      summary: "Cluster Autoscaler's pools. Default: today's",
    }),
    expander: Flags.option({ options: EXPANDER_NAMES, ...LIST })({
      ...baseline,
      summary: "Its chain of expanders. Default: the cluster's own, else least-waste",
    }),
    output: Flags.option({ options: [...ADVICE_FORMATS, "diff"] as const })({
      char: "o",
      default: "table",
      summary: "nodes prints the plan as Node objects, and diff as a patch for the pool files given to -f",
    }),
    write: Flags.boolean({
      ...pools,
      dependsOn: ["filename"],
      summary: "Edit the pool files given to -f to match the plan",
    }),
    emit: Flags.option({ options: EMIT_FORMATS })({
      ...pools,
      exclusive: ["write", "output"],
      summary: "Print the plan as new pool definitions instead",
    }),
    force: Flags.boolean({
      ...pools,
      summary: "Edit them even for a plan that is partial, unfinished or leaves pods out",
    }),
  };

  async run(): Promise<void> {
    const flags = await withProject((await this.parse(Advise)).flags);
    const poolFiles: PoolFile[] = [];
    const { advice, catalog } = await adviseWith(flags, poolFiles);
    printWarnings(advice.warnings);
    const { output, write, force, emit } = flags;
    if (emit) (await import("../pool-output.ts")).printNewPools(emit, advice, catalog);
    else if (output !== "diff") process.stdout.write(await renderAdvice(advice, output));
    if (output === "diff" || write) {
      const { changePoolFiles } = await import("../pool-output.ts");
      changePoolFiles(poolFiles, advice, catalog, { diff: output === "diff", write, force });
    }
    if (advice.unschedulable.length > 0) process.exitCode = EXIT_FINDINGS;
  }
}

type AdviseFlags = Interfaces.InferredFlags<typeof Advise.flags>;

async function adviseWith(
  flags: AdviseFlags,
  poolFiles: PoolFile[],
): Promise<{ advice: Advice; catalog: Catalog }> {
  const solver = new Solver();
  const progress = new Progress();
  try {
    const snapshot = await readInput(flags, (file) => poolFiles.push(file));
    const { loadCatalog } = await import("@nodemix/core/catalog/load");
    const catalog = await loadCatalog({
      files: flags.catalog,
      provider: flags.provider,
      region: flags.region,
      nodes: snapshot.nodes,
      pools: snapshot.pools,
    });
    progress.show("Solving…");
    const showInterim = ({ plan }: Advice): void =>
      progress.showOrLog(
        `So far: ${plan.nodes.length} nodes for ${monthly(plan.hourlyCost)} a month (${plan.fit}). Refining…`,
      );
    const advice = await solver.advise(
      { snapshot, catalog, options: optionsOf(flags) },
      flags["time-limit"],
      showInterim,
    );
    return { advice, catalog };
  } finally {
    progress.clear();
    solver.close();
  }
}

function optionsOf(flags: AdviseFlags): AdviseOptions {
  return {
    fit: flags.fit,
    types: flags.types,
    excludeTypes: flags["exclude-types"],
    allow: flags.allow,
    maxTypes: flags["max-types"],
    minNodes: flags["min-nodes"],
    zones: flags.zones,
    headroomPercent: flags.headroom,
    survive: flags.survive,
    rollouts: flags.rollouts,
    replicas: flags.replicas,
    explain: flags.explain,
    whyNot: flags["why-not"],
    nodeFee: flags["node-fee"],
    caPools: flags["ca-pools"],
    expanders: flags.expander,
    baselines: flags.baselines?.filter((name) => name !== "none"),
  };
}
