/** What a cluster's resources are worth: the duals of covering its requests with fractions of the nodes that may take them. */
import type { Offer } from "../advise/market/offers.ts";
import type { Task } from "../advise/plan/task.ts";
import { getOrCreate, groupBy, increment, sortBy, sumOf } from "../model/collections.ts";
import { roundMoney } from "../model/priced-node.ts";
import { GIB } from "../model/quantity.ts";
import { isMeasuredInBytes } from "../model/resources.ts";
import { type Highs, Lp } from "../optimize/lp.ts";
import { dot } from "../optimize/problem.ts";
import { COST_SCALE } from "../size/program.ts";
import type { ShadowPrice } from "./result.ts";

export interface Valuation {
  shadowPrices: ShadowPrice[];
  /** What each workload's requests come to at these prices, by its id. */
  hourlyCosts: Map<string, number>;
  /** The best value first, for the pods that cost the most. */
  offers: Offer[];
}

export function valuationOf(highs: Highs, { market, pods }: Task): Valuation {
  const { roster, cautious } = market;
  const measures = roster.resources.map(measureOf);
  const inUnits = (amounts: number[]): number[] =>
    amounts.map((amount, r) => Math.max(0, amount) / measures[r].size);
  const offersByAccess = new Map<number, number[]>();
  const offersFor = (w: number): number[] =>
    getOrCreate(offersByAccess, cautious.access[w], () =>
      market.offers.flatMap((offer, o) =>
        market.variantsOf(offer).some((each) => cautious.admits(w, each)) ? o : [],
      ),
    );

  const hourlyCosts = new Map<string, number>();
  const groups = Array.from(groupBy(pods, ([w]) => offersFor(w).join()).values(), (members) => {
    const offers = offersFor(members[0][0]).map((o) => market.offers[o]);
    const demand = inUnits(measures.map((_, r) => roster.requestOf(members, r)));
    const prices = Lp.with(highs, (lp) => {
      const rows = demand.map((amount) => lp.atLeast(amount));
      for (const offer of offers)
        lp.addColumn(
          market.costOf(offer) * COST_SCALE,
          inUnits(market.roomOn(offer)).map((room, r) => [rows[r], room]),
        );
      const duals = lp.solve()?.duals;
      return rows.map((row) => Math.max(0, duals?.[row] ?? 0) / COST_SCALE);
    });
    for (const [w, count] of members)
      increment(hourlyCosts, roster.workloads[w].id, count * dot(prices, inUnits(roster.sizes[w])));
    return { offers, demand, prices };
  });

  const [main] = sortBy(groups, ({ prices, demand }) => -dot(prices, demand));
  const shadowPrices = measures.map(({ resource, unit }, r) => {
    const demand = sumOf(groups, (group) => group.demand[r]);
    const hourlyPrice = sumOf(groups, (group) => group.prices[r] * group.demand[r]) / demand;
    return { resource, unit, demand: Number(demand.toFixed(3)), hourlyPrice: roundMoney(hourlyPrice) };
  });
  return {
    shadowPrices: shadowPrices.filter(({ demand }) => demand > 0),
    hourlyCosts,
    offers: sortBy(
      main?.offers ?? [],
      (offer) => -dot(main.prices, inUnits(market.roomOn(offer))) / market.costOf(offer),
    ),
  };
}

function measureOf(name: string): { resource: string; unit: string; size: number } {
  if (name === "cpuMillis") return { resource: "cpu", unit: "vCPU", size: 1000 };
  if (name === "pods") return { resource: name, unit: "pod slot", size: 1 };
  if (isMeasuredInBytes(name))
    return { resource: name === "memoryBytes" ? "memory" : name, unit: "GiB", size: GIB };
  return { resource: name, unit: name.endsWith("/gpu") ? "GPU" : "unit", size: 1 };
}
