/** Sets Cluster Autoscaler up on today's pools, on named types or on the usual ones, and runs it. */
import {
  ClusterAutoscaler,
  type ClusterAutoscalerSetup,
  type Settled,
} from "../../autoscalers/cluster-autoscaler.ts";
import { type ExpanderName, isExpanderName } from "../../autoscalers/expanders.ts";
import type { NodeGroup } from "../../autoscalers/node-groups.ts";
import { typeNamed } from "../../catalog/candidates.ts";
import { groupBy, increment, isDefined, range, sortBy, sumOf, unique } from "../../model/collections.ts";
import { InputError } from "../../model/errors.ts";
import { filterLabels, NODE_NAME } from "../../model/labels.ts";
import { lastingTaints, zoneOf } from "../../model/node.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { listOf } from "../../model/text.ts";
import { type Placed, type Pods, podsOf } from "../../scheduling/cluster.ts";
import type { Baseline } from "../advice.ts";
import { fleetOf } from "../fleet-summary.ts";
import type { Market } from "../market/market.ts";
import type { Offer } from "../market/offers.ts";
import type { Task } from "../plan/task.ts";
import { usualPools } from "./usual-pools.ts";

/** The default from Cluster Autoscaler 1.33 on. */
const DEFAULT_EXPANDER: ExpanderName = "least-waste";
/** Where it settles depends on chance. A cluster up to this many pods gets several runs, and the median counts. */
const MAX_PODS_FOR_REPEATS = 5000;
const REPEATS = 5;

export function clusterAutoscalerBaseline(
  task: Task,
  snapshot: Snapshot,
  today: Placed<PricedNode>[],
): Baseline {
  const { market } = task;
  const isOnTodaysPools = today.length > 0 && !market.options.caPools;
  const pools = isOnTodaysPools
    ? todaysPools(task, snapshot, today)
    : newPools(task, market.options.caPools ? namedPools(market) : usualPools(task));
  const setup = { ...settingsOf(market, snapshot), ...pools };
  const { placement, pending } = settleTypically(market, setup);
  const types = unique(setup.groups.map(({ node }) => node.instanceType)).sort();
  return {
    name: "cluster-autoscaler",
    expander: setup.expanders.join(","),
    choices: isOnTodaysPools ? "today's pools" : `pools of ${listOf(types, 6)}`,
    ...fleetOf(market, placement),
    pendingPods: sumOf(pending.values(), Number),
  };
}

export type Pools = Pick<ClusterAutoscalerSetup, "groups" | "start" | "pending">;

export function settingsOf(
  { roster, options }: Market,
  { clusterAutoscaler, disruptionBudgets }: Snapshot,
): Omit<ClusterAutoscalerSetup, keyof Pools> {
  const configured = clusterAutoscaler?.expanders?.filter(isExpanderName) ?? [];
  return {
    ...clusterAutoscaler,
    roster,
    disruptionBudgets,
    expanders: options.expanders ?? (configured.length > 0 ? configured : [DEFAULT_EXPANDER]),
  };
}

export function settleTypically(market: Market, setup: ClusterAutoscalerSetup): Settled {
  const podCount = sumOf(market.roster.regular, (w) => market.roster.workloads[w].replicas);
  const runs = range(podCount > MAX_PODS_FOR_REPEATS ? 1 : REPEATS).map((seed) =>
    new ClusterAutoscaler(setup, seed).settle(),
  );
  return sortBy(runs, ({ placement }) => sumOf(placement, ({ node }) => market.costOf(node)))[
    Math.floor(runs.length / 2)
  ];
}

/** The plan's pods, without the extra ones of a rollout. */
export function steadyPods({ market, pods }: Task): Pods {
  return new Map([...pods].filter(([w]) => !market.isSurge(w)));
}

/** From no nodes, with every pod Pending. */
export function newPools(task: Task, offers: Offer[]): Pools {
  const groups = offers.flatMap(({ inZones, pool }) => {
    const limits = { minSize: 0, maxSize: Number.POSITIVE_INFINITY };
    return inZones.map((node): NodeGroup => ({ id: pool, node, limits }));
  });
  return { groups, start: task.kept, pending: steadyPods(task) };
}

function namedPools(market: Market): Offer[] {
  const { catalog, factory, templates, options } = market;
  return (options.caPools ?? []).flatMap((name) => {
    const type = typeNamed(name, "--ca-pools", catalog);
    const suited = templates.filter((template) => factory.suits(template, type, "on-demand"));
    const offers = (suited.length > 0 ? suited : templates)
      .map((template) => factory.create(template, type, "on-demand"))
      .filter(isDefined);
    if (offers.length === 0)
      throw new InputError(
        `--ca-pools: ${type.name} has no price, or is not sold in the plan's zones. Name another type.`,
      );
    return offers;
  });
}

/** From today's nodes, with the pods where they are. */
function todaysPools(task: Task, { clusterAutoscaler }: Snapshot, today: Placed<PricedNode>[]): Pools {
  const start: Pools["start"] = [];
  const groups: NodeGroup[] = [];
  for (const [pool, members] of groupBy(today, ({ node }) => node.pool)) {
    // The cloud's group ids contain the pool's name, and a regional pool has one group in each zone.
    const isOwn = new RegExp(`(^|[^a-z0-9])${pool.replace(/[^\w-]/g, ".")}([^a-z0-9]|$)`, "i");
    const reported = clusterAutoscaler?.nodeGroups.filter(({ name }) => isOwn.test(name)) ?? [];
    const limits = {
      minSize: sumOf(reported, ({ minSize }) => minSize),
      maxSize: reported.length > 0 ? sumOf(reported, ({ maxSize }) => maxSize) : Number.POSITIVE_INFINITY,
    };
    for (const alike of groupBy(members, ({ node }) =>
      JSON.stringify([node.instanceType, node.capacityType, zoneOf(node)]),
    ).values()) {
      const { name: _name, scaleDownDisabled: _disabled, ...example } = alike[0].node;
      const node = {
        ...example,
        taints: lastingTaints(example),
        labels: filterLabels(example.labels, (key) => key !== NODE_NAME),
      };
      const group = { id: reported[0]?.name ?? pool, node, limits };
      groups.push(group);
      for (const placed of alike) start.push({ ...placed, group });
    }
  }
  const pending = podsOf([...task.kept, { pods: steadyPods(task) }]);
  for (const [w, count] of podsOf(today)) increment(pending, w, -Math.min(count, pending.get(w) ?? 0));
  return { groups, start, pending };
}
