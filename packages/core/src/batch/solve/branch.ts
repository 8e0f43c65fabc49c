/** Branch and price. It branches on how many machines of some types are still running at some minute. */
import { minBy, repeat, sortBy, unique } from "../../model/collections.ts";
import { type Budget, meetsGoal, type SearchContext } from "../../optimize/context.ts";
import type { Branch, Master, Relaxed } from "./master.ts";
import { costOf, type Machine, type Problem, type Rental, type Solution } from "./problem.ts";
import { countsOf, trim } from "./rounding.ts";

interface Node extends Relaxed {
  branches: Branch[];
}

const NEARLY_WHOLE = 1e-4;

export function branchAndPrice(
  context: SearchContext,
  master: Master,
  root: Relaxed,
  start: Rental[],
  goal: number,
  budget: Budget,
): Solution {
  const { problem } = master;
  const open = new Set<Node>([{ ...root, branches: [] }]);
  let best = start;
  /** The least bound of the nodes that have nothing left to branch on. */
  let leafBound = Number.POSITIVE_INFINITY;
  for (;;) {
    const node = minBy(open, ({ lowerBound }) => lowerBound);
    const lowerBound = Math.min(costOf(best), leafBound, node?.lowerBound ?? leafBound);
    if (!node || meetsGoal(costOf(best), node.lowerBound, goal) || budget.isSpent || context.isOutOfTime()) {
      return { rentals: best, lowerBound };
    }
    open.delete(node);
    const sides = split(node, problem);
    if (!sides) leafBound = Math.min(leafBound, node.lowerBound);
    for (const side of sides ?? []) {
      const branches = [...node.branches, side];
      master.require(countsOf(problem), branches);
      const child = master.generate(node.values, budget, costOf(best) / (1 + goal));
      open.add({ ...child, lowerBound: Math.max(child.lowerBound, node.lowerBound), branches });
      const plan = roundedUp(child, problem);
      if (plan && costOf(plan) < costOf(best)) best = plan;
    }
  }
}

function roundedUp({ used }: Relaxed, problem: Problem): Rental[] | undefined {
  const counts = countsOf(problem);
  const rentals = sortBy(used, ({ amount }) => -amount).flatMap(({ rental, amount }) =>
    repeat(rental, Math.ceil(amount)),
  );
  const plan = trim(rentals, counts, problem);
  return counts.every((count) => count === 0) ? plan : undefined;
}

/** Branches where a fractional number of machines costs most: far from whole, dear, and for long. */
function split({ used }: Relaxed, { machines }: Problem): Branch[] | undefined {
  const inOrder = sortBy(used, ({ rental }) => rental.jobs[0].rank);
  const inUse = unique(used.map(({ rental }) => rental.machine));
  const groups = inUse.flatMap((machine): Machine[][] => [
    machines.filter(({ minutePrice }) => minutePrice >= machine.minutePrice),
    [machine],
  ]);
  let best: { score: number; machines: Machine[]; lastRank: number; running: number } | undefined;
  for (const group of groups) {
    const ofGroup = inOrder.filter(({ rental }) => group.includes(rental.machine));
    let running = 0;
    for (const [index, { rental, amount }] of ofGroup.entries()) {
      running += amount;
      const [leader, next] = [rental.jobs[0], ofGroup.at(index + 1)?.rental.jobs[0]];
      const distance = Math.abs(running - Math.round(running));
      if (leader === next || distance < NEARLY_WHOLE) continue;
      const minutes = leader.minutes - 0.9 * (next?.minutes ?? 0);
      const score = distance * group[0].minutePrice * minutes;
      if (score > (best?.score ?? 0)) best = { score, machines: group, lastRank: leader.rank, running };
    }
  }
  return (
    best && [
      { machines: best.machines, lastRank: best.lastRank, sign: 1, least: Math.ceil(best.running) },
      { machines: best.machines, lastRank: best.lastRank, sign: -1, least: -Math.floor(best.running) },
    ]
  );
}
