/** What a plan takes for granted, in sentences. */
import { statesAllocatable } from "../catalog/allocatable.ts";
import { DEFAULT_MAX_PODS } from "../catalog/reserve.ts";
import { isDefined, maxOf, sumOf, unique } from "../model/collections.ts";
import { describeSelector, selectorOf } from "../model/labels.ts";
import { instanceTypeOf, zoneOf } from "../model/node.ts";
import type { PricedNode } from "../model/priced-node.ts";
import { formatBytes } from "../model/quantity.ts";
import { EPHEMERAL_STORAGE } from "../model/resources.ts";
import { listOf, plural } from "../model/text.ts";
import { type Placed, podsOf } from "../scheduling/cluster.ts";
import { describeTaint } from "../scheduling/rules/taints.ts";
import type { Market } from "./market/market.ts";
import { isOffer, type Offer } from "./market/offers.ts";
import { DEFAULT_MAX_TYPES, DEFAULT_MIN_NODES, OPT_INS } from "./options.ts";

/** A sentence, or anything falsy where it does not apply. */
type Line = string | false | 0 | undefined;

/** What AKS calls the zone of a node that is in none. */
const NO_ZONE = "0";

export function assumptionsOf(market: Market, placement: Placed<PricedNode>[]): string[] {
  const nodes = unique(placement.map(({ node }) => node));
  const { nodesLeftAlone } = market.scope;
  const lines: Line[] = [
    ...candidateLines(market),
    ...shapeLines(market, placement),
    ...reserveLines(market, placement),
    ...nodeLines(market, nodes.filter(isOffer)),
    nodesLeftAlone &&
      `Left alone, with their pods and their cost: ${plural(nodesLeftAlone, "control-plane or serverless node")}.`,
  ];
  return lines.filter((line): line is string => Boolean(line));
}

function candidateLines({ catalog, options, scope, maxVcpu }: Market): Line[] {
  const isListed = catalog.origin === "file" || options.types !== undefined;
  const older = scope.workers.length > 0 ? "generations older than today's" : "older generations";
  const off = OPT_INS.filter((optIn) => !options.allow?.includes(optIn) && !(optIn === "older" && isListed));
  return [
    off.length > 0 &&
      `Unless a workload runs on or asks for them: no ${off.map((each) => (each === "older" ? older : each)).join(", no ")} (--allow).`,
    maxVcpu && `No node over ${maxVcpu} vCPUs unless a pod needs it (--types).`,
  ];
}

/** Today's nodes may stay although they break a default, and then the lines must not claim it. */
function shapeLines({ options }: Market, placement: Placed<PricedNode>[]): Line[] {
  const { maxTypes = DEFAULT_MAX_TYPES, minNodes = DEFAULT_MIN_NODES } = options;
  const forced = options.maxTypes === undefined ? ", plus any that GPUs or selectors force" : "";
  const cpus = placement.map(({ node }) => node.allocatable.cpuMillis);
  const isBalanced = cpus.length >= minNodes && 2 * maxOf(cpus, Number) <= sumOf(cpus, Number);
  const keepsSome = placement.some(({ node }) => !isOffer(node));
  return [
    maxTypes > 0 &&
      `At most ${plural(maxTypes, "type")}${keepsSome ? " of new nodes" : ""}${forced} (--max-types).`,
    minNodes > 1 &&
      (isBalanced || !keepsSome
        ? `At least ${minNodes} nodes, none with over half of the CPU (--min-nodes).`
        : `With today's nodes in it, the plan is not held to ${minNodes} or more nodes with at most half of the CPU each.`),
  ];
}

function reserveLines(market: Market, placement: Placed<PricedNode>[]): Line[] {
  const { options, scope, zones, roster } = market;
  const { survive = "none", replicas = "current", headroomPercent, nodeFee } = options;
  const used = unique(placement.map(({ node }) => zoneOf(node)).filter(isDefined))
    .filter((zone) => zone !== NO_ZONE)
    .sort();
  const placed = podsOf(placement);
  const surging = roster.regular
    .filter((w) => market.isSurge(w) && placed.has(w))
    .map((w) => roster.workloads[w].id);
  return [
    used.length > 0 &&
      `${zones.required.length > 0 ? "Today's zones are kept" : `In ${plural(used.length, "zone")}`}: ${listOf(used)} (--zones).`,
    surging.length > 0 && `Room for a rolling update of ${listOf(surging, 3)} (--rollouts).`,
    replicas !== "current" &&
      (scope.workloads.some(({ autoscaling }) => autoscaling)
        ? `Autoscaled workloads run their ${replicas}imum number of replicas (--replicas).`
        : "No workload has an autoscaler in the input, so --replicas changes nothing."),
    survive !== "none" &&
      `Room for the loss of any one ${survive}, except for pods that their rules or volumes tie to it.`,
    headroomPercent && `${headroomPercent}% of each node's CPU and memory can stay free.`,
    nodeFee && `Every node costs a fee of $${nodeFee} an hour besides its price.`,
  ];
}

function nodeLines({ scope, roster, catalog }: Market, offers: Offer[]): Line[] {
  const system = scope.systemPods?.pod.requests;
  const isSeen = ({ instanceType }: Offer): boolean =>
    scope.workers.some((node) => !node.declared && instanceTypeOf(node) === instanceType);
  const estimated = unique(
    offers
      .filter((offer) => !statesAllocatable(offer.type) && !isSeen(offer))
      .map(({ instanceType }) => instanceType),
  );
  const withDefaultSlots = unique(
    offers
      .filter((offer) => catalog.provider === "aws" && offer.type.maxPods === undefined && !isSeen(offer))
      .filter(({ template }) => template.nodes[0]?.maxPods === undefined)
      .map(({ instanceType }) => instanceType),
  );
  const disks = roster.resources.includes(EPHEMERAL_STORAGE)
    ? offers.map(({ allocatable }) => allocatable[EPHEMERAL_STORAGE])
    : [];
  const invented =
    scope.models.length > 0
      ? []
      : unique(offers.map(({ template }) => template)).filter(({ name }) => name !== "");
  return [
    system &&
      `The provider's system pods take ${system.cpuMillis}m CPU, ${formatBytes(system.memoryBytes)} and ${system.pods} pod slots on every node.`,
    estimated.length > 0 && `Allocatable is a cautious estimate for ${listOf(estimated)}.`,
    withDefaultSlots.length > 0 &&
      `The catalog states no max_pods for ${listOf(withDefaultSlots)}, so each node has ${DEFAULT_MAX_PODS} pod slots. EKS gives small types fewer.`,
    disks.length > 0 && `Root disks leave at least ${formatBytes(Math.min(...disks))} of ephemeral storage.`,
    ...invented.map(({ labels, taints }) => {
      const tainted = taints.length > 0 ? ` and the taint ${taints.map(describeTaint)}` : "";
      return `A workload selects ${describeSelector(selectorOf(labels))}, so some nodes get that label${tainted}.`;
    }),
  ];
}
