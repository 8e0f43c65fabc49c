/** Finds and confirms the fleet for a trial, with effort in proportion to the size of the cluster. */
import type { PricedNode } from "../../model/priced-node.ts";
import type { SearchContext } from "../../optimize/context.ts";
import type { Offer } from "../market/offers.ts";
import type { Packing } from "../plan/packed.ts";
import { type Counts, FleetSpace, priceOfCounts } from "./fleet-space.ts";
import { addNodesFor } from "./grow.ts";
import { type Confirmation, Judge } from "./judge.ts";
import { searchFit } from "./search.ts";
import { roomyStarts } from "./starts.ts";
import type { Trial } from "./trial.ts";

export interface Fitted {
  nodes: Offer[];
  confirmation: Confirmation;
}

export interface Effort {
  searchSteps: number;
  searchOrders: number;
  confirmationOrders: number;
}

const MAX_CONFIRMATIONS = 12;

/** Steps grow with the root of one order's work, so that a large cluster gets fewer orders and still ends in time. */
export function effortFor(trial: Trial, fleet: PricedNode[]): Effort {
  const before = trial.steps;
  trial.run(fleet, 1);
  const stepsPerOrder = trial.steps - before;
  const searchSteps = Math.min(12_000 * stepsPerOrder, 5e6 * stepsPerOrder ** 0.33);
  const orders = searchSteps / stepsPerOrder;
  const clamp = (value: number, least: number, most: number): number =>
    Math.round(Math.min(most, Math.max(least, value)));
  if (trial.ordering === "arranged")
    return { searchSteps: searchSteps / 8, searchOrders: 1, confirmationOrders: 0 };
  return {
    searchSteps,
    searchOrders: clamp(orders / 12, 4, 360),
    confirmationOrders: 50 * clamp(orders / 400, 1, 4),
  };
}

/** Undefined if no fleet was found that keeps the promise. */
export function fitFleet(
  context: SearchContext,
  trial: Trial,
  packing: Packing,
  witness?: Trial,
): Fitted | undefined {
  const packed = packing.nodes.map(({ node }) => node);
  const space = new FleetSpace(trial.task, packing.rules);
  const effort = effortFor(trial, packed);
  const judge = new Judge(trial, effort.searchOrders, witness);
  const confirm = (nodes: Offer[]): Fitted => ({
    nodes,
    confirmation: judge.confirm(nodes, effort.confirmationOrders, context.isOutOfTime),
  });

  if (!judge.failure(packed) && !packing.isOvercautious) {
    const fitted = confirm(packed);
    if (!fitted.confirmation.failure) return fitted;
  }
  const start = space.countsOf(packed);
  const ladder = searchFit(context, { space, judge, steps: effort.searchSteps, floor: packing.lowerBound }, [
    start,
    ...roomyStarts(space, start),
  ]);

  // A fleet that fails on fresh orders gives way to the next dearer one, or gets more nodes, whichever costs less.
  for (let attempt = 0; attempt < MAX_CONFIRMATIONS && ladder.length > 0; attempt++) {
    const counts = ladder.shift() as Counts;
    const nodes = space.nodesOf(counts);
    if (!nodes || (attempt > 0 && witness?.run(nodes, 0).pending.length)) continue;
    const fitted = confirm(nodes);
    const { failure } = fitted.confirmation;
    if (!failure) return fitted;
    const grown = new Map(counts);
    if (addNodesFor(space, judge, grown, failure, 0.004 * (attempt + 1))) ladder.push(grown);
    ladder.sort((a, b) => priceOfCounts(a) - priceOfCounts(b));
  }
  return undefined;
}
