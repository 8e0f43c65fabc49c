/** Decides from sampled orders whether a fleet holds. */
import { range } from "../../model/collections.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import type { Outcome, Trial } from "./trial.ts";

/** The promise of `--fit scheduler` and `--fit steered`. */
export const PROMISED_SHARE = 0.98;
/** A search picks the luckiest of many fleets, so it asks more than is promised. */
const ORDERS_PER_ALLOWED_FAILURE = 120;
const FIRST_FRESH_SEED = 1_000_000;

export interface Confirmation {
  tried: number;
  held: number;
  /** In an average order. */
  preemptions: number;
  failure?: Outcome;
}

export class Judge {
  /** The orders that failed other fleets come first, which ends most tests at once. */
  readonly #seeds: number[];
  #nextFreshSeed = FIRST_FRESH_SEED;

  /** `witness` must hold too, in one order. It adds the limits that the real scheduler does not know of. */
  constructor(
    readonly trial: Trial,
    readonly orderCount: number,
    readonly witness?: Trial,
  ) {
    this.#seeds = range(orderCount);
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

  /** On orders that no earlier test has seen. Stops as soon as the promise is out of reach. */
  confirm(fleet: PricedNode[], orderCount: number, isOutOfTime: () => boolean): Confirmation {
    const result: Confirmation = { tried: 0, held: 0, preemptions: 0 };
    let lastFailure: Outcome | undefined;
    while (result.tried < orderCount && !(result.tried > 0 && isOutOfTime())) {
      const outcome = this.trial.run(fleet, this.#nextFreshSeed++);
      result.tried++;
      result.preemptions += outcome.preemptions;
      if (outcome.pending.length === 0) result.held++;
      else lastFailure = outcome;
      if (result.tried - result.held > (1 - PROMISED_SHARE) * orderCount + 1e-9) break;
    }
    const isKept = result.held >= PROMISED_SHARE * result.tried - 1e-9;
    return {
      ...result,
      preemptions: result.preemptions / result.tried,
      failure: isKept ? undefined : lastFailure,
    };
  }
}
