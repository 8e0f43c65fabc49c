/** What becomes of a plan's pods when some of its nodes are lost. */

import { isDefined, sumOf, unique } from "../../model/collections.ts";
import { zoneOf } from "../../model/node.ts";
import { type PricedNode, roundMoney } from "../../model/priced-node.ts";
import { seededRandom } from "../../model/random.ts";
import { isPatchable } from "../../model/template-patch.ts";
import { hardestFirst } from "../../scheduling/arrivals.ts";
import { nodesIn, type Placed, podsOf } from "../../scheduling/placement.ts";
import { Scheduler } from "../../scheduling/scheduler.ts";
import type { SpotUse } from "../advice.ts";
import { exposedToSpot, largestSpotPool, runningShare } from "../fit/spot-guard.ts";
import type { Market } from "../market/market.ts";

/** The pods of the lost nodes that find no room on the others. */
export function pendingWithout(market: Market, placement: Placed<PricedNode>[], lost: number[]): number[] {
  const steady = placement.map(({ node, pods }) => ({
    node,
    pods: market.steady(pods),
  }));
  const gone = new Set(lost);
  const scheduler = new Scheduler(
    market.roster,
    steady.filter((_, n) => !gone.has(n)),
    seededRandom(0),
  );
  return scheduler.run(hardestFirst(market.roster, podsOf(lost.map((n) => steady[n]))));
}

export function spotSurvivalOf(market: Market, placement: Placed<PricedNode>[]): number {
  const lost = largestSpotPool(nodesIn(placement));
  return lost.length > 0
    ? runningShare(market, podsOf(placement), pendingWithout(market, placement, lost))
    : 1;
}

export function spotUseOf(market: Market, placement: Placed<PricedNode>[]): SpotUse | null {
  const { tariff } = market;
  const nodes = nodesIn(placement);
  const spot = nodes.filter(({ capacityType }) => capacityType === "spot");
  if (spot.length === 0) return null;

  const onDemand = nodes.map(
    (node): PricedNode =>
      node.capacityType === "spot"
        ? { ...node, capacityType: "on-demand", hourlyPrice: tariff.typeOf(node)?.hourlyPrice ?? null }
        : node,
  );
  const isPriced = [...nodes, ...onDemand].every(({ hourlyPrice }) => hourlyPrice !== null);
  const cpuOf = (some: PricedNode[]): number => sumOf(some, ({ capacity }) => capacity.cpuMillis);
  const largest = largestSpotPool(nodes);
  return {
    nodes: spot.length,
    share: Number((cpuOf(spot) / (cpuOf(nodes) || 1)).toFixed(4)),
    hourlySaving: isPriced ? roundMoney(tariff.totalOf(onDemand) - tariff.totalOf(nodes)) : null,
    types: unique(spot.map(({ instanceType }) => instanceType)).sort(),
    zones: unique(spot.map(zoneOf).filter(isDefined)).sort(),
    largestPool: {
      instanceType: nodes[largest[0]].instanceType,
      nodes: largest.length,
      survivingShare: Number(spotSurvivalOf(market, placement).toFixed(4)),
    },
    guardedWorkloads: unique(
      exposedToSpot(market, nodes)
        .fragile.filter(isPatchable)
        .map(({ id }) => id),
    ).length,
  };
}
