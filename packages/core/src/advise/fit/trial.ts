/** One test of a fleet: the pods arrive in some order, and then whatever the user wants to withstand happens. */

import { countsLess, getOrCreate, groupBy, sortBy, unique } from "../../model/collections.ts";
import { zoneOf } from "../../model/node.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import { type Random, seededRandom } from "../../model/random.ts";
import {
  choosiestLast,
  hardestFirst,
  largestLast,
  shuffledBursts,
  shuffledPods,
} from "../../scheduling/arrivals.ts";
import type { Cluster } from "../../scheduling/cluster.ts";
import { nodesIn, type Pods, podsOf, vacant } from "../../scheduling/placement.ts";
import type { Roster } from "../../scheduling/roster.ts";
import { Scheduler } from "../../scheduling/scheduler.ts";
import { isOffer } from "../market/offers.ts";
import { allPodsOf, type Task } from "../plan/task.ts";
import { type Patches, withPatches } from "./patches.ts";
import { isNewSpot, largestSpotPool, promisedSurvival, runningShare, spotGuardOf } from "./spot-guard.ts";

export interface Outcome {
  /** One entry for each pod that found no node. */
  pending: number[];
  /** As it stood when they were refused, or else with every pod placed. */
  cluster: Cluster<PricedNode>;
  preemptions: number;
}

/** `arranged` is the order that an operator would choose; `sampled` is the order that chance does. */
export type Ordering = "arranged" | "sampled";

interface Loss {
  nodes: number[];
  zone?: string;
  /** Whether these pods may stay Pending. */
  isBearable?: (pending: number[]) => boolean;
}

/** Not seeds, but the most awkward orders. */
const LARGEST_LAST = -1;
const CHOOSIEST_LAST = -2;

/** The work of building a cluster, for each node and each workload. */
const SETUP_STEPS = 60;

export class Trial {
  /** The scheduler's work so far. */
  steps = 0;
  readonly #steady: Pods;
  readonly #surge: Pods;
  readonly #spotGuard: Patches | undefined;
  readonly #guarded = new Map<Roster, Roster>();

  constructor(
    readonly task: Task,
    readonly roster: Roster,
    readonly ordering: Ordering,
  ) {
    const { market, pods } = task;
    this.#steady = market.steady(pods);
    this.#surge = countsLess(pods, this.#steady);
    this.#spotGuard = spotGuardOf(market, market.offers);
  }

  /** Seeds for `run` that give the orders most likely to fail. */
  awkwardSeeds(): number[] {
    const hasRules = [...this.#steady.keys()].some((w) => this.roster.filters[w].length > 0);
    return hasRules ? [CHOOSIEST_LAST, LARGEST_LAST] : [LARGEST_LAST];
  }

  /** The same seed gives the same order on every fleet. */
  run(fleet: PricedNode[], seed: number): Outcome {
    const roster = this.rosterFor(fleet);
    const guard = this.#spotGuard;
    if (!guard || !fleet.some(isNewSpot)) return this.#runWith(roster, fleet, seed);
    const guarded = this.#runWith(
      getOrCreate(this.#guarded, roster, () => withPatches(roster, guard)),
      fleet,
      seed,
    );
    const plain =
      guarded.pending.length === 0 && this.ordering === "sampled" && this.#runWith(roster, fleet, seed);
    return plain && plain.pending.length > 0 ? plain : guarded;
  }

  #runWith(roster: Roster, fleet: PricedNode[], seed: number): Outcome {
    const random = seededRandom(seed);
    const empty = [...this.task.kept, ...vacant(fleet)];
    const arrivals = this.#order(this.#steady, seed, random);
    // Haste is several times quicker on thousands of nodes. It flatters sampled orders, so only awkward ones get it.
    const scheduler = new Scheduler(roster, empty, random, seed < 0);
    const steady = this.#play(scheduler, arrivals);
    if (steady.pending.length > 0) return steady;

    for (const lost of [...this.#losses(fleet), ...this.#spotLoss(fleet)]) {
      const before = this.ordering === "sampled" ? scheduler.cluster.placement() : empty;
      const survivors = new Scheduler(
        roster,
        before.filter((_, n) => !lost.nodes.includes(n)),
        random,
      );
      const displaced =
        this.ordering === "sampled"
          ? shuffledPods(podsOf(lost.nodes.map((n) => before[n])), random)
          : arrivals;
      const outcome = this.#play(survivors, displaced);
      const pending = this.#curable(outcome, fleet, lost.zone);
      if (pending.length > 0 && !lost.isBearable?.(pending)) return { ...outcome, pending };
    }
    if (this.#surge.size === 0) return steady;
    if (this.ordering === "sampled") return this.#play(scheduler, shuffledPods(this.#surge, random));
    return this.#play(new Scheduler(roster, empty, random), hardestFirst(this.roster, this.task.pods));
  }

  protected rosterFor(_fleet: PricedNode[]): Roster {
    return this.roster;
  }

  #order(pods: Pods, seed: number, random: Random): number[] {
    if (this.ordering === "arranged") return hardestFirst(this.roster, pods);
    if (seed === LARGEST_LAST) return largestLast(this.roster, pods);
    if (seed === CHOOSIEST_LAST) return choosiestLast(this.roster, pods);
    return seed % 2 === 0 ? shuffledBursts(pods, random) : shuffledPods(pods, random);
  }

  #play(scheduler: Scheduler<PricedNode>, arrivals: number[]): Outcome {
    const before = scheduler.steps;
    const pending = scheduler.run(arrivals);
    this.steps +=
      scheduler.steps -
      before +
      SETUP_STEPS * (scheduler.cluster.nodes.length + scheduler.cluster.roster.regular.length);
    return { pending, cluster: scheduler.cluster, preemptions: scheduler.preemptions };
  }

  /** Each zone, or one node of each kind. Nodes go by their number in the cluster, where kept nodes come first. */
  #losses(fleet: PricedNode[]): Loss[] {
    const { survive = "none" } = this.task.market.options;
    if (survive === "none") return [];
    const numbers = fleet.map((_, index) => this.task.kept.length + index);
    const nodeOf = (n: number): PricedNode => fleet[n - this.task.kept.length];
    if (survive === "zone")
      return Array.from(
        groupBy(numbers, (n) => zoneOf(nodeOf(n))),
        ([zone, nodes]) => ({ nodes, zone }),
      );
    const kinds = groupBy(
      sortBy(numbers, (n) => -nodeOf(n).allocatable.cpuMillis),
      (n) => (this.task.market.isZonal ? nodeOf(n) : nodeOf(n).pool),
    );
    return Array.from(kinds.values(), ([first]) => ({ nodes: [first] }));
  }

  #spotLoss(fleet: PricedNode[]): Loss[] {
    const { market, kept } = this.task;
    const share = promisedSurvival(market);
    const nodes = share > 0 ? largestSpotPool([...nodesIn(kept), ...fleet]) : [];
    const isBearable = (pending: number[]): boolean =>
      runningShare(market, allPodsOf(this.task), pending) >= share;
    return nodes.length > 0 ? [{ nodes, isBearable }] : [];
  }

  /** No fleet saves a pod whose volume was in the lost zone, or whose rules leave it no other. Only the rest count. */
  #curable({ pending, cluster }: Outcome, fleet: PricedNode[], lostZone: string | undefined): number[] {
    if (pending.length === 0) return pending;
    const spares = unique(fleet)
      .flatMap((node) => (isOffer(node) ? node.inZones : [node]))
      .filter((spare) => lostZone === undefined || zoneOf(spare) !== lostZone);
    const curable = unique(pending).filter((w) => spares.some((spare) => cluster.wouldTake(spare, w)));
    return pending.filter((w) => curable.includes(w));
  }
}
