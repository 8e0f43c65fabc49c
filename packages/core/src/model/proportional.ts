/** The rules of the cluster-proportional autoscalers, which size an add-on by the cluster's nodes and cores. */
import { mapValues, sumOf } from "./collections.ts";
import type { Selector } from "./labels.ts";

export interface ClusterSize {
  nodes: number;
  cores: number;
}

/** Amounts are in thousandths of the resource's unit. 0 switches `max` or a `…PerStep` off. */
interface StepRule {
  baseMillis: number;
  maxMillis: number;
  stepMillis: number;
  coresPerStep: number;
  nodesPerStep: number;
}

/** By resource, under Kubernetes' names. */
export type Sides<T> = Record<"requests" | "limits", Record<string, T>>;

/** By container. */
export type VerticalRules = Record<string, Sides<StepRule>>;

export type ReplicaRule = { includeUnschedulableNodes: boolean } & (
  | {
      mode: "linear";
      coresPerReplica: number;
      nodesPerReplica: number;
      min: number;
      max: number;
      preventSinglePointFailure: boolean;
    }
  | { mode: "ladder"; coresToReplicas: Ladder; nodesToReplicas: Ladder }
);

/** Thresholds, in rising order, each with its replicas. */
type Ladder = [number, number][];

export type ProportionalAutoscaler = {
  /** Workload ids. */
  id: string;
  target: string;
} & ({ containers: VerticalRules } | { replicas: ReplicaRule; nodeLabels: Selector });

/** In thousandths. Counts round up to whole steps, so the first step always applies. */
export function amountsFor(
  { requests, limits }: Sides<StepRule>,
  { nodes, cores }: ClusterSize,
): Sides<number> {
  const steps = (count: number, perStep: number): number => (perStep === 0 ? 0 : Math.ceil(count / perStep));
  const amountOf = ({ baseMillis, maxMillis, stepMillis, coresPerStep, nodesPerStep }: StepRule): number =>
    capped(
      baseMillis + stepMillis * Math.max(steps(cores, coresPerStep), steps(nodes, nodesPerStep)),
      maxMillis,
    );
  return { requests: mapValues(requests, amountOf), limits: mapValues(limits, amountOf) };
}

export function replicasFor(rule: ReplicaRule, { nodes, cores }: ClusterSize): number {
  if (rule.mode === "ladder") {
    const rung = (ladder: Ladder, count: number): number =>
      (ladder.findLast(([threshold]) => threshold <= count) ?? ladder[0])?.[1] ?? 0;
    return Math.max(rung(rule.coresToReplicas, cores), rung(rule.nodesToReplicas, nodes));
  }
  const linear = (count: number, perReplica: number): number =>
    perReplica === 0 ? 1 : Math.max(rule.min, capped(Math.ceil(count / perReplica), rule.max));
  const floor = rule.preventSinglePointFailure && nodes > 1 ? 2 : 1;
  return Math.max(floor, linear(cores, rule.coresPerReplica), linear(nodes, rule.nodesPerReplica));
}

/** From each node's CPU. A fraction of a core counts as one. */
export function clusterSizeOf(cpuMillis: number[]): ClusterSize {
  return { nodes: cpuMillis.length, cores: Math.ceil(sumOf(cpuMillis, Number) / 1000) };
}

function capped(value: number, max: number): number {
  return max > 0 ? Math.min(value, max) : value;
}
