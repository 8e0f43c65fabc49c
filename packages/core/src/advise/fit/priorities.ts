/**
 * Steering by priority. A large pod that finds no room evicts small ones, which then fill the gaps elsewhere, so the
 * cluster ends up as if the large pods had come first.
 */
import { groupBy, maxOf, minBy, sortBy, sumOf, unique } from "../../model/collections.ts";
import type { Workload } from "../../model/workload.ts";
import { Roster } from "../../scheduling/roster.ts";
import type { Task } from "../plan/task.ts";

/** A controller that could be patched. */
export interface Candidate {
  id: string;
  /** How hard its pods are to place late: their size, and more if they also keep apart. */
  difficulty: number;
  /** Its share of all requests. */
  volume: number;
}

/** A priority for each patched controller, by id. */
export type Priorities = Map<string, number>;

/** Where each kind keeps its pod template. The templates of Jobs and of bare pods cannot be changed. */
const PATCHABLE: Record<string, { apiVersion: string; path: string[] }> = {
  Deployment: { apiVersion: "apps/v1", path: ["spec", "template", "spec"] },
  StatefulSet: { apiVersion: "apps/v1", path: ["spec", "template", "spec"] },
  DaemonSet: { apiVersion: "apps/v1", path: ["spec", "template", "spec"] },
  ReplicaSet: { apiVersion: "apps/v1", path: ["spec", "template", "spec"] },
  ReplicationController: { apiVersion: "v1", path: ["spec", "template", "spec"] },
  CronJob: { apiVersion: "batch/v1", path: ["spec", "jobTemplate", "spec", "template", "spec"] },
};
/** Each tier's pods are about this many times the size of the next one's. */
const TIER_RATIO = 2;
const TIERS = 4;

/** The hardest first. Only workloads at the commonest priority, so that the user's own ranking stands. */
export function candidatesOf({ market: { roster }, pods }: Task, nodeCount: number): Candidate[] {
  const base = basePriority(roster);
  const totals = roster.resources.map((_, r) => sumOf(pods, ([w, count]) => count * roster.sizes[w][r]) || 1);
  const sizeOf = (w: number): number =>
    maxOf(totals.keys(), (r) => (r === 2 ? 0 : roster.sizes[w][r] / totals[r]));
  const volume = sumOf(pods, ([w, count]) => count * sizeOf(w)) || 1;
  const patchable = [...pods].filter(
    ([w]) => roster.workloads[w].pod.priority === base && roster.workloads[w].kind in PATCHABLE,
  );
  const candidates = Array.from(
    groupBy(patchable, ([w]) => roster.workloads[w].id),
    ([id, variants]) => ({
      id,
      difficulty: maxOf(
        variants,
        ([w, count]) =>
          sizeOf(w) * (roster.filters[w].length > 0 ? 1 + 8 * Math.min(1, count / nodeCount) : 1),
      ),
      volume: sumOf(variants, ([w, count]) => count * sizeOf(w)) / volume,
    }),
  );
  return sortBy(candidates, ({ difficulty }) => -difficulty).filter(({ difficulty }) => difficulty > 0);
}

/** DaemonSets go above every tier, or they would be evicted too. */
export function prioritiesFor(roster: Roster, chosen: Candidate[]): Priorities {
  if (chosen.length === 0) return new Map();
  const base = basePriority(roster);
  const tierOf = ({ difficulty }: Candidate): number =>
    Math.min(TIERS - 1, Math.floor(Math.log(chosen[0].difficulty / difficulty) / Math.log(TIER_RATIO)));
  const tiers = unique(chosen.map(tierOf));
  const top = base + tiers.length;
  const daemons = roster.source.daemons.filter(
    ({ kind, pod }) => kind === "DaemonSet" && pod.priority <= top,
  );
  return new Map([
    ...chosen.map((each) => [each.id, top - tiers.indexOf(tierOf(each))] as const),
    ...daemons.map(({ id }) => [id, top + 1] as const),
  ]);
}

export function withPriorities({ source, cautions }: Roster, priorities: Priorities): Roster {
  const raised = (workload: Workload): Workload => {
    const priority = priorities.get(workload.id);
    return priority === undefined
      ? workload
      : { ...workload, pod: { ...workload.pod, priority, preempts: true } };
  };
  return new Roster(
    { ...source, workloads: source.workloads.map(raised), daemons: source.daemons.map(raised) },
    cautions,
  );
}

/** The new PriorityClasses, then a strategic-merge patch for each controller. */
export function patchesFor({ workloads }: Roster, priorities: Priorities): object[] {
  const classNameOf = (value: number): string => `nodemix-${value < 0 ? "minus-" : ""}${Math.abs(value)}`;
  const classes = sortBy(unique(priorities.values()), Number).map((value) => ({
    apiVersion: "scheduling.k8s.io/v1",
    kind: "PriorityClass",
    metadata: { name: classNameOf(value) },
    value,
    description: "Lets larger pods evict smaller ones, so that a tightly packed cluster still fits them.",
  }));
  const byId = new Map(workloads.map((workload) => [workload.id, workload]));
  const patches = sortBy(priorities, ([id]) => id).map(([id, value]) => {
    const { kind, namespace, name } = byId.get(id) as Workload;
    const { apiVersion, path } = PATCHABLE[kind];
    const change = path.reduceRight<object>((inner, key) => ({ [key]: inner }), {
      priorityClassName: classNameOf(value),
    });
    return { apiVersion, kind, metadata: { name, namespace }, ...change };
  });
  return [...classes, ...patches];
}

function basePriority({ source }: Roster): number {
  return (
    minBy(
      groupBy(source.workloads, ({ pod }) => pod.priority),
      ([, some]) => -some.length,
    )?.[0] ?? 0
  );
}
