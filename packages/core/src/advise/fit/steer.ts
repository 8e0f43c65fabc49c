/** `--fit steered`: find a fleet near the packed price with generous patches, then take back every patch that it can spare. */
import { sumOf } from "../../model/collections.ts";
import type { Task } from "../plan/task.ts";
import type { Fitted, Fitter } from "./fit.ts";
import type { Judge } from "./judge.ts";
import {
  type Candidate,
  candidatesOf,
  type Priorities,
  prioritiesFor,
  withPriorities,
} from "./priorities.ts";
import { Trial } from "./trial.ts";

export interface Steered extends Fitted {
  priorities: Priorities;
}

/** Closer to the packed price than this, each further cent takes many more patches and evictions. */
export const NEARLY_PACKED = 1.025;
/** The smallest pods are never patched: something must be left to fill the gaps. */
const UNPATCHED_VOLUME = 0.1;
/** The search for the fewest patches stops within this share of their number. */
const PATCH_TOLERANCE = 0.06;

export function steer(fitter: Fitter, task: Task): Steered | undefined {
  const { market } = task;
  const { nodes } = fitter.packing;
  const candidates = generousChoice(candidatesOf(task, nodes.length));
  const prioritiesOf = (count: number): Priorities =>
    prioritiesFor(market.roster, candidates.slice(0, count));
  const judgeOf = (count: number): Judge =>
    fitter.judgeOf(new Trial(task, withPriorities(market.roster, prioritiesOf(count)), "sampled"));

  let [tooFew, enough, judge] = [-1, candidates.length, judgeOf(candidates.length)];
  const ladder = fitter.search(judge, NEARLY_PACKED * sumOf(nodes, ({ node }) => market.costOf(node)));
  const fleet = ladder.length > 0 ? fitter.space.nodesOf(ladder[0]) : undefined;
  if (!fleet) return undefined;
  while (enough - tooFew > Math.max(1, PATCH_TOLERANCE * enough)) {
    const count = tooFew < 0 ? 0 : Math.floor((tooFew + enough) / 2);
    const stricter = judgeOf(count);
    if (stricter.failure(fleet)) tooFew = count;
    else [enough, judge] = [count, stricter];
  }
  const fitted = fitter.confirm(judge, ladder);
  return fitted && { ...fitted, priorities: prioritiesOf(enough) };
}

function generousChoice(hardestFirst: Candidate[]): Candidate[] {
  let unpatched = sumOf(hardestFirst, ({ volume }) => volume);
  return hardestFirst.filter(({ volume }) => {
    const isWanted = unpatched > UNPATCHED_VOLUME;
    unpatched -= volume;
    return isWanted;
  });
}
