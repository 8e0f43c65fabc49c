/** The parts of `advise -o json` that pool files are made from. Scripts depend on these names: add, but never rename or remove. */
import type { Labels, Requirement } from "./labels.ts";
import type { CapacityType, Taint } from "./node.ts";
import type { Resources } from "./resources.ts";

export interface PlannedPool {
  name: string;
  instanceType: string;
  capacityType: CapacityType;
  count: number;
  allocatable: Resources;
  /** Those that all of its nodes have. */
  labels: Labels;
  taints: Taint[];
  zones: string[];
  /** Today's pools whose labels and taints these nodes take over. */
  basedOn: string[];
  /** The workloads whose node rules name that pool, so that it cannot be renamed. */
  selectedBy: string[];
  /** In a plan with autoscaled workloads: the nodes for their fewest and for their most replicas. */
  range?: { min: number; max: number };
}

export interface GroupSettings {
  /** For each new pool, in total and by zone. */
  minSizes: { pool: string; minSize: number; zones: Record<string, number> }[];
  /** The value of `--expander`. */
  expander: string;
  /** The key `priorities` of the ConfigMap `cluster-autoscaler-priority-expander`, if the expander needs one. */
  priorities: string | null;
  balanceSimilarNodeGroups: boolean;
}

export interface NodePoolSettings {
  /** Today's NodePools that these are for. No pod's rules tell them apart. */
  nodePools: string[];
  requirements: Requirement[];
}
