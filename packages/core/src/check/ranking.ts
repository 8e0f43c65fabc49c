/** What a pool would cost with each other type. An estimate by volume, quick enough for completion; no fix relies on it. */

import { OptIns } from "../advise/market/opt-ins.ts";
import { DEFAULT_MIN_NODES } from "../advise/options.ts";
import { typeFilter } from "../catalog/candidates.ts";
import { hasAccelerator, type InstanceType, priceOf } from "../model/catalog.ts";
import { maxOf, minBy, sortBy, sumOf } from "../model/collections.ts";
import type { NodePool } from "../model/pool.ts";
import { constraintsOf } from "../scheduling/constraints.ts";
import { CPU, MEMORY } from "../scheduling/roster.ts";
import type { Facts } from "./facts.ts";
import { checkOptionsOf } from "./project/options.ts";

export interface RankedType {
  type: InstanceType;
  /** Absent without workloads, and if some pod of the pool would not fit. */
  estimate?: { nodes: number; hourlyCost: number };
  /** It is excluded, or it needs an opt-in such as arm64. */
  isOffLimits: boolean;
}

/** Those that hold the pool's pods come first, by their total; then the rest, by the price of a node. */
export function rankTypes(facts: Facts, pool: NodePool): RankedType[] {
  const { prices, seating, settings } = facts;
  const { roster } = seating;
  const shares = sharesOf(facts, pool);
  const guests = [...shares.keys()];
  const demand = roster.resources.map((_, r) => roster.requestOf(shares, r));
  const { limits } = constraintsOf(roster);
  const leastNodes = Math.max(
    facts.pools.length > 1 ? 1 : (settings.minNodes ?? DEFAULT_MIN_NODES),
    maxOf(shares, ([w, pods]) => pods / limits[w]),
  );
  const present = prices.typeOf(pool);
  const optIns = new OptIns(
    prices.catalog,
    present ? seating.samples(pool, present) : [],
    checkOptionsOf(settings),
  );
  const examples = roster.examplesAmong(guests).map((w) => roster.workloads[w]);
  const isCandidate = typeFilter(settings);
  const usable = 1 - (settings.headroom ?? 0) / 100;

  const ranked = prices.catalog.types.map((type): RankedType => {
    const price = (pool.spotPercent === 100 ? priceOf(type, "spot") : null) ?? type.hourlyPrice;
    const samples = guests.length > 0 && price !== null ? seating.samples(pool, type) : [];
    if (samples.length === 0 || !guests.every((w) => samples.some((node) => seating.accepts(w, node))))
      return { type, isOffLimits: !isCandidate(type.name) };
    const room = seating.roomOn(samples[0]);
    const byVolume = maxOf(demand.entries(), ([r, amount]) =>
      amount > 0 ? amount / (room[r] * (r === CPU || r === MEMORY ? usable : 1)) : 0,
    );
    const nodes = Math.ceil(Math.max(leastNodes, byVolume));
    const needsOptIn = examples.some(
      (workload) => ![undefined, "spot"].includes(optIns.obstacle(workload, samples[0])),
    );
    return {
      type,
      estimate: { nodes, hourlyCost: nodes * ((price ?? 0) + prices.tariff.nodeFee) },
      isOffLimits: needsOptIn || !isCandidate(type.name),
    };
  });
  const byCost = sortBy(
    ranked,
    ({ type, estimate }) => estimate?.hourlyCost ?? type.hourlyPrice ?? Number.POSITIVE_INFINITY,
  );
  return sortBy(byCost, ({ estimate, isOffLimits }) => 2 * Number(!estimate) + Number(isOffLimits));
}

/** The pods of each workload that fall to the pool. Pools that could all run a workload share it by their counts. */
function sharesOf({ pools, prices, seating }: Facts, pool: NodePool): Map<number, number> {
  const { roster } = seating;
  // While a type is being typed, a roomy ordinary one stands in.
  const ordinary = prices.catalog.types.filter((type) => type.arch === "amd64" && !hasAccelerator(type));
  const standIn = minBy(ordinary, ({ vcpu, memoryGib }) => -vcpu * memoryGib);
  const types = new Map<NodePool, InstanceType | undefined>(
    pools.map((each) => [each, prices.typeOf(each) ?? standIn]),
  );
  const takes = (each: NodePool, w: number): boolean => {
    const type = types.get(each);
    return type !== undefined && seating.samples(each, type).some((node) => seating.accepts(w, node));
  };
  const weightOf = ({ count }: NodePool): number => count || 1;
  return new Map(
    roster.regular.flatMap((w): [number, number][] => {
      const hosts: NodePool[] = pools.filter((each) => takes(each, w));
      const { replicas } = roster.workloads[w];
      if (hosts.includes(pool)) return [[w, (replicas * weightOf(pool)) / sumOf(hosts, weightOf)]];
      // A pod that is too large for every pool is a reason to pick a larger type here.
      const isWelcome =
        standIn &&
        hosts.length === 0 &&
        seating.samples(pool, standIn).some((node) => seating.accepts(w, node));
      return isWelcome ? [[w, replicas]] : [];
    }),
  );
}
