/** What the pool formats need to know of advice. `Advice` has all of it. */
import type { Labels } from "../model/labels.ts";
import type { CapacityType, Taint } from "../model/node.ts";
import type { Resources } from "../model/resources.ts";
import type { Warning } from "../model/snapshot.ts";
import { listOf } from "../model/text.ts";

export interface PlannedPool {
  name: string;
  instanceType: string;
  capacityType: CapacityType;
  count: number;
  capacity: Resources;
  allocatable: Resources;
  labels: Labels;
  taints: Taint[];
  zones: string[];
  basedOn: string[];
}

export interface PoolAdvice {
  prices: { provider: string | null; region: string | null };
  partial: string[];
  current: { pools: PlannedPool[] } | null;
  plan: {
    pools: PlannedPool[];
    nodes: { pool: string; zone: string | null }[];
    fit: string;
    keepsToday: boolean;
    timedOut: boolean;
    zonesMatter: boolean;
    patches: object[];
  };
  unschedulable: { workload: string }[];
  warnings: Warning[];
}

/** Why pods may stay Pending on a cluster that is made to match this plan. */
export function doubtsAbout({ partial, plan, unschedulable, warnings }: PoolAdvice): string[] {
  return [
    partial.length > 0 && `The plan is for a part of the cluster only: ${listOf(partial)}.`,
    unschedulable.length > 0 &&
      `The plan has no room for ${listOf(
        unschedulable.map(({ workload }) => workload),
        3,
      )}.`,
    plan.timedOut &&
      plan.fit === "packed" &&
      "The time limit ended the search, and the plan was not fitted to the scheduler.",
    warnings.some(({ code }) => code === "fit-not-reached") &&
      "The scheduler may leave pods Pending on this plan.",
  ].filter((doubt) => typeof doubt === "string");
}

/** What the reader of a sound plan must still know before applying it. */
export function cautionsAbout({ plan }: PoolAdvice): string[] {
  return [
    plan.timedOut && "The time limit ended the search, so a cheaper plan may exist.",
    plan.fit === "packed" && "This plan is only packed: the scheduler may not find its placement.",
    plan.patches.length > 0 &&
      "This plan holds only with its workload patches, which are no part of these pools.",
  ].filter((caution) => typeof caution === "string");
}
