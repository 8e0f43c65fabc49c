/** Chooses the plan for a task: the best of the searches, or today's nodes as they are. */

import { countsLess, isDefined, sortBy, totalOf } from "../../model/collections.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import { mostPaidBy } from "../../model/terms.ts";
import type { SearchContext } from "../../optimize/context.ts";
import { isCheaper } from "../../optimize/problem.ts";
import { nodesIn, type Placed, podsOf } from "../../scheduling/placement.ts";
import { spotGuardOf } from "../fit/spot-guard.ts";
import { DEFAULT_FIT } from "../options.ts";
import { FIT_NOT_REACHED, type Found, findPlan } from "./find.ts";
import { keepToday, withWronglyRefused } from "./keep-today.ts";
import { allPodsOf, narrowed, steadyPodsOf, type Task } from "./task.ts";
import { isLawful, limitingFlags } from "./terms.ts";

/** Its bound is on the whole bill. */
export interface Choice extends Found {
  keepsToday: boolean;
}

/**
 * `onInterim` gets a packed plan while a better-fitting one is still being searched for. Where the terms contradict the
 * other options, the choice breaks them.
 */
export function choose(
  context: SearchContext,
  task: Task,
  today: Placed<PricedNode>[],
  onInterim?: (choice: Choice) => void,
): Choice {
  const { market, terms } = task;
  const settle = (found: Found): Choice => preferToday(context, task, today, billed(task, found));
  const show = (found: Found): void => {
    if (isLawful(terms, found.placement)) onInterim?.(settle(found));
  };
  if (!terms) return settle(findPlan(context, task, show));

  const found = findUnderTerms(context, task, show);
  const choice = settle(found);
  if (choice.keepsToday || keepsPromise(task, found)) return choice;
  const lesser = billed(task, findForFewer(context, task, found));
  if (isLawful(terms, lesser.placement) && leftOut(task, lesser) === 0) return lesser;
  const unfitted = { ...lesser, packedCost: market.billFor(today), warnings: [FIT_NOT_REACHED] };
  return todayInstead(context, task, today, { ...unfitted, fit: "packed" }) ?? lesser;
}

/** How many of the task's pods a plan lacks, besides the extra ones of rolling updates. */
export function leftOut(task: Task, { placement }: Found): number {
  return totalOf(steadyPodsOf(task)) - totalOf(task.market.steady(podsOf(placement)));
}

/** The search without terms is the stronger one, so it goes first wherever its plan may turn out to be lawful. */
function findUnderTerms(context: SearchContext, task: Task, onInterim?: (found: Found) => void): Found {
  const { market, terms } = task;
  if (terms?.spreads.length) return findPlan(context, task, onInterim);

  const credited = mostPaidBy(market.tariff.credits);
  const lessCredits = (found: Found): Found => ({ ...found, lowerBound: found.lowerBound - credited });
  const free = lessCredits(
    findPlan(context, { ...task, terms: undefined }, (found) => onInterim?.(lessCredits(found))),
  );
  const lawful = isLawful(terms, free.placement) ? free : undefined;
  if (lawful && credited === 0) return lawful;

  const found = findPlan(context, task, lawful ? undefined : onInterim);
  const cheapestFirst = sortBy([lawful, found].filter(isDefined), ({ placement }) =>
    market.billFor(placement),
  );
  const best = cheapestFirst.find((each) => keepsPromise(task, each)) ?? lawful ?? found;
  return {
    ...best,
    lowerBound: Math.max(free.lowerBound, found.lowerBound),
    packedCost: Math.min(...cheapestFirst.map(({ packedCost }) => packedCost)),
  };
}

/** Where the terms leave too little room, rolling updates give way first. Then the plan is for the pods that fit. */
function findForFewer(context: SearchContext, task: Task, found: Found): Found {
  const { market, terms, kept, pods } = task;
  const steady = narrowed(task, market.steady(pods));
  const bare = steady.pods.size < pods.size ? findUnderTerms(context, steady) : found;
  if (bare !== found && leftOut(task, bare) === 0 && isLawful(terms, bare.placement)) {
    const message = `No fleet within ${limitingFlags(market).join(", ")} was found that has room for rolling updates (--rollouts), so their extra pods may have to wait.`;
    const isBetter = keepsPromise(steady, bare) || leftOut(task, found) > 0;
    if (isBetter) return { ...bare, warnings: [...bare.warnings, { code: "no-rollout-room", message }] };
  }
  if (leftOut(task, found) === 0) return found;

  const rest = narrowed(task, countsLess(podsOf(bare.placement), podsOf(kept)));
  const tidy = rest.pods.size > 0 ? findUnderTerms(context, rest) : bare;
  return isLawful(terms, tidy.placement) && leftOut(rest, tidy) === 0 ? tidy : bare;
}

function keepsPromise(task: Task, { fit, placement }: Found): boolean {
  const { market, terms } = task;
  return (
    fit === (market.options.fit ?? DEFAULT_FIT) &&
    isLawful(terms, placement) &&
    totalOf(podsOf(placement)) >= totalOf(allPodsOf(task))
  );
}

function billed({ market }: Task, found: Found): Choice {
  const guard = spotGuardOf(market, nodesIn(found.placement));
  return {
    ...found,
    keepsToday: false,
    lowerBound: market.tariff.leastTotalFor(found.lowerBound),
    patches: guard ? { ...guard, ...found.patches } : found.patches,
  };
}

function preferToday(
  context: SearchContext,
  task: Task,
  today: Placed<PricedNode>[],
  choice: Choice,
): Choice {
  const { market, terms } = task;
  const cost = market.billFor(today);
  const whole = withWronglyRefused(task, today);
  const holdingAll = whole && todayInstead(context, whole, today, choice);
  if (holdingAll) return holdingAll;
  if (terms && !choice.isInterim && !keepsPromise(task, choice)) {
    const fit = market.options.fit ?? DEFAULT_FIT;
    return todayInstead(context, task, today, { ...choice, fit, packedCost: cost, warnings: [] }) ?? choice;
  }
  const isPriced = today.every(({ node }) => node.hourlyPrice !== null);
  const isRival = isPriced && !isCheaper(market.billFor(choice.placement), cost);
  return (isRival && todayInstead(context, task, today, choice)) || choice;
}

/** Undefined unless today's nodes are lawful, and hold in the choice's fit. */
function todayInstead(
  context: SearchContext,
  task: Task,
  today: Placed<PricedNode>[],
  choice: Choice,
): Choice | undefined {
  const asItIs =
    today.length > 0 && isLawful(task.terms, today) && keepToday(context, task, today, choice.fit);
  if (!asItIs) return undefined;
  const cost = task.market.billFor(today);
  return {
    ...choice,
    ...asItIs,
    keepsToday: true,
    patches: undefined,
    lowerBound: Math.min(choice.lowerBound, cost),
    packedCost: Math.min(choice.packedCost, cost),
  };
}
