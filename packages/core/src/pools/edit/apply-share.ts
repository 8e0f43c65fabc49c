/** Makes each pool, or a new sibling of it, run its share of the plan. */

import { isDeepStrictEqual } from "node:util";
import { type Catalog, type InstanceType, typeIn } from "../../model/catalog.ts";
import { isDefined, sumOf, unique } from "../../model/collections.ts";
import { labelOf } from "../../model/labels.ts";
import type { NodePool } from "../../model/pool.ts";
import { listOf } from "../../model/text.ts";
import { canGrow, typesOf } from "../nodes.ts";
import { ownLabels, rangeOf } from "../plan.ts";
import { Refusal } from "../text/changes.ts";
import { changePool, hasCapacityType, type PoolChange } from "./change.ts";
import type { Doubt } from "./demands.ts";
import type { Draft } from "./draft.ts";
import { addSibling } from "./rename.ts";
import type { Share, Terms } from "./shares.ts";

export function applyShares(draft: Draft, shares: Share[], terms: Terms, doubt: Doubt): void {
  const start = draft.notes.length;
  // Siblings are copied before their originals change, and the last first, so that they end up in order.
  const notes = shares.toReversed().map((share) => {
    applyShare(
      draft,
      share,
      shares.filter(({ host }) => host === share.host),
      terms,
      doubt,
    );
    return draft.notes.splice(start);
  });
  draft.notes.push(...notes.reverse().flat());
}

/** `family` are all the shares of its pool. */
function applyShare(draft: Draft, share: Share, family: Share[], terms: Terms, doubt: Doubt): void {
  const { demand, host, isSibling, count, zones } = share;
  const { pool } = host;
  const turnsSpot = demand.capacityType === "spot" && !hasCapacityType(pool, "spot");
  const ending = [demand.type.name, turnsSpot && "spot", zones?.length === 1 && zones[0].at(-1)]
    .filter(Boolean)
    .join("-");
  const after = changePool(
    draft,
    isSibling ? addSibling(draft, pool, ending) : pool,
    changeFor(share, family, terms),
    terms.catalog,
  );
  if (after.count !== count)
    throw new Refusal(
      `${pool.file}:${pool.line}: ${pool.name} cannot be set to ${count} nodes. Make the change by hand.`,
    );
  const { selectedBy } = demand.planned;
  if (selectedBy.length > 0 && after.name !== pool.name)
    doubt(
      `${pool.file}:${pool.line}: the node rules of ${listOf(selectedBy, 3)} name the pool ${pool.name}, so their pods would not go to the new pool that the plan needs, ${after.name}. Give ${pool.name} and its nodes a label of your own, such as pool=${pool.name}, select that instead, and run this again.`,
    );
  draft.notes.push(...notesOn(share, after, terms));
}

function changeFor(share: Share, family: Share[], { catalog, advisedMinSizes }: Terms): PoolChange {
  const { demand, host, isSibling, count, zones } = share;
  const { type, capacityType, planned } = demand;
  const { pool, layout } = host;
  const isSame =
    pool.instanceTypes[0]?.toLowerCase() === type.name.toLowerCase() &&
    hasCapacityType(pool, capacityType) &&
    count === pool.count;
  const change: PoolChange = {
    instanceTypes: isSame
      ? undefined
      : unique([type.name, ...(layout.namedTypes ? [] : fallbacksOf(pool, type, catalog))]),
    capacityType,
    zones,
    count,
    keepName: isSibling,
  };
  if (!canGrow(pool)) return change;
  const advised = advisedMinSizes.get(planned.name);
  const range = rangeOf(planned, count);
  const maxSize = maxSizeOf(share, family, catalog);
  const fallsShort = range.max > Math.max(count, maxSize ?? pool.maxSize ?? range.max);
  return {
    ...change,
    minSize: advised
      ? Math.min(
          count,
          Math.max(pool.minSize ?? 0, Math.min(range.min, Math.ceil((advised * count) / planned.count))),
        )
      : undefined,
    maxSize: fallsShort ? range.max : maxSize,
  };
}

/** The CPU that the pool could grow to stays within reach. Siblings divide it, so that it does not multiply. */
function maxSizeOf({ host: { pool }, count }: Share, family: Share[], catalog: Catalog): number | undefined {
  const plannedCpu = sumOf(family, (each) => each.count * each.demand.type.vcpu);
  const oldVcpu = typesOf(pool, catalog).at(0)?.vcpu ?? plannedCpu / sumOf(family, (each) => each.count);
  const maxSize = Math.ceil(((pool.maxSize ?? 0) * oldVcpu * count) / plannedCpu);
  if (family.length > 1) return Math.max(maxSize, count + 1);
  return maxSize > (pool.maxSize ?? 0) ? maxSize : undefined;
}

/** The types of a list that can stand in for the plan's, should the cloud fall back on them. */
function fallbacksOf({ instanceTypes }: NodePool, type: InstanceType, catalog: Catalog): string[] {
  const others = instanceTypes.length > 1 ? instanceTypes.map((name) => typeIn(catalog, name)) : [];
  return others
    .filter(isDefined)
    .filter((other) => covers(other, type))
    .map(({ name }) => name);
}

function covers(other: InstanceType, type: InstanceType): boolean {
  return (
    other.arch === type.arch &&
    other.vcpu >= type.vcpu &&
    other.memoryGib >= type.memoryGib &&
    (other.maxPods ?? 0) >= (type.maxPods ?? 0) &&
    isDeepStrictEqual(other.extendedResources, type.extendedResources)
  );
}

function notesOn(share: Share, after: NodePool, { catalog, zonesMatter }: Terms): string[] {
  const { demand, host, isSibling, count, zones, perZone, isLoose } = share;
  const { pool, layout } = host;
  const { name } = after;
  const peak = rangeOf(demand.planned, count).max;
  const spread = Array.from(perZone, ([zone, nodes]) => `${nodes} in ${zone}`).join(", ");
  const missing = Object.entries(ownLabels(demand.planned, catalog.provider))
    .filter(
      ([key, value]) =>
        labelOf(after.labels, key) !== value && !after.requirements.flat().some((rule) => rule.key === key),
    )
    .map((label) => label.join("="));
  return [
    isSibling && `${name} is new, with the settings of ${pool.name}.`,
    layout.isSystem &&
      !isSibling &&
      count === 1 &&
      `AKS advises two nodes or more for a system pool, and ${name} gets one.`,
    zones &&
      pool.zones.length === 0 &&
      pool.provider === "aws" &&
      `The files do not name the cluster's zones. Check that it has subnets in ${listOf(zones)}, which ${name} needs.`,
    isLoose &&
      zonesMatter &&
      `The cloud decides in which zones the nodes of ${name} start, but the plan needs ${spread}.`,
    !canGrow(after) && peak > count && fixedSizeNote(name, peak),
    missing.length > 0 && `Today's nodes have ${listOf(missing, 3)}, which ${name} does not set.`,
  ].filter((note) => typeof note === "string");
}

export function fixedSizeNote(pool: string, peak: number): string {
  return `${pool} has a fixed size, and autoscaled workloads at their most replicas need ${peak} nodes there. Let it autoscale, or plan with --replicas max.`;
}
