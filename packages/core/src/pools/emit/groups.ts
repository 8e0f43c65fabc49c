/** The plan as groups of like nodes, each of which becomes one pool definition. */

import { allocatableOf } from "../../catalog/allocatable.ts";
import { AZURE_SPOT_TAINT } from "../../catalog/azure.ts";
import { acceleratorLabel } from "../../catalog/gpus.ts";
import { type Catalog, hasAccelerator, typeIn } from "../../model/catalog.ts";
import { groupBy, isDefined, range, unique } from "../../model/collections.ts";
import { ARCH, type Labels } from "../../model/labels.ts";
import type { Taint } from "../../model/node.ts";
import type { PlannedPool } from "../../model/planned-pool.ts";
import { NVIDIA_GPU } from "../../model/resources.ts";
import { type NameRule, slugOf, successorName } from "../edit/names.ts";
import { NO_ZONE } from "../nodes.ts";
import { ownLabels, type PoolAdvice, rangeOf } from "../plan.ts";
import { writtenZone } from "../traits.ts";

export interface Group {
  name: string;
  type: string;
  isSpot: boolean;
  isArm: boolean;
  isAccelerated: boolean;
  gpu?: { type: string; count: number };
  /** In all of its zones together. */
  count: number;
  /** Absent for a pool of fixed size. */
  range?: { min: number; max: number };
  /** As files write them. */
  zones: string[];
  /** Only those that nothing sets by itself. */
  labels: Labels;
  taints: Taint[];
  /** Where the plan counts on another limit than the provider's default. */
  maxPods?: number;
  /** Today's pools that it stands for. */
  basedOn: string[];
}

/** What a format can say about zones: any spread, the same count in each, or only one. */
export type Zoning = "any" | "even" | "single";

export interface Place {
  provider: string;
  region: string;
}

export function groupsOf({ plan }: PoolAdvice, catalog: Catalog, zoning: Zoning, names: NameRule): Group[] {
  const taken = new Set<string | undefined>();
  return plan.pools.flatMap((pool) => {
    const zones = plan.nodes.filter((node) => node.pool === pool.name).map(({ zone }) => zone ?? NO_ZONE);
    const type = typeIn(catalog, pool.instanceType);
    const gpus = type?.extendedResources?.[NVIDIA_GPU];
    const usualPods = type && allocatableOf(type, catalog.provider).pods;
    return split(zones, zoning === "any" && plan.zonesMatter ? "even" : zoning).map((own): Group => {
      const name = nameFor(pool, names, taken);
      taken.add(name);
      const bounds = rangeOf(pool, own.length);
      return {
        name,
        type: pool.instanceType,
        isSpot: pool.capacityType === "spot",
        isArm: pool.labels[ARCH] === "arm64",
        isAccelerated: type !== undefined && hasAccelerator(type),
        gpu: gpus && type.gpuModel ? { type: acceleratorLabel(type.gpuModel), count: gpus } : undefined,
        count: own.length,
        range: bounds.min < bounds.max ? bounds : undefined,
        zones: unique(own)
          .filter((zone) => zone !== NO_ZONE)
          .sort()
          .map((zone) => writtenZone(zone, catalog.provider)),
        labels: ownLabels(pool, catalog.provider),
        taints: pool.taints.filter(({ key }) => key !== AZURE_SPOT_TAINT.key),
        // The default of AKS depends on the network plugin, and decides how much memory is reserved.
        maxPods:
          pool.allocatable.pods !== usualPods || catalog.provider === "azure"
            ? pool.allocatable.pods
            : undefined,
        basedOn: pool.basedOn,
      };
    });
  });
}

/** From the zone of each node to those of each group's nodes. */
function split(zones: string[], zoning: Zoning): string[][] {
  if (zoning === "any") return [zones];
  const byZone = [...groupBy(zones, String).values()];
  if (zoning === "single") return byZone;
  const layers = range(Math.max(...byZone.map(({ length }) => length))).map((n) =>
    byZone.map((nodes) => nodes.at(n)).filter(isDefined),
  );
  return Array.from(groupBy(layers, String).values(), (alike) => alike.flat());
}

/** A pool that workloads select by name keeps it. */
function nameFor(
  { name, selectedBy, basedOn, instanceType }: PlannedPool,
  rule: NameRule,
  taken: Set<string | undefined>,
): string {
  const plain = selectedBy.length > 0 ? basedOn[0] : slugOf(name, rule.separator);
  const isValid = plain.length <= rule.maxLength && /^[a-z]/.test(plain) && !taken.has(plain);
  return isValid
    ? plain
    : successorName(plain.replace(/^\d+-?/, ""), instanceType, instanceType, rule, taken);
}

/** For what only the user knows. `envsubst` fills these in, and nodemix reads them as unknown. */
export function variable(name: string): string {
  return `\${${slugOf(name, "_").toUpperCase()}}`;
}

export function taintStrings({ taints }: Group): string[] {
  return taints.map(({ key, value, effect }) => `${key}=${value ?? ""}:${effect}`);
}

/** With effects such as NO_SCHEDULE, as the APIs of EKS and GKE spell them. */
export function upperCaseTaints({ taints }: Group): { key: string; value: string; effect: string }[] {
  return taints.map(({ key, value = "", effect }) => ({
    key,
    value,
    effect: effect.replace(/\B[A-Z]/g, "_$&").toUpperCase(),
  }));
}

export function amiTypeOf({ isArm, isAccelerated, gpu }: Group): string {
  return `AL2023_${isArm ? "ARM_64" : "x86_64"}_${gpu ? "NVIDIA" : isAccelerated ? "NEURON" : "STANDARD"}`;
}

export function countPerZone({ count, zones }: Group): number {
  return count / (zones.length || 1);
}

export function boundsOf({ range, count }: Group): { min: number; max: number } {
  return range ?? { min: count, max: count };
}
