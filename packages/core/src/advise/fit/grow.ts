/** Finds a first fleet that holds, by adding nodes for the pods that a failed order left Pending. */
import { increment, maxOf, minBy, sumOf, unique } from "../../model/collections.ts";
import { type Bin, type Counts, priceOfCounts, typesOf } from "../../optimize/problem.ts";
import type { FleetSpace } from "./fleet-space.ts";
import type { Judge } from "./judge.ts";
import type { Outcome } from "./trial.ts";

const MAX_ROUNDS = 40;
/** Each failure adds more than the one before, so that a start that is far off costs few tests. */
const ACCELERATION = 1.35;
const FIRST_GROWTH = 0.01;

/** Undefined if more nodes of these types do not help, or cost too much. */
export function grow(
  space: FleetSpace,
  judge: Judge,
  start: Counts,
  orderCount?: number,
  ceiling = Number.POSITIVE_INFINITY,
): Counts | undefined {
  const counts = new Map(start);
  for (let round = 0; round < MAX_ROUNDS && counts.size > 0 && priceOfCounts(counts) < ceiling; round++) {
    const fleet = space.nodesOf(counts);
    if (!fleet) {
      // Too few nodes, or one too large beside the others.
      increment(counts, minBy(counts.keys(), ({ cpu }) => -cpu) as Bin);
      continue;
    }
    const failure = judge.failure(fleet, orderCount);
    if (!failure) return counts;
    if (!addNodesFor(space, judge, counts, failure, Math.min(0.25, FIRST_GROWTH * ACCELERATION ** round)))
      return undefined;
  }
  return undefined;
}

/** Adds about `growth` of what the nodes that suit the pods cost. False if no bin takes the pods. */
export function addNodesFor(
  space: FleetSpace,
  judge: Judge,
  counts: Counts,
  { pending }: Outcome,
  growth: number,
): boolean {
  const { market } = judge.trial.task;
  const accepts = (bin: Bin, w: number): boolean => market.acceptsSomewhere(w, space.offerOf(bin));
  const types = typesOf([...counts.keys()]);
  const allowed =
    types.size < space.rules.maxTypes ? space.bins : space.bins.filter(({ type }) => types.has(type));

  for (let waiting = unique(pending); waiting.length > 0; ) {
    const [first] = waiting;
    const present = [...counts.keys()].filter((bin) => accepts(bin, first));
    const spendOn = (bin: Bin): number => bin.price * (counts.get(bin) ?? 0);
    const money = growth * sumOf(present, spendOn);
    // More of what the fleet spends most on keeps its proportions, unless one such node is more than is called for.
    const bin =
      minBy(
        present.filter(({ price }) => price <= 2 * money),
        (each) => -spendOn(each),
      ) ??
      minBy(
        present.length > 0 ? present : allowed.filter((each) => accepts(each, first)),
        ({ price }) => price,
      );
    if (!bin) return false;
    const served = pending.filter((w) => waiting.includes(w) && accepts(bin, w));
    const needed = maxOf(
      bin.capacity.keys(),
      (r) => sumOf(served, (w) => market.roster.sizes[w][r]) / (bin.capacity[r] || 1),
    );
    increment(counts, bin, Math.max(1, Math.round(Math.max(needed / 2, money / bin.price))));
    waiting = waiting.filter((w) => !accepts(bin, w));
  }
  return true;
}
