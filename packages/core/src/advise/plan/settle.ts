/** The task and its plan. The spread of spot nodes is only our default, so it gives way to the user's own limits. */
import { InputError } from "../../model/errors.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import type { SearchContext } from "../../optimize/context.ts";
import { isCheaper } from "../../optimize/problem.ts";
import type { Placed } from "../../scheduling/placement.ts";
import { Market } from "../market/market.ts";
import { type Choice, choose, leftOut } from "./choose.ts";
import { type Task, taskOf } from "./task.ts";
import { isLawful, limitingFlags } from "./terms.ts";

export interface Settled {
  task: Task;
  choice: Choice;
}

export function settle(
  context: SearchContext,
  task: Task,
  today: Placed<PricedNode>[],
  onInterim?: (choice: Choice) => void,
): Settled {
  const first = { task, choice: choose(context, task, today, onInterim) };
  const settled = unspread(context, first, today) ?? first;
  if (isLawful(settled.task.terms, settled.choice.placement)) return settled;
  throw new InputError(
    `No fleet was found that keeps to ${limitingFlags(task.market).join(", ")} and to the other options at once. Loosen one of them, or --types, --max-types or --min-nodes.`,
  );
}

/** Undefined unless the default spread leaves pods out, or spends a change budget on a higher bill. */
function unspread(context: SearchContext, first: Settled, today: Placed<PricedNode>[]): Settled | undefined {
  const { market, terms } = first.task;
  const { scope, catalog, options } = market;
  const { spotTypes = 1, spotSurvivalPercent = 0 } = options;
  const isStated = options.spotTypes !== undefined && options.spotSurvivalPercent !== undefined;
  if (!terms?.spreads.length || isStated) return undefined;
  const costOf = ({ choice }: Settled): number => market.billFor(choice.placement);
  const isCostly =
    terms.changes && !isLawful(terms, today) && isCheaper(market.billFor(today), costOf(first));
  if (shortfallOf(first) === 0 && !isCostly) return undefined;

  const task = taskOf(new Market(scope, catalog, { ...options, spotTypes, spotSurvivalPercent }), today);
  const second = { task, choice: choose(context, task, today) };
  const [before, after] = [first, second].map(shortfallOf);
  if (after > before || (after === before && !(isCostly && isCheaper(costOf(second), costOf(first)))))
    return undefined;
  const message =
    "The other limits leave no room to spread the spot nodes, so one shortage may take most of them. State --spot-types and --spot-survival to insist.";
  const warnings = [...second.choice.warnings, { code: "spot-not-spread", message }];
  return { task, choice: { ...second.choice, warnings } };
}

function shortfallOf({ task, choice }: Settled): number {
  return isLawful(task.terms, choice.placement) ? leftOut(task, choice) : Number.POSITIVE_INFINITY;
}
