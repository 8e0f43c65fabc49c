/** What keeps an autoscaler from draining a node. */
import { sumOf } from "../model/collections.ts";
import type { DisruptionBudget } from "../model/snapshot.ts";
import { scaled, type Workload } from "../model/workload.ts";
import type { Cluster } from "../scheduling/cluster.ts";
import type { Roster } from "../scheduling/roster.ts";

const EVICTABLE_KINDS = new Set([
  "Deployment",
  "ReplicaSet",
  "ReplicationController",
  "StatefulSet",
  "Job",
  "CronJob",
  "Rollout",
]);
/** Pods below this priority cause no scale-up and block no scale-down. */
const EXPENDABLE_BELOW = -10;

export function isExpendable({ pod }: Workload): boolean {
  return pod.priority < EXPENDABLE_BELOW;
}

/** For each workload under a budget that allows no eviction even when every pod is healthy, that budget. */
export function frozenByBudgets(roster: Roster, budgets: DisruptionBudget[]): Map<number, DisruptionBudget> {
  const frozen = new Map<number, DisruptionBudget>();
  for (const budget of budgets) {
    const { selector, namespace, minAvailable, maxUnavailable } = budget;
    const members = roster
      .matching({ selector, namespaces: [namespace], namespaceSelector: null })
      .filter((w) => !roster.isDaemon(w));
    const pods = sumOf(members, (w) => roster.workloads[w].replicas);
    const allowed =
      maxUnavailable === undefined ? pods - scaled(minAvailable ?? 0, pods) : scaled(maxUnavailable, pods);
    for (const w of allowed <= 0 ? members : []) frozen.set(w, budget);
  }
  return frozen;
}

/** Budgets aside. The rule on kube-system pods lapses after an hour since 1.33, so it never holds a settled cluster. */
export function blocksClusterAutoscaler(workload: Workload, skipsLocalStorage: boolean): boolean {
  const { kind, pod } = workload;
  if (isExpendable(workload)) return false;
  return pod.safeToEvict === undefined
    ? !EVICTABLE_KINDS.has(kind) || (skipsLocalStorage && pod.usesLocalStorage)
    : !pod.safeToEvict;
}

/** Whether the pods, one entry for each, find room on the cluster's nodes by first fit. Leaves the cluster as it was. */
export function wouldFit(cluster: Cluster, pods: number[]): boolean {
  const moves: [workload: number, node: number][] = [];
  const fits = pods.every((workload) => {
    const node = cluster.present.find(cluster.filter(workload));
    if (node === undefined) return false;
    cluster.place(workload, node);
    return moves.push([workload, node]);
  });
  for (const [workload, node] of moves) cluster.place(workload, node, -1);
  return fits;
}
