import { isDefined, minBy, unique } from "../../model/collections.ts";
import { describeAmount } from "../../model/resources.ts";
import { CPU, POD_SLOTS } from "../../scheduling/roster.ts";
import { NODE_RULES } from "../../scheduling/rules/index.ts";
import type { Market } from "./market.ts";
import type { Offer } from "./offers.ts";

/** Why no node on offer takes a pod of the workload: the first test that rules out every candidate left. */
export function whyNoOffer(market: Market, workload: number): string {
  const { roster, optIns } = market;
  const { pod } = roster.workloads[workload];
  let offers = market.allOffers.flatMap((offer) => market.variantsOf(offer));
  if (offers.length === 0)
    return "No candidate type has a price and is sold in the plan's zones. Check --catalog, --types and --zones.";

  for (const rule of NODE_RULES) {
    const admitted = offers.filter((offer) => rule.admits(pod, offer));
    if (admitted.length === 0) {
      const description = rule.describe(pod, offers[0]);
      const lacksSpotPrices =
        /spot|preemptible/i.test(description) && !offers.some(({ capacityType }) => capacityType === "spot");
      return `It ${description}, and no pool or candidate type suits that.${lacksSpotPrices ? " The catalog has no spot prices: pass some with --catalog." : ""}`;
    }
    offers = admitted;
  }
  if (offers.every((offer) => roster.roomOn(offer).some((room) => room < 0))) {
    const roomiest = minBy(offers, ({ allocatable }) => -allocatable.cpuMillis) as Offer;
    const r = roster.roomOn(roomiest).findIndex((room) => room < 0);
    const daemon = minBy(roster.daemonsOn(roomiest), (each) => -roster.sizes[each][r]) as number;
    return `The DaemonSets alone overfill every candidate type; ${roster.workloads[daemon].id} requests ${describeAmount(roster.resources[r], roster.sizes[daemon][r])}.`;
  }
  const roomy = offers.filter((offer) => market.hasRoomFor(workload, offer));
  if (roomy.length === 0) return whyTooLarge(market, workload, offers);

  const clear = roomy.filter((offer) => market.daemonInTheWay(workload, offer) === undefined);
  if (clear.length === 0) {
    const daemon = roster.workloads[market.daemonInTheWay(workload, roomy[0]) as number];
    return `Its host ports or anti-affinity clash with ${daemon.id}, which runs on every node that would suit it.`;
  }
  if (!clear.some((offer) => market.isWithinQuotas(offer)))
    return "--quota leaves no room for any type that can hold it.";
  const obstacles = unique(
    clear.map((offer) => optIns.obstacle(roster.workloads[workload], offer)).filter(isDefined),
  );
  const optIn = obstacles.filter((each) => each !== "platform");
  if (optIn[0] === "spot" && market.addsSpot)
    return "Only spot types can hold it. Name it in --spot-workloads if it can bear interruption.";
  return optIn.length > 0
    ? `Only ${optIn.join(" or ")} types can hold it. Pass --allow ${optIn[0]} if it can run on those.`
    : "No candidate type has the architecture and operating system that it runs on.";
}

function whyTooLarge(market: Market, workload: number, offers: Offer[]): string {
  const { resources, sizes } = market.roster;
  const after = market.options.headroomPercent ? "after DaemonSets and --headroom" : "after DaemonSets";
  for (const [r, size] of sizes[workload].entries()) {
    const largest = minBy(offers, (offer) => -market.roomOn(offer)[r]) as Offer;
    const room = Math.max(0, market.roomOn(largest)[r]);
    if (size <= room) continue;
    const request = `Each pod requests ${describeAmount(resources[r], size)}`;
    if (room === 0 && r > POD_SLOTS)
      return `${request}, which no candidate type has. Check the name, or pass a --catalog with such a type.`;
    const looksLikeTypo =
      r === CPU && size >= 100_000 && size % 50_000 === 0 ? ` Did you mean ${size / 1000}m?` : "";
    return `${request}; the roomiest candidate, ${largest.instanceType}, has ${describeAmount(resources[r], room)} ${after}.${looksLikeTypo}`;
  }
  const amounts = sizes[workload].flatMap((size, r) =>
    size > 0 && r !== POD_SLOTS ? [describeAmount(resources[r], size)] : [],
  );
  return `No candidate type has ${amounts.join(" and ")} at once ${after}.`;
}
