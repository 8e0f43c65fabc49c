import { AZURE_SPOT_TAINT } from "../../catalog/azure.ts";
import { groupBy, unique } from "../../model/collections.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import type { Warning } from "../../model/snapshot.ts";
import { plural } from "../../model/text.ts";
import type { Workload } from "../../model/workload.ts";
import { nodesIn, type Placed } from "../../scheduling/placement.ts";
import { describeTaint, tolerates } from "../../scheduling/rules/taints.ts";
import { appliesTo, isForProvider } from "../billing/prices.ts";
import { isNewSpot } from "../fit/spot-guard.ts";
import { isOffer } from "../market/offers.ts";
import { about, type Result } from "./warning.ts";

export function unknownPrices({ today }: Result): Warning | undefined {
  const unpriced = nodesIn(today).filter(({ hourlyPrice }) => hourlyPrice === null);
  const kinds = groupBy(
    unpriced,
    ({ instanceType, capacityType }) => `${instanceType}${capacityType === "spot" ? " spot" : ""}`,
  );
  const counted = Array.from(kinds, ([name, nodes]) => `${nodes.length} × ${name}`);
  return about(
    "unknown-price",
    counted,
    (list) =>
      `The catalog has no price for today's ${list}, so today's cost is unknown. Add them with --catalog.`,
  );
}

export function spotReplaced({ today, placement }: Result): Warning | undefined {
  const isUnpricedSpot = ({ node }: Placed<PricedNode>): boolean =>
    node.capacityType === "spot" && node.hourlyPrice === null;
  const replaced = today.filter(isUnpricedSpot).length - placement.filter(isUnpricedSpot).length;
  const isAllOnDemand = !placement.some(({ node }) => isOffer(node) && node.capacityType === "spot");
  const message = `For want of spot prices, the plan moves the pods of ${plural(replaced, "spot node")} to on-demand nodes. It may cost more than today.`;
  return replaced > 0 && isAllOnDemand ? { code: "spot-replaced", message } : undefined;
}

export function noSpotPrices({ task: { market } }: Result): Warning | undefined {
  const isInVain =
    market.options.allow?.includes("spot") &&
    !market.catalog.types.some(({ spotHourlyPrice }) => spotHourlyPrice);
  const message =
    '--allow spot has no effect: the catalog has no spot prices. Get some with "kubectl nodemix prices refresh", or pass a --catalog.';
  return isInVain ? { code: "no-spot-prices", message } : undefined;
}

export function untoleratedSpot({ task: { market } }: Result): Warning | undefined {
  const { roster, optIns, allOffers, addsSpot } = market;
  const spot = addsSpot ? allOffers.find(({ capacityType }) => capacityType === "spot") : undefined;
  const isShutOut = (workload: Workload): boolean =>
    spot?.taints.includes(AZURE_SPOT_TAINT) === true &&
    optIns.bearsSpot(workload, spot) &&
    !tolerates(workload.pod.tolerations, AZURE_SPOT_TAINT);
  return about(
    "spot-not-tolerated",
    roster.regular
      .map((w) => roster.workloads[w])
      .filter(isShutOut)
      .map(({ id }) => id),
    (list) =>
      `AKS taints its spot nodes. These workloads could use them once they tolerate ${describeTaint(AZURE_SPOT_TAINT)}: ${list}.`,
  );
}

export function oneSpotType({ task: { market }, placement }: Result): Warning | undefined {
  const types = unique(
    placement
      .map(({ node }) => node)
      .filter(isNewSpot)
      .map(({ instanceType }) => instanceType),
  );
  const message = `Every spot node is ${types[0]}, so one shortage may take them all. Allow more types, or pass --allow spot to spread them.`;
  return types.length === 1 && market.options.spotTypes !== 1
    ? { code: "one-spot-type", message }
    : undefined;
}

export function unmatchedBilling({ task: { market } }: Result): Warning | undefined {
  const { catalog, options } = market;
  const {
    discount = [],
    price = [],
    quota = [],
    savingsPlan = [],
    reserved = [],
    committedUse = [],
  } = options;
  const entries = [
    ...[...discount, ...price, ...quota, ...savingsPlan].flatMap(({ provider, types = [] }) =>
      types.map((name) => ({ provider, name })),
    ),
    ...reserved.map(({ provider, type }) => ({ provider, name: type })),
    ...committedUse.map(({ provider, family }) => ({ provider, name: family })),
  ];
  const names = catalog.types.map(({ name }) => name);
  return about(
    "billing-unmatched",
    entries
      .filter(
        (entry) => isForProvider(entry, catalog) && !names.some(appliesTo({ types: [entry.name] }, catalog)),
      )
      .map(({ name }) => name),
    (list) =>
      `No type or family in the catalog matches ${list} in your discounts, prices, quotas or commitments. Check the spelling.`,
  );
}

export function unusableCommitments({ task: { market }, placement }: Result): Warning | undefined {
  const nodes = [...market.offers, ...nodesIn(placement)];
  return about(
    "commitment-unusable",
    market.tariff.credits
      .filter(({ hourlyCost, coverableOf }) => hourlyCost > 0 && !nodes.some((node) => coverableOf(node) > 0))
      .map(({ name }) => name),
    (list) =>
      `You pay for ${list}, but the plan may use no node that this applies to. --why-not TYPE says what rules a type out.`,
  );
}
