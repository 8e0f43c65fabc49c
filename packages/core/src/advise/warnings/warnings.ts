/** What calls for care in a result. Each warning has a stable code and a function that finds it. */

import { frozenByBudgets } from "../../autoscalers/eviction.ts";
import { locationOf } from "../../catalog/places.ts";
import { isDefined, unique } from "../../model/collections.ts";
import { regionOf } from "../../model/node.ts";
import type { Warning } from "../../model/snapshot.ts";
import { plural } from "../../model/text.ts";
import { nodesIn, type Placed, podsOf } from "../../scheduling/placement.ts";
import { isOffer } from "../market/offers.ts";
import { unknownZones } from "../market/zones.ts";
import { survivesLoss } from "../options.ts";
import {
  noSpotPrices,
  oneSpotType,
  spotReplaced,
  unknownPrices,
  unmatchedBilling,
  untoleratedSpot,
  unusableCommitments,
} from "./prices.ts";
import { about, type Result } from "./warning.ts";

const FINDERS = [
  otherPlace,
  partialView,
  displacedPods,
  unknownPrices,
  spotReplaced,
  unconfirmedZones,
  noSpotPrices,
  untoleratedSpot,
  oneSpotType,
  unmatchedBilling,
  unusableCommitments,
  keptNodes,
  unmodelledRules,
  moreTypes,
  mixedArchitectures,
  mixedCapacity,
  blockedDrains,
  blockedRollouts,
];

export function warningsOf(result: Result): Warning[] {
  const { warnings = [] } = result.task.market.catalog;
  return [...warnings, ...FINDERS.map((find) => find(result)).filter(isDefined)];
}

function otherPlace({ task, snapshot }: Result): Warning | undefined {
  const { catalog, scope } = task.market;
  const { provider } = locationOf(snapshot.nodes, snapshot.pools);
  const priced = [catalog.provider, catalog.region].filter(Boolean).join(" ");
  const differs = (ours: string | undefined, theirs: string | undefined): boolean =>
    ours !== undefined && theirs !== undefined && ours !== theirs;
  const regions = unique(scope.models.map(regionOf).filter(isDefined)).sort();
  if (differs(catalog.provider, provider) || regions.some((region) => differs(catalog.region, region))) {
    const where = [provider, ...regions].filter(Boolean).join(" ");
    const message = `The nodes are in ${where}, but these prices are for ${priced}. Fetch your own with "kubectl nodemix prices refresh", or pass a price list with --catalog.`;
    return { code: "other-region-prices", message };
  }
  const message = `Nothing in the input names a provider, so these prices are for ${priced}. Choose with --provider and --region.`;
  return catalog.isFallback ? { code: "default-provider", message } : undefined;
}

function partialView({ snapshot }: Result): Warning | undefined {
  return about(
    "partial-view",
    snapshot.partial,
    (list) => `This is a partial view, so no saving is claimed: ${list}.`,
  );
}

/** Those of which the plan holds fewer pods than run today. */
export function displacedWorkloads(today: Placed[], placement: Placed[]): number[] {
  const planned = podsOf(placement);
  return [...podsOf(today)].filter(([w, count]) => count > (planned.get(w) ?? 0)).map(([w]) => w);
}

function displacedPods({ task, today, placement }: Result): Warning | undefined {
  return about(
    "running-pods-left-out",
    displacedWorkloads(today, placement).map((w) => task.market.roster.workloads[w].id),
    (list) => `The plan leaves out pods that run today, so no saving is claimed: ${list}.`,
  );
}

function unconfirmedZones({ task: { market } }: Result): Warning | undefined {
  return about(
    "unknown-zone",
    unknownZones(market),
    (list) =>
      `--zones names ${list}, which no node has and the provider is not known to have. Check the spelling.`,
  );
}

function keptNodes({ task: { market, kept, keptFor } }: Result): Warning | undefined {
  const ids = Array.from(keptFor.keys(), (w) => market.roster.workloads[w].id);
  const [reason] = keptFor.values();
  const caveat = survivesLoss(market.options) ? " --survive keeps no spare node for those workloads." : "";
  return about(
    "nodes-kept",
    ids,
    (list) =>
      `The plan keeps ${plural(kept.length, "node")} of today's, because no new node suits ${list}. ${reason} The bound takes those nodes and their pods as given.${caveat}`,
  );
}

function unmodelledRules({ task }: Result): Warning | undefined {
  const holders = task.market.roster.workloads.filter(({ pod }) => pod.unmodelled.length > 0);
  const named = holders.map(({ id, pod }) => `${id} (${pod.unmodelled.join(", ")})`);
  return about(
    "unmodelled-rule",
    named,
    (list) => `The plan ignores placement rules that are not modelled: ${list}.`,
  );
}

function moreTypes({ task, placement }: Result): Warning | undefined {
  const { maxTypes } = task.market.options;
  const types = unique(placement.flatMap(({ node }) => (isOffer(node) ? [node.instanceType] : [])));
  if (!maxTypes || types.length <= maxTypes) return undefined;
  return about(
    "more-types",
    types,
    (list) => `The pods cannot run on ${plural(maxTypes, "type")}, so the plan has ${types.length}: ${list}.`,
  );
}

/** The workloads that the scheduler could put on a new node that is off for them for one of these reasons. */
function exposedTo(obstacles: string[], { task, placement }: Result): string[] {
  const { roster, optIns } = task.market;
  const offers = unique(nodesIn(placement)).filter(isOffer);
  const isExposed = (w: number): boolean =>
    offers.some(
      (offer) =>
        roster.admits(w, offer) && obstacles.includes(optIns.obstacle(roster.workloads[w], offer) ?? ""),
    );
  return roster.regular.filter(isExposed).map((w) => roster.workloads[w].id);
}

function mixedArchitectures(result: Result): Warning | undefined {
  return about(
    "mixed-architectures",
    exposedTo(["arm64", "platform"], result),
    (list) =>
      `Nothing keeps these workloads off the plan's nodes of another architecture. Give them a kubernetes.io/arch node selector: ${list}.`,
  );
}

function mixedCapacity(result: Result): Warning | undefined {
  const remedy = result.task.market.addsSpot
    ? "until you apply its patches (-o wide). Jobs and bare pods need the same node affinity by hand"
    : "unless you taint those nodes";
  return about(
    "mixed-capacity-types",
    exposedTo(["spot"], result),
    (list) => `Nothing keeps these workloads off the plan's spot nodes ${remedy}: ${list}.`,
  );
}

function blockedDrains({ task, snapshot, today, placement }: Result): Warning | undefined {
  const { roster } = task.market;
  const [running, staying] = [podsOf(today), podsOf(placement.filter(({ node }) => node.name !== undefined))];
  const blocking = [...frozenByBudgets(roster, snapshot.disruptionBudgets)].filter(
    ([w]) => (running.get(w) ?? 0) > (staying.get(w) ?? 0),
  );
  return about(
    "drain-blocked",
    blocking.map(([w, { namespace, name }]) => `${namespace}/${name} (${roster.workloads[w].id})`),
    (list) =>
      `These disruption budgets allow no eviction, so today's nodes with their pods cannot be drained, and that part of the saving is blocked until you relax them: ${list}.`,
  );
}

function blockedRollouts({ task: { market, refused, keptFor } }: Result): Warning | undefined {
  const { roster } = market;
  const isOnlyTheSurge = (w: number): boolean =>
    market.isSurge(w) &&
    roster.siblings(w).every((each) => each === w || !(refused.has(each) || keptFor.has(each)));
  const ids = [...refused.keys()].filter(isOnlyTheSurge).map((w) => roster.workloads[w].id);
  return about(
    "rollout-blocked",
    ids,
    (list) =>
      `No node could take the extra pods of a rolling update of ${list}. It needs a maxUnavailable above 0.`,
  );
}
