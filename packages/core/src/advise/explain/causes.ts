/** Why a plan costs what it does, as far as the plan itself tells. */

import { typeNamed } from "../../catalog/candidates.ts";
import type { Catalog, InstanceType } from "../../model/catalog.ts";
import { minBy, sumOf } from "../../model/collections.ts";
import { type PricedNode, roundMoney } from "../../model/priced-node.ts";
import { GIB } from "../../model/quantity.ts";
import { amountOf, NVIDIA_GPU, type Resources } from "../../model/resources.ts";
import { type Placed, podsOf } from "../../scheduling/placement.ts";
import type { Causes, Fleet, Pool } from "../advice.ts";
import type { Market } from "../market/market.ts";

/** What a GiB and a GPU cost in vCPUs, by Compute Engine's prices for parts. */
const VCPUS_PER_GIB = 1 / 7.5;
const VCPUS_PER_GPU = 21;
/** A resource that is fuller than this on the whole plan is what the plan pays for. */
const BINDING_SHARE = 0.6;

/** What the CPU, the memory and the GPUs among these amounts are each worth, in vCPUs. */
export function worthsOf(amounts: Partial<Resources>): Record<string, number> {
  return {
    cpuMillis: amountOf(amounts, "cpuMillis") / 1000,
    memoryBytes: (amountOf(amounts, "memoryBytes") / GIB) * VCPUS_PER_GIB,
    [NVIDIA_GPU]: amountOf(amounts, NVIDIA_GPU) * VCPUS_PER_GPU,
  };
}

/**
 * Cost is size, times the on-demand price of a unit of size, less what spot, commitments and volume take off. Changing one at a time
 * gives three parts that add up to the saving. Null if a price is unknown.
 */
export function causesOf(before: Fleet, after: Fleet, catalog: Catalog): Causes | null {
  if (!before.hourlyCost || !after.hourlyCost) return null;
  // Every pool has a price, so its type is in the catalog. A live node reports less memory than its type has.
  const typeOf = ({ instanceType }: Pool): InstanceType => typeNamed(instanceType, "A node's type", catalog);
  const sizeOf = (pool: Pool): number => {
    const { vcpu, memoryGib, extendedResources } = typeOf(pool);
    const size = { ...extendedResources, cpuMillis: vcpu * 1000, memoryBytes: memoryGib * GIB };
    return pool.count * sumOf(Object.values(worthsOf(size)), Number);
  };
  const spotDiscountOf = (pool: Pool): number => {
    const { count, hourlyPrice } = pool;
    const onDemand = typeOf(pool).hourlyPrice;
    return onDemand && hourlyPrice ? count * (onDemand - hourlyPrice) : 0;
  };
  const [discountBefore, discountAfter] = [before, after].map(
    ({ pools, charges }) =>
      sumOf(pools, spotDiscountOf) - charges.interruptions + charges.covered + charges.volumeDiscount,
  );
  const { nodes, nodeFees } = before.charges;
  const idleCapacity =
    (nodes + nodeFees + sumOf(before.pools, spotDiscountOf)) *
    (1 - sumOf(after.pools, sizeOf) / sumOf(before.pools, sizeOf));
  const purchaseOption = discountAfter - discountBefore;
  return {
    idleCapacity: roundMoney(idleCapacity),
    typeChoice: roundMoney(before.hourlyCost - after.hourlyCost - idleCapacity - purchaseOption),
    purchaseOption: roundMoney(purchaseOption),
  };
}

/** The fullest resource, or null if none is full and the rules or the smallest node size decide the cost. */
export function bindingResource({ roster }: Market, placement: Placed<PricedNode>[]): string | null {
  const pods = podsOf(placement);
  const rooms = placement.map(({ node }) => roster.roomOn(node));
  const shareOf = (r: number): number => roster.requestOf(pods, r) / (sumOf(rooms, (room) => room[r]) || 1);
  const fullest = minBy(roster.resources.keys(), (r) => -shareOf(r)) ?? 0;
  return shareOf(fullest) < BINDING_SHARE
    ? null
    : (["cpu", "memory", "pods"][fullest] ?? roster.resources[fullest]);
}
