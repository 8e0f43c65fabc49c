/** Finds a plan of new nodes for a task: packed, or fitted to the scheduler. */

import type { PricedNode } from "../../model/priced-node.ts";
import type { Warning } from "../../model/snapshot.ts";
import type { SearchContext } from "../../optimize/context.ts";
import { isCheaper } from "../../optimize/problem.ts";
import { nodesIn, type Placed } from "../../scheduling/placement.ts";
import { type Fitted, Fitter } from "../fit/fit.ts";
import type { Confirmation } from "../fit/judge.ts";
import type { Patches } from "../fit/patches.ts";
import { promisedSurvival } from "../fit/spot-guard.ts";
import { NEARLY_PACKED, type Steered, steer } from "../fit/steer.ts";
import { Trial } from "../fit/trial.ts";
import { DEFAULT_FIT, type Fit, survivesLoss } from "../options.ts";
import { spotSurvivalOf } from "../result/resilience.ts";
import { type Packing, pack } from "./packed.ts";
import type { Task } from "./task.ts";

export interface Found {
  fit: Fit;
  /** Kept nodes included. */
  placement: Placed<PricedNode>[];
  /** On the nodes and their fees, less what the credits of the task pay. */
  lowerBound: number;
  packedCost: number;
  isInterim?: boolean;
  confirmation?: Confirmation;
  patches?: Patches;
  warnings: Warning[];
}

/** For the other fits, the packing only gives the bound and a start. */
const STARTING_EFFORT = 0.3;

export const FIT_NOT_REACHED: Warning = {
  code: "fit-not-reached",
  message:
    "No fleet was found on which the scheduler places every pod in nearly every order, so this plan is only packed: pods may stay Pending on it.",
};

const SURVIVAL_NOT_REACHED: Warning = {
  code: "survival-not-reached",
  message:
    "No fleet was found that has the spare room for --survive or --spot-survival, so pods may stay Pending when this plan loses nodes.",
};

type Arranged = Pick<Found, "placement"> & Partial<Pick<Found, "warnings">>;

/** `onInterim` gets the packed plan while a better-fitting one is still being searched for. */
export function findPlan(context: SearchContext, task: Task, onInterim?: (found: Found) => void): Found {
  const { market, kept } = task;
  const { fit = DEFAULT_FIT } = market.options;
  const packing = pack(
    { ...context, effort: context.effort * (fit === "packed" ? 1 : STARTING_EFFORT) },
    task,
  );
  const { placement, warnings = [] }: Arranged =
    fit === "packed" || !packing.holds
      ? arrange(context, task, packing)
      : { placement: [...kept, ...packing.nodes] };
  const packedCost = market.billFor(placement);
  const packed: Found = {
    fit: "packed",
    placement,
    lowerBound: packing.lowerBound + market.costOfAll(nodesIn(kept)),
    packedCost,
    warnings,
  };
  if (fit === "packed" || task.pods.size === 0) return { ...packed, fit };
  onInterim?.({ ...packed, isInterim: true });

  const fitted = fitToScheduler(context, task, packing, fit);
  if (!fitted)
    return {
      ...packed,
      warnings: [FIT_NOT_REACHED, ...(survivesLoss(market.options) ? [SURVIVAL_NOT_REACHED] : [])],
    };
  return {
    ...packed,
    ...fitted,
    fit,
    warnings: [],
    packedCost: Math.min(packedCost, market.billFor(fitted.placement)),
  };
}

function fitToScheduler(
  context: SearchContext,
  task: Task,
  packing: Packing,
  fit: Fit,
): Fitted | Steered | undefined {
  const { market } = task;
  const trial = new Trial(task, market.roster, "sampled");
  const witness = needsWitness(task) ? new Trial(task, market.cautious, "arranged") : undefined;
  const fitter = new Fitter(context, packing, trial, witness);
  const steered = fit === "steered" ? steer(fitter, task, !witness) : undefined;
  if (
    steered &&
    market.billFor(steered.placement) <= NEARLY_PACKED ** 2 * market.billFor([...task.kept, ...packing.nodes])
  )
    return steered;
  // Patches are only worth having if they beat the plan without them.
  const plain = fitter.fit(trial);
  return steered && (!plain || isCheaper(market.billFor(steered.placement), market.billFor(plain.placement)))
    ? steered
    : plain;
}

/** Where the optimizer's constraints are not the whole story, fleets are tried with the pods in a favourable order. */
function arrange(context: SearchContext, task: Task, packing: Packing): Arranged {
  const { market, kept } = task;
  const packed = [...kept, ...packing.nodes];
  const mustSurvive =
    task.pods.size > 0 &&
    (survivesLoss(market.options) ||
      (market.addsSpot && spotSurvivalOf(market, packed) < promisedSurvival(market)));
  if (packing.holds && !packing.isOvercautious && !mustSurvive) return { placement: packed };

  const trial = new Trial(task, market.cautious, "arranged");
  const found = new Fitter(context, packing, trial).fit(trial)?.placement;
  if (found && (mustSurvive || !packing.holds || market.billFor(found) < market.billFor(packed)))
    return { placement: found };
  if (packing.holds) return { placement: packed, warnings: mustSurvive ? [SURVIVAL_NOT_REACHED] : [] };
  // The pods that are missing from this placement are reported as unschedulable.
  const fleet = nodesIn(packing.nodes);
  return { placement: trial.run(fleet, 0).cluster.placement() };
}

/** Whether the user's limits on the plan go beyond what the scheduler enforces. */
function needsWitness({ market, pods }: Task): boolean {
  const { roster, cautious } = market;
  const examples = cautious.examplesAmong(pods.keys());
  const isOffLimits = market.offers.some((offer) =>
    examples.some((w) => roster.admits(w, offer) && !cautious.admits(w, offer)),
  );
  return isOffLimits || Boolean(market.options.headroomPercent);
}
