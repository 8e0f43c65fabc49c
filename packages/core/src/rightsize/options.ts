import { withoutUndefined } from "../model/collections.ts";
import { MIB } from "../model/quantity.ts";

export const HPA_CHOICES = ["adjust", "keep"] as const;
export const DEFAULT_WINDOW = "14d";
export const SHORTEST_WINDOW_SECONDS = 600;
export const LABEL_PAIR = /^([A-Za-z_]\w*)=(.*)$/s;

/** docs/rightsize.md has their meanings. */
export interface RightsizeOptions {
  /** 100 is the peak. */
  cpuPercentile?: number;
  cpuMarginPercent?: number;
  memoryMarginPercent?: number;
  minCpuMillis?: number;
  minMemoryBytes?: number;
  /** Less history than this is thin. */
  minHistorySeconds?: number;
  /** A request that would fall by less stays. */
  minChangePercent?: number;
  /** For a request that an autoscaler's target is a percentage of: adjust the target with it, or keep both. */
  hpa?: (typeof HPA_CHOICES)[number];
  maxHpaTargetPercent?: number;
  /** Also patch BestEffort pods, which makes them Burstable. */
  allowQosChange?: boolean;
}

export type Policy = Required<RightsizeOptions>;

const DEFAULT_POLICY: Policy = {
  cpuPercentile: 95,
  cpuMarginPercent: 0,
  memoryMarginPercent: 15,
  minCpuMillis: 10,
  minMemoryBytes: 100 * MIB,
  minHistorySeconds: 24 * 3600,
  minChangePercent: 5,
  hpa: "adjust",
  maxHpaTargetPercent: 100,
  allowQosChange: false,
};

export function policyOf(options: RightsizeOptions): Policy {
  return { ...DEFAULT_POLICY, ...withoutUndefined(options) };
}
