/** Replays a load curve through the HPA, the scheduler and the node autoscaler, on today's pools and on the recommended ones. */
import type { Advice } from "../advise/advice.ts";
import { type AdviseHooks, study } from "../advise/advise.ts";
import type { AdviseOptions } from "../advise/options.ts";
import type { Catalog } from "../model/catalog.ts";
import { type PricedNode, roundMoney } from "../model/priced-node.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { LoadCurve } from "./curve.ts";
import { type LoadOptions, loadsOf } from "./loads.ts";
import { rivalAssumptions, warningsOf } from "./notes.ts";
import type { Replay, Run } from "./replay.ts";
import { rivalsOf } from "./rivals.ts";
import { type Course, runThrough } from "./run.ts";

/** Each option is the flag of the same name; docs/simulate.md has their meanings and defaults. */
export interface SimulateOptions extends AdviseOptions, LoadOptions {
  nodeStartupSeconds?: number;
  podStartupSeconds?: number;
  scaleDownDelaySeconds?: number;
}

const DEFAULT_NODE_STARTUP_SECONDS = 120;
const DEFAULT_POD_STARTUP_SECONDS = 30;
const SAMPLE_MINUTES = [1, 2, 5, 10, 15, 30, 60, 120];
const LONGEST_SAMPLE_MINUTES = 240;
const MAX_SAMPLES = 360;

/** `isOutOfTime` only ends the search for the plan. */
export async function simulate(
  snapshot: Snapshot,
  catalog: Catalog,
  curve: LoadCurve,
  options: SimulateOptions = {},
  { isOutOfTime }: Pick<AdviseHooks, "isOutOfTime"> = {},
): Promise<Replay> {
  const { loads, assumptions, warnings } = loadsOf(curve, snapshot, options);
  // The autoscaler's settings come with the baselines, and nothing here shows an explanation.
  const planning = { ...options, baselines: undefined, explain: false, whyNot: undefined };
  const found = await study(snapshot, catalog, planning, { isOutOfTime });
  const { advice } = found;
  // Today's run needs today's requests, and of a plan for them only its zones.
  const present = options.rightsize
    ? await study(
        snapshot,
        catalog,
        { ...planning, rightsize: undefined, fit: "packed", baselines: [] },
        { isOutOfTime },
      )
    : found;
  for (const { workload } of advice.unschedulable) loads.delete(workload);
  const planned = new Set(found.task.market.scope.workloads.map(({ id }) => id));
  const followers = snapshot.workloads.filter(({ id }) => loads.has(id));
  const dormant = followers
    .filter(({ id }) => !planned.has(id))
    .map((workload) => ({ ...workload, replicas: 1 }));

  const { course, assumption } = courseOf(curve, catalog, options);
  const hourlyCostOf = (nodes: PricedNode[]): number => found.task.market.tariff.totalOf(nodes);
  const rivals = rivalsOf(present, found, dormant, options.scaleDownDelaySeconds);
  const runs = rivals.map(
    ({ name, autoscaler, scaler }): Run => ({
      name,
      autoscaler,
      ...runThrough(scaler, { ...course, loads, hourlyCostOf }),
    }),
  );
  return {
    schemaVersion: 1,
    prices: advice.prices,
    start: curve.start,
    durationMinutes: course.durationSeconds / 60,
    sampleMinutes: course.sampleSeconds / 60,
    runs,
    saving: savingOf(runs, advice),
    unschedulable: advice.unschedulable,
    assumptions: [
      ...assumptions,
      assumption,
      ...rivalAssumptions(rivals),
      ...(options.rightsize
        ? ["Only the recommended run has the new requests and autoscaler targets (--rightsize)."]
        : []),
    ],
    warnings: [...warnings, ...warningsOf(followers, runs), ...advice.warnings],
  };
}

/** The times of a replay, and a sentence on those that are assumed. */
function courseOf(
  { durationSeconds }: LoadCurve,
  { types }: Catalog,
  { nodeStartupSeconds, podStartupSeconds = DEFAULT_POD_STARTUP_SECONDS }: SimulateOptions,
): { course: Omit<Course, "loads" | "hourlyCostOf">; assumption: string } {
  const sampleMinutes =
    SAMPLE_MINUTES.find((each) => durationSeconds / 60 / each <= MAX_SAMPLES) ?? LONGEST_SAMPLE_MINUTES;
  const stated = new Map(
    types.flatMap(({ name, startupMinutes }) =>
      nodeStartupSeconds === undefined && startupMinutes !== undefined ? [[name, 60 * startupMinutes]] : [],
    ),
  );
  const usualSeconds = nodeStartupSeconds ?? DEFAULT_NODE_STARTUP_SECONDS;
  return {
    course: {
      durationSeconds,
      sampleSeconds: 60 * sampleMinutes,
      podStartupSeconds,
      nodeStartupSecondsOf: ({ instanceType }) => stated.get(instanceType) ?? usualSeconds,
    },
    assumption: `A node takes ${usualSeconds} s${stated.size > 0 ? ", or what the catalog says," : ""} to start and a pod ${podStartupSeconds} s (--node-startup, --pod-startup).`,
  };
}

function savingOf([before, after]: Run[], advice: Advice): Replay["saving"] {
  const isPlanComparable = advice.saving || before.name === "baseline" || !advice.current;
  // A cluster that leaves pods without a node is cheap for the wrong reason.
  const runsAsMany = after.pendingPodsAtEnd <= before.pendingPodsAtEnd;
  if (!isPlanComparable || !runsAsMany || !before.totalCost || after.totalCost === null) return null;
  return {
    totalCost: roundMoney(before.totalCost - after.totalCost),
    share: Number((1 - after.totalCost / before.totalCost).toFixed(4)),
  };
}
