/** `--fit steered`: find a fleet near the packed price with generous patches, then take back every patch that it can spare. */

import { sumOf } from "../../model/collections.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import { nodesIn } from "../../scheduling/placement.ts";
import type { Roster } from "../../scheduling/roster.ts";
import { isOffer } from "../market/offers.ts";
import type { Task } from "../plan/task.ts";
import type { Fitted, Fitter } from "./fit.ts";
import { type Patches, withPatches } from "./patches.ts";
import { pinsFor } from "./pins.ts";
import { type Candidate, candidatesOf, prioritiesFor } from "./priorities.ts";
import { Trial } from "./trial.ts";

export interface Steered extends Fitted {
  patches: Patches;
}

/** Closer to the packed price than this, each further cent takes many more patches and evictions. */
export const NEARLY_PACKED = 1.02;
/** The smallest pods are never patched: something must be left to fill the gaps. */
const UNPATCHED_VOLUME = 0.05;
/** The search for the fewest patches stops within this share of their number. */
const PATCH_TOLERANCE = 0.06;
/** In scheduler steps, the work of patching one workload and indexing it again. */
const PATCH_STEPS = 500;

/** A trial in which the pods carry the patches that go with the fleet. */
class SteeredTrial extends Trial {
  #last: { fleet?: PricedNode[]; key?: string; roster: Roster };

  constructor(
    task: Task,
    readonly chosen: Candidate[],
    readonly mayPin: boolean,
  ) {
    super(task, task.market.roster, "sampled");
    this.#last = { roster: task.market.roster };
  }

  patchesFor(fleet: PricedNode[]): Patches {
    const eligible = new Set(this.mayPin ? this.chosen.map(({ id }) => id) : []);
    const pins = pinsFor(this.task, fleet, eligible);
    return { priorities: prioritiesFor(this.roster, this.chosen, pins), pins };
  }

  protected override rosterFor(fleet: PricedNode[]): Roster {
    if (fleet === this.#last.fleet) return this.#last.roster;
    const patches = this.patchesFor(fleet);
    const key = String([...patches.pins]);
    if (key !== this.#last.key) this.steps += PATCH_STEPS * this.roster.workloads.length;
    this.#last = {
      fleet,
      key,
      roster: key === this.#last.key ? this.#last.roster : withPatches(this.roster, patches),
    };
    return this.#last.roster;
  }
}

/** Pins are only for where the scheduler alone decides: a witness would not know of them. */
export function steer(fitter: Fitter, task: Task, mayPin: boolean): Steered | undefined {
  const { nodes } = fitter.packing;
  const candidates = generousChoice(candidatesOf(task, nodes.length));
  let trial = new SteeredTrial(task, candidates, mayPin);
  const ladder = fitter.search(fitter.judgeOf(trial), NEARLY_PACKED * task.market.costOfAll(nodesIn(nodes)));
  const fleet = ladder.length > 0 ? fitter.space.nodesOf(ladder[0]) : undefined;
  if (!fleet) return undefined;

  const adoptIfItHolds = (count: number, pins: boolean): boolean => {
    const lighter = new SteeredTrial(task, candidates.slice(0, count), pins);
    const holds = !fitter.judgeOf(lighter).failure(fleet);
    if (holds) trial = lighter;
    return holds;
  };
  if (trial.patchesFor(fleet).pins.size > 0) adoptIfItHolds(candidates.length, false);
  for (let tooFew = -1; trial.chosen.length - tooFew > Math.max(1, PATCH_TOLERANCE * trial.chosen.length); ) {
    const count = tooFew < 0 ? 0 : Math.floor((tooFew + trial.chosen.length) / 2);
    if (!adoptIfItHolds(count, trial.mayPin)) tooFew = count;
  }
  const fitted = fitter.confirm(fitter.judgeOf(trial), ladder);
  return (
    fitted && {
      ...fitted,
      patches: trial.patchesFor(nodesIn(fitted.placement).filter(isOffer)),
    }
  );
}

function generousChoice(hardestFirst: Candidate[]): Candidate[] {
  let unpatched = sumOf(hardestFirst, ({ volume }) => volume);
  return hardestFirst.filter(({ volume }) => {
    const isWanted = unpatched > UNPATCHED_VOLUME;
    unpatched -= volume;
    return isWanted;
  });
}
