/** Orders in which pods reach the scheduler. Each is a list with one workload index for each pod. */

import { groupBy, maxOf, minBy, sortBy } from "../model/collections.ts";
import { type Random, shuffled } from "../model/random.ts";
import { type Pods, podList } from "./placement.ts";
import { CPU, MEMORY, POD_SLOTS, type Roster } from "./roster.ts";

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
  const shareOf = sharesIn(roster, pods);
  const difficulty = (w: number): number => {
    const others = roster.sizes[w].slice(POD_SLOTS + 1);
    const isChoosy = roster.access[w] !== roster.derived(commonestAccess) || maxOf(others, Number) > 0;
    return 4 * Number(roster.filters[w].length > 0) + 2 * Number(isChoosy) + shareOf(w);
  };
  return podList(new Map(sortBy(pods, ([w]) => -difficulty(w))));
}

/** The order most likely to fail: the largest pods come when nodes are nearly full. */
export function largestLast(roster: Roster, pods: Pods): number[] {
  const shareOf = sharesIn(roster, pods);
  return podList(new Map(sortBy(pods, ([w]) => shareOf(w))));
}

/** Like `largestLast`, but pods that must keep apart or together come after all others, the most numerous last. */
export function choosiestLast(roster: Roster, pods: Pods): number[] {
  return sortBy(largestLast(roster, pods), (w) => (roster.filters[w].length > 0 ? (pods.get(w) ?? 0) : 0));
}

/** One pod's share of all the CPU or of all the memory, whichever is larger. */
export function sharesIn(roster: Roster, pods: Pods): (workload: number) => number {
  const [cpu, memory] = [CPU, MEMORY].map((r) => roster.requestOf(pods, r) || 1);
  return (w) => Math.max(roster.sizes[w][CPU] / cpu, roster.sizes[w][MEMORY] / memory);
}

function commonestAccess({ regular, access }: Roster): number | undefined {
  return minBy(
    groupBy(regular, (w) => access[w]),
    ([, some]) => -some.length,
  )?.[0];
}
