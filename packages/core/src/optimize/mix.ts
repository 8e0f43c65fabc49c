/** The cheapest mix of some bins, with no limit on types. Each stage runs only if the one before left a gap. */
import { construct } from "./construct.ts";
import { meetsGoal, type SearchContext } from "./context.ts";
import type { Cut } from "./cuts.ts";
import { solveFlow } from "./flow.ts";
import { MAX_PATTERN_SHAPES, solveByPatterns } from "./patterns.ts";
import { type Bin, costOf, type Load, type Solution } from "./problem.ts";

export interface Mix extends Solution {
  cuts: Cut[];
}

/** Below this gap, patterns gain too little for their time. */
const PATTERN_GAP = 0.008;

export function solveMix(context: SearchContext, demand: Load, bins: Bin[]): Mix {
  const flow = solveFlow(context, demand, bins);
  const dealt = {
    nodes: construct(context, demand, bins, flow),
    cuts: flow.cuts,
    lowerBound: flow.lowerBound,
  };
  if (
    meetsGoal(costOf(dealt.nodes), dealt.lowerBound, PATTERN_GAP) ||
    demand.size > MAX_PATTERN_SHAPES ||
    context.isOutOfTime()
  )
    return dealt;

  const patterns = solveByPatterns(context, demand, bins, dealt.nodes, flow.cuts[flow.cuts.length - 1]);
  return {
    nodes: costOf(patterns.nodes) < costOf(dealt.nodes) ? patterns.nodes : dealt.nodes,
    cuts: [...dealt.cuts, ...patterns.cuts],
    lowerBound: Math.max(dealt.lowerBound, patterns.lowerBound),
  };
}
