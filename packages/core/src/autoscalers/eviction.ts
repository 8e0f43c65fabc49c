/** PodDisruptionBudgets, which keep either autoscaler from draining a node. */
import { sumOf } from "../model/collections.ts";
import type { DisruptionBudget } from "../model/snapshot.ts";
import { scaled } from "../model/workload.ts";
import type { Roster } from "../scheduling/roster.ts";

export function coveredBy(roster: Roster, { selector, namespace }: DisruptionBudget): number[] {
  return roster
    .matching({ selector, namespaces: [namespace], namespaceSelector: null })
    .filter((w) => !roster.isDaemon(w));
}

/** For each workload under a budget that allows no eviction even when every pod is healthy, that budget. */
export function frozenByBudgets(roster: Roster, budgets: DisruptionBudget[]): Map<number, DisruptionBudget> {
  const frozen = new Map<number, DisruptionBudget>();
  for (const budget of budgets) {
    const { minAvailable, maxUnavailable } = budget;
    const members = coveredBy(roster, budget);
    const pods = sumOf(members, (w) => roster.workloads[w].replicas);
    const allowed =
      maxUnavailable === undefined ? pods - scaled(minAvailable ?? 0, pods) : scaled(maxUnavailable, pods);
    for (const w of allowed <= 0 ? members : []) frozen.set(w, budget);
  }
  return frozen;
}
