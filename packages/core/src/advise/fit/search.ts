/** The cheapest fleet that a judge passes: grow one that holds, then trade its nodes for cheaper ones while it still does. */
import { isDefined, minBy, sortBy } from "../../model/collections.ts";
import type { SearchContext } from "../../optimize/context.ts";
import { type Counts, type FleetSpace, priceOfCounts } from "./fleet-space.ts";
import { grow } from "./grow.ts";
import type { Judge } from "./judge.ts";
import { type Refill, refillsOf, releasesOf } from "./refills.ts";

export interface FitSearch {
  space: FleetSpace;
  judge: Judge;
  /** The scheduler steps that it may spend. */
  steps: number;
  /** No fleet that holds costs less. */
  floor: number;
}

/** A fleet must pass this many orders to be worth the full test. */
const SCREENING_ORDERS = 24;
/** The work of listing the refills of one release. */
const LISTING_STEPS = 150_000;
const SMALLEST_STEP = 0.002;

/** Every fleet that passed, the cheapest first. Empty if none did. */
export function searchFit(context: SearchContext, search: FitSearch, starts: Counts[]): Counts[] {
  const { space, judge, floor } = search;
  const screening = Math.min(SCREENING_ORDERS, Math.ceil(judge.orderCount / 4));
  const first = minBy(
    starts.map((start) => grow(space, judge, start, screening)).filter(isDefined),
    priceOfCounts,
  );
  if (!first) return [];

  const limit = judge.steps + search.steps;
  let listingSteps = 0;
  const remaining = (): number => (context.isOutOfTime() ? 0 : limit - judge.steps - listingSteps);
  const tried = new Set<string>();
  const stepsPerOrder = measureOrder(search, first);

  /** The first of the roomiest fleets under the ceiling that passes. */
  const improve = (
    counts: Counts,
    ceiling: number,
    breadth: number,
    orderCount: number,
  ): Counts | undefined => {
    const releases = releasesOf(space, counts);
    listingSteps += LISTING_STEPS * releases.length;
    const lists = releases.map((release) =>
      refillsOf(space, counts, release, ceiling, 4 * breadth).filter(
        (each) => !tried.has(space.keyOf(each.counts)),
      ),
    );
    for (const refill of inTurns(lists).slice(0, breadth)) {
      const key = space.keyOf(refill.counts);
      const fleet = remaining() > 0 && !tried.has(key) ? space.nodesOf(refill.counts) : undefined;
      if (!fleet) continue;
      if (!judge.failure(fleet, orderCount)) return refill.counts;
      tried.add(key);
    }
    return undefined;
  };
  /** Takes large steps while they succeed, and smaller and broader ones when they fail. */
  const descend = (start: Counts, orderCount: number, reserve: number, firstStep: number): Counts[] => {
    const ladder = [start];
    for (let step = firstStep, broadening = 1; remaining() > reserve && broadening <= 16; ) {
      const cost = priceOfCounts(ladder[0]);
      const breadth = Math.ceil(broadening * Math.min(100, Math.max(3, search.steps / stepsPerOrder / 150)));
      const better = improve(ladder[0], Math.max(floor * (1 + 1e-6), cost * (1 - step)), breadth, orderCount);
      if (better && priceOfCounts(better) < cost) ladder.unshift(better);
      else if (step > 0) step = step / 2 < SMALLEST_STEP ? 0 : step / 2;
      else [step, broadening] = [4 * SMALLEST_STEP * broadening, broadening * 4];
      if (cost <= floor * (1 + 1e-6)) break;
    }
    return ladder;
  };

  // A quick descent overshoots. Its lowest rung that passes the full test is where the careful one starts.
  const quick = descend(first, screening, search.steps * 0.6, (1 - floor / priceOfCounts(first)) / 3);
  const sound =
    quick.slice(0, 3).find((counts) => !judge.failure(space.nodesOf(counts) ?? [])) ??
    grow(space, judge, quick[0]);
  return sound ? descend(sound, judge.orderCount, 0, 0.01) : [];
}

function measureOrder({ space, judge }: FitSearch, counts: Counts): number {
  const before = judge.trial.steps;
  judge.trial.run(space.nodesOf(counts) ?? [], 0);
  return judge.trial.steps - before;
}

/** The best of each list, then the second best of each, and so on; the roomiest first within each turn. */
function inTurns(lists: Refill[][]): Refill[] {
  const ranked = lists.flatMap((list) => list.map((refill, rank) => ({ refill, rank })));
  return sortBy(
    sortBy(ranked, ({ refill }) => -refill.roominess),
    ({ rank }) => rank,
  ).map(({ refill }) => refill);
}
