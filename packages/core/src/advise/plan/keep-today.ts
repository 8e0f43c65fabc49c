/** Today's nodes as a candidate. Our cautious defaults do not rule them out; the options that the user states do. */

import { typeFilter } from "../../catalog/candidates.ts";
import { countsLess, totalOf, unique } from "../../model/collections.ts";
import { zoneOf } from "../../model/node.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import { seededRandom } from "../../model/random.ts";
import { Budget, type SearchContext } from "../../optimize/context.ts";
import { deal } from "../../optimize/deal.ts";
import { hardestFirst } from "../../scheduling/arrivals.ts";
import { checkPlacement } from "../../scheduling/checker.ts";
import { nodesIn, type Placed, type Pods, podsOf } from "../../scheduling/placement.ts";
import { Scheduler } from "../../scheduling/scheduler.ts";
import { effortFor } from "../fit/effort.ts";
import { type Confirmation, Judge } from "../fit/judge.ts";
import { Trial } from "../fit/trial.ts";
import type { Market } from "../market/market.ts";
import { type Fit, survivesLoss } from "../options.ts";
import { Compilation } from "./compile.ts";
import { unboundShares } from "./domains.ts";
import { meetsMinNodes } from "./node-rules.ts";
import { allPodsOf, steadyPodsOf, type Task } from "./task.ts";
import { unitsOf } from "./units.ts";

const DEAL_STEPS = 20_000_000;

export function keepToday(
  context: SearchContext,
  task: Task,
  today: Placed<PricedNode>[],
  fit: Fit,
): { placement: Placed<PricedNode>[]; confirmation: Confirmation | undefined } | undefined {
  const { market } = task;
  const nodes = nodesIn(today);
  if (!obeysStatedOptions(market, nodes) || hasRefusedSpot(market, today)) return undefined;

  const pods = market.options.rollouts === undefined ? steadyPodsOf(task) : allPodsOf(task);
  const fromScratch: Task = { ...task, kept: [], pods };
  const running = asTheyRun(market, today, pods);
  // Pods that run there now are proof enough, whatever order they came in.
  const isProven = running && totalOf(podsOf(today)) >= totalOf(pods);
  if ((fit === "packed" || isProven) && !survivesLoss(market.options)) {
    const placement = running ?? repacked(fromScratch, nodes);
    return placement && { placement, confirmation: undefined };
  }
  const trial = new Trial(fromScratch, market.cautious, fit === "packed" ? "arranged" : "sampled");
  const orderCount = fit === "packed" ? 1 : effortFor(trial, nodes).confirmationOrders;
  const {
    failure,
    success: _success,
    ...confirmation
  } = new Judge(trial, 1).confirm(nodes, orderCount, context.isOutOfTime);
  const placement = failure ? undefined : (running ?? repacked(fromScratch, nodes));
  return placement && { placement, confirmation: fit === "packed" ? undefined : confirmation };
}

/**
 * Pods are shared out among domains as if every kind of node were there, so some may be refused that a fleet like
 * today's would take. This is the task with those pods, if today's nodes take them all from scratch.
 */
export function withWronglyRefused(task: Task, today: Placed<PricedNode>[]): Task | undefined {
  const { market, refused } = task;
  const wanted = market.steady(new Map(Array.from(refused, ([w, { count }]) => [w, count])));
  if (wanted.size === 0 || today.length === 0) return undefined;
  const whole = {
    ...task,
    kept: [],
    pods: podsOf([{ pods: steadyPodsOf(task) }, { pods: wanted }]),
  };
  const { pending } = new Trial(whole, market.cautious, "arranged").run(nodesIn(today), 0);
  return pending.length === 0 ? whole : undefined;
}

function obeysStatedOptions({ options }: Market, nodes: PricedNode[]): boolean {
  const { maxTypes, minNodes = 1, zones } = options;
  const types = unique(nodes.map(({ instanceType }) => instanceType));
  return (
    types.every(typeFilter(options)) &&
    types.length <= (maxTypes || types.length) &&
    meetsMinNodes(nodes, minNodes) &&
    nodes.every((node) => zones?.includes(zoneOf(node) ?? "") !== false)
  );
}

function hasRefusedSpot({ optIns, roster }: Market, today: Placed<PricedNode>[]): boolean {
  const onSpot = podsOf(today.filter(({ node }) => node.capacityType === "spot"));
  return [...onSpot.keys()].some((w) => optIns.refusesSpot(roster.workloads[w]));
}

/** Every pod where it is, and those that have no node where the scheduler would put them. */
function asTheyRun(
  { cautious }: Market,
  today: Placed<PricedNode>[],
  pods: Pods,
): Placed<PricedNode>[] | undefined {
  const waiting = countsLess(pods, podsOf(today));
  const scheduler = new Scheduler(cautious, today, seededRandom(0));
  if (scheduler.run(hardestFirst(cautious, waiting)).length > 0) return undefined;
  const isOverfull = scheduler.cluster.free.some((amount) => amount < 0);
  return isOverfull && cautious.cautions?.headroom ? undefined : scheduler.cluster.placement();
}

function repacked(task: Task, nodes: PricedNode[]): Placed<PricedNode>[] | undefined {
  const { market, pods } = task;
  const arranged = new Trial(task, market.cautious, "arranged").run(nodes, 0);
  if (arranged.pending.length === 0) return arranged.cluster.placement();

  const compilation = new Compilation(market, unitsOf(unboundShares(pods), market.roster, true), nodes);
  const placement = compilation.placement(
    deal(compilation.bins, compilation.demand, new Budget(DEAL_STEPS)).nodes,
  );
  return checkPlacement(market.cautious, placement, { expected: pods }).length === 0 ? placement : undefined;
}
