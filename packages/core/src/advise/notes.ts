/** What the reader should know about a result: what was assumed, and what calls for care. */

import { frozenByBudgets } from "../autoscalers/eviction.ts";
import { statesAllocatable } from "../catalog/allocatable.ts";
import { locationOf } from "../catalog/load.ts";
import { groupBy, isDefined, unique } from "../model/collections.ts";
import { describeSelector, selectorOf } from "../model/labels.ts";
import { archOf, instanceTypeOf, regionOf, zoneOf } from "../model/node.ts";
import type { PricedNode } from "../model/priced-node.ts";
import { formatBytes } from "../model/quantity.ts";
import { EPHEMERAL_STORAGE } from "../model/resources.ts";
import type { Snapshot, Warning } from "../model/snapshot.ts";
import { listOf, plural } from "../model/text.ts";
import { type Placed, podsOf } from "../scheduling/cluster.ts";
import { describeTaint } from "../scheduling/rules/taints.ts";
import type { Market } from "./market/market.ts";
import { isOffer } from "./market/offers.ts";
import { DEFAULT_MAX_TYPES, DEFAULT_MIN_NODES, OPT_INS } from "./options.ts";
import type { Task } from "./plan/task.ts";

export function assumptionsOf({ market }: Task, placement: Placed<PricedNode>[]): string[] {
  const { catalog, scope, options, zones, roster } = market;
  const {
    maxTypes = DEFAULT_MAX_TYPES,
    minNodes = DEFAULT_MIN_NODES,
    headroomPercent,
    nodeFee,
    survive = "none",
  } = options;
  const offers = unique(placement.map(({ node }) => node).filter(isOffer));
  const estimated = offers.filter(
    ({ type }) =>
      !statesAllocatable(type) &&
      !scope.workers.some((node) => !node.declared && instanceTypeOf(node) === type.name),
  );
  const isListed = catalog.origin === "file" || options.types !== undefined;
  const off = OPT_INS.filter((optIn) => !options.allow?.includes(optIn) && !(optIn === "older" && isListed));
  const oldest = scope.workers.length > 0 ? "generations older than today's" : "older generations";
  const system = scope.systemPods?.pod.requests;
  const used = unique(placement.map(({ node }) => zoneOf(node)).filter(isDefined)).sort();
  const ownLabels =
    scope.models.length > 0
      ? []
      : unique(offers.map(({ template }) => template)).filter(({ name }) => name !== "");

  return [
    off.length > 0 &&
      `No ${off.map((each) => (each === "older" ? oldest : each)).join(", ")} unless a workload runs on them or asks for them (--allow).`,
    [
      maxTypes > 0 &&
        `At most ${plural(maxTypes, "type")}${options.maxTypes === undefined ? " plus those that GPUs or selectors force" : ""}`,
      minNodes > 1 && `at least ${minNodes} nodes, none over half the CPU`,
      market.maxVcpu !== undefined && `none over ${market.maxVcpu} vCPUs unless a pod needs it`,
    ]
      .filter(Boolean)
      .join("; ")
      .replace(/^./, (first) => first.toUpperCase())
      .replace(/.$/, "$&."),
    used.length > 0 &&
      `${zones.required.length > 0 ? "Today's zones are kept" : `In ${plural(used.length, "zone")}`}: ${listOf(used)} (--zones).`,
    scope.surges.size > 0 &&
      `Room for a rolling update of ${listOf(
        Array.from(scope.surges, ({ id }) => id),
        3,
      )} (--rollouts).`,
    survive !== "none" &&
      `Room for the loss of any one ${survive}, except for pods that their rules or volumes tie to it.`,
    headroomPercent && `${headroomPercent}% of each node's CPU and memory can stay free.`,
    nodeFee && `Every node costs a fee of $${nodeFee} an hour besides its price.`,
    system &&
      `The provider's system pods take ${system.cpuMillis}m CPU, ${formatBytes(system.memoryBytes)} and ${system.pods} pod slots on every node.`,
    estimated.length > 0 &&
      `Allocatable is a cautious estimate for ${listOf(unique(estimated.map(({ instanceType }) => instanceType)))}.`,
    roster.resources.includes(EPHEMERAL_STORAGE) &&
      offers.length > 0 &&
      `Root disks leave at least ${formatBytes(Math.min(...offers.map(({ allocatable }) => allocatable[EPHEMERAL_STORAGE])))} of ephemeral storage.`,
    ...ownLabels.map(
      ({ labels, taints }) =>
        `A workload selects ${describeSelector(selectorOf(labels))}, so some nodes get that label${taints.length > 0 ? ` and the taint ${taints.map(describeTaint)}` : ""}.`,
    ),
    scope.nodesLeftAlone > 0 &&
      `Left alone, with their pods and their cost: ${plural(scope.nodesLeftAlone, "control-plane or serverless node")}.`,
  ].filter((line) => typeof line === "string" && line !== "") as string[];
}

export function warningsOf(
  task: Task,
  snapshot: Snapshot,
  today: Placed<PricedNode>[],
  placement: Placed<PricedNode>[],
): Warning[] {
  const { market } = task;
  const { roster, options } = market;
  const idOf = (w: number): string => roster.workloads[w].id;
  const unpriced = groupBy(
    today.filter(({ node }) => node.hourlyPrice === null),
    ({ node }) => `${node.instanceType}${node.capacityType === "spot" ? " spot" : ""}`,
  );
  const types = unique(
    placement
      .map(({ node }) => node)
      .filter(isOffer)
      .map(({ instanceType }) => instanceType),
  );
  const unmodelled = roster.workloads.flatMap(({ id, pod }) =>
    pod.unmodelled.length > 0 ? [`${id} (${pod.unmodelled.join(", ")})`] : [],
  );
  const staying = podsOf(placement.filter(({ node }) => node.name !== undefined));
  const moving = podsOf(today);
  const frozen = [...frozenByBudgets(roster, snapshot.disruptionBudgets)].filter(
    ([w]) => (moving.get(w) ?? 0) > (staying.get(w) ?? 0),
  );
  const hasSpotPrices = market.catalog.types.some(({ spotHourlyPrice }) => spotHourlyPrice !== undefined);

  return [
    ...placeWarnings(market, snapshot),
    ...warnOf(
      "partial-view",
      snapshot.partial,
      (list) => `This is a partial view, so no saving is claimed: ${list}.`,
    ),
    ...warnOf(
      "unknown-price",
      Array.from(unpriced, ([name, nodes]) => `${nodes.length} × ${name}`),
      (list) =>
        `The catalog has no price for today's ${list}, so today's cost is unknown. Add them with --catalog.`,
    ),
    ...warnOf(
      "no-spot-prices",
      options.allow?.includes("spot") && !hasSpotPrices ? ["spot"] : [],
      () => "--allow spot has no effect: the catalog has no spot prices. Pass some with --catalog.",
    ),
    ...warnOf(
      "nodes-kept",
      unique(Array.from(task.keptFor.keys(), idOf)),
      (list) =>
        `The plan keeps ${plural(task.kept.length, "node")} of today's, because no new node suits ${list}. ${[...task.keptFor.values()][0]}`,
    ),
    ...warnOf(
      "unmodelled-rule",
      unique(unmodelled),
      (list) => `The plan ignores placement rules that are not modelled: ${list}.`,
    ),
    ...warnOf(
      "more-types",
      types.length > (options.maxTypes || types.length) ? types : [],
      (list) =>
        `The pods cannot run on ${plural(options.maxTypes ?? 0, "type")}, so the plan has ${types.length}: ${list}.`,
    ),
    ...warnOf(
      "mixed-architectures",
      exposedToOtherArch(market, placement).map(idOf),
      (list) =>
        `Nothing keeps these workloads off the plan's nodes of another architecture. Give them a kubernetes.io/arch node selector: ${list}.`,
    ),
    ...warnOf(
      "drain-blocked",
      unique(frozen.map(([w, { namespace, name }]) => `${namespace}/${name} (${idOf(w)})`)),
      (list) =>
        `These disruption budgets allow no eviction, so today's nodes with their pods cannot be drained, and that part of the saving is blocked until you relax them: ${list}.`,
    ),
    ...warnOf(
      "rollout-blocked",
      unique(
        [...task.refused.keys()]
          .filter(
            (w) =>
              market.isSurge(w) && !roster.siblings(w).some((each) => each !== w && task.refused.has(each)),
          )
          .map(idOf),
      ),
      (list) =>
        `No node could take the extra pods of a rolling update of ${list}. It needs a maxUnavailable above 0.`,
    ),
  ];
}

function warnOf(code: string, subjects: string[], phrase: (list: string) => string): Warning[] {
  return subjects.length > 0 ? [{ code, message: phrase(listOf(subjects, 12)), subjects }] : [];
}

function placeWarnings({ catalog, scope }: Market, { nodes, pools }: Snapshot): Warning[] {
  const home = locationOf(nodes, pools);
  const priced = [catalog.provider, catalog.region].filter(Boolean).join(" ");
  const differs = (ours: string | undefined, theirs: string | undefined): boolean =>
    ours !== undefined && theirs !== undefined && ours !== theirs;
  const regions = unique(scope.models.map(regionOf).filter(isDefined)).sort();
  if (differs(catalog.provider, home.provider) || regions.some((region) => differs(catalog.region, region))) {
    const where = [home.provider, ...regions].filter(Boolean).join(" ");
    return [
      {
        code: "other-region-prices",
        message: `The nodes are in ${where}, but these prices are for ${priced}. For your own prices, pass a price list with --catalog.`,
      },
    ];
  }
  const message = `Nothing in the input names a provider, so these prices are for ${priced}. Choose with --provider and --region.`;
  return catalog.isFallback ? [{ code: "default-provider", message }] : [];
}

/** The scheduler knows nothing of an image's architecture. */
function exposedToOtherArch({ roster, optIns }: Market, placement: Placed<PricedNode>[]): number[] {
  const nodes = unique(placement.map(({ node }) => node));
  if (unique(nodes.map(archOf)).length < 2 || !nodes.some(isOffer)) return [];
  const isForeign = (w: number, node: PricedNode): boolean =>
    ["arm64", "platform"].includes(optIns.obstacle(roster.workloads[w], node) ?? "");
  return roster.regular.filter((w) => nodes.some((node) => roster.admits(w, node) && isForeign(w, node)));
}
