/** What every simulated autoscaler starts from, how much work it gets, and how its runs become one figure. */

import type { Minimum, Outcome, Scenario } from "../../autoscalers/simulation.ts";
import { countsLess, groupBy, isDefined, range, sortBy, totalOf, unique } from "../../model/collections.ts";
import { zoneOf } from "../../model/node.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import { type Placed, podsOf } from "../../scheduling/placement.ts";
import type { Roster } from "../../scheduling/roster.ts";
import type { Baseline, Settling } from "../advice.ts";
import { DEFAULT_MIN_NODES } from "../options.ts";
import { steadyPodsOf, type Task } from "../plan/task.ts";
import { fleetOf } from "../result/fleet-summary.ts";

export interface Bench {
  task: Task;
  isOutOfTime: () => boolean;
  /** Applies a steered plan's patches to the workloads. */
  steer?: (roster: Roster) => Roster;
}

/** Where an autoscaler settles depends on chance, so a smaller cluster gets more runs. */
const RUNS_BY_SIZE: [maxPods: number, runs: number][] = [
  [1500, 5],
  [5000, 3],
];
const BASE_STEPS = 4e7;
const STEPS_PER_POD = 6000;
const STEPS_PER_WORKLOAD = 50_000;

/** From no nodes but those that the plan must keep, with at least the plan's minimum and its zones. */
export function fromNoNodes(bench: Bench, planned: PricedNode[]): Scenario & { minimum: Minimum } {
  const { task } = bench;
  const minimum = {
    nodes: task.market.options.minNodes ?? DEFAULT_MIN_NODES,
    zones: unique(planned.map(zoneOf).filter(isDefined)).sort(),
  };
  return { ...scenarioOf(bench), start: task.kept, pending: task.market.steady(task.pods), minimum };
}

/** With the pods where they are. */
export function fromToday(bench: Bench, today: Placed<PricedNode>[]): Scenario {
  const pending = countsLess(steadyPodsOf(bench.task), podsOf(today));
  return { ...scenarioOf(bench), start: today, pending };
}

export function podCountOf(task: Task): number {
  return totalOf(steadyPodsOf(task));
}

/** From the best to the worst. */
export function runsOf({ task }: Bench, run: (seed: number) => Outcome): Outcome[] {
  const podCount = podCountOf(task);
  const runs = RUNS_BY_SIZE.find(([maxPods]) => podCount <= maxPods)?.[1] ?? 1;
  return ranked(task, range(runs).map(run), (outcome) => outcome);
}

/** Nodes that arrive strictly one by one are an autoscaler's hardest case, so as the plan's rival it gets its best run. */
export function bestRun(bench: Bench, run: (seed: number) => Outcome): Outcome {
  return runsOf(bench, run)[0];
}

export function medianOf(runs: Outcome[]): Outcome {
  return runs[runs.length >> 1];
}

/** The fewest Pending pods first, then the cheapest. Equals keep their order. */
export function ranked<T>(task: Task, items: T[], outcomeOf: (item: T) => Outcome): T[] {
  return sortBy(
    sortBy(items, (item) => Number(costOf(task, outcomeOf(item).nodes).toFixed(6))),
    (item) => totalOf(outcomeOf(item).pending),
  );
}

export function costOf({ market }: Task, nodes: PricedNode[]): number {
  return market.tariff.totalOf(nodes);
}

export function settlingOf(task: Task, { nodes, pending, isSettled }: Outcome): Settling {
  return {
    ...fleetOf(task.market, nodes, countsLess(steadyPodsOf(task), pending)),
    pendingPods: totalOf(pending),
    settled: isSettled,
  };
}

export function reportOf(
  task: Task,
  { minimum }: Scenario,
  outcome: Outcome,
): Omit<Baseline, "name" | "expander" | "choices"> {
  const byType = groupBy(outcome.firstScaleUp, ({ instanceType }) => instanceType);
  return {
    start: minimum ? "no-nodes" : "today",
    minimum: minimum ?? null,
    firstScaleUp: sortBy(
      Array.from(byType, ([instanceType, { length }]) => ({ instanceType, count: length })),
      ({ count }) => -count,
    ),
    ...settlingOf(task, outcome),
  };
}

function scenarioOf({ task, isOutOfTime, steer }: Bench): Omit<Scenario, "start" | "pending"> {
  return {
    roster: steer?.(task.market.roster) ?? task.market.roster,
    disruptionBudgets: task.market.scope.disruptionBudgets,
    maxSteps: BASE_STEPS + STEPS_PER_POD * podCountOf(task) + STEPS_PER_WORKLOAD * task.pods.size,
    isOutOfTime,
  };
}
