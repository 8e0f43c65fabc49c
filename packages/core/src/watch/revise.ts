/** Solves again from the last plan, and keeps that plan where it still holds. The same input gives the same result. */
import type { Advice } from "../advise/advice.ts";
import { type Study, study } from "../advise/advise.ts";
import { compare, NO_COMPARISON } from "../advise/baselines/compare.ts";
import { withPatches } from "../advise/fit/patches.ts";
import { spotGuardOf } from "../advise/fit/spot-guard.ts";
import { isOffer, type Offer } from "../advise/market/offers.ts";
import type { AdviseOptions } from "../advise/options.ts";
import type { Choice } from "../advise/plan/choose.ts";
import { keepToday } from "../advise/plan/keep-today.ts";
import { describe } from "../advise/result/describe.ts";
import type { Reach } from "../migrate/blockers.ts";
import { type MigrationOptions, planWithin } from "../migrate/migrate.ts";
import type { Catalog } from "../model/catalog.ts";
import { groupBy, minBy, repeat, sumOf, unique } from "../model/collections.ts";
import { zoneOf } from "../model/node.ts";
import type { PricedNode } from "../model/priced-node.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { SearchContext } from "../optimize/context.ts";
import { loadSolver } from "../optimize/lp.ts";
import { isCheaper } from "../optimize/problem.ts";
import type { Placed } from "../scheduling/placement.ts";
import { taintsKey } from "../scheduling/rules/taints.ts";
import type { HeldPlan } from "./held-plan.ts";

export interface RevisionRequest {
  snapshot: Snapshot;
  catalog: Catalog;
  options: AdviseOptions;
  previous: HeldPlan | undefined;
  /** The share of the plan's cost that another must save to take its place. */
  threshold: number;
  /** Whether one has done so for long enough. */
  mayReplace: boolean;
  /** To lay out the stages as well. */
  steps?: MigrationOptions & Reach;
}

export type Outcome = "first" | "kept" | "outgrown" | "undercut";

export interface Revision {
  advice: Advice;
  held: HeldPlan;
  /** What became of the last plan. */
  outcome: Outcome;
  /** Of a plan that passes the threshold, but may not replace this one yet. */
  rivalHourlyCost: number | null;
}

interface Candidate {
  choice: Choice;
  advice: Advice;
}

export async function revise(
  request: RevisionRequest,
  isOutOfTime: () => boolean = () => false,
): Promise<Revision> {
  const { snapshot, catalog, options, previous, threshold, mayReplace, steps } = request;
  const fresh = await study(snapshot, catalog, options, { isOutOfTime });
  const reviser = new Reviser(request, fresh, { highs: await loadSolver(), effort: 1, isOutOfTime });
  const revision = ({ advice, choice }: Candidate, outcome: Outcome, rival?: Candidate): Revision => ({
    advice: steps ? { ...advice, migration: planWithin(snapshot, catalog, advice, steps, steps) } : advice,
    held: heldPlanOf(choice),
    outcome,
    rivalHourlyCost: rival ? costOf(rival) : null,
  });
  if (!previous) return revision(fresh, "first");
  if (keyOf(heldPlanOf(fresh.choice)) === keyOf(previous) || fresh.advice.demand.pods === 0)
    return revision(fresh, "kept");

  const undercuts = (other: Candidate): boolean =>
    isCheaper(costOf(fresh), costOf(other)) && costOf(fresh) <= (1 - threshold) * costOf(other);
  const kept = reviser.retry(previous);
  if (!kept) {
    const alike = await reviser.onSameTypes(previous);
    return revision(alike && !undercuts(alike) ? reviser.completed(alike) : fresh, "outgrown");
  }
  // Staying on today's nodes is stiller than any plan that is not cheaper.
  if (fresh.choice.keepsToday && !isCheaper(costOf(kept), costOf(fresh))) return revision(fresh, "kept");
  if (undercuts(kept) && mayReplace) return revision(fresh, "undercut");
  return revision(reviser.completed(kept), "kept", undercuts(kept) ? fresh : undefined);
}

const costOf = ({ advice }: Candidate): number => advice.plan.knownHourlyCost;

function heldPlanOf({ keepsToday, placement }: Choice): HeldPlan {
  const kinds = placement
    .map(({ node }) => node)
    .filter((node) => keepsToday || isOffer(node))
    .map((node) => {
      const { pool, instanceType, capacityType } = node;
      return { pool, instanceType, capacityType, taints: taintsKey(node.taints), zone: zoneOf(node) ?? null };
    });
  const alike = groupBy(kinds, (kind) => JSON.stringify(kind)).values();
  return { keepsToday, nodes: Array.from(alike, (some) => ({ ...some[0], count: some.length })) };
}

function keyOf({ keepsToday, nodes }: HeldPlan): string {
  return JSON.stringify([keepsToday, nodes.map((each) => JSON.stringify(each)).sort()]);
}

/** Makes other plans for the question that `fresh` answers. They share its bound. */
class Reviser {
  constructor(
    private readonly request: RevisionRequest,
    private readonly fresh: Study,
    private readonly context: SearchContext,
  ) {}

  /** The last plan with today's pods on it, if it holds them. Once the cluster has got there, that is today's nodes. */
  retry(previous: HeldPlan): Candidate | undefined {
    const { task, today } = this.fresh;
    const isPriced = today.length > 0 && today.every(({ node }) => node.hourlyPrice !== null);
    const asItIs = (): Candidate | undefined => (isPriced ? this.#tryOn(today, true) : undefined);
    if (previous.keepsToday) return asItIs();

    const fleet: Placed<PricedNode>[] = [];
    for (const kind of previous.nodes) {
      const offer = this.#offerFor(kind);
      if (!offer) return undefined;
      fleet.push(...repeat(offer, kind.count).map((node) => ({ node, pods: new Map() })));
    }
    const planned = this.#tryOn([...task.kept, ...fleet], false);
    const hasArrived = planned && !isCheaper(costOf(planned), planned.advice.current?.knownHourlyCost ?? 0);
    return (hasArrived && asItIs()) || planned;
  }

  /** More or fewer of the same nodes are a smaller change than other types. */
  async onSameTypes({ nodes }: HeldPlan): Promise<Candidate | undefined> {
    const { snapshot, catalog, options } = this.request;
    const { task, advice } = this.fresh;
    const onSale = new Set(task.market.offers.map(({ instanceType }) => instanceType));
    const types = unique(nodes.map(({ instanceType }) => instanceType)).filter((type) => onSale.has(type));
    if (types.length === 0 || advice.plan.pools.every(({ instanceType }) => types.includes(instanceType)))
      return undefined;
    const narrow = await study(
      snapshot,
      catalog,
      { ...options, types, baselines: [] },
      { isOutOfTime: this.context.isOutOfTime },
    );
    const leftOut = ({ unschedulable }: Advice): number => sumOf(unschedulable, ({ pods }) => pods);
    const isAsGood =
      leftOut(narrow.advice) <= leftOut(advice) &&
      narrow.task.kept.length === task.kept.length &&
      narrow.choice.fit === this.fresh.choice.fit;
    return isAsGood ? this.#described(narrow.choice) : undefined;
  }

  /** With the baselines, and with a word on the plan that it is preferred to. */
  completed(candidate: Candidate): Candidate {
    const { task, today } = this.fresh;
    const { patches, placement, warnings } = candidate.choice;
    const bench = { task, isOutOfTime: this.context.isOutOfTime };
    const comparison = compare(
      { ...bench, steer: patches && ((roster) => withPatches(roster, patches)) },
      today,
      placement,
    );
    const less = (100 * (1 - costOf(this.fresh) / costOf(candidate))).toFixed(1);
    const message = `Another plan costs ${less}% less. This one stays until a saving has passed --threshold for as long as --hold.`;
    const held = isCheaper(costOf(this.fresh), costOf(candidate)) ? [{ code: "plan-held", message }] : [];
    return this.#described({ ...candidate.choice, warnings: [...warnings, ...held] }, comparison);
  }

  #tryOn(nodes: Placed<PricedNode>[], keepsToday: boolean): Candidate | undefined {
    const { task, choice } = this.fresh;
    const patches = keepsToday
      ? undefined
      : spotGuardOf(
          task.market,
          nodes.map(({ node }) => node),
        );
    const held = keepToday(this.context, task, nodes, choice.fit);
    return held && this.#described({ ...choice, ...held, keepsToday, patches, warnings: [] });
  }

  /** A pool's name follows from today's pools, and so may change along the way. */
  #offerFor({
    pool,
    instanceType,
    capacityType,
    taints,
    zone,
  }: HeldPlan["nodes"][number]): Offer | undefined {
    const alike = this.fresh.task.market.offers.filter(
      (offer) =>
        offer.instanceType === instanceType &&
        offer.capacityType === capacityType &&
        taintsKey(offer.taints) === taints,
    );
    return minBy(alike, (offer) => Number(offer.pool !== pool))?.inZones.find(
      (offer) => (zoneOf(offer) ?? null) === zone,
    );
  }

  #described(own: Choice, comparison = NO_COMPARISON): Candidate {
    const { task, today, advice } = this.fresh;
    const { lowerBound, packedCost } = this.fresh.choice;
    const choice = { ...own, lowerBound, packedCost };
    const { snapshot } = this.request;
    const explained = { prices: [], whyNot: [] };
    return {
      choice,
      advice: {
        ...advice,
        ...describe({
          task,
          snapshot,
          today,
          choice,
          comparison,
          explained,
          timedOut: advice.plan.timedOut,
        }),
      },
    };
  }
}
