import { groupBy, minBy, sumOf, tally } from "../../model/collections.ts";
import { type PricedNode, roundMoney } from "../../model/priced-node.ts";
import { addResources, noResources } from "../../model/resources.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { changeCount } from "../../model/terms.ts";
import { checkPlacement } from "../../scheduling/checker.ts";
import { nodesIn, type Placed, podsOf } from "../../scheduling/placement.ts";
import { NODE_RULES } from "../../scheduling/rules/index.ts";
import type { Advice, Explanation, Plan, Unschedulable } from "../advice.ts";
import type { Comparison } from "../baselines/compare.ts";
import { commitmentAdvice } from "../billing/advice.ts";
import { bindingResource, causesOf } from "../explain/causes.ts";
import { patchObjects } from "../fit/patches.ts";
import type { Market } from "../market/market.ts";
import type { Choice } from "../plan/choose.ts";
import type { Task } from "../plan/task.ts";
import { changesFrom, limitingFlags } from "../plan/terms.ts";
import { displacedWorkloads, warningsOf } from "../warnings/warnings.ts";
import { assumptionsOf } from "./assumptions.ts";
import { billOf } from "./bill.ts";
import { fleetOf, summarize } from "./fleet-summary.ts";
import { pendingWithout, spotUseOf } from "./resilience.ts";

export interface Findings {
  task: Task;
  snapshot: Snapshot;
  today: Placed<PricedNode>[];
  choice: Choice;
  comparison: Comparison;
  explained: Pick<Explanation, "prices" | "whyNot">;
  timedOut: boolean;
}

export function describe({
  task,
  snapshot,
  today,
  choice,
  comparison,
  explained,
  timedOut,
}: Findings): Advice {
  const { market } = task;
  const { catalog, scope } = market;
  const plan = {
    ...planOf(task, choice, timedOut),
    changes: changeCount(changesFrom(market, today), tally(nodesIn(choice.placement))),
    autoscaling: comparison.autoscaling,
  };
  const { steady } = scope;
  // Today's utilisation is that of the same pods, even where the input does not say which node runs which.
  const current = today.length > 0 ? fleetOf(market, nodesIn(today), podsOf(choice.placement)) : null;
  const isComparable =
    snapshot.partial.length === 0 &&
    scope.seesAllWorkers &&
    steady.length > 0 &&
    choice.placement.length > 0 &&
    displacedWorkloads(today, choice.placement).length === 0;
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
    spot: spotUseOf(market, choice.placement),
    commitments: commitmentAdvice(market, choice.placement),
    explanation: {
      causes: isComparable && current ? causesOf(current, plan, catalog) : null,
      bindingResource: bindingResource(market, choice.placement),
      ...explained,
    },
    bill: billOf(market, choice.placement, plan.knownHourlyCost),
    unschedulable: [...unschedulableOf(task, choice.placement), ...pendingDaemons(market, choice.placement)],
    assumptions: steady.length > 0 ? assumptionsOf(market, choice.placement) : [],
    warnings: [
      ...choice.warnings,
      ...comparison.warnings,
      ...warningsOf({ task, snapshot, today, placement: choice.placement }),
      ...snapshot.warnings,
    ],
  };
}

function planOf(task: Task, choice: Choice, timedOut: boolean): Omit<Plan, "autoscaling" | "changes"> {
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
  const largest = minBy(placement.keys(), (n) => -placement[n].node.allocatable.cpuMillis);
  return largest !== undefined && pendingWithout(market, placement, [largest]).length === 0;
}

function pendingDaemons({ scope }: Market, placement: Placed[]): Unschedulable[] {
  return Array.from(scope.oversizedDaemons, ([{ id, pod }, reason]) => ({
    workload: id,
    pods: placement.filter(({ node }) => NODE_RULES.every((rule) => rule.admits(pod, node))).length,
    reason,
  })).filter(({ pods }) => pods > 0);
}

/** Whatever the placement lacks, so that no pod can go missing in silence. */
function unschedulableOf({ market, refused }: Task, placement: Placed[]): Unschedulable[] {
  const { workloads, regular } = market.roster;
  const flags = limitingFlags(market);
  const lastResort =
    flags.length > 0
      ? `No fleet within ${flags.join(", ")} was found that holds it together with the other pods.`
      : "No fleet was found on which its affinity and spread rules hold together with those of the other pods.";
  const placed = podsOf(placement);
  const missing = (w: number): number => workloads[w].replicas - (placed.get(w) ?? 0);
  const groups = groupBy(
    regular.filter((w) => !market.isSurge(w) && missing(w) > 0),
    (w) => workloads[w].id,
  );
  return Array.from(groups, ([workload, variants]) => ({
    workload,
    pods: sumOf(variants, missing),
    reason: refused.get(variants[0])?.reason ?? lastResort,
  }));
}
