/** The prices of the rules, where two threads have each found half of them. */
import { sortBy } from "../../model/collections.ts";
import type { Advice, Explanation } from "../advice.ts";

/** Equal prices go by name, so that the order does not depend on who found them. */
export function dearestFirst(prices: Explanation["prices"]): Explanation["prices"] {
  return sortBy(
    sortBy(prices, ({ subject }) => subject),
    ({ hourly }) => -hourly,
  );
}

export function joinHalves([first, second]: Advice[]): Advice {
  const prices = dearestFirst([...first.explanation.prices, ...second.explanation.prices]);
  return {
    ...first,
    plan: { ...first.plan, timedOut: first.plan.timedOut || second.plan.timedOut },
    explanation: { ...first.explanation, prices },
  };
}
