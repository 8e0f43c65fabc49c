/** Finds the cheapest fleet that holds in a trial, and confirms it on fresh orders. */

import { isDefined } from "../../model/collections.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import type { SearchContext } from "../../optimize/context.ts";
import { type Counts, priceOfCounts } from "../../optimize/problem.ts";
import { nodesIn, type Placed } from "../../scheduling/placement.ts";
import { cheaperToSettle } from "../baselines/rivals.ts";
import { isOffer, type Offer } from "../market/offers.ts";
import type { Packing } from "../plan/packed.ts";
import { type Effort, effortFor } from "./effort.ts";
import { FleetSpace } from "./fleet-space.ts";
import { addNodesFor } from "./grow.ts";
import { type Confirmation, Judge } from "./judge.ts";
import { refillsOf } from "./refills.ts";
import { searchFit, searchUnderTerms } from "./search.ts";
import { roomyStarts, uniformStarts } from "./starts.ts";
import type { Trial } from "./trial.ts";

export interface Fitted {
  /** From an order that held, kept nodes included. */
  placement: Placed<PricedNode>[];
  confirmation: Confirmation;
}

const MAX_CONFIRMATIONS = 12;
const FIRST_GROWTH = 0.005;
const OTHER_FLEETS = 8;

export class Fitter {
  readonly space: FleetSpace;
  readonly effort: Effort;
  readonly #packed: Offer[];

  /** `witness` must hold as well, in one order. It adds the user's limits, of which the real scheduler knows nothing. */
  constructor(
    private readonly context: SearchContext,
    readonly packing: Packing,
    trial: Trial,
    private readonly witness?: Trial,
  ) {
    this.#packed = nodesIn(packing.nodes);
    this.space = new FleetSpace(trial.task, packing.rules);
    this.effort = effortFor(trial, this.#packed, context.effort);
  }

  judgeOf(trial: Trial): Judge {
    return new Judge(trial, this.effort.searchOrders, this.witness);
  }

  /** Undefined if no fleet was found that keeps the promise. */
  fit(trial: Trial): Fitted | undefined {
    const judge = this.judgeOf(trial);
    const ladder = this.search(judge, this.packing.lowerBound);
    const fitted = this.confirm(judge, ladder);
    if (!fitted || trial.ordering === "arranged" || trial.task.terms) return fitted;
    // Autoscalers decide the counts, so a dearer fleet wins if its types settle cheaper.
    const rival = cheaperToSettle(
      { task: trial.task, isOutOfTime: this.context.isOutOfTime },
      nodesIn(fitted.placement).filter(isOffer),
      (ceiling) => this.#holdingUnder(ceiling, judge, ladder),
    );
    return (rival && this.confirm(judge, [this.space.countsOf(rival)])) ?? fitted;
  }

  /** The ladder is short where the packed fleet holds at once, so the roomiest fleets of other types join it. */
  #holdingUnder(ceiling: number, judge: Judge, ladder: Counts[]): Offer[][] {
    const { space } = this;
    const others = refillsOf(space, ladder[0], ladder[0], ceiling, OTHER_FLEETS / 2).flat();
    return [...ladder.filter((counts) => priceOfCounts(counts) <= ceiling), ...others]
      .map((counts) => space.nodesOf(counts))
      .filter(isDefined)
      .filter((fleet) => !judge.failure(fleet));
  }

  /** The fleets that passed, the cheapest first. The search ends once one costs no more than `enough`. */
  search(judge: Judge, enough: number): Counts[] {
    const { space, effort, packing } = this;
    const start = space.countsOf(this.#packed);
    if (!packing.isOvercautious && !judge.failure(space.nodesOf(start) ?? [])) return [start];
    if (space.question)
      return searchUnderTerms(this.context, { space, judge, effort, floor: enough }, space.question);
    return searchFit(this.context, { space, judge, effort, floor: enough }, [
      // A search that can afford many orders finds its own way to a single type.
      ...(judge.isSparse ? uniformStarts(space, start) : []),
      ...roomyStarts(space, start),
      start,
    ]);
  }

  /** A fleet that fails on fresh orders gives way to the next dearer one, or gets more nodes, whichever costs less. */
  confirm(judge: Judge, fleets: Counts[]): Fitted | undefined {
    const { space, witness } = this;
    const ladder = [...fleets];
    for (let attempt = 0; attempt < MAX_CONFIRMATIONS && ladder.length > 0; attempt++) {
      const counts = ladder.shift() as Counts;
      const fleet = space.nodesOf(counts);
      if (!fleet) continue;
      const { failure, success, ...confirmation } = judge.confirm(
        fleet,
        this.effort.confirmationOrders,
        this.context.isOutOfTime,
      );
      const outcome = failure ?? witness?.run(fleet, 0) ?? success ?? judge.trial.run(fleet, 0);
      if (outcome.pending.length === 0) return { placement: outcome.cluster.placement(), confirmation };

      const grown = new Map(counts);
      if (
        addNodesFor(space, judge, grown, outcome, Math.max(FIRST_GROWTH, this.effort.margin) * (attempt + 1))
      )
        ladder.push(grown);
      ladder.sort((a, b) => space.netPriceOf(a) - space.netPriceOf(b));
    }
    return undefined;
  }
}
