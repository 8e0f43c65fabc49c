/** Describes a placement as the pools and nodes of the result. */

import { groupBy, increment, isDefined, sortBy, sumOf, unique } from "../../model/collections.ts";
import { filterLabels, HOSTNAME, labelOf, NODE_NAME, type Requirement } from "../../model/labels.ts";
import { lastingTaints, POOL_KEYS, poolOf as todaysPoolOf, zoneOf } from "../../model/node.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import { addResources, minResources, noResources, type Resources, shortage } from "../../model/resources.ts";
import { nodesIn, type Placed, type Pods, vacant } from "../../scheduling/placement.ts";
import { CPU, MEMORY, POD_SLOTS } from "../../scheduling/roster.ts";
import { requiredTerms } from "../../scheduling/rules/node-affinity.ts";
import type { Fleet, PlanNode, Pool } from "../advice.ts";
import type { Market } from "../market/market.ts";
import { isOffer } from "../market/offers.ts";

export function summarize(market: Market, placement: Placed<PricedNode>[]): Fleet & { nodes: PlanNode[] } {
  const all = nodesIn(placement);
  const charges = market.tariff.chargesOf(all);
  const named = namedPools(market, placement);
  return {
    hourlyCost: all.some(({ hourlyPrice }) => hourlyPrice === null) ? null : charges.total,
    knownHourlyCost: charges.total,
    charges,
    pools: named.map(({ pool }) => pool),
    utilization: utilizationOf(market, placement),
    nodes: named.flatMap(({ group, pool }) =>
      group.map((placed, index) =>
        planNodeOf(market, placed, pool, placed.node.name ?? `${pool.name}-${index + 1}`),
      ),
    ),
  };
}

function planNodeOf(market: Market, { node, pods }: Placed<PricedNode>, pool: Pool, name: string): PlanNode {
  const byId = new Map<string, number>();
  for (const [w, count] of sortBy(market.steady(pods), ([each]) => each))
    increment(byId, market.roster.workloads[w].id, count);
  const requested = requestedOn(market, { node, pods });
  const isTold = (key: string): boolean =>
    key in pool.labels ||
    key === NODE_NAME ||
    market.factory.zoneKeys.includes(key) ||
    (key === HOSTNAME && node.labels[key] === name);
  const labels = isOffer(node)
    ? {}
    : filterLabels(node.labels, (key) => market.referenced.has(key) && !isTold(key));
  const isRoomier = shortage(requested, pool.allocatable) !== shortage(requested, node.allocatable);
  return {
    name,
    pool: pool.name,
    zone: zoneOf(node) ?? null,
    pods: Object.fromEntries(byId),
    requested,
    ...(Object.keys(labels).length > 0 && { labels }),
    ...(isRoomier && { allocatable: node.allocatable }),
  };
}

/** The dearest first. */
export function namedPools(
  market: Market,
  placement: Placed<PricedNode>[],
): { pool: Pool; group: Placed<PricedNode>[] }[] {
  const keyOf = ({ node }: Placed<PricedNode>): string =>
    JSON.stringify([
      node.pool,
      node.instanceType,
      node.capacityType,
      lastingTaints(node),
      isOffer(node) && node.template.labels,
    ]);
  const groups = sortBy(
    sortBy(groupBy(placement, keyOf), ([key]) => key),
    ([, group]) => -market.costOfAll(nodesIn(group)),
  );

  const taken = new Set<string>();
  return groups.map(([, group]) => ({
    group,
    pool: poolOf(market, freeName(group[0].node, taken), nodesIn(group)),
  }));
}

/** Utilisation is a ratio of totals, so it does not matter which node has the pods. */
export function fleetOf(market: Market, nodes: PricedNode[], pods: Pods): Fleet {
  const placement = vacant(nodes);
  if (nodes.length > 0) placement[0].pods = pods;
  const { nodes: _nodes, ...fleet } = summarize(market, placement);
  return fleet;
}

/** The node's pods by workload: with those of DaemonSets, and without the extra ones of rolling updates. */
export function steadyPodsOn(market: Market, { node, pods }: Placed): [workload: number, count: number][] {
  return [
    ...market.steady(pods),
    ...market.roster.daemonsOn(node).map((daemon): [number, number] => [daemon, 1]),
  ];
}

export function requestedOn(market: Market, placed: Placed): Resources {
  return steadyPodsOn(market, placed).reduce(
    (sum, [w, count]) => addResources(sum, market.roster.workloads[w].pod.requests, count),
    noResources(),
  );
}

/** One of today's pools may hold several types, and then appears once for each. */
function freeName({ pool, instanceType }: PricedNode, taken: Set<string>): string {
  let name = taken.has(pool) && !pool.includes(instanceType) ? `${pool}-${instanceType}` : pool;
  for (let copy = 2, stem = name; taken.has(name); copy++) name = `${stem}-${copy}`;
  taken.add(name);
  return name;
}

function poolOf({ roster }: Market, name: string, nodes: PricedNode[]): Pool {
  const [first] = nodes;
  const distinct = unique(nodes);
  const namesIt = ({ key, values }: Requirement): boolean =>
    POOL_KEYS.includes(key) && values.includes(first.labels[key]);
  const selecting = roster.workloads.filter(({ pod }) => requiredTerms(pod).flat().some(namesIt));
  return {
    name,
    instanceType: first.instanceType,
    capacityType: first.capacityType,
    count: nodes.length,
    hourlyPrice: first.hourlyPrice,
    capacity: distinct.map(({ capacity }) => capacity).reduce(minResources),
    allocatable: distinct.map(({ allocatable }) => allocatable).reduce(minResources),
    labels: filterLabels(
      first.labels,
      (key) =>
        key !== HOSTNAME &&
        key !== NODE_NAME &&
        distinct.every(({ labels }) => labelOf(labels, key) === first.labels[key]),
    ),
    taints: lastingTaints(first),
    zones: unique(distinct.map(zoneOf).filter(isDefined)).sort(),
    basedOn: isOffer(first)
      ? unique(first.template.nodes.map(todaysPoolOf).filter(isDefined)).sort()
      : [first.pool],
    selectedBy: unique(selecting.map(({ id }) => id)).sort(),
  };
}

function utilizationOf(market: Market, placement: Placed<PricedNode>[]): Fleet["utilization"] {
  const { roster } = market;
  if (placement.some(({ node }) => node.capacity.cpuMillis === 0)) return { cpu: 0, memory: 0, pods: 0 };
  const share = (r: number): number => {
    const requested = sumOf(placement, (placed) => roster.requestOf(steadyPodsOn(market, placed), r));
    return Number(
      (requested / (sumOf(placement, ({ node }) => node.allocatable[roster.resources[r]]) || 1)).toFixed(4),
    );
  };
  return { cpu: share(CPU), memory: share(MEMORY), pods: share(POD_SLOTS) };
}
