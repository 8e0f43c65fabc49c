/** The terms that a plan is under, from the user's options. */

import { hasAccelerator } from "../../model/catalog.ts";
import { groupBy, isDefined, sumOf, tally } from "../../model/collections.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import { type Cap, type ChangeBudget, obeys, type Terms } from "../../model/terms.ts";
import { nodesIn, type Placed } from "../../scheduling/placement.ts";
import { MEMORY } from "../../scheduling/roster.ts";
import { kindOf } from "../billing/tariff.ts";
import { promisedSurvival } from "../fit/spot-guard.ts";
import type { Market } from "../market/market.ts";
import { isOffer } from "../market/offers.ts";
import { DEFAULT_SPOT_TYPES } from "../options.ts";

/** Undefined if there are none. */
export function termsOf(market: Market, today: Placed<PricedNode>[]): Terms<PricedNode> | undefined {
  const { options, tariff, quotas } = market;
  const { maxChanges, maxSpotPercent } = options;
  const terms: Terms<PricedNode> = {
    caps: [...quotas, maxSpotPercent === undefined ? undefined : spotShare(maxSpotPercent / 100)].filter(
      isDefined,
    ),
    spreads:
      market.addsSpot && market.offers.some(spotTypeOf)
        ? [...spotTypes(market), ...spotSurvival(market)]
        : [],
    changes: maxChanges === undefined ? undefined : { most: maxChanges, ...changesFrom(market, today) },
    credits: tariff.credits,
    priceOf: tariff.priceOf,
  };
  return terms.caps.length + terms.spreads.length + terms.credits.length > 0 || terms.changes
    ? terms
    : undefined;
}

/** A node cannot move between spot and on-demand, or to a pool with other taints, so those count as types of their own. */
export function changesFrom(
  { templates }: Market,
  today: Placed<PricedNode>[],
): Omit<ChangeBudget<PricedNode>, "most"> {
  const byName = new Map(templates.flatMap(({ nodes }, t) => nodes.map(({ name }) => [name, t])));
  const kindIn = (node: PricedNode): string =>
    `${kindOf(node)} ${isOffer(node) ? templates.indexOf(node.template) : byName.get(node.name ?? "")}`;
  return { today: tally(today.map(({ node }) => kindIn(node))), kindOf: kindIn };
}

export function isLawful(terms: Terms<PricedNode> | undefined, placement: Placed<PricedNode>[]): boolean {
  return !terms || obeys(terms, tally(nodesIn(placement)));
}

/** The flags that could make a fleet unlawful. */
export function limitingFlags({ options, quotas, addsSpot }: Market): string[] {
  const flags = {
    "--max-changes": options.maxChanges !== undefined,
    "--quota": quotas.length > 0,
    "--max-spot": options.maxSpotPercent !== undefined,
    "--spot-types": addsSpot,
    "--spot-survival": addsSpot,
  };
  return Object.entries(flags).flatMap(([flag, applies]) => (applies ? [flag] : []));
}

const cpuOf = ({ capacity }: PricedNode): number => capacity.cpuMillis;
const spotTypeOf = (node: PricedNode): string | undefined =>
  node.capacityType === "spot" ? node.instanceType : undefined;

function spotShare(share: number): Cap<PricedNode> {
  return {
    groupOf: (node) => spotTypeOf(node) && "spot",
    weightOf: cpuOf,
    allowanceOf: (node) => share * cpuOf(node),
    most: 0,
  };
}

/**
 * With N types, none has more than 1 / (N - ½) of the spot CPU: too little for fewer, and room for uneven shares.
 * Types with accelerators count apart, or idle plain nodes would pass for their spread.
 */
function spotTypes({ options, offers, tariff }: Market): Cap<PricedNode>[] {
  const isAccelerated = (node: PricedNode): boolean => {
    const type = tariff.typeOf(node);
    return type !== undefined && hasAccelerator(type);
  };
  return [...groupBy(offers.filter(spotTypeOf), isAccelerated)].flatMap(([accelerated, alike]) => {
    const onOffer = groupBy(alike, spotTypeOf).size;
    const types = Math.min(options.spotTypes ?? DEFAULT_SPOT_TYPES, onOffer, options.maxTypes || onOffer);
    const groupOf = (node: PricedNode): string | undefined =>
      spotTypeOf(node) && isAccelerated(node) === accelerated ? node.instanceType : undefined;
    const allowanceOf = (node: PricedNode): number => (groupOf(node) ? cpuOf(node) / (types - 0.5) : 0);
    return types > 1 ? [{ groupOf, weightOf: cpuOf, allowanceOf, most: 0 }] : [];
  });
}

/** Without any one spot type, the other nodes have room for a share of the CPU, memory and GPUs that pods request. */
function spotSurvival(market: Market): Cap<PricedNode>[] {
  const { roster } = market;
  const share = promisedSurvival(market);
  const steady = roster.regular.filter(
    (w) => !market.isSurge(w) && market.offers.some((offer) => market.acceptsSomewhere(w, offer)),
  );
  const hardware = [...roster.resources.keys()].filter(
    (r) => r <= MEMORY || market.offers.some(({ type }) => type.extendedResources?.[roster.resources[r]]),
  );
  return (share > 0 ? hardware : []).map((r) => {
    const roomOf = (node: PricedNode): number => Math.max(0, market.roomOn(node)[r]);
    const requested = sumOf(steady, (w) => roster.workloads[w].replicas * roster.sizes[w][r]);
    return { groupOf: spotTypeOf, weightOf: roomOf, allowanceOf: roomOf, most: -share * requested };
  });
}
