/** Autoscalers decide the counts: where the user's own settles on a fleet's pools, and what keeps it there. */
import type { Autoscaling } from "../advice.ts";
import type { Offer } from "../market/offers.ts";
import { settleClusterAutoscaler } from "./group-settings.ts";
import { isKarpenters } from "./karpenter.ts";
import { settleKarpenter } from "./node-pool-settings.ts";
import { type Bench, settlingOf } from "./runs.ts";

/** `fleet` has one entry for each new node. */
export function autoscalingOf(bench: Bench, fleet: Offer[]): Autoscaling {
  const { task } = bench;
  const result = fleet.some(isKarpenters)
    ? settleKarpenter(bench, fleet)
    : settleClusterAutoscaler(bench, fleet);
  const { settings } = result;
  const outcomes = {
    typesAlone: settlingOf(task, result.typesAlone),
    withSettings: settlingOf(task, result.withSettings),
    migration:
      task.market.scope.workers.length > 0
        ? "Add all new nodes before you drain the old ones, or the first to arrive fill up and pods are stranded."
        : null,
  };
  return Array.isArray(settings)
    ? { autoscaler: "karpenter", ...outcomes, settings }
    : { autoscaler: "cluster-autoscaler", ...outcomes, settings };
}
