/** Orders in which pods reach the scheduler. Each is a list with one workload index for each pod. */
import { groupBy, maxOf, minBy, sortBy, sumOf } from "../model/collections.ts";
import { type Random, shuffled } from "../model/random.ts";
import { type Pods, podList } from "./cluster.ts";
import type { Roster } from "./roster.ts";

/** One by one, as when a drained node's pods come back. */
export function shuffledPods(pods: Pods, random: Random): number[] {
  return shuffled(podList(pods), random);
}

/** Each workload's pods together, as when manifests are applied. */
export function shuffledBursts(pods: Pods, random: Random): number[] {
  return podList(new Map(shuffled(pods, random)));
}

/** The order that an operator with full control would choose: pods that depend on others, then by size. */
export function hardestFirst(roster: Roster, pods: Pods): number[] {
  const [cpu, memory] = [0, 1].map((r) => sumOf(pods, ([w, count]) => count * roster.sizes[w][r]) || 1);
  const difficulty = (w: number): number => {
    const [ownCpu, ownMemory, , ...others] = roster.sizes[w];
    const isChoosy = roster.access[w] !== roster.derived(commonestAccess) || maxOf(others, Number) > 0;
    return (
      4 * Number(roster.filters[w].length > 0) +
      2 * Number(isChoosy) +
      Math.max(ownCpu / cpu, ownMemory / memory)
    );
  };
  return podList(new Map(sortBy(pods, ([w]) => -difficulty(w))));
}

function commonestAccess({ regular, access }: Roster): number | undefined {
  return minBy(
    groupBy(regular, (w) => access[w]),
    ([, some]) => -some.length,
  )?.[0];
}
