/**
 * Nothing in Kubernetes keeps a pod off an untainted spot node, and a taint would leave pods Pending until they
 * tolerate it. So a plan with spot nodes holds as it is, and also with node affinities that sort the pods.
 */

import { groupBy, isDefined, minBy, sumOf, unique } from "../../model/collections.ts";
import { labelOf, type Requirement } from "../../model/labels.ts";
import { CAPACITY_LABELS } from "../../model/node.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import type { PodTemplate, Workload } from "../../model/workload.ts";
import type { Pods } from "../../scheduling/placement.ts";
import { CPU } from "../../scheduling/roster.ts";
import type { Market } from "../market/market.ts";
import { isOffer } from "../market/offers.ts";
import { DEFAULT_SPOT_SURVIVAL } from "../options.ts";
import type { Affinity, Patches } from "./patches.ts";

const STRONGEST = 100;

export function isNewSpot(node: PricedNode): boolean {
  return isOffer(node) && node.capacityType === "spot";
}

/** The positions of the spot nodes of the type that has the most CPU, in every zone. */
export function largestSpotPool(nodes: PricedNode[]): number[] {
  const spot = [...nodes.keys()].filter((n) => nodes[n].capacityType === "spot");
  const pools = groupBy(spot, (n) => nodes[n].instanceType).values();
  return minBy(pools, (pool) => -sumOf(pool, (n) => nodes[n].capacity.cpuMillis)) ?? [];
}

/** The share of the pods' requested CPU that is not Pending. Where nothing requests any, each pod counts alike. */
export function runningShare(market: Market, pods: Pods, pending: number[]): number {
  const cpuOf = (w: number): number => (market.isSurge(w) ? 0 : market.roster.sizes[w][CPU] || 1e-6);
  return 1 - sumOf(pending, cpuOf) / (sumOf(pods, ([w, count]) => count * cpuOf(w)) || 1);
}

/** The share that must keep running without the largest spot pool. */
export function promisedSurvival({ addsSpot, options }: Market): number {
  return addsSpot ? (options.spotSurvivalPercent ?? DEFAULT_SPOT_SURVIVAL) / 100 : 0;
}

/** The workloads that could land on the new spot nodes among these, by whether they can bear it. */
export function exposedToSpot(
  { roster, optIns, addsSpot }: Market,
  nodes: PricedNode[],
): Record<"bearing" | "fragile", Workload[]> {
  const spot = addsSpot ? unique(nodes).filter(isNewSpot) : [];
  const exposed = roster.regular
    .filter((w) => spot.some((node) => roster.admits(w, node)))
    .map((w) => roster.workloads[w]);
  const bears = (workload: Workload): boolean => spot.some((node) => optIns.bearsSpot(workload, node));
  return { bearing: exposed.filter(bears), fragile: exposed.filter((workload) => !bears(workload)) };
}

/** Undefined unless some workload could land on one of these nodes and must not. */
export function spotGuardOf(market: Market, nodes: PricedNode[]): Patches | undefined {
  const { bearing, fragile } = exposedToSpot(market, nodes);
  if (fragile.length === 0) return undefined;

  const keys = unique(nodes.filter(isNewSpot).map(spotKeyOf).filter(isDefined)).sort();
  const spotBy = (key: string, operator: "In" | "NotIn"): Requirement => ({
    key,
    operator,
    values: [CAPACITY_LABELS[key].spot as string],
  });
  const avoid = ({ nodeAffinity }: PodTemplate): Affinity => ({
    nodeAffinity: (nodeAffinity.length > 0 ? nodeAffinity : [[]]).map((term) => [
      ...term,
      ...keys.map((key) => spotBy(key, "NotIn")),
    ]),
  });
  // Otherwise these would take the on-demand nodes' room, and leave none for the pods that need it.
  const prefer = ({ preferredNodeAffinity }: PodTemplate): Affinity => ({
    preferredNodeAffinity: [
      ...preferredNodeAffinity,
      ...keys.map((key) => ({ weight: STRONGEST, selector: [spotBy(key, "In")] })),
    ],
  });
  const affinities = new Map([
    ...bearing.map(({ id }) => [id, prefer] as const),
    ...fragile.map(({ id }) => [id, avoid] as const),
  ]);
  return { priorities: new Map(), pins: new Map(), affinities };
}

function spotKeyOf({ labels }: PricedNode): string | undefined {
  return Object.keys(CAPACITY_LABELS).find((key) => labelOf(labels, key) === CAPACITY_LABELS[key].spot);
}
