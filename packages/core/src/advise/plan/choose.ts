/** Chooses the plan for a task: packed, fitted to the scheduler, or today's nodes as they are. */
import { sumOf } from "../../model/collections.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import type { Warning } from "../../model/snapshot.ts";
import type { SearchContext } from "../../optimize/context.ts";
import { isCheaper } from "../../optimize/problem.ts";
import type { Placed } from "../../scheduling/cluster.ts";
import { fitFleet } from "../fit/fit.ts";
import type { Confirmation } from "../fit/judge.ts";
import { Trial } from "../fit/trial.ts";
import { DEFAULT_FIT, type Fit } from "../options.ts";
import { keepToday } from "./keep-today.ts";
import { type Packing, pack } from "./packed.ts";
import type { Task } from "./task.ts";

export interface Choice {
  fit: Fit;
  /** Kept nodes included. */
  placement: Placed<PricedNode>[];
  lowerBound: number;
  packedCost: number;
  keepsToday: boolean;
  confirmation?: Confirmation;
  warnings: Warning[];
}

/** For the other fits, the packing only gives the bound and a start. */
const STARTING_EFFORT = 0.3;

/** `onInterim` gets the packed plan while a better-fitting one is still being searched for. */
export function choose(
  context: SearchContext,
  task: Task,
  today: Placed<PricedNode>[],
  onInterim?: (choice: Choice) => void,
): Choice {
  const { market, kept } = task;
  const { fit = DEFAULT_FIT } = market.options;
  const costOf = (placement: Placed<PricedNode>[]): number =>
    sumOf(placement, ({ node }) => market.costOf(node));
  const orToday = (choice: Choice): Choice => {
    const isPriced = today.length > 0 && today.every(({ node }) => node.hourlyPrice !== null);
    const asItIs =
      isPriced && !isCheaper(costOf(choice.placement), costOf(today))
        ? keepToday(context, task, today, choice.fit)
        : undefined;
    if (!asItIs) return choice;
    const cost = costOf(today);
    return {
      ...choice,
      ...asItIs,
      keepsToday: true,
      lowerBound: Math.min(choice.lowerBound, cost),
      packedCost: Math.min(choice.packedCost, cost),
    };
  };

  const packing = pack(
    { ...context, effort: context.effort * (fit === "packed" ? 1 : STARTING_EFFORT) },
    task,
  );
  const arranged = fit === "packed" || !packing.holds ? arrange(context, task, packing) : packing.nodes;
  const placement = [...kept, ...arranged];
  const packed: Choice = {
    fit: "packed",
    placement,
    lowerBound: packing.lowerBound + costOf(kept),
    packedCost: costOf(placement),
    keepsToday: false,
    warnings: [],
  };
  if (fit === "packed") return orToday(packed);
  if (task.pods.size === 0) return orToday({ ...packed, fit });
  onInterim?.(orToday(packed));

  const trial = new Trial(task, market.roster, "sampled");
  const witness = needsWitness(task) ? new Trial(task, market.cautious, "arranged") : undefined;
  const fitted = fitFleet(context, trial, packing, witness);
  const nodes = fitted && placementOn(fitted.nodes, witness ?? trial);
  if (!nodes) {
    const message =
      "No fleet was found on which the scheduler places every pod in nearly every order, so this plan is only packed: pods may stay Pending on it.";
    return orToday({ ...packed, warnings: [{ code: "fit-not-reached", message }] });
  }
  const fittedPlacement = [...kept, ...nodes];
  return orToday({
    ...packed,
    fit,
    placement: fittedPlacement,
    packedCost: Math.min(packed.packedCost, costOf(fittedPlacement)),
    confirmation: fitted.confirmation,
  });
}

/** Where the optimizer's constraints are not the whole story, fleets are tried with the pods in a favourable order. */
function arrange(context: SearchContext, task: Task, packing: Packing): Placed<PricedNode>[] {
  const { market } = task;
  const mustSurvive = (market.options.survive ?? "none") !== "none" && task.pods.size > 0;
  if (packing.holds && !packing.isOvercautious && !mustSurvive) return packing.nodes;

  const trial = new Trial(task, market.cautious, "arranged");
  const fitted = fitFleet(context, trial, packing);
  const found = fitted && placementOn(fitted.nodes, trial);
  const costOf = (nodes: Placed<PricedNode>[]): number => sumOf(nodes, ({ node }) => market.costOf(node));
  if (found && (mustSurvive || !packing.holds || costOf(found) < costOf(packing.nodes))) return found;
  if (packing.holds) return packing.nodes;
  // The pods that are missing from this placement are reported as unschedulable.
  return trial
    .run(
      packing.nodes.map(({ node }) => node),
      0,
    )
    .cluster.placement()
    .slice(task.kept.length);
}

/** Whether the user's limits on the plan go beyond what the scheduler enforces. */
function needsWitness({ market, pods }: Task): boolean {
  const { roster, cautious } = market;
  const examples = [...new Map(Array.from(pods.keys(), (w) => [cautious.access[w], w])).values()];
  const isOffLimits = market.offers.some((offer) =>
    examples.some((w) => roster.admits(w, offer) && !cautious.admits(w, offer)),
  );
  return isOffLimits || Boolean(market.options.headroomPercent);
}

/** A placement from an order that held. */
function placementOn(fleet: PricedNode[], trial: Trial): Placed<PricedNode>[] | undefined {
  const { task } = trial;
  for (let seed = 0; seed < 20; seed++) {
    const { pending, cluster } = trial.run(fleet, seed);
    if (pending.length === 0) return cluster.placement().slice(task.kept.length);
  }
  return undefined;
}
