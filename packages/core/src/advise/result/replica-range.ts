/** How few and how many nodes each of the plan's pools needs as autoscaled workloads go from their minimum to their maximum. */
import {
  groupBy,
  increment,
  maxOf,
  minBy,
  range,
  sumOf,
  tally,
  totalOf,
  unique,
} from "../../model/collections.ts";
import { zoneOf } from "../../model/node.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import { seededRandom } from "../../model/random.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { listOf } from "../../model/text.ts";
import type { Workload } from "../../model/workload.ts";
import { hardestFirst, shuffledPods } from "../../scheduling/arrivals.ts";
import type { Cluster } from "../../scheduling/cluster.ts";
import { nodesIn, type Placed, podsOf, vacant } from "../../scheduling/placement.ts";
import { Roster } from "../../scheduling/roster.ts";
import { Scheduler } from "../../scheduling/scheduler.ts";
import type { Advice } from "../advice.ts";
import type { Market } from "../market/market.ts";
import { type AdviseOptions, DEFAULT_MIN_NODES, keepsSpareRoom } from "../options.ts";
import { scopeOf } from "../scope/scope.ts";
import { namedPools } from "./fleet-summary.ts";

/** A maximum above this is a way to say "no limit". */
const UNLIMITED_ABOVE_REPLICAS = 10_000;
/** Over all arrival orders. The largest clusters get one order. */
const PODS_TO_PLACE = 30_000;
const MAX_ORDERS = 20;

interface GrowingPool {
  name: string;
  planned: Placed<PricedNode>[];
  /** One node of each zone. */
  kinds: PricedNode[];
  added: PricedNode[];
  /** The ids of the workloads that the plan puts there. */
  guests: Set<string>;
}

export function withReplicaRange(
  advice: Advice,
  market: Market,
  snapshot: Snapshot,
  placement: Placed<PricedNode>[],
): Advice {
  if (placement.length === 0 || !snapshot.workloads.some(({ autoscaling }) => autoscaling)) return advice;
  const leftOut = new Set(advice.unschedulable.map(({ workload }) => workload));
  const workloadsAt = (replicas: AdviseOptions["replicas"]): Workload[] =>
    scopeOf(snapshot, market.catalog, { ...market.options, replicas, rollouts: 0 }).workloads.filter(
      ({ id }) => !leftOut.has(id),
    );
  const pools = namedPools(market, placement).map(
    ({ pool, group }): GrowingPool => ({
      name: pool.name,
      planned: group,
      kinds: Array.from(groupBy(group, ({ node }) => zoneOf(node)).values(), ([{ node }]) => node),
      added: [],
      guests: new Set(Array.from(podsOf(group).keys(), (w) => market.roster.workloads[w].id)),
    }),
  );

  const planned = replicasById(market.scope.steady);
  const atMost = workloadsAt("max");
  const isUnlimited = ({ id, replicas }: Workload): boolean =>
    replicas > Math.max(UNLIMITED_ABOVE_REPLICAS, planned.get(id) ?? 0);
  const bounded = atMost.map((each) =>
    isUnlimited(each) ? { ...each, replicas: planned.get(each.id) ?? 1 } : each,
  );
  const grows = [...replicasById(bounded)].some(([id, replicas]) => replicas > (planned.get(id) ?? 0));
  const homeless = grows
    ? grow(new Roster({ ...market.scope, workloads: bounded }, market.cautious.cautions), pools)
    : [];
  const uncovered = unique(
    [...atMost.filter(isUnlimited), ...homeless].filter(({ autoscaling }) => autoscaling).map(({ id }) => id),
  );

  const least = replicasById(workloadsAt("min"));
  const shareLeft = (id: string): number => Math.min(1, (least.get(id) ?? 0) / (planned.get(id) ?? 1));
  const ranges = new Map(
    pools.map((pool) => [
      pool.name,
      {
        min: fewestNodes(market, pool, pools.length, shareLeft),
        max: pool.planned.length + pool.added.length,
      },
    ]),
  );
  const message = `The pools' maximums do not cover the most replicas of ${listOf(uncovered, 3)}: no planned node takes them, or they have no real limit.`;
  return {
    ...advice,
    plan: {
      ...advice.plan,
      pools: advice.plan.pools.map((pool) => ({ ...pool, range: ranges.get(pool.name) })),
    },
    warnings: [
      ...advice.warnings,
      ...(uncovered.length > 0 ? [{ code: "replicas-uncovered", message, subjects: uncovered }] : []),
    ],
  };
}

function replicasById(workloads: Workload[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { id, replicas } of workloads) increment(counts, id, replicas);
  return counts;
}

/** In proportion to the requests that stay. It need not hold them, since an autoscaler adds what is missing. */
function fewestNodes(
  { roster, options }: Market,
  { planned, kinds }: GrowingPool,
  poolCount: number,
  shareLeft: (id: string) => number,
): number {
  if (keepsSpareRoom(options)) return planned.length;
  const pods = podsOf(planned);
  const share = maxOf(roster.resources.keys(), (r) => {
    const load = (weight: (id: string) => number): number =>
      sumOf(pods, ([w, count]) => count * roster.sizes[w][r] * weight(roster.workloads[w].id));
    return load(shareLeft) / (load(() => 1) || 1);
  });
  const floor = Math.max(kinds.length, Math.ceil((options.minNodes ?? DEFAULT_MIN_NODES) / poolCount));
  return Math.min(planned.length, Math.max(floor, Math.ceil(share * planned.length)));
}

/** Adds nodes for what each arrival order leaves Pending. Returns the workloads that no pool takes. */
function grow(roster: Roster, pools: GrowingPool[]): Workload[] {
  const pods = roster.replicas();
  const podCount = totalOf(pods);
  let homeless: number[] = [];
  for (const seed of range(Math.min(MAX_ORDERS, Math.ceil(PODS_TO_PLACE / podCount)))) {
    const random = seededRandom(seed);
    const nodes = pools.flatMap(({ planned, added }) => [...nodesIn(planned), ...added]);
    const scheduler = new Scheduler(roster, vacant(nodes), random, podCount > PODS_TO_PLACE);
    const pending = tally(scheduler.run(shuffledPods(pods, random)));
    homeless = seat(scheduler.cluster, hardestFirst(roster, pending), pools);
  }
  return homeless.map((w) => roster.workloads[w]);
}

function seat(cluster: Cluster<PricedNode>, pending: number[], pools: GrowingPool[]): number[] {
  const firstNew = cluster.nodes.length;
  const homeless = new Set<number>();
  // The nodes before a workload's last one have refused it already.
  const lastNodes = new Map<number, number>();
  for (const w of pending) {
    if (homeless.has(w)) continue;
    const fits = cluster.filter(w);
    let n = cluster.roster.isPlain[w] ? (lastNodes.get(w) ?? firstNew) : 0;
    while (n < cluster.nodes.length && !fits(n)) n++;
    if (n < cluster.nodes.length || addNodeFor(cluster, w, pools)) cluster.place(w, n);
    else homeless.add(w);
    lastNodes.set(w, n);
  }
  return [...homeless];
}

/** In a pool that has such pods already if there is one, and so that pools and zones keep their proportions. */
function addNodeFor(cluster: Cluster<PricedNode>, w: number, pools: GrowingPool[]): boolean {
  const { id } = cluster.roster.workloads[w];
  const options = pools.flatMap((pool) =>
    pool.kinds.filter((node) => cluster.wouldTake(node, w)).map((node) => ({ pool, node })),
  );
  const familiar = options.filter(({ pool }) => pool.guests.has(id));
  const best = minBy(
    familiar.length > 0 ? familiar : options,
    ({ pool, node }) =>
      (pool.added.filter((each) => each === node).length * pool.kinds.length) / pool.planned.length,
  );
  if (!best) return false;
  best.pool.added.push(best.node);
  cluster.addNode(best.node);
  return true;
}
