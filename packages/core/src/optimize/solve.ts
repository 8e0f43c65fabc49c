/** The optimizer's entry point. docs/optimizer.md explains the stages and why the bound is proven. */
import { minBy, sumOf } from "../model/collections.ts";
import { Budget, meetsGoal, type SearchContext } from "./context.ts";
import { type Cut, cheapestCover, shapeCuts } from "./cuts.ts";
import { isSmall } from "./exact.ts";
import { searchFleets } from "./fleet-search.ts";
import { solveFlow } from "./flow.ts";
import { improve } from "./improve.ts";
import { solveMix } from "./mix.ts";
import {
  binsOf,
  costOf,
  isBalanced,
  type PackedNode,
  type Problem,
  type Solution,
  typesOf,
} from "./problem.ts";
import { pruneBins } from "./prune.ts";
import { limitTypes } from "./type-limit.ts";

/** Up to this many nodes, whole fleets are few enough to list. */
const MAX_LISTED_NODES = 60;
const LISTING_STEPS = 20_000_000;
const EXACT_STEPS = 200_000_000;

export function solve(context: SearchContext, full: Problem): Solution {
  if (full.demand.size === 0) return { nodes: [], lowerBound: 0 };
  const problem = { ...full, bins: pruneBins(full) };
  const { demand, bins, maxTypes, balanced } = problem;

  const free = solveMix(context, demand, bins);
  const mix = typesOf(binsOf(free.nodes)).size > maxTypes ? limitTypes(context, problem, free) : free;
  const cover = cheapestCover(context.highs, [...mix.cuts, ...shapeCuts(demand, bins)], demand, bins);
  const cuts: Cut[] = [cover.cut, ...mix.cuts, ...shapeCuts(demand, bins)];
  let lowerBound = Math.max(mix.lowerBound, cover.lowerBound);
  let nodes = balanced ? balance(mix.nodes) : mix.nodes;

  const isExact = isSmall(demand);
  if (nodes.length <= MAX_LISTED_NODES && (isExact || !meetsGoal(costOf(nodes), lowerBound))) {
    const search = { ...problem, cuts, lowerBound, below: costOf(nodes) };
    const listed = searchFleets(context, search, new Budget(isExact ? EXACT_STEPS : LISTING_STEPS));
    nodes = listed.nodes ?? nodes;
    lowerBound = Math.max(lowerBound, listed.lowerBound);
  }
  nodes = improve(context, problem, nodes, cover.cut, lowerBound);
  return { nodes, lowerBound: Math.min(lowerBound, costOf(nodes)) };
}

/** For a relaxation whose packing is of no use. The flow LP is tight enough once there are many nodes. */
export function lowerBoundOf(context: SearchContext, problem: Problem): number {
  if (problem.demand.size === 0) return 0;
  const flow = solveFlow(context, problem.demand, pruneBins(problem));
  return sumOf(flow.shares, ({ count }) => count) > MAX_LISTED_NODES
    ? flow.lowerBound
    : solve(context, problem).lowerBound;
}

/** A twin of the largest node always restores the balance. The searches that follow find the cheaper ways. */
function balance(nodes: PackedNode[]): PackedNode[] {
  const largest = minBy(binsOf(nodes), ({ cpu }) => -cpu);
  return !largest || isBalanced(binsOf(nodes)) ? nodes : [...nodes, { bin: largest, load: new Map() }];
}
