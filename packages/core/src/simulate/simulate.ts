/** Replays a load curve through the HPA, the scheduler and the node autoscaler, on today's pools and on the recommended ones. */
import { type AdviseHooks, study } from "../advise/advise.ts";
import type { AdviseOptions } from "../advise/options.ts";
import type { Catalog } from "../model/catalog.ts";
import { roundMoney } from "../model/priced-node.ts";
import type { Snapshot, Warning } from "../model/snapshot.ts";
import { listOf, plural } from "../model/text.ts";
import type { LoadCurve } from "./curve.ts";
import { type LoadOptions, loadsOf } from "./loads.ts";
import { lacksRequest } from "./metrics.ts";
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

  const durationMinutes = curve.durationSeconds / 60;
  const sampleMinutes =
    SAMPLE_MINUTES.find((each) => durationMinutes / each <= MAX_SAMPLES) ?? LONGEST_SAMPLE_MINUTES;
  const { nodeStartupSeconds, podStartupSeconds = DEFAULT_POD_STARTUP_SECONDS } = options;
  const stated = new Map(
    catalog.types.flatMap(({ name, startupMinutes }) =>
      startupMinutes === undefined ? [] : [[name, 60 * startupMinutes]],
    ),
  );
  const course: Course = {
    loads,
    durationSeconds: curve.durationSeconds,
    sampleSeconds: 60 * sampleMinutes,
    podStartupSeconds,
    nodeStartupSecondsOf: ({ instanceType }) =>
      nodeStartupSeconds ?? stated.get(instanceType) ?? DEFAULT_NODE_STARTUP_SECONDS,
    hourlyCostOf: (nodes) => found.task.market.tariff.totalOf(nodes),
  };
  const rivals = rivalsOf(present, found, dormant, options.scaleDownDelaySeconds);
  const runs = rivals.map(
    ({ name, autoscaler, scaler }): Run => ({ name, autoscaler, ...runThrough(scaler, course) }),
  );
  const [before, after] = runs;
  // A cluster that leaves pods without a node is cheap for the wrong reason.
  const isComparable =
    (advice.saving || before.name === "baseline" || !advice.current) &&
    after.pendingPodsAtEnd <= before.pendingPodsAtEnd;

  const blind = followers
    .filter((each) => each.autoscaling && lacksRequest(each, each.autoscaling))
    .map(({ id }) => id);
  const startup = `${nodeStartupSeconds ?? DEFAULT_NODE_STARTUP_SECONDS} s${nodeStartupSeconds === undefined && stated.size > 0 ? ", or what the catalog says," : ""}`;
  return {
    schemaVersion: 1,
    prices: advice.prices,
    start: curve.start,
    durationMinutes,
    sampleMinutes,
    runs,
    saving:
      isComparable && before.totalCost && after.totalCost !== null
        ? {
            totalCost: roundMoney(before.totalCost - after.totalCost),
            share: Number((1 - after.totalCost / before.totalCost).toFixed(4)),
          }
        : null,
    unschedulable: advice.unschedulable,
    assumptions: [
      ...assumptions,
      `A node takes ${startup} to start and a pod ${podStartupSeconds} s (--node-startup, --pod-startup).`,
      `A node may go after ${rivals[1].scaler.scaleDownDelaySeconds} s without need (--scale-down-delay).`,
      ...rivals.map(({ assumption }) => assumption),
      ...(options.rightsize
        ? ["Only the recommended run has the new requests and autoscaler targets (--rightsize)."]
        : []),
    ],
    warnings: [
      ...warnings,
      ...blindWarnings(blind),
      ...runs.flatMap(pendingWarnings),
      ...cappedWarnings(after),
      ...advice.warnings,
    ],
  };
}

function blindWarnings(subjects: string[]): Warning[] {
  const message = `The autoscaler of ${listOf(subjects)} cannot use its metric, because a container lacks that request. Add the request.`;
  return subjects.length > 0 ? [{ code: "metric-without-request", message, subjects }] : [];
}

function pendingWarnings({ name, pendingPodsAtEnd }: Run): Warning[] {
  const message = `On ${name === "today" ? "today's" : `the ${name}`} pools, the curve ends with ${plural(pendingPodsAtEnd, "pod")} Pending.`;
  return pendingPodsAtEnd > 0 ? [{ code: "pending-at-end", message }] : [];
}

function cappedWarnings({ workloads }: Run): Warning[] {
  const subjects = workloads.filter(({ minutesCapped }) => minutesCapped > 0).map(({ workload }) => workload);
  const message = `The load needs more than maxReplicas of ${listOf(subjects)}. No choice of nodes helps with that.`;
  return subjects.length > 0 ? [{ code: "max-replicas-reached", message, subjects }] : [];
}
