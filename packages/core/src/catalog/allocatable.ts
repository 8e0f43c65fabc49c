import type { InstanceType } from "../model/catalog.ts";
import { MIB } from "../model/quantity.ts";
import { ATTACHED_VOLUMES, minResources, type Resources } from "../model/resources.ts";
import { type NodeSettings, providerNamed } from "./providers.ts";

/**
 * What a new node of this type offers to pods. The catalog's stated figures come first, then the least that
 * a running node of the type has, then the provider's rule.
 */
export function allocatableOf(
  type: InstanceType,
  provider: string | undefined,
  settings: NodeSettings = {},
  observed: Resources[] = [],
): Resources {
  const estimate = {
    ...providerNamed(type.provider ?? provider).allocatable(type, settings),
    ...type.extendedResources,
  };
  const allocatable = observed.length > 0 ? { ...estimate, ...observed.reduce(minResources) } : estimate;
  if (type.allocatableCpuMillis !== undefined) allocatable.cpuMillis = type.allocatableCpuMillis;
  if (type.allocatableMemoryMib !== undefined)
    allocatable.memoryBytes = Math.floor(type.allocatableMemoryMib * MIB);
  if (statesAllocatable(type) && observed.length === 0) allocatable.pods = type.maxPods ?? allocatable.pods;
  if (type.maxVolumes !== undefined) allocatable[ATTACHED_VOLUMES] ??= type.maxVolumes;
  return allocatable;
}

export function statesAllocatable(type: InstanceType): boolean {
  return type.allocatableMemoryMib !== undefined;
}
