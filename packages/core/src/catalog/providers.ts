import type { InstanceType } from "../model/catalog.ts";
import type { Labels } from "../model/labels.ts";
import type { CapacityType, Taint } from "../model/node.ts";
import type { Resources } from "../model/resources.ts";
import { aws } from "./aws.ts";
import { azure } from "./azure.ts";
import { gcp } from "./gcp.ts";
import { generic, linode } from "./generic.ts";

/** How the nodes of a pool are set up, where that changes what they can hold. */
export interface NodeSettings {
  maxPods?: number;
  /** The 30 of Kubernetes 1.30. */
  kubernetesMinor?: number;
}

/** All that differs between clouds. */
export interface Provider {
  defaultRegion: string;
  /** How its regions are spelt. */
  regionPattern?: RegExp;
  /** A cautious estimate for a new node: CPU, memory, pod slots and, where limited, attached volumes. */
  allocatable(type: InstanceType, settings: NodeSettings): Resources;
  /** Allocatable ephemeral storage on the default root disk. */
  ephemeralStorageBytes: number;
  /** The usual per-node pods of the managed service. */
  systemPods?: Resources;
  /** Comparable between the provider's families; undefined where the name does not tell. */
  generation(type: InstanceType): number | undefined;
  /** The oldest generation to advise when there are no nodes to compare with. */
  oldestCurrentGeneration: number;
  /** Labels that follow from the type, under the cloud's own keys and Karpenter's. */
  typeLabels(type: InstanceType): Labels;
  /** Keys of labels that describe the type, whether or not we can derive them. */
  typeLabelPattern?: RegExp;
  /** What the managed service calls spot and on-demand nodes. */
  capacityLabels: Record<CapacityType, Labels>;
  /** What the managed service taints its spot nodes with. */
  spotTaint?: Taint;
  /** Whether the pod limit is a setting of the pool, which new nodes inherit, and does not follow from the type. */
  hasPodLimitByPool?: boolean;
  /** That flag of Cluster Autoscaler, where the managed service runs it out of sight. */
  skipsNodesWithLocalStorage?: boolean;
  /** The share that comes off a full month, by family, for a catalog without monthly prices. */
  sustainedUse?: Map<string, number>;
  /** Zones that the region has. */
  zones(region: string): string[];
}

const PROVIDERS = new Map(Object.entries({ aws, azure, gcp, linode }));
const ALIASES = new Map(
  Object.entries({
    eks: "aws",
    aks: "azure",
    gke: "gcp",
    gce: "gcp",
    google: "gcp",
    lke: "linode",
    akamai: "linode",
  }),
);

export const PROVIDER_NAMES = [...PROVIDERS.keys()];
export const DEFAULT_PROVIDER = "aws";

export function canonicalProvider(name: string): string {
  return ALIASES.get(name.toLowerCase()) ?? name.toLowerCase();
}

export function providerNamed(name: string | undefined): Provider {
  return PROVIDERS.get(name ?? "") ?? generic;
}

/** A pool's own taints, with the one that the provider adds. */
export function withSpotTaint(taints: Taint[], capacityType: CapacityType, { spotTaint }: Provider): Taint[] {
  const isAdded = spotTaint && capacityType === "spot" && !taints.some(({ key }) => key === spotTaint.key);
  return isAdded ? [...taints, spotTaint] : taints;
}
