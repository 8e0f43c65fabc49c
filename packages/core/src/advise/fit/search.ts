/** The cheapest fleet that a judge passes: grow one that holds, then trade its nodes for cheaper ones while it still does. */

import { groupBy, increment, isDefined, sortBy } from "../../model/collections.ts";
import type { SearchContext } from "../../optimize/context.ts";
import { type Counts, isCheaper, priceOfCounts } from "../../optimize/problem.ts";
import type { FleetQuestion } from "../../optimize/terms/model.ts";
import { TermSearch } from "../../optimize/terms/search.ts";
import type { Effort } from "./effort.ts";
import type { FleetSpace } from "./fleet-space.ts";
import { grow } from "./grow.ts";
import type { Judge } from "./judge.ts";
import { refillsOf, releasesOf } from "./refills.ts";

export interface FitSearch {
  space: FleetSpace;
  judge: Judge;
  effort: Effort;
  /** The search ends at this cost. */
  floor: number;
}

/** A fleet must pass this many orders to be worth the full test. */
const SCREENING_ORDERS = 24;
/** In scheduler steps, the work of listing the refills of one release. */
const LISTING_STEPS = 100_000;
const SMALLEST_STEP = 0.002;
const STEP_GROWTH = 1.3;
const MAX_BROADENING = 16;
/** The shares of the budget that are left when further starts are given up, and when the careful descent begins. */
const RESERVE = { starts: 0.85, careful: 0.55 };
const BISECTION_ROUNDS = 9;

/** The cheapest fleet that passed, then dearer ones to fall back on. Empty if none passed. */
export function searchFit(context: SearchContext, search: FitSearch, starts: Counts[]): Counts[] {
  const { space, judge, effort, floor } = search;
  const descent = new Descent(context, search);
  const screening = Math.min(SCREENING_ORDERS, Math.max(3, Math.ceil(judge.orderCount / 4)));
  let first: Counts | undefined;
  for (const start of starts) {
    if (first && !descent.hasLeft(RESERVE.starts)) break;
    first = grow(space, judge, start, screening, first && priceOfCounts(first)) ?? first;
  }
  if (!first) return [];

  // A quick descent overshoots. Its lowest rung that passes the full test is where the careful one starts.
  const quick = descent.run(first, screening, RESERVE.careful, (1 - floor / priceOfCounts(first)) / 3);
  if (context.isOutOfTime()) return quick;
  const passes = (counts: Counts): boolean =>
    screening >= judge.orderCount || descent.passes(counts, judge.orderCount);
  const sound = quick.find(passes) ?? grow(space, judge, quick[0]);
  if (!sound) return [];
  const dearer = quick.filter((counts) => priceOfCounts(counts) > priceOfCounts(sound));
  const ladder = [...descent.run(sound, judge.orderCount, 0, 0.01), ...dearer];
  return effort.margin > 0 ? [withMargin(ladder[0], effort.margin)] : ladder;
}

/** Like `searchFit`, from a start that a MIP proposes: growing a fleet by its prices would mostly break the terms. */
export function searchUnderTerms(
  context: SearchContext,
  search: FitSearch,
  question: FleetQuestion,
): Counts[] {
  const { space, judge } = search;
  const descent = new Descent(context, search);
  const { held } = new TermSearch(
    context,
    question,
    (counts) => (descent.passes(counts, judge.orderCount) ? "holds" : "fails"),
    () => !descent.hasLeft(RESERVE.careful),
  ).bisect(BISECTION_ROUNDS);
  const starts = [held[0], todaysCounts(question)].filter(isDefined);
  const better = searchFit(context, search, starts);
  return [
    ...better,
    ...held.filter((counts) => better.every((each) => space.keyOf(each) !== space.keyOf(counts))),
  ];
}

/** Under a change budget, today's fleet is lawful and mostly holds, however few of the proposals do. */
function todaysCounts({ bins, terms: { changes, given } }: FleetQuestion): Counts | undefined {
  if (!changes) return undefined;
  const open = new Map(changes.today);
  for (const [bin, count] of given) increment(open, changes.kindOf(bin), -count);
  const byKind = groupBy(bins, changes.kindOf);
  return new Map(
    [...open].flatMap(([kind, count]) => (byKind.get(kind) ?? []).slice(0, 1).map((bin) => [bin, count])),
  );
}

function withMargin(counts: Counts, margin: number): Counts {
  return new Map(Array.from(counts, ([bin, count]) => [bin, Math.round(count * (1 + margin))]));
}

class Descent {
  readonly #failed = new Set<string>();
  readonly #stepsBefore: number;
  #listingSteps = 0;

  constructor(
    private readonly context: SearchContext,
    private readonly search: FitSearch,
  ) {
    this.#stepsBefore = search.judge.steps;
  }

  hasLeft(share: number): boolean {
    const { judge, effort } = this.search;
    const spent = judge.steps - this.#stepsBefore + this.#listingSteps;
    return spent < (1 - share) * effort.searchSteps && !this.context.isOutOfTime();
  }

  /** A fleet that fails is never tried again. */
  passes(counts: Counts, orderCount: number): boolean {
    const { space, judge } = this.search;
    const fleet = space.nodesOf(counts);
    if (fleet && !judge.failure(fleet, orderCount)) return true;
    this.#failed.add(space.keyOf(counts));
    return false;
  }

  /** Takes large steps while they succeed, and smaller and broader ones when they fail. */
  run(start: Counts, orderCount: number, reserve: number, firstStep: number): Counts[] {
    const { effort, floor } = this.search;
    const breadth = Math.min(100, Math.max(2, effort.searchSteps / effort.stepsPerOrder / 100));
    const ladder = [start];
    for (let step = firstStep, broadening = 1; this.hasLeft(reserve) && broadening <= MAX_BROADENING; ) {
      const cost = priceOfCounts(ladder[0]);
      if (!isCheaper(floor, cost)) break;
      const ceiling = Math.min(cost, Math.max(floor * (1 + 1e-6), cost * (1 - step)));
      const better = this.#improve(ladder[0], ceiling, Math.ceil(broadening * breadth), orderCount, reserve);
      if (better) ladder.unshift(better);
      if (better) step *= STEP_GROWTH;
      else if (step > 0) step = step / 2 < SMALLEST_STEP ? 0 : step / 2;
      else [step, broadening] = [4 * SMALLEST_STEP * broadening, 4 * broadening];
    }
    return ladder;
  }

  /** The first of the roomiest fleets under the ceiling that passes. */
  #improve(
    counts: Counts,
    ceiling: number,
    breadth: number,
    orderCount: number,
    reserve: number,
  ): Counts | undefined {
    const { space } = this.search;
    const isNew = (refill: Counts): boolean => !this.#failed.has(space.keyOf(refill));
    const releases = releasesOf(space, counts);
    const lists = releases.flatMap((release) => refillsOf(space, counts, release, ceiling, 2 * breadth));
    this.#listingSteps += LISTING_STEPS * releases.length;
    let left = breadth;
    for (const refill of inTurns(lists)) {
      if (!isNew(refill)) continue;
      if (left-- === 0 || !this.hasLeft(reserve)) break;
      if (this.passes(refill, orderCount)) return refill;
    }
    return undefined;
  }
}

/** The best of each list, then the second best of each, and so on. */
function inTurns(lists: Counts[][]): Counts[] {
  const ranked = lists.flatMap((list) => list.map((refill, rank) => ({ refill, rank })));
  return sortBy(ranked, ({ rank }) => rank).map(({ refill }) => refill);
}
