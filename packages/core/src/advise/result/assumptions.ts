/** What a plan takes for granted, in sentences. */

import { statesAllocatable } from "../../catalog/allocatable.ts";
import { isProvidersList } from "../../catalog/candidates.ts";
import { providerNamed } from "../../catalog/providers.ts";
import { isDefined, unique } from "../../model/collections.ts";
import { describeSelector, selectorOf } from "../../model/labels.ts";
import { DEFAULT_MAX_PODS, instanceTypeOf, zoneOf } from "../../model/node.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import { formatBytes } from "../../model/quantity.ts";
import { EPHEMERAL_STORAGE } from "../../model/resources.ts";
import { listOf, plural } from "../../model/text.ts";
import { NO_ZONE } from "../../pools/nodes.ts";
import { nodesIn, type Placed, podsOf } from "../../scheduling/placement.ts";
import { describeTaint } from "../../scheduling/rules/taints.ts";
import { fullMonthPrice } from "../billing/prices.ts";
import { DEFAULT_INTERRUPTION_HOURS } from "../billing/tariff.ts";
import type { Market } from "../market/market.ts";
import { isOffer, type Offer } from "../market/offers.ts";
import { DEFAULT_MAX_TYPES, DEFAULT_MIN_NODES, OPT_INS } from "../options.ts";
import { meetsMinNodes } from "../plan/node-rules.ts";

/** A sentence, or anything falsy where it does not apply. */
type Line = string | false | 0 | undefined;

export function assumptionsOf(market: Market, placement: Placed<PricedNode>[]): string[] {
  const nodes = unique(nodesIn(placement));
  const { nodesLeftAlone } = market.scope;
  const lines: Line[] = [
    ...candidateLines(market),
    ...shapeLines(market, placement),
    ...reserveLines(market, placement),
    ...billingLines(market, nodes),
    ...nodeLines(market, nodes.filter(isOffer)),
    nodesLeftAlone &&
      `Left alone, with their pods and their cost: ${plural(nodesLeftAlone, "control-plane or serverless node")}.`,
  ];
  return lines.filter((line): line is string => Boolean(line));
}

function candidateLines({ catalog, options, scope, maxVcpu, addsSpot }: Market): Line[] {
  const isListed = !isProvidersList(catalog, options);
  const older = scope.workers.length > 0 ? "generations older than today's" : "older generations";
  const off = OPT_INS.filter((optIn) => !options.allow?.includes(optIn) && !(optIn === "older" && isListed));
  return [
    off.length > 0 &&
      `Unless a workload runs on or asks for them: no ${off.map((each) => (each === "older" ? older : each)).join(", no ")} (--allow).`,
    addsSpot &&
      "Spot is for stateless workloads with several replicas, and those marked for it (--spot-workloads).",
    options.maxSpotPercent !== undefined &&
      `At most ${options.maxSpotPercent}% of the vCPUs are spot (--max-spot).`,
    options.maxChanges !== undefined &&
      `At most ${plural(options.maxChanges, "node")} added or removed (--max-changes).`,
    maxVcpu && `No node over ${maxVcpu} vCPUs unless a pod needs it (--types).`,
  ];
}

/** Today's nodes may stay although they break a default, and then the lines must not claim it. */
function shapeLines({ options }: Market, placement: Placed<PricedNode>[]): Line[] {
  const { maxTypes = DEFAULT_MAX_TYPES, minNodes = DEFAULT_MIN_NODES } = options;
  const orToday = options.maxChanges === undefined ? "" : ", or as many as today";
  const forced = options.maxTypes === undefined ? `, plus any that GPUs or selectors force${orToday}` : "";
  const keepsSome = placement.some(({ node }) => !isOffer(node));
  return [
    maxTypes > 0 &&
      `At most ${plural(maxTypes, "type")}${keepsSome ? " of new nodes" : ""}${forced} (--max-types).`,
    minNodes > 1 &&
      (!keepsSome || meetsMinNodes(nodesIn(placement), minNodes)
        ? `At least ${minNodes} nodes, none with over half of the CPU (--min-nodes).`
        : `With today's nodes in it, the plan is not held to ${minNodes} or more nodes with at most half of the CPU each.`),
  ];
}

function reserveLines(market: Market, placement: Placed<PricedNode>[]): Line[] {
  const { options, scope, zones, roster } = market;
  const { survive = "none", replicas = "current", headroomPercent } = options;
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
  ];
}

function billingLines({ catalog, options, tariff, quotas }: Market, nodes: PricedNode[]): Line[] {
  const { discount = [], price = [], interruptionHours = DEFAULT_INTERRUPTION_HOURS } = options;
  const [isMonthly, monthlyRule, flag] = providerNamed(catalog.provider).sustainedUse
    ? [options.sustainedUse, "the sustained-use discount", "--sustained-use"]
    : [options.monthlyCap, "the monthly cap", "--monthly-cap"];
  const types = nodes.map((node) => tariff.typeOf(node)).filter(isDefined);
  const billsLess = types.some((type) => fullMonthPrice(type, catalog) !== type.hourlyPrice);
  return [
    discount.length + price.length > 0 && "Prices are the catalog's, with your discounts and overrides.",
    isMonthly
      ? `Nodes run all month, and get ${monthlyRule}.`
      : billsLess && `Prices leave out ${monthlyRule} (${flag}).`,
    tariff.nodeFee &&
      `Every node costs a fee of $${Number(tariff.nodeFee.toFixed(6))} an hour besides its price.`,
    tariff.credits.length > 0 &&
      `Paid for, used or not, and by this cluster alone: ${listOf(tariff.credits.map(({ name }) => name))}.`,
    quotas.length > 0 && "The plan keeps to your quotas; the simulated autoscalers know nothing of them.",
    tariff.chargesOf(nodes).interruptions > 0 &&
      `After an interruption, on-demand capacity stands in for ${plural(interruptionHours, "hour")} (--interruption-hours).`,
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
