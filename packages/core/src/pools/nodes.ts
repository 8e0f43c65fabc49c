/** The nodes that pool definitions stand for. */

import { allocatableOf } from "../catalog/allocatable.ts";
import { providerNamed, withSpotTaint } from "../catalog/providers.ts";
import { type Catalog, hasAccelerator, type InstanceType, typeIn } from "../model/catalog.ts";
import { increment, isDefined, minBy, range, unique } from "../model/collections.ts";
import {
  ARCH,
  filterLabels,
  HOSTNAME,
  INSTANCE_TYPE,
  type Labels,
  LEGACY_LABELS,
  matches,
  OS,
  REGION,
  type Selector,
  ZONE_KEYS,
} from "../model/labels.ts";
import { MAX_POOL_NODES } from "../model/limits.ts";
import { type CapacityType, DEFAULT_MAX_PODS, isWorker, type Node, poolOf } from "../model/node.ts";
import type { NodePool } from "../model/pool.ts";
import { GIB } from "../model/quantity.ts";
import { EPHEMERAL_STORAGE, noResources } from "../model/resources.ts";
import { CAPACITY_TYPE, isTypeKey, typeTraits, USUAL_ZONE_COUNT, zoneLabel } from "./traits.ts";

/** What AKS calls the zone of a node that has none. */
export const NO_ZONE = "0";

export interface DeclaredNodes {
  /** Those that the pools start with. None where the input has real nodes. */
  today: Node[];
  /** One of each kind that the pools could add, so that an empty pool still counts as a choice. */
  samples: Node[];
  /** False if some pool has nodes that the files do not tell. */
  isWhole: boolean;
}

export function declaredNodes(pools: NodePool[], liveNodes: Node[], catalog: Catalog): DeclaredNodes {
  const live = liveNodes.filter(isWorker);
  const running = new Set(live.map(poolOf));
  const region = pools.find((pool) => pool.region)?.region ?? catalog.region;
  const perZone = new Map<string, number>();
  const [today, samples]: Node[][] = [[], []];
  let isWhole = true;
  for (const stated of pools) {
    if (live.length > 0 && (stated.count || running.has(stated.name))) continue;
    const pool = { ...stated, region };
    const zones = zonesOf(pool, catalog);
    const type = usualType(pool, catalog);
    const isCounted = pool.count !== undefined && (pool.count === 0 || !hasUnknownNodes(pool));
    isWhole &&= isCounted || live.length > 0;

    for (const n of range(isCounted && live.length === 0 ? Math.min(pool.count ?? 0, MAX_POOL_NODES) : 0)) {
      // Each cloud balances a pool over its zones. The odd nodes go where the cluster has the fewest.
      const lap = today.slice(today.length - (n % zones.length)).map(({ labels }) => labels[ZONE_KEYS[0]]);
      const zone = minBy(
        zones.filter((each) => !lap.includes(each)),
        (each) => perZone.get(each) ?? 0,
      ) as string;
      increment(perZone, zone);
      today.push(
        nodeOf(pool, catalog, {
          name: `${pool.name}-${n + 1}`,
          type,
          zone,
          capacityType: capacityTypeAt(pool, n),
        }),
      );
    }
    const sampleZones = pool.count === undefined && pool.zones.length === 0 ? [undefined] : zones;
    for (const labels of labelChoices(pool))
      for (const zone of sampleZones)
        samples.push(
          nodeOf({ ...pool, labels }, catalog, {
            name: `${pool.name}-sample-${samples.length}`,
            type,
            zone,
            capacityType: capacityTypeAt(pool, 0),
          }),
        );
  }
  return { today, samples, isWhole };
}

/** A running node does not tell whether its pod limit is a setting or follows from its type. Its pool file does. */
export function withPodLimit(node: Node, pools: NodePool[]): Node {
  const maxPods = pools.find(({ name }) => name === poolOf(node))?.maxPods;
  return maxPods ? { ...node, maxPods } : node;
}

/** EKS allows no maximum below 1, so a pool that was emptied for good still has that one. */
export function canGrow({ autoscales, maxSize = Number.POSITIVE_INFINITY }: NodePool): boolean {
  return autoscales && maxSize > 1;
}

/** Whether an unknown value hides how many nodes the pool has, or of what kind. */
export function hasUnknownNodes({ unknown }: NodePool): boolean {
  return unknown.some(({ field }) => ["type", "size", "capacity", "structure"].includes(field));
}

/** The listed types that the catalog has, or else all that the pool's requirements admit. */
export function typesOf(pool: NodePool, catalog: Catalog): InstanceType[] {
  if (pool.instanceTypes.length > 0)
    return pool.instanceTypes.map((name) => typeIn(catalog, name)).filter(isDefined);
  const alternatives = pool.requirements.map((rules) => rules.filter(({ key }) => isTypeKey(key)));
  return catalog.types.filter((type) => {
    const traits = typeTraits(type, pool.provider ?? catalog.provider);
    return alternatives.some((rules) => matches(rules, traits));
  });
}

/** The first of a list, which the clouds try first, or the cheapest that rules admit. */
export function usualType(pool: NodePool, catalog: Catalog): InstanceType | string | undefined {
  const isProvisioned = pool.count === undefined && pool.requirements.length > 0;
  const [first] = pool.instanceTypes;
  if (first && !isProvisioned) return typeIn(catalog, first) ?? first;
  const types = typesOf(pool, catalog);
  const cheapest = minBy(types, ({ hourlyPrice }) => hourlyPrice ?? Number.POSITIVE_INFINITY);
  // A provisioner has no usual type, but a pool that is all GPUs or all arm64 must be known as such.
  const isSpecial = types.every(hasAccelerator) || types.every(({ arch }) => arch !== "amd64");
  return !isProvisioned || isSpecial ? cheapest : undefined;
}

/** Where the files name no zones: the region's first three if the pool spreads, else one. */
export function zonesOf(pool: NodePool, catalog: Catalog): string[] {
  const region = pool.region ?? catalog.region;
  if (pool.zones.length > 0) return pool.zones.map((zone) => zoneLabel(zone, region));
  const provider = pool.provider ?? catalog.provider;
  if (provider === "azure" && !pool.spreads) return [NO_ZONE];
  return providerNamed(provider)
    .zones(region ?? "")
    .slice(0, pool.spreads ? USUAL_ZONE_COUNT : 1);
}

/** Auto Scaling rounds the on-demand share up. */
export function capacityTypeAt({ onDemandBase, spotPercent, count }: NodePool, index: number): CapacityType {
  const above = Math.max(1, (count ?? 0) - onDemandBase);
  return index < onDemandBase + Math.ceil((above * (100 - spotPercent)) / 100) ? "on-demand" : "spot";
}

/** Karpenter gives a node any one value of a requirement on a label of the user's own. */
function labelChoices({ labels, requirements }: NodePool): Labels[] {
  const free: Selector = requirements
    .flat()
    .filter(({ key, operator, values }) => operator === "In" && values.length > 0 && isOwnKey(key));
  const first = { ...Object.fromEntries(free.map(({ key, values }) => [key, values[0]])), ...labels };
  return [
    first,
    ...free.flatMap(({ key, values }) =>
      unique(values)
        .slice(1)
        .map((value) => ({ ...first, [key]: value })),
    ),
  ];
}

function isOwnKey(key: string): boolean {
  return !isTypeKey(key) && key !== CAPACITY_TYPE && !ZONE_KEYS.includes(key) && key !== REGION;
}

interface Traits {
  name: string;
  /** A name alone if the catalog lacks it. */
  type: InstanceType | string | undefined;
  zone: string | undefined;
  capacityType: CapacityType;
}

function nodeOf(pool: NodePool, catalog: Catalog, { name, type, zone, capacityType }: Traits): Node {
  const cloud = pool.provider ?? catalog.provider;
  const provider = providerNamed(cloud);
  const known = typeof type === "object" ? type : undefined;
  const isKarpenter = pool.format.startsWith("karpenter");
  const typeName = known?.name ?? (type as string | undefined);
  const wellKnown: Labels = {
    [OS]: "linux",
    [ARCH]: known?.arch ?? "amd64",
    ...(typeName && { [INSTANCE_TYPE]: typeName }),
    ...(pool.region && { [REGION]: pool.region }),
    ...labelChoices(pool)[0],
  };
  const legacy = Object.entries(LEGACY_LABELS).filter(([key]) => key in wellKnown);
  const allocatable = known
    ? allocatableOf(known, catalog.provider, { maxPods: pool.maxPods })
    : { ...noResources(), pods: pool.maxPods ?? DEFAULT_MAX_PODS };
  return {
    name,
    labels: {
      ...filterLabels(known ? provider.typeLabels(known) : {}, (key) =>
        isKarpenter ? !key.startsWith("eks.") : !/^(karpenter|eks)\./.test(key),
      ),
      ...(isKarpenter ? { [CAPACITY_TYPE]: capacityType } : provider.capacityLabels[capacityType]),
      ...Object.fromEntries(legacy.map(([key, old]) => [old, wellKnown[key]])),
      ...Object.fromEntries(zone ? ZONE_KEYS.map((key) => [key, zone]) : []),
      ...wellKnown,
      [HOSTNAME]: name,
    },
    taints: isKarpenter ? pool.taints : withSpotTaint(pool.taints, capacityType, provider),
    allocatable: { [EPHEMERAL_STORAGE]: provider.ephemeralStorageBytes, ...allocatable },
    capacity: known
      ? {
          ...allocatable,
          cpuMillis: Math.round(known.vcpu * 1000),
          memoryBytes: Math.round(known.memoryGib * GIB),
        }
      : allocatable,
    unschedulable: false,
    scaleDownDisabled: false,
    declared: { pool: pool.name },
    maxPods: pool.maxPods,
  };
}
