import type { Labels, Selector } from "./labels.ts";
import type { Taint } from "./node.ts";

export const POOL_FORMATS = [
  "eksctl",
  "karpenter",
  "karpenter-v1beta1",
  "cluster-api",
  "kops",
  "config-connector",
  "compute-class",
  "azure-service-operator",
  "ack",
  "crossplane",
  "openshift",
  "gardener",
] as const;
export type PoolFormat = (typeof POOL_FORMATS)[number];

export const UNKNOWN_FIELDS = [
  "name",
  "region",
  "type",
  "size",
  "zones",
  "capacity",
  "maxPods",
  "labels",
  "structure",
] as const;

/** A value that only exists once the file is rendered or applied. */
export interface UnknownValue {
  field: (typeof UNKNOWN_FIELDS)[number];
  /** The expression as it is written, or words for what is missing. */
  text: string;
}

/** A node pool as a file defines it. Sizes are nodes in all zones together, with the format's defaults. */
export interface NodePool {
  name: string;
  format: PoolFormat;
  file: string;
  /** Counted from 1. */
  line: number;
  cluster?: string;
  provider?: string;
  region?: string;
  /** In order of preference. Empty if they are unknown, or if only `requirements` choose them. */
  instanceTypes: string[];
  /** Alternatives, of which a node must meet one. Empty where the pool only lists its types. */
  requirements: Selector[];
  /** The share of spot nodes, above the first `onDemandBase` nodes. */
  spotPercent: number;
  onDemandBase: number;
  /** The nodes that it starts with. Absent if unknown, or if a provisioner such as Karpenter decides. */
  count?: number;
  minSize?: number;
  maxSize?: number;
  autoscales: boolean;
  /** As nodes are labelled. Empty if the files do not say. */
  zones: string[];
  /** Without `zones`: whether it spreads over the zones of its cluster. */
  spreads: boolean;
  /** With those that carry the pool's name. */
  labels: Labels;
  taints: Taint[];
  maxPods?: number;
  unknown: UnknownValue[];
}
