/** The sentences of the advice table. */
import type { Advice, Plan } from "@nodemix/core";
import { formatBytes } from "@nodemix/core/model/quantity";
import { plural } from "@nodemix/core/model/text";
import { autoscalerFacts, BASELINE_TITLES } from "./autoscalers.ts";
import { monthly, percent, priceSource } from "./text.ts";

export function headlineOf({ plan, saving, partial, baselines, demand, unschedulable }: Advice): string {
  const offer = `${plural(plan.nodes.length, "node")} for ${monthly(plan.hourlyCost)} a month`;
  if (demand.pods === 0) return "There are no workloads to plan for.";
  if (plan.nodes.length === 0) return "No pod can be placed.";
  if (partial.length > 0) return `Partial view (${partial.join("; ")}): these workloads alone need ${offer}.`;
  if (plan.keepsToday) return "Keep today's nodes: nothing cheaper was found.";
  const but =
    unschedulable.length > 0 ? `, without ${plural(unschedulable.length, "unschedulable workload")}` : "";
  if (saving && saving.hourly > 0)
    return `Save ${monthly(saving.hourly)} a month (${percent(saving.share)}) with ${offer}${but}.`;
  if (saving)
    return `Today's nodes do not meet the pods' needs or your options. That takes ${offer}, ${monthly(-saving.hourly)} more${but}.`;

  const [rival] = baselines.filter(
    ({ hourlyCost, pendingPods, settled }) => hourlyCost !== null && pendingPods === 0 && settled,
  );
  const margin = rival && plan.hourlyCost !== null ? rival.knownHourlyCost - plan.hourlyCost : 0;
  return `Run on ${offer}${margin > 1e-9 ? `, ${monthly(margin)} less than ${BASELINE_TITLES[rival.name]}` : ""}${but}.`;
}

export function factsOf({ demand, plan, baselines, prices }: Advice): [label: string, text: string][] {
  const planned: [string, string][] = [
    [
      "Demand",
      `${plural(demand.pods, "pod")} that request ${Number((demand.cpuMillis / 1000).toFixed(2))} CPU and ${formatBytes(demand.memoryBytes)}, DaemonSets aside.`,
    ],
    ["Fit", fitOf(plan)],
    ["Bound", boundOf(plan)],
    [
      "Node loss",
      plan.survivesLargestNode
        ? "The plan survives the loss of its largest node."
        : "Losing the largest node leaves pods Pending until it is replaced (--survive node).",
    ],
  ];
  return [
    ...(demand.pods > 0 && plan.nodes.length > 0 ? planned : []),
    ...autoscalerFacts(plan, baselines),
    ["Prices", priceSource(prices)],
  ];
}

function fitOf({ fit, orders, keepsToday }: Plan): string {
  if (fit === "packed") return "packed: a placement exists, but the stock scheduler may not find it.";
  if (!orders) return keepsToday ? `${fit}: every pod runs on these nodes today.` : `${fit}.`;
  return `${fit}: a model of kube-scheduler placed every pod in ${orders.held} of ${orders.tried} fresh arrival orders.`;
}

function boundOf({ knownHourlyCost, lowerBound, timedOut }: Plan): string {
  const gap = lowerBound > 0 ? knownHourlyCost / lowerBound - 1 : Number.POSITIVE_INFINITY;
  const ending = timedOut ? " The time limit ended the search." : "";
  if (gap < 1e-6) return `Proven optimal: no mix of the candidate types costs less.${ending}`;
  return `${percent(gap, 1)} above ${monthly(lowerBound)}, a proven floor for any packing of these pods.${ending}`;
}
