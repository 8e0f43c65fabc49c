/** Steps one cluster through the curve, and keeps the record. */
import { HPA_SYNC_SECONDS } from "../autoscalers/hpa.ts";
import { getOrCreate, groupBy, maxOf, sumOf } from "../model/collections.ts";
import { type PricedNode, roundMoney } from "../model/priced-node.ts";
import { type Pods, podsOf } from "../scheduling/cluster.ts";
import type { Load } from "./loads.ts";
import type { NodeScaler } from "./node-scalers.ts";
import type { Run, Sample, WorkloadRun } from "./replay.ts";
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

/** The HPA's own default tolerance, within which it sees nothing to do. */
const ABOVE_TARGET = 1.1;

export function runThrough(scaler: NodeScaler, course: Course): Omit<Run, "name" | "autoscaler"> {
  const { durationSeconds, sampleSeconds } = course;
  const { simulation } = scaler;
  const cluster = new TimedCluster(scaler, course.nodeStartupSecondsOf);
  const scaled = scaledWorkloadsOf(scaler, course.loads);
  const records = scaled.map(
    ({ variants, autoscaling }): WorkloadRun => ({
      workload: simulation.cluster.roster.workloads[variants[0]].id,
      replicas: [],
      maxReplicas: autoscaling.maxReplicas,
      pendingPodMinutes: 0,
      minutesAboveTarget: 0,
      minutesCapped: 0,
    }),
  );
  const unitDemand = sumOf(scaled, (each) => each.unitDemand) || 1;
  const waits = new Waits();
  const samples: Sample[] = [];
  let fleet = { revision: -1, nodes: 0, hourlyCost: 0 };
  let [evictions, totalCost] = [0, 0];

  for (let now = 0; now < durationSeconds; now += HPA_SYNC_SECONDS) {
    const changed = scaled.filter((each) => each.sync(now));
    const evicted = cluster.advance(now, changed.length > 0);
    evictions += sumOf(evicted.values(), Number);
    if (fleet.revision !== cluster.revision) {
      const { revision, billedNodes } = cluster;
      // An unknown price makes every sum that it enters unknown.
      fleet = {
        revision,
        nodes: billedNodes.length,
        hourlyCost: billedNodes.some(({ hourlyPrice }) => hourlyPrice === null)
          ? Number.NaN
          : course.hourlyCostOf(billedNodes),
      };
    }

    const seconds = Math.min(HPA_SYNC_SECONDS, durationSeconds - now);
    const minutes = seconds / 60;
    const at = Math.floor(now / sampleSeconds);
    const pendingPods = sumOf(simulation.pending.values(), Number);
    const before = samples[at] ?? {
      load: 0,
      replicas: 0,
      nodes: 0,
      pendingPods: 0,
      pendingPodMinutes: 0,
      hourlyCost: 0,
    };
    const shareOfSample = seconds / Math.min(sampleSeconds, durationSeconds - at * sampleSeconds);
    samples[at] = {
      minute: (at * sampleSeconds) / 60,
      load: Math.max(before.load, sumOf(scaled, ({ demand }) => demand) / unitDemand),
      replicas: Math.max(
        before.replicas,
        sumOf(scaled, ({ replicas }) => replicas),
      ),
      nodes: Math.max(before.nodes, fleet.nodes),
      pendingPods: Math.max(before.pendingPods, pendingPods),
      pendingPodMinutes: before.pendingPodMinutes + pendingPods * minutes,
      hourlyCost: (before.hourlyCost ?? 0) + fleet.hourlyCost * shareOfSample,
    };
    totalCost += (fleet.hourlyCost * seconds) / 3600;
    waits.observe(simulation.pending, now, seconds);
    for (const [index, workload] of scaled.entries()) {
      workload.observe(evicted, now + course.podStartupSeconds);
      const record = records[index];
      const { demand, replicas } = workload;
      record.replicas[at] = Math.max(record.replicas[at] ?? 0, replicas);
      record.pendingPodMinutes += workload.countIn(simulation.pending) * minutes;
      if (demand <= ABOVE_TARGET * (replicas - workload.podsAt(now).unready)) continue;
      record.minutesAboveTarget += minutes;
      if (replicas === record.maxReplicas && demand > ABOVE_TARGET * replicas)
        record.minutesCapped += minutes;
    }
  }

  const money = (usd: number | null): number | null =>
    usd === null || Number.isNaN(usd) ? null : roundMoney(usd);
  return {
    totalCost: money(totalCost),
    hourlyCost: money((totalCost * 3600) / durationSeconds),
    pendingPodMinutes: sumOf(samples, ({ pendingPodMinutes }) => pendingPodMinutes),
    longestWaitSeconds: waits.longestSeconds,
    pendingPodsAtEnd: sumOf(simulation.pending.values(), Number),
    evictions,
    samples: samples.map((each) => ({
      ...each,
      load: Number(each.load.toFixed(4)),
      hourlyCost: money(each.hourlyCost),
    })),
    workloads: records,
  };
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

/** Pods of one workload are alike, so the one that has waited longest is taken to leave the queue first. */
class Waits {
  longestSeconds = 0;
  readonly #since = new Map<number, number[]>();

  observe(pending: Pods, now: number, forSeconds: number): void {
    for (const w of this.#since.keys()) if (!pending.has(w)) this.#since.delete(w);
    for (const [w, count] of pending) {
      const queue = getOrCreate(this.#since, w, () => []);
      queue.splice(0, queue.length - count);
      while (queue.length < count) queue.push(now);
    }
    const longest = maxOf(this.#since.values(), ([oldest]) => now + forSeconds - oldest);
    this.longestSeconds = Math.max(this.longestSeconds, longest);
  }
}
