/** The main job: from a snapshot and a catalog to advice. It reads nothing else, and the same input gives the same result. */

import { typeNamed } from "../catalog/candidates.ts";
import type { Catalog } from "../model/catalog.ts";
import { groupBy, minBy, sumOf } from "../model/collections.ts";
import { InputError } from "../model/errors.ts";
import { type PricedNode, roundMoney } from "../model/priced-node.ts";
import { seededRandom } from "../model/random.ts";
import { addResources, noResources } from "../model/resources.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { SearchContext } from "../optimize/context.ts";
import { loadSolver } from "../optimize/lp.ts";
import { hardestFirst } from "../scheduling/arrivals.ts";
import { checkPlacement } from "../scheduling/checker.ts";
import { type Placed, podsOf } from "../scheduling/cluster.ts";
import { Scheduler } from "../scheduling/scheduler.ts";
import type { Advice, Plan, Unschedulable } from "./advice.ts";
import { type Comparison, compare, NO_COMPARISON } from "./baselines/compare.ts";
import type { Bench } from "./baselines/runs.ts";
import { patchObjects, withPatches } from "./fit/patches.ts";
import { fleetOf, summarize } from "./fleet-summary.ts";
import { Market } from "./market/market.ts";
import { assumptionsOf, warningsOf } from "./notes.ts";
import { type AdviseOptions, DEFAULT_FIT } from "./options.ts";
import { type Choice, choose } from "./plan/choose.ts";
import { type Task, taskOf } from "./plan/task.ts";
import { placementToday } from "./plan/today.ts";
import { scopeOf } from "./scope.ts";

export interface AdviseHooks {
  /** Once true, the search ends with the best plan so far. */
  isOutOfTime?: () => boolean;
  /** Gets sound advice that a later stage may still improve or complete. */
  onInterim?: (advice: Advice) => void;
}

export async function advise(
  snapshot: Snapshot,
  catalog: Catalog,
  options: AdviseOptions = {},
  hooks: AdviseHooks = {},
): Promise<Advice> {
  const scope = scopeOf(snapshot, catalog, options);
  if (scope.workloads.length + scope.workers.length + snapshot.nodes.length === 0) {
    const skipped = snapshot.warnings.map(({ message }) => ` ${message}`).join("");
    throw new InputError(
      `The input has no workload with replicas and no node. Pass manifests of Deployments, StatefulSets, Jobs or Pods.${skipped}`,
    );
  }
  for (const name of options.caPools ?? []) typeNamed(name, "--ca-pools", catalog);

  let timedOut = false;
  const context: SearchContext = {
    highs: await loadSolver(),
    effort: 1,
    isOutOfTime: () => (timedOut ||= hooks.isOutOfTime?.() === true),
  };
  const market = new Market(scope, catalog, options);
  const today = placementToday(scope, catalog);
  const task = taskOf(market, today);
  const adviceFor = (choice: Choice, comparison = NO_COMPARISON): Advice =>
    describe({ task, snapshot, today, choice, comparison, timedOut });

  if (scope.workloads.length === 0) return adviceFor(leaveAsItIs(task, today));
  const choice = choose(
    context,
    task,
    today,
    hooks.onInterim && ((interim) => hooks.onInterim?.(adviceFor(interim))),
  );
  const { patches } = choice;
  const bench: Bench = {
    task,
    isOutOfTime: () => hooks.isOutOfTime?.() === true,
    steer: patches && ((roster) => withPatches(roster, patches)),
  };
  return adviceFor(
    choice,
    compare(bench, today, choice.placement, () => hooks.onInterim?.(adviceFor(choice))),
  );
}

/** Nodes without their pods say what the cluster costs, and nothing about what it needs. */
function leaveAsItIs({ market }: Task, today: Placed<PricedNode>[]): Choice {
  const message =
    "The input has nodes but no workloads, so they stay as they are. Add the pods or their manifests with another -f.";
  const packedCost = sumOf(today, ({ node }) => market.costOf(node));
  return {
    fit: market.options.fit ?? DEFAULT_FIT,
    placement: today,
    lowerBound: 0,
    packedCost,
    keepsToday: true,
    warnings: [{ code: "no-workloads", message }],
  };
}

interface Findings {
  task: Task;
  snapshot: Snapshot;
  today: Placed<PricedNode>[];
  choice: Choice;
  comparison: Comparison;
  timedOut: boolean;
}

function describe({ task, snapshot, today, choice, comparison, timedOut }: Findings): Advice {
  const { market } = task;
  const { catalog, scope } = market;
  const plan = { ...planOf(task, choice, timedOut), autoscaling: comparison.autoscaling };
  const steady = scope.workloads.filter((workload) => !scope.surges.has(workload));
  // Today's utilisation is that of the same pods, even where the input does not say which node runs which.
  const current =
    today.length > 0
      ? fleetOf(
          market,
          today.map(({ node }, n) => ({ node, pods: n === 0 ? podsOf(choice.placement) : new Map() })),
        )
      : null;
  const isComparable = snapshot.partial.length === 0 && scope.seesAllWorkers && steady.length > 0;
  const [before, after] = [current?.hourlyCost, plan.hourlyCost];
  return {
    schemaVersion: 1,
    prices: {
      provider: catalog.provider ?? null,
      region: catalog.region ?? null,
      source: catalog.source,
      date: catalog.date,
    },
    demand: steady.reduce(
      (sum, { pod, replicas }) => addResources(sum, pod.requests, replicas),
      noResources(),
    ),
    partial: snapshot.partial,
    current,
    plan,
    baselines: comparison.baselines,
    saving:
      isComparable && before && after !== null
        ? { hourly: roundMoney(before - after), share: Number((1 - after / before).toFixed(4)) }
        : null,
    unschedulable: unschedulableOf(task, choice.placement),
    assumptions: steady.length > 0 ? assumptionsOf(task, choice.placement) : [],
    warnings: [
      ...choice.warnings,
      ...comparison.warnings,
      ...warningsOf(task, snapshot, today, choice.placement),
      ...snapshot.warnings,
    ],
  };
}

function planOf(task: Task, choice: Choice, timedOut: boolean): Omit<Plan, "autoscaling"> {
  const { market, kept } = task;
  const { placement, keepsToday, confirmation, patches } = choice;
  const untouched = keepsToday ? placement.length : kept.length;
  // A packing has passed the full check already; every other placement comes from the scheduler model.
  const check = { expected: podsOf(placement), untouched, wasScheduled: true };
  const [violation] = checkPlacement(market.roster, placement, check);
  if (violation) throw new Error(`The plan failed its check: ${violation.workload} ${violation.problem}`);

  const { nodes, hourlyCost, ...fleet } = summarize(market, placement);
  return {
    fit: choice.fit,
    hourlyCost,
    lowerBound: Math.min(roundMoney(choice.lowerBound), fleet.knownHourlyCost),
    packedHourlyCost: hourlyCost === null ? null : roundMoney(choice.packedCost),
    keepsToday,
    timedOut,
    orders: confirmation ? { tried: confirmation.tried, held: confirmation.held } : null,
    survivesLargestNode: survivesLargestNode(market, placement),
    ...fleet,
    zoneKeys: market.factory.zoneKeys,
    zonesMatter: market.isZonal || market.options.zones !== undefined || market.options.survive === "zone",
    nodes,
    patches: patches ? patchObjects(market.roster, patches) : [],
    steering: patches?.priorities.size
      ? {
          patchedWorkloads: patches.priorities.size,
          pinnedWorkloads: patches.pins.size,
          preemptions: Math.round(confirmation?.preemptions ?? 0),
        }
      : null,
  };
}

function survivesLargestNode(market: Market, placement: Placed<PricedNode>[]): boolean {
  const steady = placement.map(({ node, pods }) => ({
    node,
    pods: new Map([...pods].filter(([w]) => !market.isSurge(w))),
  }));
  const largest = minBy(steady, ({ node }) => -node.allocatable.cpuMillis);
  const scheduler = new Scheduler(
    market.roster,
    steady.filter((each) => each !== largest),
    seededRandom(0),
  );
  return largest !== undefined && scheduler.run(hardestFirst(market.roster, largest.pods)).length === 0;
}

/** Whatever the placement lacks, so that no pod can go missing in silence. */
function unschedulableOf({ market, refused }: Task, placement: Placed[]): Unschedulable[] {
  const { workloads, regular } = market.roster;
  const placed = podsOf(placement);
  const missing = (w: number): number => workloads[w].replicas - (placed.get(w) ?? 0);
  const groups = groupBy(
    regular.filter((w) => !market.isSurge(w) && missing(w) > 0),
    (w) => workloads[w].id,
  );
  return Array.from(groups, ([workload, variants]) => ({
    workload,
    pods: sumOf(variants, missing),
    reason:
      refused.get(variants[0])?.reason ??
      "No fleet was found on which its affinity and spread rules hold together with those of the other pods.",
  }));
}
