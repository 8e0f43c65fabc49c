/** Runs the autoscalers: as rivals of the plan, and then on the plan's own pools. */

import { isDefined, unique } from "../../model/collections.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import type { Warning } from "../../model/snapshot.ts";
import { nodesIn, type Placed } from "../../scheduling/placement.ts";
import type { Autoscaling, Baseline } from "../advice.ts";
import type { Market } from "../market/market.ts";
import { isOffer } from "../market/offers.ts";
import type { BaselineName } from "../options.ts";
import { autoscalingOf } from "./autoscaling.ts";
import { clusterAutoscalerBaseline } from "./cluster-autoscaler.ts";
import { karpenterBaseline, usesKarpenter } from "./karpenter.ts";
import type { Bench } from "./runs.ts";

export interface Comparison {
  baselines: Baseline[];
  autoscaling: Autoscaling | null;
  warnings: Warning[];
}

export const NO_COMPARISON: Comparison = { baselines: [], autoscaling: null, warnings: [] };

const BASELINE_OF = { "cluster-autoscaler": clusterAutoscalerBaseline, karpenter: karpenterBaseline };

/** `onStart` is called if there is anything to simulate. */
export function compare(
  bench: Bench,
  today: Placed<PricedNode>[],
  plan: Placed<PricedNode>[],
  onStart?: () => void,
): Comparison {
  const wanted = wantedBaselines(bench.task.market);
  if (wanted.length === 0 || plan.length === 0) return NO_COMPARISON;
  onStart?.();

  const skipped: string[] = [];
  // A run that the clock cut short would make the autoscaler look worse than it is.
  const inTime = <T>(subject: string, simulate: () => T): T | undefined => {
    const result = bench.isOutOfTime() ? undefined : simulate();
    if (!bench.isOutOfTime()) return result;
    skipped.push(subject);
    return undefined;
  };
  const planned = nodesIn(plan);
  const unsteered = { ...bench, steer: undefined };
  const baselines = wanted
    .map((name) => inTime(`the ${name} baseline`, () => BASELINE_OF[name](unsteered, today, planned)))
    .filter(isDefined);
  const fleet = planned.filter(isOffer);
  const autoscaling =
    fleet.length > 0 ? inTime("the autoscaler's settings", () => autoscalingOf(bench, fleet)) : undefined;
  const message = `The time limit left no time for ${skipped.join(" or ")}. Raise --time-limit to include them.`;
  return {
    baselines,
    autoscaling: autoscaling ?? null,
    warnings: skipped.length > 0 ? [{ code: "baselines-skipped", message }] : [],
  };
}

function wantedBaselines(market: Market): BaselineName[] {
  return unique(
    market.options.baselines ?? [
      "cluster-autoscaler",
      ...(usesKarpenter(market) ? ["karpenter" as const] : []),
    ],
  );
}
