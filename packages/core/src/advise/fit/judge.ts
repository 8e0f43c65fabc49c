/** Decides from sampled orders whether a fleet holds. */
import { range } from "../../model/collections.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import type { Outcome, Trial } from "./trial.ts";

/** The promise of `--fit scheduler` and `--fit steered`. */
const PROMISED_SHARE = 0.98;
/** A search picks the luckiest of many fleets, so it asks more than is promised. */
const ORDERS_PER_ALLOWED_FAILURE = 150;
/** With fewer sampled orders than this, rare failures go unseen, so the fleet must also pass the most awkward ones. */
const ENOUGH_ORDERS = 60;
const MAX_CONFIRMATION_STEPS = 1e9;
const MIN_CONFIRMATION_ORDERS = 10;
const FIRST_FRESH_SEED = 1_000_000;

export interface Confirmation {
  tried: number;
  held: number;
  /** In an average order. */
  preemptions: number;
}

export class Judge {
  /** The orders that failed other fleets come first, which ends most tests at once. */
  readonly #seeds: number[];
  #nextFreshSeed = FIRST_FRESH_SEED;

  constructor(
    readonly trial: Trial,
    readonly orderCount: number,
    private readonly witness?: Trial,
  ) {
    this.#seeds = this.isSparse
      ? [...trial.awkwardSeeds(), ...range(orderCount).map((seed) => seed + 1)].slice(0, orderCount)
      : range(orderCount);
  }

  get isSparse(): boolean {
    return this.trial.ordering === "sampled" && this.orderCount < ENOUGH_ORDERS;
  }

  get steps(): number {
    return this.trial.steps + (this.witness?.steps ?? 0);
  }

  /** An order in which the fleet fails, if it fails too often. */
  failure(fleet: PricedNode[], orderCount = this.orderCount): Outcome | undefined {
    let allowed = Math.floor(this.orderCount / ORDERS_PER_ALLOWED_FAILURE);
    for (const [index, seed] of this.#seeds.slice(0, orderCount).entries()) {
      const outcome = this.trial.run(fleet, seed);
      if (outcome.pending.length === 0) continue;
      this.#seeds.unshift(...this.#seeds.splice(index, 1));
      if (allowed-- === 0) return outcome;
    }
    const outcome = this.witness?.run(fleet, 0);
    return outcome?.pending.length ? outcome : undefined;
  }

  /** On orders that no earlier test has seen. There is a `failure` only if the promise is broken. */
  confirm(
    fleet: PricedNode[],
    maxOrders: number,
    isOutOfTime: () => boolean,
  ): Confirmation & { success?: Outcome; failure?: Outcome } {
    let [tried, held, preemptions] = [0, 0, 0];
    let orderCount = maxOrders;
    const before = this.trial.steps;
    let success: Outcome | undefined;
    let failure: Outcome | undefined;
    const isBroken = (outOf: number): boolean => tried - held > (1 - PROMISED_SHARE) * outOf + 1e-9;
    while (tried < orderCount && !isBroken(orderCount) && !(tried > 0 && isOutOfTime())) {
      const outcome = this.trial.run(fleet, this.#nextFreshSeed++);
      tried++;
      const affordable = Math.round(MAX_CONFIRMATION_STEPS / (this.trial.steps - before));
      if (tried === 1) orderCount = Math.min(maxOrders, Math.max(MIN_CONFIRMATION_ORDERS, affordable));
      preemptions += outcome.preemptions;
      if (outcome.pending.length > 0) failure = outcome;
      else [held, success] = [held + 1, outcome];
    }
    return {
      tried,
      held,
      preemptions: preemptions / (tried || 1),
      success,
      failure: isBroken(tried) ? failure : undefined,
    };
  }
}
