/** How much searching and confirming a cluster of some size gets. It counts work, not seconds, so that results repeat. */
import type { PricedNode } from "../../model/priced-node.ts";
import type { Trial } from "./trial.ts";

export interface Effort {
  stepsPerOrder: number;
  searchSteps: number;
  /** What a fleet must pass during the search, and afterwards. */
  searchOrders: number;
  confirmationOrders: number;
  /** The share of nodes to add to a fleet that was pared down on so few orders that it would fail many fresh ones. */
  margin: number;
}

const MAX_SEARCHED_ORDERS = 12_000;
const MAX_SEARCH_STEPS = 1.2e9;
const FEW_ORDERS = 100;
const MARGIN = 0.025;
const MIN_ARRANGED_STEPS = 25_000_000;

/** The budget grows with the cube root of one order's work, so a large cluster gets fewer orders and still ends in time. */
export function effortFor(trial: Trial, fleet: PricedNode[], scale = 1): Effort {
  const before = trial.steps;
  trial.run(fleet, 1);
  const stepsPerOrder = trial.steps - before;
  const searchSteps =
    scale * Math.min(MAX_SEARCH_STEPS, MAX_SEARCHED_ORDERS * stepsPerOrder, 4.5e6 * Math.cbrt(stepsPerOrder));
  if (trial.ordering === "arranged")
    return {
      stepsPerOrder,
      searchSteps: Math.max(MIN_ARRANGED_STEPS, searchSteps / 8),
      searchOrders: 1,
      confirmationOrders: 0,
      margin: 0,
    };

  const orders = searchSteps / stepsPerOrder;
  const clamp = (value: number, least: number, most: number): number =>
    Math.round(Math.min(most, Math.max(least, value)));
  return {
    stepsPerOrder,
    searchSteps,
    searchOrders: clamp(orders / 10, 3, 360),
    confirmationOrders: 50 * clamp(orders / 300, 1, 4),
    margin: orders < FEW_ORDERS ? MARGIN : 0,
  };
}
