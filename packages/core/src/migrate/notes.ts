/** What the operator should know before the first stage. */
import type { Advice } from "../advise/advice.ts";
import { tally } from "../model/collections.ts";
import type { PricedNode } from "../model/priced-node.ts";
import { type Cap, isWithin } from "../model/terms.ts";
import { listOf, plural } from "../model/text.ts";
import { fleetsAlong } from "./ledger.ts";
import type { ReplayedWay } from "./route.ts";
import type { Step } from "./staging.ts";
import type { Start } from "./start.ts";

export function notesOf(
  start: Start,
  { plan, rightsizing, spot }: Advice,
  way: ReplayedWay,
  quotas: Cap<PricedNode>[],
): string[] {
  const { workers, assumedPods } = start;
  const { held, tried } = way.replay;
  const drains = way.steps.some(({ drain }) => drain.length > 0);
  const overQuota = stagesOverQuota(start, way.steps, quotas);
  return [
    rightsizing &&
      "The stages count on the new requests. Apply those first (rightsize -o patches), and since that moves pods, ask for the stages again.",
    workers.some(({ declared }) => declared) &&
      "Today's nodes come from pool files, so their names are stand-ins. Read the live cluster for the real ones.",
    assumedPods > 0 &&
      (drains || way.blocked.size > 0) &&
      `The input names no node for ${plural(assumedPods, "pod")}, so the scheduler model chose one. Read the live cluster before you drain.`,
    held < tried &&
      `In ${tried - held} of ${tried} runs of the scheduler model some pod found no place. Check for Pending pods after each drain.`,
    overQuota.length > 0 &&
      `While old and new nodes both run, one of your quotas is passed in ${overQuota.length > 1 ? "stages" : "stage"} ${listOf(overQuota.map(String))}. Raise it for that time, or try a lower --max-changes.`,
    way.isCutShort && "The rest of the plan is left out: beside the blocked nodes it would raise the cost.",
    Boolean(spot?.guardedWorkloads) &&
      "Apply the patches that keep pods off spot nodes (-o wide) before the first stage.",
    plan.steering &&
      "The stages do not count on the steering patches. Apply those last, when the nodes that they select exist.",
  ].filter((note) => typeof note === "string");
}

/** By number. A cloud refuses only new nodes, so a quota counts where the stage adds one that falls under it. */
function stagesOverQuota(start: Start, steps: Step[], quotas: Cap<PricedNode>[]): number[] {
  return Array.from(fleetsAlong(start, steps), ({ during }, index) => {
    const drawnOn = quotas.filter(({ groupOf }) =>
      steps[index].add.some((node) => groupOf(node) !== undefined),
    );
    return drawnOn.every((quota) => isWithin(quota, tally(during))) ? [] : [index + 1];
  }).flat();
}
