/** Sorts the pods into those that new nodes must hold, those that keep today's nodes, and those that nothing can hold. */

import { countsLess, increment, maxOf, sortBy, sumOf } from "../../model/collections.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import { seededRandom } from "../../model/random.ts";
import type { Terms } from "../../model/terms.ts";
import { hardestFirst } from "../../scheduling/arrivals.ts";
import { Cluster } from "../../scheduling/cluster.ts";
import { constraintsOf } from "../../scheduling/constraints.ts";
import { nodesIn, type Placed, type Pods, podsOf } from "../../scheduling/placement.ts";
import { Scheduler } from "../../scheduling/scheduler.ts";
import type { Market } from "../market/market.ts";
import type { Offer } from "../market/offers.ts";
import { whyNoOffer } from "../market/reasons.ts";
import { assignDomains, type Share } from "./domains.ts";
import { termsOf } from "./terms.ts";

export interface Task {
  market: Market;
  /** Today's nodes that stay, with their pods, because some of those can run on no node that is on offer. */
  kept: Placed<PricedNode>[];
  /** Why, by the workload that holds them. */
  keptFor: Map<number, string>;
  /** For new nodes. */
  pods: Pods;
  shares: Share[];
  refused: Map<number, { count: number; reason: string }>;
  terms: Terms<PricedNode> | undefined;
}

export function taskOf(market: Market, today: Placed<PricedNode>[]): Task {
  const { roster } = market;
  const offers = largestOffersFirst(market);
  const stranded = new Map(
    roster.regular
      .filter((w) => !offers.some((offer) => market.accepts(w, offer)))
      .map((w) => [w, whyNoOffer(market, w)]),
  );
  const kept = keptNodes(market, today, new Set(stranded.keys()));
  const onKept = podsOf(kept);
  const pods = countsLess(roster.replicas(), onKept);

  const refused: Task["refused"] = new Map();
  const refuse = (w: number, count: number, reason: string): void => {
    refused.set(w, { count: count + (refused.get(w)?.count ?? 0), reason });
    increment(pods, w, -count);
  };
  for (const [w, reason] of stranded) if (pods.has(w)) refuse(w, pods.get(w) ?? 0, reason);
  // Each refusal can take away the partner that another workload needs.
  for (;;) {
    const { shares, refused: byDomain } = assignDomains(market, pods, kept, offers);
    const refusals = byDomain.size > 0 ? byDomain : withoutPartners(market, pods, offers);
    if (refusals.size === 0)
      return {
        market,
        kept,
        keptFor: new Map([...stranded].filter(([w]) => onKept.has(w))),
        pods,
        shares,
        refused,
        terms: termsOf(market, today),
      };
    for (const [w, { count, reason }] of refusals) refuse(w, count, reason);
  }
}

/** Those on kept nodes, and those for new ones. */
export function allPodsOf({ kept, pods }: Task): Pods {
  return podsOf([...kept, { pods }]);
}

/** Without the extra pods of rolling updates. */
export function steadyPodsOf(task: Task): Pods {
  return task.market.steady(allPodsOf(task));
}

/** The same task, for some of its pods. */
export function narrowed(task: Task, pods: Pods): Task {
  const { market, kept } = task;
  return { ...task, pods, shares: assignDomains(market, pods, kept, largestOffersFirst(market)).shares };
}

function largestOffersFirst(market: Market): Offer[] {
  return sortBy(market.offers, ({ allocatable }) => -allocatable.cpuMillis).flatMap((offer) =>
    market.variantsOf(offer),
  );
}

/**
 * The nodes that run stranded pods, or that could, or that the change budget cannot replace.
 * Their spare room is paid for, so other pods fill it.
 */
function keptNodes(market: Market, today: Placed<PricedNode>[], stranded: Set<number>): Placed<PricedNode>[] {
  // A node of unknown price is on no offer, and replacing it takes two changes.
  const unpriced = nodesIn(today).filter(({ hourlyPrice }) => hourlyPrice === null);
  const held = new Set(
    2 * unpriced.length > (market.options.maxChanges ?? Number.POSITIVE_INFINITY) ? unpriced : [],
  );
  if (stranded.size + held.size === 0 || today.length === 0) return [];
  const { roster } = market;
  const missing = (placement: Placed[], workloads: Iterable<number>): Pods => {
    const placed = podsOf(placement);
    return new Map(Array.from(workloads, (w) => [w, roster.workloads[w].replicas - (placed.get(w) ?? 0)]));
  };
  const all = new Scheduler(roster, today, seededRandom(0));
  all.run(
    hardestFirst(
      roster,
      missing(
        today,
        [...stranded].filter((w) => !market.isSurge(w)),
      ),
    ),
  );
  const needed = all.cluster
    .placement()
    .filter(({ node, pods }) => held.has(node) || [...pods.keys()].some((w) => stranded.has(w)));

  const kept = new Cluster(market.cautious, needed);
  const { colocations, domainKeys } = constraintsOf(roster);
  const isPartner = new Set([...domainKeys.keys(), ...[...colocations.values()].flat()]);
  const waiting = missing(
    needed,
    roster.regular.filter(
      (w) => !stranded.has(w) && !market.isSurge(w) && roster.filters[w].length === 0 && !isPartner.has(w),
    ),
  );
  for (const w of hardestFirst(roster, waiting)) {
    const n = kept.present.find(
      (each) =>
        kept.filter(w)(each) && market.optIns.obstacle(roster.workloads[w], kept.nodes[each]) === undefined,
    );
    if (n !== undefined) kept.place(w, n);
  }
  return kept.placement();
}

/** Pods whose affinity finds no host, even where each partner has the largest node to itself. */
function withoutPartners(market: Market, pods: Pods, largestFirst: Offer[]): Task["refused"] {
  const { colocations, limits, separations } = constraintsOf(market.roster);
  const refused: Task["refused"] = new Map();
  for (const [w, partners] of colocations) {
    const count = pods.get(w) ?? 0;
    const present = partners.filter(
      (partner) => partner !== w && !separations[w].has(partner) && pods.has(partner),
    );
    const copiesBeside = (partner: number | undefined): number =>
      maxOf(largestFirst, (offer) => {
        if (!market.accepts(w, offer) || (partner !== undefined && !market.accepts(partner, offer))) return 0;
        const taken = partner === undefined ? undefined : market.roster.sizes[partner];
        const copies = market.roster.sizes[w].map((size, r) =>
          size > 0 ? Math.floor((market.roomOn(offer)[r] - (taken?.[r] ?? 0)) / size) : count,
        );
        return Math.min(limits[w], ...copies);
      });
    const joinsDaemon = partners.some(
      (partner) =>
        market.roster.isDaemon(partner) &&
        largestFirst.some((offer) => market.accepts(w, offer) && market.roster.admits(partner, offer)),
    );
    if (count === 0 || joinsDaemon) continue;
    const room =
      present.length > 0
        ? sumOf(present, (partner) => (pods.get(partner) ?? 0) * copiesBeside(partner))
        : Number(partners.includes(w)) * copiesBeside(undefined);
    const reason =
      room === 0
        ? "Its pod affinity matches no pod that it can share a node with."
        : "Its pod affinity ties it to nodes that cannot hold all of its pods.";
    if (room < count) refused.set(w, { count: count - room, reason });
  }
  return refused;
}
