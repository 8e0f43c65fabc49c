/** Prefers pools on which the autoscaler settles cheaply to pools that are only cheap at the planned counts. */

import type { Outcome } from "../../autoscalers/simulation.ts";
import { minBy, sortBy, unique } from "../../model/collections.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import { nodesIn } from "../../scheduling/placement.ts";
import type { Offer } from "../market/offers.ts";
import { isKarpenters } from "./karpenter.ts";
import { settleKarpenter } from "./node-pool-settings.ts";
import { type Bench, podCountOf } from "./runs.ts";

/** Settled costs vary by about this share from run to run, so a smaller difference says nothing. */
const MARGIN = 0.03;
const MAX_EXTRA_PRICE = 0.1;
const MAX_RIVALS = 4;
const MAX_PODS = 20_000;

/**
 * The slightly dearer fleet on whose types the autoscaler settles cheapest, if that is cheaper than on this one's.
 * Only Karpenter can have any: minimum sizes hold Cluster Autoscaler to every fleet on which the scheduler holds.
 */
export function cheaperToSettle(
  bench: Bench,
  fleet: Offer[],
  holdingUnder: (price: number) => Offer[][],
): Offer[] | undefined {
  const { task } = bench;
  if (task.market.options.baselines?.length === 0 || podCountOf(task) > MAX_PODS || !fleet.some(isKarpenters))
    return undefined;
  const priceOf = (nodes: PricedNode[]): number => task.market.costOfAll(nodes);
  const kept = nodesIn(task.kept);
  const usableCost = ({ nodes, pending }: Outcome): number =>
    pending.size > 0 ? Number.POSITIVE_INFINITY : priceOf(nodes) - priceOf(kept);
  const settledCost = (nodes: Offer[]): number => usableCost(settleKarpenter(bench, nodes).withSettings);
  const price = priceOf(fleet);
  const toBeat = settledCost(fleet) / (1 + MARGIN);
  if (toBeat <= price) return undefined;

  // Karpenter ignores the counts, so one fleet of each set of types is enough.
  const typesOf = (nodes: Offer[]): string => String(unique(nodes.map(({ pool }) => pool)).sort());
  const seen = new Set([typesOf(fleet)]);
  const rivals = sortBy(holdingUnder((1 + MAX_EXTRA_PRICE) * price), (nodes) => priceOf(nodes))
    .filter((nodes) => !seen.has(typesOf(nodes)) && seen.add(typesOf(nodes)))
    .slice(0, MAX_RIVALS)
    .map((nodes) => ({ nodes, cost: settledCost(nodes) }))
    .filter(({ cost }) => cost < toBeat);
  return bench.isOutOfTime() ? undefined : minBy(rivals, ({ cost }) => cost)?.nodes;
}
