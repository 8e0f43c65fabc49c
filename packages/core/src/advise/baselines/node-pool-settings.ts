/** Picks the NodePool requirements under which Karpenter settles cheapest. It has no minimum sizes to lean on. */

import { DEFAULT_DISRUPTION_SHARE, runKarpenter } from "../../autoscalers/karpenter.ts";
import type { Outcome } from "../../autoscalers/simulation.ts";
import { withoutSize } from "../../model/catalog.ts";
import { groupBy, isDefined, maxOf, unique } from "../../model/collections.ts";
import { INSTANCE_TYPE, type Requirement, ZONE } from "../../model/labels.ts";
import { isKarpenterNode, poolOf, zoneOf } from "../../model/node.ts";
import { vacant } from "../../scheduling/placement.ts";
import type { NodePoolSettings } from "../advice.ts";
import type { Offer } from "../market/offers.ts";
import { isKarpenters, nodePoolsOf } from "./karpenter.ts";
import { type Bench, fromNoNodes, medianOf, podCountOf, ranked, runsOf } from "./runs.ts";

/** Above this, runs take seconds each, and fewer requirements are tried. */
const MAX_PODS_FOR_SEARCH = 5000;
const MAX_TYPES_TO_DROP = 3;

export function settleKarpenter(
  bench: Bench,
  fleet: Offer[],
): { typesAlone: Outcome; withSettings: Outcome; settings: NodePoolSettings[] } {
  const planned = typesOf(fleet);
  const choices = [planned, withSmallerSizes(bench, planned)];
  if (planned.length > 1 && podCountOf(bench.task) <= MAX_PODS_FOR_SEARCH) {
    for (const dropped of planned.slice(0, MAX_TYPES_TO_DROP))
      choices.push(planned.filter((offer) => offer !== dropped));
  }
  const trials = choices
    .filter((offers) => offers === planned || offers.length !== planned.length)
    .map((offers) => ({ offers, outcome: settleOn(bench, fleet, offers) }));
  const [best] = ranked(bench.task, trials, ({ outcome }) => outcome);
  return { typesAlone: trials[0].outcome, withSettings: best.outcome, settings: requirementsOf(best.offers) };
}

/** Pools that Karpenter does not run today stand at their planned size. */
function settleOn(bench: Bench, fleet: Offer[], offers: Offer[]): Outcome {
  const scenario = fromNoNodes(bench, fleet);
  const fixed = vacant(fleet.filter((offer) => !isKarpenters(offer)));
  const setup = {
    ...scenario,
    ...nodePoolsOf(bench, offers),
    start: [...scenario.start, ...fixed],
    // The baseline has no such limit, so that each side errs against the plan.
    disruptionShare: DEFAULT_DISRUPTION_SHARE,
  };
  return medianOf(runsOf(bench, (seed) => runKarpenter(setup, seed)));
}

function typesOf(fleet: Offer[]): Offer[] {
  return unique(fleet.filter(isKarpenters).map(({ inZones }) => inZones[0]));
}

/** Smaller sizes of the same families let it trim its last, half-empty nodes. */
function withSmallerSizes({ task }: Bench, planned: Offer[]): Offer[] {
  const isSmaller = (offer: Offer): boolean =>
    offer.type.vcpu <
    maxOf(planned, (other) =>
      other.template === offer.template &&
      other.capacityType === offer.capacityType &&
      withoutSize(other.instanceType) === withoutSize(offer.instanceType)
        ? other.type.vcpu
        : 0,
    );
  return unique([...planned, ...task.market.offers.filter(isSmaller)]);
}

function requirementsOf(offers: Offer[]): NodePoolSettings[] {
  const oneOf = (key: string, values: (string | undefined)[]): Requirement => ({
    key,
    operator: "In",
    values: unique(values.filter(isDefined)).sort(),
  });
  return Array.from(
    groupBy(offers, ({ template }) => template),
    ([{ nodes }, own]) => ({
      nodePools: unique(nodes.filter(isKarpenterNode).map(poolOf).filter(isDefined)).sort(),
      requirements: [
        oneOf(
          INSTANCE_TYPE,
          own.map(({ instanceType }) => instanceType),
        ),
        oneOf(
          "karpenter.sh/capacity-type",
          own.map(({ capacityType }) => capacityType),
        ),
        oneOf(ZONE, own.flatMap(({ inZones }) => inZones).map(zoneOf)),
      ].filter(({ values }) => values.length > 0),
    }),
  );
}
