import type { ExpanderName } from "../autoscalers/expanders.ts";
import type { RightsizeOptions } from "../rightsize/options.ts";
import type { Billing } from "./billing/billing.ts";

export const FITS = ["scheduler", "steered", "packed"] as const;
export const OPT_INS = ["arm64", "burstable", "spot", "older"] as const;
export const SURVIVALS = ["none", "node", "zone"] as const;
export const REPLICA_CHOICES = ["current", "min", "max"] as const;
export const BASELINES = ["cluster-autoscaler", "karpenter"] as const;

export type Fit = (typeof FITS)[number];
export type OptIn = (typeof OPT_INS)[number];
export type BaselineName = (typeof BASELINES)[number];

/** Each option is the flag of the same name; docs/advise.md has their meanings and defaults. */
export interface AdviseOptions extends Billing {
  fit?: Fit;
  /** Globs. */
  types?: string[];
  excludeTypes?: string[];
  allow?: OptIn[];
  /** 0 is no limit. */
  maxTypes?: number;
  minNodes?: number;
  zones?: string[];
  headroomPercent?: number;
  survive?: (typeof SURVIVALS)[number];
  rollouts?: number;
  replicas?: (typeof REPLICA_CHOICES)[number];
  maxChanges?: number;
  /** Of the plan's vCPUs. */
  maxSpotPercent?: number;
  spotTypes?: number;
  spotSurvivalPercent?: number;
  /** Globs for `name`, `namespace/name` or `namespace/Kind/name`. */
  spotWorkloads?: string[];
  onDemandWorkloads?: string[];
  caPools?: string[];
  expanders?: ExpanderName[];
  baselines?: BaselineName[];
  explain?: boolean;
  /** Plan on the requests that the snapshot's usage calls for. `{}` takes the defaults. */
  rightsize?: RightsizeOptions;
  /** Instance types of which to say why the plan does without them. */
  whyNot?: string[];
}

export const DEFAULT_FIT: Fit = "scheduler";
export const DEFAULT_MAX_TYPES = 3;
export const DEFAULT_MIN_NODES = 2;
export const DEFAULT_MAX_VCPU = 64;
export const DEFAULT_SPOT_TYPES = 2;
export const DEFAULT_SPOT_SURVIVAL = 50;

/** Whether the plan must hold without any one of its nodes, or zones. */
export function survivesLoss({ survive = "none" }: AdviseOptions): boolean {
  return survive !== "none";
}

/** Whether the user asks for spare room, which an autoscaler would give away if it could. */
export function keepsSpareRoom(options: AdviseOptions): boolean {
  return survivesLoss(options) || Boolean(options.headroomPercent || options.rollouts);
}
