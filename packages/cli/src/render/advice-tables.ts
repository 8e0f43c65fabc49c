import type { Advice, Fleet, Plan, Pool } from "@nodemix/core";
import { sumOf } from "@nodemix/core/model/collections";
import { formatBytes } from "@nodemix/core/model/quantity";
import { listOf } from "@nodemix/core/model/text";
import { describeTaint } from "@nodemix/core/scheduling/rules/taints";
import { BASELINE_TITLES, caveatOf } from "./autoscalers.ts";
import { monthly, percent, styled, table } from "./text.ts";

export function comparisonTable({ current, baselines, plan, saving }: Advice): string[] {
  const today = saving && current?.hourlyCost;
  const row = (
    title: string,
    { hourlyCost, knownHourlyCost, pools, utilization }: Fleet,
    note?: string,
  ): string[] => {
    const saved =
      today && hourlyCost !== null && title !== "Today"
        ? `${monthly(today - hourlyCost)} (${percent(1 - hourlyCost / today)})`
        : "";
    return [
      title,
      hourlyCost === null && knownHourlyCost > 0
        ? `unknown, over ${monthly(knownHourlyCost)}`
        : monthly(hourlyCost),
      ...(today ? [note ? "" : saved] : []),
      String(sumOf(pools, ({ count }) => count)),
      ...[utilization.cpu, utilization.memory].map((share) => (utilization.pods > 0 ? percent(share) : "-")),
      note ?? "",
    ];
  };
  const lines = table(
    [
      ["", "$/MONTH", ...(today ? ["SAVING"] : []), "NODES", "CPU", "MEMORY", ""],
      ...(current ? [row("Today", current)] : []),
      ...baselines.map((each) => row(BASELINE_TITLES[each.name], each, caveatOf(each))),
      row("Recommended", plan),
    ],
    today ? "lrrrrrl" : "lrrrrl",
  );
  return lines.map((line, index) => (index === lines.length - 1 ? styled(["bold", "green"], line) : line));
}

export function poolTable(title: string, pools: Pool[], isWide: boolean): string[] {
  const heading = [
    title,
    "TYPE",
    "NODES",
    "VCPU",
    "MEMORY",
    "$/MONTH",
    "$/NODE-HOUR",
    "ALLOCATABLE",
    "ZONES",
    "TAINTS",
  ];
  const rows = pools.map(
    ({ name, instanceType, capacityType, count, hourlyPrice, capacity, allocatable, zones, taints }) => [
      name,
      capacityType === "spot" ? `${instanceType} (spot)` : instanceType,
      String(count),
      String(capacity.cpuMillis / 1000),
      formatBytes(capacity.memoryBytes),
      monthly(hourlyPrice && hourlyPrice * count),
      hourlyPrice?.toFixed(4) ?? "unknown",
      `${allocatable.cpuMillis}m, ${formatBytes(allocatable.memoryBytes)}, ${allocatable.pods} pods`,
      zones.join(","),
      taints.map(describeTaint).join(","),
    ],
  );
  return table(
    [heading, ...rows].map((row) => (isWide ? row : row.slice(0, 6))),
    "llrrrrrlll",
  );
}

export function nodeTable({ nodes }: Plan): string[] {
  const rows = nodes.map(({ name, zone, pods }) => [
    name,
    zone ?? "",
    String(sumOf(Object.values(pods), Number)),
    listOf(
      Object.entries(pods).map(
        ([id, count]) => `${id.replace(/\/[^/]*\//, "/")}${count > 1 ? ` ×${count}` : ""}`,
      ),
      4,
    ),
  ]);
  return table([["NODE", "ZONE", "PODS", "WORKLOADS"], ...rows], "llrl");
}
