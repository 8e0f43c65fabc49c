/**
 * At most K types. A small MIP over the cuts proposes a set of types; solving for that set yields a cut that
 * holds for every type and corrects the MIP; and so on, until no set can beat the best packing.
 */
import { groupBy, maxOf, minBy, sortBy, sumOf, unique } from "../model/collections.ts";
import { Budget, GAP_GOAL, meetsGoal, type SearchContext } from "./context.ts";
import { type Cut, rowsOf, shapeCuts } from "./cuts.ts";
import { solveFlow } from "./flow.ts";
import { roundKnapsack, searchKnapsack } from "./knapsack.ts";
import { type Entries, type Highs, Lp } from "./lp.ts";
import { type Mix, solveMix } from "./mix.ts";
import {
  type Bin,
  copiesOn,
  costOf,
  type Load,
  type PackedNode,
  type Problem,
  type Values,
} from "./problem.ts";
import { relaxKnapsack } from "./relaxed-knapsack.ts";

const MAX_PROPOSALS = 24;
const MAX_PACKINGS = 5;
const SEARCH_STEPS_PER_BIN = 20_000;

/** `free` is the best mix without the limit. */
export function limitTypes(context: SearchContext, problem: Problem, free: Mix): Mix {
  const { demand, bins, maxTypes } = problem;
  const cuts = [...free.cuts, ...shapeCuts(demand, bins)];
  const needs = typeNeeds(demand, bins);
  const binsOfTypes = (types: string[]): Bin[] => bins.filter(({ type }) => types.includes(type));
  const learn = ({ cuts: local }: Pick<Mix, "cuts">): void =>
    void cuts.push(cutForAll(local[local.length - 1].values, demand, bins));
  let best: PackedNode[] | undefined;
  const packed = new Set<string>();
  const pack = (types: string[]): number => {
    const mix = solveMix(context, demand, binsOfTypes(types));
    packed.add(String(types));
    learn(mix);
    if (!best || costOf(mix.nodes) < costOf(best)) best = mix.nodes;
    return costOf(best);
  };

  let cost = pack(mostSpentTypes(context.highs, free.nodes, needs, maxTypes));
  let { lowerBound } = free;
  const relaxed = new Map<string, { types: string[]; lowerBound: number }>();
  for (
    let round = 0;
    round < MAX_PROPOSALS && !meetsGoal(cost, lowerBound, 2 * GAP_GOAL) && !context.isOutOfTime();
    round++
  ) {
    const { types, ...proposal } = propose(context.highs, problem, cuts, needs, cost);
    lowerBound = Math.max(lowerBound, Math.min(cost, proposal.lowerBound));
    if (!types || packed.has(String(types)) || packed.size >= MAX_PACKINGS) break;
    // A set is first only relaxed, which is cheap. It is packed when it holds up.
    const flow = relaxed.has(String(types)) ? undefined : solveFlow(context, demand, binsOfTypes(types));
    if (flow) {
      relaxed.set(String(types), { types, lowerBound: flow.lowerBound });
      learn(flow);
    }
    if (!flow || meetsGoal(flow.lowerBound, lowerBound)) cost = pack(types);
  }
  const untried = minBy(
    [...relaxed.values()].filter(({ types }) => !packed.has(String(types))),
    (each) => each.lowerBound,
  );
  if (untried && !meetsGoal(cost, untried.lowerBound, 2 * GAP_GOAL) && !context.isOutOfTime())
    pack(untried.types);
  return { nodes: best as unknown as PackedNode[], cuts, lowerBound };
}

/** For each distinct need, the types of which the fleet must have one. */
export function typeNeeds(demand: Load, bins: Bin[]): string[][] {
  const needs = Array.from(demand.keys(), (shape) =>
    unique(bins.filter((bin) => copiesOn(shape, bin) > 0).map(({ type }) => type)),
  );
  const distinct = sortBy(
    new Map(needs.map((need) => [String(need), need])).values(),
    ({ length }) => length,
  );
  const minimal: string[][] = [];
  for (const need of distinct) {
    const types = new Set(need);
    if (!minimal.some((smaller) => smaller.every((type) => types.has(type)))) minimal.push(need);
  }
  return minimal;
}

/** The fewest types that meet every need, favouring those with the highest merit, each between 0 and 1. */
export function fewestTypes(highs: Highs, needs: string[][], merits = new Map<string, number>()): string[] {
  if (needs.length === 0) return [];
  const types = unique(needs.flat());
  if (needs.length === 1) return [minBy(types, (type) => -(merits.get(type) ?? 0)) as string];
  return Lp.with(highs, (lp) => {
    for (const type of types) lp.addIntegerColumn(needs.length + 1 - (merits.get(type) ?? 0), [], 1);
    for (const need of needs)
      lp.atLeast(
        1,
        need.map((type) => [types.indexOf(type), 1]),
      );
    const { values } = lp.solveInteger({ relativeGap: 0, maxNodes: 10_000 });
    return types.filter((_, t) => (values?.[t] ?? 1) > 0.5);
  });
}

/** Often good and sometimes far off, so only the first candidate. */
function mostSpentTypes(highs: Highs, nodes: PackedNode[], needs: string[][], maxTypes: number): string[] {
  const shares = new Map(
    Array.from(
      groupBy(nodes, ({ bin }) => bin.type),
      ([type, some]) => [type, costOf(some) / costOf(nodes)],
    ),
  );
  const bySpend = sortBy(shares, ([, share]) => -share).map(([type]) => type);
  const required = fewestTypes(highs, needs, shares);
  return unique([...required, ...bySpend])
    .slice(0, Math.max(maxTypes, required.length))
    .sort();
}

function cutForAll(values: Values, demand: Load, bins: Bin[]): Cut {
  const supplyOf = (bin: Bin): number => {
    const relaxation = relaxKnapsack(bin, demand, values);
    const fewPods = sumOf(relaxation.items, (_, j) => relaxation.amounts[j]) < 24;
    if (!fewPods || relaxation.bound < 0.9 * bin.price) return relaxation.bound;
    return searchKnapsack(
      bin,
      relaxation,
      roundKnapsack(bin, relaxation),
      0,
      new Budget(SEARCH_STEPS_PER_BIN),
    ).bound;
  };
  return { values, supply: new Map(bins.map((bin) => [bin, supplyOf(bin)])) };
}

/** Columns are each bin's spend as a share of `ceiling`, which also caps the spend on a chosen type. */
function propose(
  highs: Highs,
  { demand, bins, maxTypes }: Problem,
  cuts: Cut[],
  needs: string[][],
  ceiling: number,
): { types?: string[]; lowerBound: number } {
  const binsByType = groupBy(bins.keys(), (b) => bins[b].type);
  const types = [...binsByType.keys()];
  return Lp.with(highs, (lp) => {
    for (const _ of bins) lp.addColumn(1, [], 1);
    const chosen = new Map(types.map((type) => [type, lp.addIntegerColumn(0, [], 1)]));
    const anyOf = (some: string[]): Entries => some.map((type) => [chosen.get(type) as number, 1]);
    lp.atMost(maxTypes, anyOf(types));
    lp.atMost(
      1,
      bins.map((_, b) => [b, 1]),
    );
    for (const need of needs) lp.atLeast(1, anyOf(need));
    for (const [type, members] of binsByType)
      lp.atMost(0, [...members.map((b): Entries[number] => [b, 1]), [chosen.get(type) as number, -1]]);
    for (const row of rowsOf(cuts, demand, bins)) {
      const entries: Entries = row.map((supply, b) => [b, (supply * ceiling) / bins[b].price]);
      const scale = Math.max(1, maxOf(entries, ([, entry]) => entry) / 1e3);
      lp.atLeast(
        1 / scale,
        entries.map(([b, entry]) => [b, entry / scale]),
      );
    }
    const { values, lowerBound } = lp.solveInteger({ relativeGap: GAP_GOAL / 2, maxNodes: 300 });
    return {
      types: values && types.filter((type) => values[chosen.get(type) as number] > 0.5).sort(),
      lowerBound: (lowerBound - 1e-6) * ceiling,
    };
  });
}
