/** The main job: from a snapshot and a catalog to advice. It reads nothing else, and the same input gives the same result. */

import { typeNamed } from "../catalog/candidates.ts";
import type { Catalog } from "../model/catalog.ts";
import { InputError } from "../model/errors.ts";
import type { Half } from "../model/half.ts";
import type { PricedNode } from "../model/priced-node.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { SearchContext } from "../optimize/context.ts";
import { loadSolver } from "../optimize/lp.ts";
import type { Placed } from "../scheduling/placement.ts";
import { studyWithAddOns } from "./add-ons.ts";
import type { Advice } from "./advice.ts";
import { type Comparison, compare, NO_COMPARISON } from "./baselines/compare.ts";
import type { Bench } from "./baselines/runs.ts";
import { withOwnPrices } from "./billing/prices.ts";
import { checkedOptions } from "./check-options.ts";
import { Explainer } from "./explain/explain.ts";
import { withPatches } from "./fit/patches.ts";
import { Market } from "./market/market.ts";
import { refuseForeignZones } from "./market/zones.ts";
import { type AdviseOptions, DEFAULT_FIT } from "./options.ts";
import type { Choice } from "./plan/choose.ts";
import { settle } from "./plan/settle.ts";
import { type Task, taskOf } from "./plan/task.ts";
import { placementToday } from "./plan/today.ts";
import { describe, type Findings } from "./result/describe.ts";
import { withReplicaRange } from "./result/replica-range.ts";
import { studyRightsized } from "./rightsized.ts";
import { requirePlannable, scopeOf } from "./scope/scope.ts";

export interface AdviseHooks {
  /** Once true, the search ends with the best plan so far. */
  isOutOfTime?: () => boolean;
  /** Gets sound advice that a later stage may still improve or complete. */
  onInterim?: (advice: Advice) => void;
  /** Before each further solve of `explain`, gets how many are left. */
  onExplaining?: (solvesLeft: number) => void;
  /** `explain` prices only that half of the rules, for a caller with two threads. */
  half?: Half;
}

interface StudyHooks extends AdviseHooks {
  /** Sees the finished plan. True if it will be made anew, so that comparing and explaining it would be wasted. */
  isProvisional?: (advice: Advice) => boolean;
  /** For a job that studies many times, and loads the solver once. */
  highs?: SearchContext["highs"];
  memo?: SearchContext["memo"];
}

/** The advice with what it was made from, for jobs that go on from there. */
export interface Study extends Pick<Findings, "task" | "today" | "choice"> {
  advice: Advice;
}

export async function advise(
  snapshot: Snapshot,
  catalog: Catalog,
  options: AdviseOptions = {},
  hooks: AdviseHooks = {},
): Promise<Advice> {
  return (await study(snapshot, catalog, checkedOptions(options), hooks)).advice;
}

export async function study(
  snapshot: Snapshot,
  listPrices: Catalog,
  options: AdviseOptions,
  hooks: StudyHooks,
): Promise<Study> {
  if (options.rightsize) return studyRightsized(study, snapshot, listPrices, options, hooks);
  if (snapshot.proportionalAutoscalers) return studyWithAddOns(study, snapshot, listPrices, options, hooks);
  const catalog = withOwnPrices(listPrices, options);
  const scope = scopeOf(snapshot, catalog, options);
  requirePlannable(scope, options);
  if (scope.workloads.length + scope.workers.length + snapshot.nodes.length === 0) {
    const skipped = snapshot.warnings.map(({ message }) => ` ${message}`).join("");
    throw new InputError(
      `The input has no workload with replicas and no node. Check the context, or pass manifests of Deployments, StatefulSets, Jobs or Pods with -f.${skipped}`,
    );
  }
  for (const name of options.caPools ?? []) typeNamed(name, "--ca-pools", catalog);
  for (const name of options.whyNot ?? []) typeNamed(name, "--why-not", catalog);
  refuseForeignZones({ scope, catalog, options });

  let timedOut = false;
  const context: SearchContext = {
    highs: hooks.highs ?? (await loadSolver()),
    memo: hooks.memo,
    effort: 1,
    isOutOfTime: () => (timedOut ||= hooks.isOutOfTime?.() === true),
  };
  const today = placementToday(scope, catalog);
  const asked = taskOf(new Market(scope, catalog, options), today);
  const adviceOn = (
    task: Task,
    choice: Choice,
    comparison = NO_COMPARISON,
    explained: Findings["explained"] = { prices: [], whyNot: [] },
  ): Advice => describe({ task, snapshot, today, choice, comparison, explained, timedOut });
  const { onInterim } = hooks;
  const { task, choice } =
    scope.workloads.length === 0
      ? { task: asked, choice: leaveAsItIs(asked, today) }
      : settle(context, asked, today, onInterim && ((interim) => onInterim(adviceOn(asked, interim))));
  const { market } = task;
  const studyOf = (comparison?: Comparison, explained?: Findings["explained"]): Study => ({
    task,
    today,
    choice,
    advice: withReplicaRange(
      adviceOn(task, choice, comparison, explained),
      market,
      snapshot,
      choice.placement,
    ),
  });

  if (scope.workloads.length === 0 || hooks.isProvisional?.(adviceOn(task, choice))) return studyOf();
  const { patches } = choice;
  const bench: Bench = {
    task,
    isOutOfTime: () => hooks.isOutOfTime?.() === true,
    steer: patches && ((roster) => withPatches(roster, patches)),
  };
  const comparison = compare(bench, today, choice.placement, () => onInterim?.(adviceOn(task, choice)));
  if (!options.explain && !options.whyNot) return studyOf(comparison);

  onInterim?.(adviceOn(task, choice, comparison));
  const explainer = new Explainer(context, market, snapshot);
  const types = choice.placement.map(({ node }) => node.instanceType);
  return studyOf(comparison, {
    whyNot: hooks.half === 1 ? [] : explainer.whyNot(types),
    prices: explainer.prices(hooks.half, hooks.onExplaining),
  });
}

/** Nodes without their pods say what the cluster costs, and nothing about what it needs. */
function leaveAsItIs({ market }: Task, today: Placed<PricedNode>[]): Choice {
  const message =
    "The input has nodes but no workloads, so they stay as they are. Add the pods or their manifests with another -f.";
  const packedCost = market.billFor(today);
  return {
    fit: market.options.fit ?? DEFAULT_FIT,
    placement: today,
    lowerBound: 0,
    packedCost,
    keepsToday: true,
    warnings: [{ code: "no-workloads", message }],
  };
}
