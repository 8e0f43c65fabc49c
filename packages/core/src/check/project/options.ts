/** From settings, be they flags or the project file's, to the options of `advise`. It loads no parser, so `--help` can import it. */
import type { Billing } from "../../advise/billing/billing.ts";
import type { AdviseOptions } from "../../advise/options.ts";
import type { Settings } from "./schema.ts";

export function adviseOptionsOf(settings: Settings): AdviseOptions {
  return {
    fit: settings.fit,
    types: settings.types,
    excludeTypes: settings.excludeTypes,
    allow: settings.allow,
    maxTypes: settings.maxTypes,
    minNodes: settings.minNodes,
    zones: settings.zones,
    headroomPercent: settings.headroom,
    survive: settings.survive,
    rollouts: settings.rollouts,
    replicas: settings.replicas,
    maxChanges: settings.maxChanges,
    maxSpotPercent: settings.maxSpot,
    spotTypes: settings.spotTypes,
    spotSurvivalPercent: settings.spotSurvival,
    spotWorkloads: settings.spotWorkloads,
    onDemandWorkloads: settings.onDemandWorkloads,
    caPools: settings.caPools,
    expanders: settings.expander,
    baselines: settings.baselines?.filter((name) => name !== "none"),
    ...billingOf(settings),
  };
}

/** For checks and fixes, whose catalog has the user's own prices already. */
export function checkOptionsOf(settings: Settings): AdviseOptions {
  const { discount: _discount, price: _price, sustainedUse: _use, monthlyCap: _cap, ...rest } = settings;
  return adviseOptionsOf({
    ...rest,
    fit: "scheduler",
    baselines: [],
    caPools: undefined,
    expander: undefined,
  });
}

export function billingOf(settings: Settings): Billing {
  return {
    discount: settings.discount,
    price: settings.price,
    sustainedUse: settings.sustainedUse,
    monthlyCap: settings.monthlyCap,
    nodeFee: settings.nodeFee,
    rootDisk: settings.rootDisk,
    controlPlaneFee: settings.controlPlaneFee,
    volumeTier: settings.volumeTier,
    quota: settings.quota,
    reserved: settings.reserved,
    committedUse: settings.committedUse,
    savingsPlan: settings.savingsPlan,
    interruptionHours: settings.interruptionHours,
  } satisfies Record<keyof Billing, unknown>;
}
