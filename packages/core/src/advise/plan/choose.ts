/** Chooses the plan for a task: packed, fitted to the scheduler, or today's nodes as they are. */
import { sumOf } from "../../model/collections.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import type { Warning } from "../../model/snapshot.ts";
import type { SearchContext } from "../../optimize/context.ts";
import { isCheaper } from "../../optimize/problem.ts";
import type { Placed } from "../../scheduling/cluster.ts";
import { type Fitted, Fitter } from "../fit/fit.ts";
import type { Confirmation } from "../fit/judge.ts";
import type { Patches } from "../fit/patches.ts";
import { NEARLY_PACKED, type Steered, steer } from "../fit/steer.ts";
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
  patches?: Patches;
  warnings: Warning[];
}

/** For the other fits, the packing only gives the bound and a start. */
const STARTING_EFFORT = 0.3;

const FIT_NOT_REACHED: Warning = {
  code: "fit-not-reached",
  message:
    "No fleet was found on which the scheduler places every pod in nearly every order, so this plan is only packed: pods may stay Pending on it.",
};

/** `onInterim` gets the packed plan while a better-fitting one is still being searched for. */
export function choose(
  context: SearchContext,
  task: Task,
  today: Placed<PricedNode>[],
  onInterim?: (choice: Choice) => void,
): Choice {
  const { market, kept } = task;
  const { fit = DEFAULT_FIT } = market.options;
  const orToday = (choice: Choice): Choice => preferToday(context, task, today, choice);

  const packing = pack(
    { ...context, effort: context.effort * (fit === "packed" ? 1 : STARTING_EFFORT) },
    task,
  );
  const placement =
    fit === "packed" || !packing.holds ? arrange(context, task, packing) : [...kept, ...packing.nodes];
  const packedCost = costOf(task, placement);
  const packed: Choice = {
    fit: "packed",
    placement,
    lowerBound: packing.lowerBound + costOf(task, kept),
    packedCost,
    keepsToday: false,
    warnings: [],
  };
  if (fit === "packed" || task.pods.size === 0) return orToday({ ...packed, fit });
  onInterim?.(orToday(packed));

  const fitted = fitToScheduler(context, task, packing, fit);
  if (!fitted) return orToday({ ...packed, warnings: [FIT_NOT_REACHED] });
  return orToday({
    ...packed,
    ...fitted,
    fit,
    packedCost: Math.min(packedCost, costOf(task, fitted.placement)),
  });
}

function costOf({ market }: Task, placement: Placed<PricedNode>[]): number {
  return sumOf(placement, ({ node }) => market.costOf(node));
}

function preferToday(
  context: SearchContext,
  task: Task,
  today: Placed<PricedNode>[],
  choice: Choice,
): Choice {
  const cost = costOf(task, today);
  const isPriced = today.length > 0 && today.every(({ node }) => node.hourlyPrice !== null);
  const asItIs =
    isPriced && !isCheaper(costOf(task, choice.placement), cost)
      ? keepToday(context, task, today, choice.fit)
      : undefined;
  if (!asItIs) return choice;
  return {
    ...choice,
    ...asItIs,
    keepsToday: true,
    patches: undefined,
    lowerBound: Math.min(choice.lowerBound, cost),
    packedCost: Math.min(choice.packedCost, cost),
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
    costOf(task, steered.placement) <= NEARLY_PACKED ** 2 * costOf(task, [...task.kept, ...packing.nodes])
  )
    return steered;
  // Patches are only worth having if they beat the plan without them.
  const plain = fitter.fit(trial);
  return steered && (!plain || isCheaper(costOf(task, steered.placement), costOf(task, plain.placement)))
    ? steered
    : plain;
}

/** Where the optimizer's constraints are not the whole story, fleets are tried with the pods in a favourable order. */
function arrange(context: SearchContext, task: Task, packing: Packing): Placed<PricedNode>[] {
  const { market, kept } = task;
  const packed = [...kept, ...packing.nodes];
  const mustSurvive = (market.options.survive ?? "none") !== "none" && task.pods.size > 0;
  if (packing.holds && !packing.isOvercautious && !mustSurvive) return packed;

  const trial = new Trial(task, market.cautious, "arranged");
  const found = new Fitter(context, packing, trial).fit(trial)?.placement;
  if (found && (mustSurvive || !packing.holds || costOf(task, found) < costOf(task, packed))) return found;
  if (packing.holds) return packed;
  // The pods that are missing from this placement are reported as unschedulable.
  const fleet = packing.nodes.map(({ node }) => node);
  return trial.run(fleet, 0).cluster.placement();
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
