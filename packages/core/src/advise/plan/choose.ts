/** Chooses the plan for a task: the best of the searches, or today's nodes as they are. */
import { isDefined, sortBy, sumOf } from "../../model/collections.ts";
import { InputError } from "../../model/errors.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import type { SearchContext } from "../../optimize/context.ts";
import { isCheaper } from "../../optimize/problem.ts";
import { type Placed, podsOf } from "../../scheduling/cluster.ts";
import { spotGuardOf } from "../fit/spot-guard.ts";
import { DEFAULT_FIT } from "../options.ts";
import { type Found, findPlan } from "./find.ts";
import { keepToday } from "./keep-today.ts";
import type { Task } from "./task.ts";
import { isLawful, limitingFlags } from "./terms.ts";

/** Its bound is on the whole bill. */
export interface Choice extends Found {
  keepsToday: boolean;
}

/** `onInterim` gets a packed plan while a better-fitting one is still being searched for. */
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
  const choice = settle(terms ? findUnderTerms(context, task, show) : findPlan(context, task, show));
  if (isLawful(terms, choice.placement)) return choice;
  throw new InputError(
    `No fleet was found that keeps to ${limitingFlags(market).join(", ")} and to the other options at once. Loosen one of them, or --types, --max-types or --min-nodes.`,
  );
}

/** The search without terms is the stronger one, so it goes first wherever its plan may turn out to be lawful. */
function findUnderTerms(context: SearchContext, task: Task, onInterim: (found: Found) => void): Found {
  const { market, terms } = task;
  if (terms?.spreads.length) return findPlan(context, task, onInterim);

  const credited = sumOf(market.tariff.credits, ({ hourly }) => hourly);
  const lessCredits = (found: Found): Found => ({ ...found, lowerBound: found.lowerBound - credited });
  const free = lessCredits(
    findPlan(context, { ...task, terms: undefined }, (found) => onInterim(lessCredits(found))),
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

function keepsPromise({ market, terms, kept, pods }: Task, { fit, placement }: Found): boolean {
  return (
    fit === (market.options.fit ?? DEFAULT_FIT) &&
    isLawful(terms, placement) &&
    sumOf(podsOf(placement).values(), Number) >= sumOf(podsOf([...kept, { pods }]).values(), Number)
  );
}

function billed({ market }: Task, found: Found): Choice {
  const guard = spotGuardOf(
    market,
    found.placement.map(({ node }) => node),
  );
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
  const isPriced = today.every(({ node }) => node.hourlyPrice !== null);
  const isHeldBack = terms !== undefined && choice.isInterim !== true && !keepsPromise(task, choice);
  const isRival = isHeldBack || (isPriced && !isCheaper(market.billFor(choice.placement), cost));
  const fit = isHeldBack ? (market.options.fit ?? DEFAULT_FIT) : choice.fit;
  const asItIs =
    today.length > 0 && isRival && isLawful(terms, today) && keepToday(context, task, today, fit);
  if (!asItIs) return choice;
  return {
    ...choice,
    ...asItIs,
    fit,
    keepsToday: true,
    patches: undefined,
    lowerBound: Math.min(choice.lowerBound, cost),
    packedCost: isHeldBack ? cost : Math.min(choice.packedCost, cost),
    warnings: isHeldBack ? [] : choice.warnings,
  };
}
