/** Types that can stand in for another, node for node. */
import { allocatableOf } from "../catalog/allocatable.ts";
import { typeFilter } from "../catalog/candidates.ts";
import { providerNamed } from "../catalog/providers.ts";
import type { InstanceType } from "../model/catalog.ts";
import { sortBy } from "../model/collections.ts";
import type { NodePool } from "../model/pool.ts";
import { ATTACHED_VOLUMES, shortage } from "../model/resources.ts";
import type { Facts } from "./facts.ts";

/** Of two types whose prices are this close, the newer is the better buy. */
const NEAR_PRICE = 1.02;

export function generationOf({ prices }: Facts, type: InstanceType): number {
  return providerNamed(type.provider ?? prices.catalog.provider).generation(type) ?? 0;
}

/** With the same CPU, memory and hardware, no less room for pods, and no older. The best buy comes first. */
export function sameShape(facts: Facts, pool: NodePool, type: InstanceType): InstanceType[] {
  const { prices, settings, seating } = facts;
  const isCandidate = typeFilter(settings);
  const roomOf = (each: InstanceType) =>
    allocatableOf(each, prices.catalog.provider, { maxPods: pool.maxPods });
  const needed = roomOf(type);
  if (!seating.roster.resources.includes(ATTACHED_VOLUMES)) delete needed[ATTACHED_VOLUMES];
  const matches = prices.catalog.types.filter(
    (other) =>
      other.name !== type.name &&
      other.hourlyPrice !== null &&
      hasSameHardware(type, other) &&
      generationOf(facts, other) >= generationOf(facts, type) &&
      !pool.zones.some((zone) => other.missingZones?.includes(zone)) &&
      isCandidate(other.name) &&
      shortage(needed, { [ATTACHED_VOLUMES]: Number.POSITIVE_INFINITY, ...roomOf(other) }) === undefined,
  );
  const byPrice = sortBy(matches, ({ hourlyPrice }) => hourlyPrice ?? 0);
  const nearCheapest = Math.min((byPrice[0]?.hourlyPrice ?? 0) * NEAR_PRICE, type.hourlyPrice ?? 0);
  return sortBy(byPrice, (each) =>
    (each.hourlyPrice ?? 0) <= nearCheapest ? -generationOf(facts, each) : 0,
  );
}

function hasSameHardware(type: InstanceType, other: InstanceType): boolean {
  return (
    other.vcpu === type.vcpu &&
    other.memoryGib === type.memoryGib &&
    other.arch === type.arch &&
    other.gpuModel === type.gpuModel &&
    JSON.stringify(other.extendedResources) === JSON.stringify(type.extendedResources) &&
    (!other.burstable || type.burstable === true) &&
    (other.localDiskGib ?? 0) >= (type.localDiskGib ?? 0) &&
    (other.networkGbps ?? Number.POSITIVE_INFINITY) >= (type.networkGbps ?? 0) &&
    azureDisks(type).every((letter) => azureDisks(other).includes(letter))
  );
}

/** In Azure's names, d is a local disk and s is premium storage. Before v4, every size had the local disk. */
function azureDisks({ name }: InstanceType): string[] {
  const [, series, features, version = "1"] = /^Standard_([A-Z]+)[\d-]+([a-z]*)(?:_v(\d))?/.exec(name) ?? [];
  if (!series) return [];
  const implied = `${series.endsWith("S") ? "s" : ""}${Number(version) < 4 ? "d" : ""}`;
  return [...(features + implied)].filter((letter) => "ds".includes(letter));
}
