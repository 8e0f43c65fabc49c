/** One change to one pool, in any format. */

import { isDeepStrictEqual } from "node:util";
import { type Catalog, typeIn } from "../../model/catalog.ts";
import { isDefined, unique } from "../../model/collections.ts";
import { ZONE } from "../../model/labels.ts";
import type { CapacityType } from "../../model/node.ts";
import type { NodePool } from "../../model/pool.ts";
import { listOf } from "../../model/text.ts";
import type { Assignment, Layout, Trait } from "../layout.ts";
import { typesOf } from "../nodes.ts";
import { Refusal } from "../text/changes.ts";
import { assign } from "../text/write.ts";
import { CAPACITY_TYPE, isTypeKey, typeTraits, writtenZone } from "../traits.ts";
import type { Draft, PoolId } from "./draft.ts";
import { imageChanges, typeBoundKeys } from "./images.ts";
import { renamePool, renewTemplate } from "./rename.ts";
import { admit, assignRuleTypes, requireValues } from "./rules.ts";
import { assignSizes, type Sizes } from "./sizes.ts";

/** Sizes count the nodes of all zones, and are rounded up where a format counts per zone. */
export interface PoolChange extends Sizes {
  /** The whole new list. */
  instanceTypes?: string[];
  capacityType?: CapacityType;
  /** The whole new list, as nodes are labelled. Empty leaves the zones to the cluster. */
  zones?: string[];
  /** For a pool that cannot exist yet, such as one with a mistyped instance type. */
  keepName?: boolean;
}

/** Returns the pool as it reads afterwards, perhaps under a new name. */
export function changePool(draft: Draft, original: PoolId, change: PoolChange, catalog?: Catalog): NodePool {
  const before = draft.read(original);
  const changed = changedTraits(before, change);
  const resizes = [change.count, change.minSize, change.maxSize].some(isDefined);
  const structure = before.unknown.find(({ field }) => field === "structure");
  if (structure)
    throw new Refusal(
      `${before.file}:${before.line}: ${structure.text} decides what this document holds. Render it first.`,
    );

  const types = change.instanceTypes ?? before.instanceTypes;
  const needsName = !change.keepName && draft.layoutOf(original).fixed.some((trait) => changed.has(trait));
  const id = needsName ? replace(draft, original, types[0] ?? "new") : original;
  const capacityType = changed.has("capacity") ? change.capacityType : undefined;
  if (changed.has("type") || capacityType) {
    const layout = draft.layoutOf(id);
    if (layout.namedTypes) assignRules(layout, types, capacityType, catalog);
    else assignNodes(draft, id, before, types, capacityType, catalog);
  }
  if (changed.has("zones")) assignZones(draft.layoutOf(id), change.zones ?? []);
  if (resizes) assignSizes(draft, id, before, change);

  const after = draft.read(id);
  // Without zones of its own, a pool reads as having its cluster's.
  const [missed] = changedTraits(after, {
    ...change,
    count: undefined,
    zones: change.zones?.length ? change.zones : undefined,
  });
  if (missed)
    throw new Refusal(
      `${before.file}:${before.line}: the ${missed} of ${before.name} cannot be set here. Make the change by hand.`,
    );
  draft.expect(original, after);
  return after;
}

export function hasCapacityType(
  { spotPercent, onDemandBase }: NodePool,
  capacityType: CapacityType,
): boolean {
  return capacityType === "spot" ? spotPercent === 100 && onDemandBase === 0 : spotPercent === 0;
}

function changedTraits(
  pool: NodePool,
  { instanceTypes, capacityType, zones, count }: PoolChange,
): Set<Trait> {
  // Only a list of a pool's own has an order of preference.
  const ordered = (names: string[]): string[] => (pool.requirements.length > 0 ? names.toSorted() : names);
  const written = (names: string[]): string[] => names.map((zone) => writtenZone(zone, pool.provider)).sort();
  const differs: Record<Trait, unknown> = {
    type: instanceTypes && !isDeepStrictEqual(ordered(unique(instanceTypes)), ordered(pool.instanceTypes)),
    capacity: capacityType && !hasCapacityType(pool, capacityType),
    zones: zones && !isDeepStrictEqual(written(zones), written(pool.zones)),
    desired: count !== undefined && count !== pool.count,
  };
  return new Set((Object.keys(differs) as Trait[]).filter((trait) => differs[trait]));
}

function replace(draft: Draft, id: PoolId, newType: string): PoolId {
  if (draft.layoutOf(id).template) {
    renewTemplate(draft, id, newType);
    return id;
  }
  const renamed = renamePool(draft, id, newType);
  draft.notes.push(
    `${id.name} cannot change in place, so it becomes ${renamed.name}. Create the new pool before you drain and delete the old one.`,
  );
  return renamed;
}

function assignNodes(
  draft: Draft,
  id: PoolId,
  before: NodePool,
  types: string[],
  capacityType: CapacityType | undefined,
  catalog: Catalog | undefined,
): void {
  const layout = draft.layoutOf(id);
  const { place } = layout.name;
  const known = types.map((name) => catalog && typeIn(catalog, name)).filter(isDefined);
  if (!layout.type || types.length === 0 || (layout.gap && !layout.type.exists))
    throw new Refusal(
      `${place}: the type of ${before.name} cannot be set, because ${layout.gap ?? "it lists none"}.`,
    );
  if (capacityType === "spot" && (!layout.capacity || layout.isSystem))
    throw new Refusal(`${place}: ${before.name} cannot have spot nodes.`);
  const image = catalog && known[0] ? imageChanges(layout, typesOf(before, catalog)[0], known[0]) : [];
  if (!image)
    throw new Refusal(
      `${layout.image?.place}: this image is not built for ${known[0].arch}, which ${types[0]} needs.`,
    );

  const assignments = [
    ...(layout.assignTypes?.(types, capacityType) ?? typeAssignments(layout, types)),
    ...((capacityType && layout.capacity?.assign?.(capacityType)) || []),
    ...(layout.rules ? [[layout.rules.field, undefined] as Assignment] : []),
    ...image,
  ];
  for (const [field, value] of assignments) assign(field, value);
  if (capacityType === "on-demand" && !catalog?.types.some(({ spotHourlyPrice }) => spotHourlyPrice))
    draft.notes.push(
      `${id.name} changes from spot to on-demand. To keep spot, pass spot prices with --catalog.`,
    );
  const bound = types[0] === before.instanceTypes[0] ? [] : typeBoundKeys(layout);
  if (bound.length > 0)
    draft.notes.push(`Check that these settings of ${id.name} suit ${types[0]}: ${listOf(bound)}.`);
}

function assignRules(
  layout: Layout,
  types: string[],
  capacityType: CapacityType | undefined,
  catalog: Catalog | undefined,
): void {
  if (types.length > 0) assignRuleTypes(layout, types);
  if (layout.format === "compute-class" || !layout.rules) return;
  for (const type of types.map((name) => catalog && typeIn(catalog, name)).filter(isDefined))
    admit(layout.rules.field, typeTraits(type, catalog?.provider), isTypeKey);
  if (capacityType) requireValues(layout.rules.field, CAPACITY_TYPE, [capacityType]);
}

function typeAssignments({ type, typeKey, isTypeList, name }: Layout, types: string[]): Assignment[] {
  if (!type) return [];
  if (typeKey) return [[type, types.map((each) => ({ [typeKey]: each }))]];
  if (isTypeList) return [[type, types]];
  if (types.length > 1) throw new Refusal(`${name.place}: this pool holds only one instance type.`);
  return [[type, types[0]]];
}

function assignZones(layout: Layout, wanted: string[]): void {
  const { format, rules, zones, subnets, impliedZones = [], spreads, provider, name } = layout;
  const served = impliedZones.map(({ text }) => text ?? "");
  if (wanted.length === 0 && !(zones && spreads))
    throw new Refusal(`${name.place}: this pool must name its zones.`);
  if (zones && wanted.length === 0) assign(zones, undefined);
  else if (rules && format.startsWith("karpenter")) requireValues(rules.field, ZONE, wanted);
  else if (zones)
    assign(
      zones,
      wanted.map((zone) => writtenZone(zone, provider)),
    );
  else if (subnets && wanted.every((zone) => served.includes(zone)))
    assign(
      subnets,
      subnets.items.map(({ value }) => value).filter((_, index) => wanted.includes(served[index])),
    );
  else
    throw new Refusal(
      `${name.place}: the zones of this pool follow from its subnets or its placement. Change those by hand.`,
    );
}
