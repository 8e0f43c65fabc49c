/** Sets Cluster Autoscaler up on today's pools, on named types or on the usual ones, and runs it. */

import { type ClusterAutoscalerSetup, runClusterAutoscaler } from "../../autoscalers/cluster-autoscaler.ts";
import { type ExpanderName, isExpanderName } from "../../autoscalers/expanders.ts";
import type { NodeGroup } from "../../autoscalers/node-groups.ts";
import { isOlderThan } from "../../autoscalers/scale-down.ts";
import { typeNamed } from "../../catalog/candidates.ts";
import { providerNamed } from "../../catalog/providers.ts";
import { isDefined, unique } from "../../model/collections.ts";
import { InputError } from "../../model/errors.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import type { AutoscalerSettings } from "../../model/snapshot.ts";
import { listOf } from "../../model/text.ts";
import type { Placed } from "../../scheduling/placement.ts";
import type { Baseline } from "../advice.ts";
import type { Market } from "../market/market.ts";
import type { Offer } from "../market/offers.ts";
import { type Bench, bestRun, fromNoNodes, fromToday, reportOf } from "./runs.ts";
import { todaysGroups } from "./todays-groups.ts";
import { usualPools } from "./usual-pools.ts";

export function clusterAutoscalerBaseline(
  bench: Bench,
  today: Placed<PricedNode>[],
  planned: PricedNode[],
): Baseline {
  const setup = clusterAutoscalerSetup(bench, today, planned);
  const best = bestRun(bench, (seed) => runClusterAutoscaler(setup, seed));
  return {
    name: "cluster-autoscaler",
    expander: setup.expanders.join(","),
    choices: setup.choices,
    ...reportOf(bench.task, setup, best),
  };
}

export function clusterAutoscalerSetup(
  bench: Bench,
  today: Placed<PricedNode>[],
  planned: PricedNode[],
): ClusterAutoscalerSetup & Pick<Baseline, "choices"> {
  const { task } = bench;
  const { market } = task;
  const own = market.options.caPools ? [] : todaysGroups(market, today);
  const isOnTodaysPools = own.length > 0;
  const groups = isOnTodaysPools
    ? own
    : unlimitedGroups(market.options.caPools ? namedPools(market) : usualPools(task));
  const types = unique(groups.map(({ node }) => node.instanceType)).sort();
  return {
    ...settingsOf(market),
    ...(isOnTodaysPools && today.length > 0 ? fromToday(bench, today) : fromNoNodes(bench, planned)),
    groups,
    choices: isOnTodaysPools ? "today's pools" : `pools of ${listOf(types, 6)}`,
  };
}

/** The cluster's own, as far as it tells them. */
export function settingsOf({
  options,
  catalog,
  scope,
}: Market): Pick<ClusterAutoscalerSetup, "expanders" | "settings"> {
  const settings: Partial<AutoscalerSettings> = { ...scope.clusterAutoscaler };
  // Its version is known wherever its own Deployment is in sight.
  if (!settings.minorVersion)
    settings.skipNodesWithLocalStorage ??= providerNamed(catalog.provider).skipsNodesWithLocalStorage;
  const configured = settings.expanders?.filter(isExpanderName) ?? [];
  const byDefault: ExpanderName = isOlderThan(33, settings) ? "random" : "least-waste";
  return { settings, expanders: options.expanders ?? (configured.length > 0 ? configured : [byDefault]) };
}

/** One pool of each offer, over all of its zones. */
export function unlimitedGroups(offers: Offer[]): NodeGroup[] {
  return offers.flatMap(({ inZones, pool }) => {
    const limits = { minSize: 0, maxSize: Number.POSITIVE_INFINITY };
    return inZones.map((node) => ({ id: pool, node, limits }));
  });
}

function namedPools(market: Market): Offer[] {
  const { catalog, factory, templates, options } = market;
  return (options.caPools ?? []).flatMap((name) => {
    const type = typeNamed(name, "--ca-pools", catalog);
    const suited = templates.filter((template) => factory.suits(template, type, "on-demand"));
    const offers = (suited.length > 0 ? suited : templates)
      .map((template) => factory.create(template, type, "on-demand"))
      .filter(isDefined);
    if (offers.length === 0)
      throw new InputError(
        `--ca-pools: ${type.name} has no price, or is not sold in the plan's zones. Name another type.`,
      );
    return offers;
  });
}
