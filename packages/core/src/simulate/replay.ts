/** The result of `simulate`, and the shape of its `-o json`. Add names, but never rename or remove them. */
import type { Advice, Unschedulable } from "../advise/advice.ts";
import type { BaselineName } from "../advise/options.ts";
import type { Warning } from "../model/snapshot.ts";

export interface Replay {
  schemaVersion: 1;
  prices: Advice["prices"];
  /** Minute 0 in RFC 3339, or as HH:MM if the curve has times of day. Null if it only counts minutes. */
  start: string | null;
  durationMinutes: number;
  /** The time that each sample covers. The last may cover less. */
  sampleMinutes: number;
  /** What the recommendation is compared with, then the recommendation. */
  runs: Run[];
  /** USD over the whole curve. Null if the two runs cannot be compared. */
  saving: { totalCost: number; share: number } | null;
  /** They are left out of the recommended run. */
  unschedulable: Unschedulable[];
  assumptions: string[];
  warnings: Warning[];
}

export interface Run {
  /** `baseline` stands in where the input has no pools, or `--ca-pools` names others. */
  name: "today" | "baseline" | "recommended";
  autoscaler: BaselineName;
  /** USD over the whole curve, and its mean for an hour. Null if a node's price is unknown. */
  totalCost: number | null;
  hourlyCost: number | null;
  /** The time that pods spent without a node, summed over pods. */
  pendingPodMinutes: number;
  longestWaitSeconds: number;
  pendingPodsAtEnd: number;
  /** Pods that were moved so that their node could be removed. */
  evictions: number;
  samples: Sample[];
  /** Those that follow the curve. */
  workloads: WorkloadRun[];
}

/** The load and the counts are the highest of the sample's time, and the cost is its mean. */
export interface Sample {
  minute: number;
  /** A multiple of today's, weighted by today's replicas. */
  load: number;
  /** Of the workloads that follow the curve. */
  replicas: number;
  /** With those that are still starting, which are paid for. */
  nodes: number;
  pendingPods: number;
  pendingPodMinutes: number;
  hourlyCost: number | null;
}

export interface WorkloadRun {
  workload: string;
  /** For each sample. */
  replicas: number[];
  maxReplicas: number;
  pendingPodMinutes: number;
  /** While its ready pods carried over 10% more load than its target. */
  minutesAboveTarget: number;
  /** The part of those in which it had `maxReplicas` and needed more. */
  minutesCapped: number;
}
