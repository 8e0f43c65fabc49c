/** Sets Karpenter up on the plan's own candidates, from today's nodes where it runs them and else from none. */

import { type KarpenterSetup, runKarpenter } from "../../autoscalers/karpenter.ts";
import { shelvesOf } from "../../autoscalers/node-pools.ts";
import { groupBy, unique } from "../../model/collections.ts";
import { isKarpenterNode } from "../../model/node.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import { plural } from "../../model/text.ts";
import { nodesIn, type Placed } from "../../scheduling/placement.ts";
import { Roster } from "../../scheduling/roster.ts";
import type { Baseline } from "../advice.ts";
import type { Market } from "../market/market.ts";
import type { Offer } from "../market/offers.ts";
import { type Bench, bestRun, fromNoNodes, fromToday, reportOf } from "./runs.ts";

export function karpenterBaseline(
  bench: Bench,
  today: Placed<PricedNode>[],
  planned: PricedNode[],
): Baseline {
  const setup = karpenterSetup(bench, today, planned);
  const best = bestRun(bench, (seed) => runKarpenter(setup, seed));
  return { name: "karpenter", expander: null, choices: setup.choices, ...reportOf(bench.task, setup, best) };
}

export function karpenterSetup(
  bench: Bench,
  today: Placed<PricedNode>[],
  planned: PricedNode[],
): KarpenterSetup & Pick<Baseline, "choices"> {
  const { market } = bench.task;
  const isInUse = usesKarpenter(market);
  const offers = market.offers.filter((offer) => !isInUse || isKarpenters(offer));
  const types = unique(offers.map(({ instanceType }) => instanceType));
  return {
    ...(isInUse && today.length > 0 ? fromToday(bench, today) : fromNoNodes(bench, planned)),
    ...nodePoolsOf(bench, offers),
    managed: new Set(nodesIn(today).filter(isKarpenterNode)),
    choices: `the plan's ${plural(types.length, "candidate type")}`,
  };
}

export function usesKarpenter({ scope }: Market): boolean {
  return scope.models.some(isKarpenterNode);
}

/** Whether Karpenter launches nodes with these labels and taints today. */
export function isKarpenters({ template }: Offer): boolean {
  return template.nodes.some(isKarpenterNode);
}

/** One NodePool for each template. Pods keep to their opt-ins, or it would move every one to spot or arm64. */
export function nodePoolsOf(
  { task, steer }: Bench,
  offers: Offer[],
): Pick<KarpenterSetup, "roster" | "shelves"> {
  const plain = task.market.cautious.derived(withoutHeadroom);
  const roster = steer?.(plain) ?? plain;
  const nodePools = Array.from(groupBy(offers, ({ template }) => template).values(), (own) =>
    own.flatMap(({ inZones }) => inZones),
  );
  return { roster, shelves: shelvesOf(roster, nodePools) };
}

function withoutHeadroom(roster: Roster): Roster {
  const { source, cautions } = roster;
  return cautions?.headroom ? new Roster(source, { ...cautions, headroom: 0 }) : roster;
}
