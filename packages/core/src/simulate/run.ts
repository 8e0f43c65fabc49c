/** Steps one cluster through the curve. */
import { HPA_SYNC_SECONDS } from "../autoscalers/hpa.ts";
import { groupBy } from "../model/collections.ts";
import type { PricedNode } from "../model/priced-node.ts";
import { podsOf } from "../scheduling/placement.ts";
import type { Load } from "./loads.ts";
import type { NodeScaler } from "./node-scalers.ts";
import { Recorder } from "./record.ts";
import type { Run } from "./replay.ts";
import { ScaledWorkload } from "./scaled-workload.ts";
import { TimedCluster } from "./timed-cluster.ts";

export interface Course {
  loads: Map<string, Load>;
  durationSeconds: number;
  sampleSeconds: number;
  podStartupSeconds: number;
  nodeStartupSecondsOf: (node: PricedNode) => number;
  /** The bill for an hour of these nodes. */
  hourlyCostOf: (nodes: PricedNode[]) => number;
}

export function runThrough(scaler: NodeScaler, course: Course): Omit<Run, "name" | "autoscaler"> {
  const { durationSeconds, sampleSeconds, podStartupSeconds } = course;
  const cluster = new TimedCluster(scaler, course.nodeStartupSecondsOf);
  const scaled = scaledWorkloadsOf(scaler, course.loads);
  const recorder = new Recorder(scaled, durationSeconds, sampleSeconds);
  let bill = { revision: -1, nodes: 0, hourlyCost: 0 };
  for (let now = 0; now < durationSeconds; now += HPA_SYNC_SECONDS) {
    const changed = scaled.filter((each) => each.sync(now));
    const evicted = cluster.advance(now, changed.length > 0);
    for (const workload of scaled) workload.observe(evicted, now + podStartupSeconds);
    if (bill.revision !== cluster.revision) {
      const { revision, billedNodes } = cluster;
      const isPriced = billedNodes.every(({ hourlyPrice }) => hourlyPrice !== null);
      bill = {
        revision,
        nodes: billedNodes.length,
        hourlyCost: isPriced ? course.hourlyCostOf(billedNodes) : Number.NaN,
      };
    }
    const seconds = Math.min(HPA_SYNC_SECONDS, durationSeconds - now);
    recorder.add({ ...bill, atSeconds: now, seconds, pending: scaler.simulation.pending, evicted });
  }
  return recorder.run;
}

/** Each starts with today's replicas, ready, even where the plan was made for another count. */
function scaledWorkloadsOf({ simulation }: NodeScaler, loads: Map<string, Load>): ScaledWorkload[] {
  const { regular, workloads } = simulation.cluster.roster;
  const indexes = groupBy(regular, (w) => workloads[w].id);
  const placed = podsOf(simulation.cluster.placement());
  const scaled = [...loads].flatMap(([id, load]) => {
    const variants = indexes.get(id);
    const autoscaling = variants && workloads[variants[0]].autoscaling;
    if (!autoscaling) return [];
    const workload = new ScaledWorkload(simulation, variants, autoscaling, load, placed);
    workload.resize(load.todaysReplicas);
    return [workload];
  });
  simulation.schedule();
  for (const workload of scaled) workload.observe(new Map(), Number.NEGATIVE_INFINITY);
  return scaled;
}
