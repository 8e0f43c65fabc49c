/** The optimizer's entry point. docs/optimizer.md explains the stages and why the bound is proven. */
import { sumOf } from "../model/collections.ts";
import { construct } from "./construct.ts";
import { Budget, GAP_GOAL, type SearchContext } from "./context.ts";
import { type Cut, cheapestCover, shapeCuts } from "./cuts.ts";
import { isSmall } from "./exact.ts";
import { searchFleets } from "./fleet-search.ts";
import { solveFlow } from "./flow.ts";
import { improve } from "./improve.ts";
import { Incumbent } from "./incumbent.ts";
import { solveByPatterns } from "./patterns.ts";
import { COST_TOLERANCE, type Problem, type Solution } from "./problem.ts";
import { pruneBins } from "./prune.ts";
import { firstTypes, searchTypeSets } from "./type-limit.ts";

/** Up to this many nodes, whole fleets are few enough to list. */
const MAX_LISTED_NODES = 60;
const LISTING_STEPS = 10_000_000;
const EXACT_STEPS = 20_000_000;
/** Up to this many pods, the optimum is promised, and gets ten times the work if it needs it. */
const MAX_PROMISED_PODS = 24;
/** The costly stages are only worth their time above this gap. */
const DEEP_GAP = 0.006;

export function solve(context: SearchContext, full: Problem): Solution {
  if (full.demand.size === 0) return { nodes: [], lowerBound: 0 };
  const problem = { ...full, bins: pruneBins(full) };
  const { demand, bins, maxTypes } = problem;
  const best = new Incumbent(problem);
  const isExact = isSmall(demand);
  const isOpen = (gap: number): boolean =>
    !context.isOutOfTime() && !best.isWithin(isExact ? COST_TOLERANCE : gap);
  const strongestCut = (): Cut => cheapestCover(context.highs, best.cuts, demand, bins).cut;
  const listFleets = (steps: number): void => {
    if (!isOpen(GAP_GOAL) || best.nodes.length > MAX_LISTED_NODES) return;
    const search = {
      ...problem,
      cuts: [strongestCut(), ...best.cuts],
      lowerBound: best.lowerBound,
      below: best.cost,
    };
    best.update(searchFleets(context, search, new Budget(steps)));
  };

  const flow = solveFlow(context, demand, bins);
  const firstBins = Number.isFinite(maxTypes) ? firstTypes(context.highs, problem, flow) : bins;
  const first = construct(
    context,
    demand,
    firstBins,
    firstBins === bins ? flow : solveFlow(context, demand, firstBins),
  );
  best.update({
    nodes: first,
    cuts: [...flow.cuts, ...shapeCuts(demand, bins)],
    lowerBound: flow.lowerBound,
  });
  best.update({ lowerBound: cheapestCover(context.highs, best.cuts, demand, bins).lowerBound });
  listFleets(LISTING_STEPS);

  if (isOpen(DEEP_GAP)) {
    if (!Number.isFinite(maxTypes) || isExact)
      best.update(solveByPatterns(context, demand, bins, best.nodes, strongestCut()));
    else searchTypeSets(context, problem, best, DEEP_GAP);
    const isPromised = sumOf(demand.values(), Number) <= MAX_PROMISED_PODS;
    listFleets(isExact ? EXACT_STEPS * (isPromised ? 10 : 1) : LISTING_STEPS);
  }
  if (isOpen(GAP_GOAL))
    best.update({ nodes: improve(context, problem, best.nodes, strongestCut(), best.lowerBound) });
  return { nodes: best.nodes, lowerBound: best.lowerBound };
}

/** For a relaxation whose packing is of no use. The flow LP is tight enough once there are many nodes. */
export function lowerBoundOf(context: SearchContext, problem: Problem): number {
  if (problem.demand.size === 0) return 0;
  const flow = solveFlow(context, problem.demand, pruneBins(problem));
  return sumOf(flow.shares, ({ count }) => count) > MAX_LISTED_NODES
    ? flow.lowerBound
    : solve(context, problem).lowerBound;
}
