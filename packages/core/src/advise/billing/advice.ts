/** How much of a plan is steady enough to commit to. */

import { groupBy, maxOf, sumOf } from "../../model/collections.ts";
import { type PricedNode, roundMoney } from "../../model/priced-node.ts";
import { nodesIn, type Placed } from "../../scheduling/placement.ts";
import { CPU, MEMORY } from "../../scheduling/roster.ts";
import type { CommitmentAdvice } from "../advice.ts";
import type { Market } from "../market/market.ts";
import { kindOf } from "./tariff.ts";

const TERMS = [
  { termYears: 1, price: "oneYearHourlyPrice" },
  { termYears: 3, price: "threeYearHourlyPrice" },
] as const;
const PASSING_KINDS = ["Job", "CronJob"];

/** On-demand nodes that would still run with every autoscaler at its minimum and no Job, less those already paid for. */
export function commitmentAdvice(market: Market, placement: Placed<PricedNode>[]): CommitmentAdvice[] {
  const { tariff } = market;
  const steadyShares = steadySharesOf(market);
  const { unpaid } = tariff.cover(nodesIn(placement));
  const pools = groupBy(
    placement.filter(({ node }) => node.capacityType === "on-demand"),
    ({ node }) => kindOf(node),
  );
  const base = Array.from(pools.values(), (pool) => {
    const [{ node }] = pool;
    const requested = (r: number, shareOf: (w: number) => number): number =>
      sumOf(pool, ({ pods }) => sumOf(pods, ([w, count]) => count * market.roster.sizes[w][r] * shareOf(w)));
    const steadyShare = maxOf(
      [CPU, MEMORY],
      (r) => requested(r, (w) => steadyShares[w]) / (requested(r, () => 1) || 1),
    );
    const paidFor = pool.length - (unpaid.get(node) ?? 0) / (tariff.priceOf(node) || 1);
    return { node, count: Math.floor(pool.length * steadyShare - paidFor + 1e-6) };
  });

  return TERMS.flatMap(({ termYears, price }) => {
    const worthwhile = base
      .map(({ node, count }) => ({
        node,
        count,
        committed: tariff.typeOf(node)?.[price] ?? Number.POSITIVE_INFINITY,
      }))
      .filter(({ node, count, committed }) => count > 0 && committed < tariff.priceOf(node));
    if (worthwhile.length === 0) return [];
    const hourlyCost = sumOf(worthwhile, ({ count, committed }) => count * committed);
    const onDemand = sumOf(worthwhile, ({ node, count }) => count * tariff.priceOf(node));
    return {
      termYears,
      nodes: worthwhile.map(({ node, count }) => ({ instanceType: node.instanceType, count })),
      hourlyCost: roundMoney(hourlyCost),
      hourlySaving: roundMoney(onDemand - hourlyCost),
      breakEvenMonths: Number(((12 * termYears * hourlyCost) / onDemand).toFixed(1)),
    };
  });
}

/** For each workload, the share of its planned pods that always run. */
function steadySharesOf(market: Market): number[] {
  const { workloads, regular } = market.roster;
  const variants = groupBy(
    regular.filter((w) => !market.isSurge(w)),
    (w) => workloads[w].id,
  );
  return regular.map((w) => {
    const { id, kind, autoscaling } = workloads[w];
    if (market.isSurge(w) || PASSING_KINDS.includes(kind)) return 0;
    const replicas = sumOf(variants.get(id) ?? [], (each) => workloads[each].replicas);
    return Math.min(1, (autoscaling?.minReplicas ?? replicas) / replicas);
  });
}
