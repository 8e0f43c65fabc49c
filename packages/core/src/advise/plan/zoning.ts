/** Chooses zones for nodes that were picked without them. */

import { getOrCreate, groupBy, increment, minBy, sortBy, sumOf, unique } from "../../model/collections.ts";
import { zoneOf } from "../../model/node.ts";
import { CPU, MEMORY } from "../../scheduling/roster.ts";
import type { Offer } from "../market/offers.ts";
import { isInDomain } from "./domains.ts";
import type { Task } from "./task.ts";

/** CPU and memory that only nodes in one zone can supply. */
export interface ZoneNeed {
  zone: string | undefined;
  admits: (offer: Offer) => boolean;
  amounts: [cpuMillis: number, memoryBytes: number];
}

/** DaemonSets and gaps take the rest of a node. */
const USABLE_SHARE = 0.85;

export function zoneNeedsOf({ market, shares }: Task): ZoneNeed[] {
  if (!market.isZonal) return [];
  const { cautious } = market;
  const variants = market.offers.flatMap(({ inZones }) => inZones);
  return [
    ...groupBy(shares, ({ workload, domain }) =>
      JSON.stringify([cautious.access[workload], domain]),
    ).values(),
  ].flatMap((group) => {
    const [{ workload, domain }] = group;
    const admits = (offer: Offer): boolean => cautious.admits(workload, offer) && isInDomain(offer, domain);
    const zones = unique(variants.filter(admits).map(zoneOf));
    // Even a pod that requests nothing needs a node there.
    const total = (r: number): number =>
      1 + sumOf(group, (share) => share.count * cautious.sizes[share.workload][r]);
    return zones.length === 1 ? [{ zone: zones[0], admits, amounts: [total(CPU), total(MEMORY)] }] : [];
  });
}

/**
 * Keeps the order of the list. Nodes go first where pods are bound to a zone, and then so that the CPU of each template,
 * of each spot pool and of the fleet is as even between zones as whole nodes allow.
 */
export function spreadOverZones(fleet: Offer[], needs: ZoneNeed[]): Offer[] {
  if (fleet.every(({ inZones }) => inZones.length === 1)) return fleet;
  const unmet = needs.map((need) => ({ ...need, amounts: [...need.amounts] }));
  const total = new Map<string | undefined, number>();
  const perGroup = new Map<Offer["template"] | Offer[], typeof total>();
  const zoned = [...fleet];
  // Nodes with the fewest zones to choose from go first.
  for (const n of sortBy(
    sortBy(fleet.keys(), (n) => -fleet[n].allocatable.cpuMillis),
    (n) => fleet[n].inZones.length,
  )) {
    const { template, capacityType, inZones } = fleet[n];
    const own = getOrCreate(perGroup, capacityType === "spot" ? inZones : template, () => new Map());
    const room = [fleet[n].allocatable.cpuMillis, fleet[n].allocatable.memoryBytes].map(
      (amount) => amount * USABLE_SHARE,
    );
    const servedBy = (offer: Offer): typeof unmet =>
      unmet.filter(({ zone, admits }) => zone === zoneOf(offer) && admits(offer));
    const lack = (offer: Offer): number =>
      Math.max(...room.map((amount, r) => sumOf(servedBy(offer), ({ amounts }) => amounts[r] / amount)));
    const crowding = (offer: Offer): number =>
      (own.get(zoneOf(offer)) ?? 0) * 1e6 + (total.get(zoneOf(offer)) ?? 0);
    zoned[n] = minBy(inZones, (offer) => -lack(offer) || crowding(offer)) as Offer;

    for (const tally of [own, total]) increment(tally, zoneOf(zoned[n]), zoned[n].allocatable.cpuMillis);
    for (const { amounts } of servedBy(zoned[n])) {
      for (const r of room.keys()) {
        const met = Math.min(room[r], amounts[r]);
        amounts[r] -= met;
        room[r] -= met;
      }
    }
  }
  return zoned;
}
