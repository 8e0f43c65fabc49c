/** The report's numbers and tables, in words that HTML and Markdown share. */

import type { Advice, Charge, Explanation, Fleet, Pool, Rightsizing } from "@nodemix/core";
import { sumOf } from "@nodemix/core/model/collections";
import { countText, cpuText, typeText } from "@nodemix/core/model/figures";
import { formatBytes } from "@nodemix/core/model/quantity";
import { amountOf } from "@nodemix/core/model/resources";
import { plural } from "@nodemix/core/model/text";
import { comparisonCells, contendersOf, showsSavings } from "../render/fleets.ts";
import { autoscalerRows, containerRows } from "../render/rightsizing.ts";
import { andMore, monthly, percent } from "../render/text.ts";
import type { Table } from "./kit/html.ts";

export function yearly(hourlyUsd: number): string {
  return monthly(12 * hourlyUsd);
}

export function comparisonTable(advice: Advice): Table {
  const rows = contendersOf(advice).map((each) => [
    each.caveat ? `${each.title} (${each.caveat})` : each.title,
    ...comparisonCells(each, advice),
  ]);
  const heading = [
    "Fleet",
    "A month",
    ...(showsSavings(advice) ? ["Saving"] : []),
    "Nodes",
    "CPU requested",
    "Memory requested",
  ];
  return { rows: [heading, ...rows], align: "l".padEnd(heading.length, "r") };
}

export function poolTable(pools: Pool[]): Table {
  const rows = pools.map((pool) => [
    pool.name,
    typeText(pool),
    pool.zones.join(", ") || "any",
    countText(pool.count),
    cpuText(pool.capacity.cpuMillis),
    formatBytes(pool.capacity.memoryBytes),
    monthly(pool.hourlyPrice && pool.hourlyPrice * pool.count),
  ]);
  return {
    rows: [["Pool", "Type", "Zones", "Nodes", "vCPU", "Memory", "A month"], ...rows],
    align: "lllrrrr",
  };
}

export interface Supply {
  resource: string;
  /** The share of allocatable that pods request. */
  share: number;
  allocatable: number;
  format: (amount: number) => string;
}

/** CPU, memory, pod slots, and the GPUs and the like that pods request. Empty if a node's size is unknown. */
export function suppliesOf({ pools, utilization }: Fleet, demand: Advice["demand"]): Supply[] {
  if (utilization.pods === 0) return [];
  const total = (name: string): number =>
    sumOf(pools, (pool) => pool.count * amountOf(pool.allocatable, name));
  const count = (amount: number): string => countText(Math.round(amount));
  const extended = Object.keys(demand).filter((name) => name.includes("/") && demand[name] > 0);
  return [
    { resource: "CPU", share: utilization.cpu, allocatable: total("cpuMillis"), format: cpuText },
    { resource: "Memory", share: utilization.memory, allocatable: total("memoryBytes"), format: formatBytes },
    { resource: "Pod slots", share: utilization.pods, allocatable: total("pods"), format: count },
    ...extended.map((name) => {
      const allocatable = total(name);
      return {
        resource: name,
        share: allocatable && Math.min(1, demand[name] / allocatable),
        allocatable,
        format: count,
      };
    }),
  ];
}

export function supplyTable(advice: Advice): Table {
  const rows = contendersOf(advice)
    .filter(({ role, caveat }) => role === "plan" || (role === "today" && !caveat && !advice.plan.keepsToday))
    .flatMap((fleet) => suppliesOf(fleet, advice.demand).map((supply, at) => ({ ...supply, at, fleet })))
    .toSorted((a, b) => a.at - b.at)
    .map(({ resource, fleet, share, allocatable, format }) => [
      `${resource}, ${fleet.title.toLowerCase()}`,
      format(allocatable),
      percent(share),
      format(Math.max(0, 1 - share) * allocatable),
    ]);
  return { rows: [["Resource", "Allocatable", "Requested", "Over-provisioned"], ...rows], align: "lrrr" };
}

/** The dearest `limit` charges, and one row for all the others. */
export function chargeTable(subject: string, charges: (Charge & { name: string })[], limit: number): Table {
  const row = (name: string, some: Charge[]): string[] => [
    name,
    countText(sumOf(some, ({ pods }) => pods)),
    cpuText(sumOf(some, ({ requests }) => requests.cpuMillis)),
    formatBytes(sumOf(some, ({ requests }) => requests.memoryBytes)),
    monthly(sumOf(some, ({ hourlyCost }) => hourlyCost)),
    percent(
      sumOf(some, ({ share }) => share),
      1,
    ),
  ];
  const rest = charges.slice(limit);
  return {
    rows: [
      [subject, "Pods", "CPU", "Memory", "A month", "Share"],
      ...charges.slice(0, limit).map((charge) => row(charge.name, [charge])),
      ...(rest.length > 0 ? [row(plural(rest.length, `other ${subject.toLowerCase()}`), rest)] : []),
    ],
    align: "lrrrrr",
  };
}

export function workloadTable({ bill }: Advice, limit: number): Table {
  return chargeTable(
    "Workload",
    bill.workloads.map((charge) => ({ ...charge, name: charge.id })),
    limit,
  );
}

/** The containers that change, and the autoscaler targets that move with them. */
export function requestTables(rightsizing: Rightsizing): Table[] {
  const containers = ["Workload", "Container", "Pods", "CPU", "Memory", "Notes"];
  return [
    { rows: [containers, ...containerRows(rightsizing, false)], align: "llrrrl" },
    { rows: [["Autoscaler", "Metric", "Target"], ...autoscalerRows(rightsizing)], align: "llr" },
  ].filter(({ rows }) => rows.length > 1);
}

export function requestNotes({ notes }: Rightsizing): string[] {
  return Object.entries(notes).map(([note, meaning]) => `${note}: ${meaning}`);
}

export type Price = Explanation["prices"][number];

const PRICE_GROUPS: { title: string; kinds: Price["kind"][] }[] = [
  { title: "What your rules and limits cost", kinds: ["rule", "limit"] },
  { title: "What opting in would save", kinds: ["opt-in"] },
  { title: "What more resilience would cost", kinds: ["resilience"] },
];

/** For a reader who does not know the flags. */
const FLAG_WORDS = new Map([
  ["--allow arm64", "Arm processors"],
  ["--allow burstable", "Burstable nodes"],
  ["--allow spot", "Spot nodes"],
  ["--allow older", "Older generations"],
  ["--survive node", "Surviving the loss of a node"],
  ["--survive zone", "Surviving the loss of a zone"],
]);

export function priceGroupsOf(all: Price[]): { title: string; prices: Price[] }[] {
  const worded = all.map(({ subject, ...price }) => ({
    ...price,
    subject: FLAG_WORDS.has(subject)
      ? `${FLAG_WORDS.get(subject)} (${subject})`
      : subject[0].toUpperCase() + subject.slice(1),
  }));
  return PRICE_GROUPS.map(({ title, kinds }) => ({
    title,
    prices: worded.filter(({ kind }) => kinds.includes(kind)),
  })).filter(({ prices }) => prices.length > 0);
}

export const PRICES_LEAD =
  "Each figure is for a month, and compares two packed plans with all else as it is.";

export const BILL_LEAD =
  "On the recommended nodes. Each pod pays for the part of its node that it requests, and the rest is idle.";

/** The first items, and a line that counts the others. */
export function firstOf(items: string[], limit: number): string[] {
  const hidden = items.length - limit;
  return hidden > 0 ? [...items.slice(0, limit), andMore(hidden)] : items;
}
