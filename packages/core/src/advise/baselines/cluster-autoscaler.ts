/** Sets Cluster Autoscaler up on today's pools, on named types or on the usual ones, and runs it. */
import { type ClusterAutoscalerSetup, runClusterAutoscaler } from "../../autoscalers/cluster-autoscaler.ts";
import { type ExpanderName, isExpanderName } from "../../autoscalers/expanders.ts";
import type { NodeGroup } from "../../autoscalers/node-groups.ts";
import { isOlderThan } from "../../autoscalers/scale-down.ts";
import { typeNamed } from "../../catalog/candidates.ts";
import { groupBy, isDefined, minBy, sumOf, unique } from "../../model/collections.ts";
import { InputError } from "../../model/errors.ts";
import { filterLabels, NODE_NAME } from "../../model/labels.ts";
import { lastingTaints, zoneOf } from "../../model/node.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import type { AutoscalerSettings } from "../../model/snapshot.ts";
import { listOf } from "../../model/text.ts";
import type { Placed } from "../../scheduling/cluster.ts";
import type { Baseline } from "../advice.ts";
import type { Market } from "../market/market.ts";
import type { Offer } from "../market/offers.ts";
import { type Bench, fromNoNodes, fromToday, reportOf, runsOf } from "./runs.ts";
import { usualPools } from "./usual-pools.ts";

export function clusterAutoscalerBaseline(
  bench: Bench,
  today: Placed<PricedNode>[],
  planned: PricedNode[],
): Baseline {
  const { task, snapshot } = bench;
  const { market } = task;
  const isOnTodaysPools = today.length > 0 && !market.options.caPools;
  const setup: ClusterAutoscalerSetup = {
    ...settingsOf(bench),
    ...(isOnTodaysPools ? fromToday(bench, today) : fromNoNodes(bench, planned)),
    groups: isOnTodaysPools
      ? todaysGroups(today, snapshot.clusterAutoscaler?.nodeGroups ?? [])
      : unlimitedGroups(market.options.caPools ? namedPools(market) : usualPools(task)),
  };
  // Nodes that arrive strictly one by one are its hardest case, so it gets its luckiest run.
  const [best] = runsOf(bench, (seed) => runClusterAutoscaler(setup, seed));
  const types = unique(setup.groups.map(({ node }) => node.instanceType)).sort();
  return {
    name: "cluster-autoscaler",
    expander: setup.expanders.join(","),
    choices: isOnTodaysPools ? "today's pools" : `pools of ${listOf(types, 6)}`,
    ...reportOf(task, setup, best),
  };
}

/** The cluster's own, as far as it tells them. */
export function settingsOf({
  task,
  snapshot,
}: Bench): Pick<ClusterAutoscalerSetup, "expanders" | "settings"> {
  const { options, catalog } = task.market;
  const settings: Partial<AutoscalerSettings> = { ...snapshot.clusterAutoscaler };
  // AKS runs the autoscaler out of sight, with this rule off.
  if (catalog.provider === "azure" && !settings.minorVersion) settings.skipNodesWithLocalStorage ??= false;
  const configured = settings.expanders?.filter(isExpanderName) ?? [];
  const byDefault: ExpanderName = isOlderThan(33, settings) ? "random" : "least-waste";
  return { settings, expanders: options.expanders ?? (configured.length > 0 ? configured : [byDefault]) };
}

/** One pool of each offer, over all of its zones. */
export function unlimitedGroups(offers: Offer[]): NodeGroup[] {
  return offers.flatMap(({ inZones, pool }) => {
    const limits = { minSize: 0, maxSize: Number.POSITIVE_INFINITY };
    return inZones.map((node) => ({ id: pool, node, limits }));
  });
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

function todaysGroups(today: Placed<PricedNode>[], reported: AutoscalerSettings["nodeGroups"]): NodeGroup[] {
  const pools = groupBy(
    today.map(({ node }) => node),
    ({ pool }) => pool,
  );
  const reportedByPool = groupBy(reported, ({ name }) => poolOfGroup(name, [...pools.keys()]));
  const isKnownToManage = [...reportedByPool.keys()].some(isDefined);
  return [...pools].flatMap(([pool, nodes]) => {
    // A regional pool has one group in each zone.
    const own = reportedByPool.get(pool) ?? [];
    // Where the autoscaler lists its groups, a pool that is not among them keeps its size.
    if (own.length === 0 && isKnownToManage) return [];
    const limits = {
      minSize: sumOf(own, ({ minSize }) => minSize),
      maxSize: own.length > 0 ? sumOf(own, ({ maxSize }) => maxSize) : Number.POSITIVE_INFINITY,
    };
    const alike = groupBy(nodes, (node) =>
      JSON.stringify([node.instanceType, node.capacityType, zoneOf(node)]),
    );
    return Array.from(alike.values(), (members) => ({
      id: own[0]?.name ?? pool,
      node: newNodeLike(members[0]),
      members,
      limits,
    }));
  });
}

/** The cloud's group ids contain the pool's name. The longest name wins, so `web` does not claim `web-spot`. */
function poolOfGroup(id: string, pools: string[]): string | undefined {
  const words = (text: string): string => `-${text.toLowerCase().replace(/[^a-z0-9]+/g, "-")}-`;
  return minBy(
    pools.filter((pool) => words(id).includes(words(pool))),
    ({ length }) => -length,
  );
}

function newNodeLike({ name: _name, scaleDownDisabled: _disabled, ...node }: PricedNode): PricedNode {
  return {
    ...node,
    taints: lastingTaints(node),
    labels: filterLabels(node.labels, (key) => key !== NODE_NAME),
  };
}
