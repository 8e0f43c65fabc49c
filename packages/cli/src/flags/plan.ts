/** The flags that shape a plan, for every command that makes one. */

import type { AdviseOptions } from "@nodemix/core";
import { BASELINES, FITS, OPT_INS, REPLICA_CHOICES, SURVIVALS } from "@nodemix/core/advise/options";
import { EXPANDER_NAMES } from "@nodemix/core/autoscalers/expanders";
import { adviseOptionsOf } from "@nodemix/core/check/project/options";
import { Flags, type Interfaces } from "@oclif/core";
import { billingFlags } from "./billing.ts";
import { decimal, LIST, type priceFlags } from "./common.ts";
import { settingsOf } from "./project.ts";
import { policyOptionsOf, type RightsizeFlags } from "./usage.ts";

const plan = { helpGroup: "PLAN" };
const spot = { helpGroup: "SPOT" };
const baseline = { helpGroup: "BASELINE" };

const spotFlags = {
  "max-spot": decimal({
    ...spot,
    min: 0,
    max: 100,
    helpValue: "PERCENT",
    summary: "The share of the plan's vCPUs that may be spot. Default: any",
  }),
  "spot-types": Flags.integer({
    ...spot,
    min: 1,
    helpValue: "N",
    summary: "Spread spot nodes over at least N types. Default: 2",
  }),
  "spot-survival": decimal({
    ...spot,
    min: 0,
    max: 100,
    helpValue: "PERCENT",
    summary: "The requested CPU that still runs without the largest spot pool. Default: 50",
  }),
  "spot-workloads": Flags.string({
    ...spot,
    ...LIST,
    helpValue: "GLOB,…",
    summary: "Workloads that can bear interruption, besides stateless ones with several replicas",
  }),
  "on-demand-workloads": Flags.string({
    ...spot,
    ...LIST,
    helpValue: "GLOB,…",
    summary: "Workloads that must stay off spot nodes",
  }),
};

export const planFlags = {
  fit: Flags.option({ options: FITS })({
    ...plan,
    summary:
      "scheduler (default): holds on the stock scheduler. steered: after a few workload patches. packed: a placement exists",
  }),
  allow: Flags.option({ options: OPT_INS, ...LIST })({
    ...plan,
    summary: "Kinds of node that workloads may use; spot only for those that can bear it",
  }),
  "max-types": Flags.integer({
    ...plan,
    min: 0,
    helpValue: "N",
    summary: "Distinct instance types; 0 is no limit. Default: 3, plus what GPUs or selectors force",
  }),
  "min-nodes": Flags.integer({
    ...plan,
    min: 1,
    max: 10_000,
    helpValue: "N",
    summary: "Default: 2. From 2 up, no node has more than half of the CPU",
  }),
  zones: Flags.string({
    ...plan,
    ...LIST,
    helpValue: "ZONE,…",
    summary: "Zones that the plan may use. Default: today's",
  }),
  headroom: decimal({
    ...plan,
    min: 0,
    below: 100,
    helpValue: "PERCENT",
    summary: "CPU and memory to keep free on each node",
  }),
  survive: Flags.option({ options: SURVIVALS })({
    ...plan,
    summary: "Keep room for the loss of any one node or zone",
  }),
  rollouts: Flags.integer({
    ...plan,
    min: 0,
    helpValue: "N",
    summary:
      "Keep room for the N largest rolling updates. Default: 1 if today's pools do not autoscale, else 0",
  }),
  replicas: Flags.option({ options: REPLICA_CHOICES })({
    ...plan,
    summary: "The replica count of autoscaled workloads. Default: current",
  }),
  "max-changes": Flags.integer({
    ...plan,
    min: 0,
    helpValue: "N",
    summary: "At most N nodes added or removed, in total",
  }),
  "time-limit": decimal({
    ...plan,
    min: 0,
    helpValue: "SECONDS",
    summary: "Then give the best plan so far",
  }),
  ...spotFlags,
  ...billingFlags,
};

export const explainFlags = {
  explain: Flags.boolean({ ...plan, summary: "Also price each costly rule and opt-in, by solving again" }),
  "why-not": Flags.string({
    ...plan,
    ...LIST,
    helpValue: "TYPE,…",
    summary: "Say why the plan does without these types",
  }),
};

export const baselineFlags = {
  baselines: Flags.option({ options: [...BASELINES, "none"] as const, ...LIST })({
    ...baseline,
    summary: "Default: cluster-autoscaler, and karpenter where it is in use",
  }),
  "ca-pools": Flags.string({
    ...baseline,
    ...LIST,
    helpValue: "TYPE,…",
    summary: "Cluster Autoscaler's pools. Default: today's",
  }),
  expander: Flags.option({ options: EXPANDER_NAMES, ...LIST })({
    ...baseline,
    summary: "Its chain of expanders. Default: the cluster's own, else least-waste",
  }),
};

type OptionFlags = Interfaces.InferredFlags<
  typeof priceFlags & typeof planFlags & typeof explainFlags & typeof baselineFlags
>;

export function optionsOf(flags: Partial<OptionFlags> & RightsizeFlags): AdviseOptions {
  return {
    ...adviseOptionsOf(settingsOf(flags)),
    rightsize: flags.rightsize ? policyOptionsOf(flags) : undefined,
    explain: flags.explain,
    whyNot: flags["why-not"],
  };
}
