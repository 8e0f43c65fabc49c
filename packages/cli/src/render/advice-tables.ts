import type { Advice, Plan, Pool } from "@nodemix/core";
import { sumOf } from "@nodemix/core/model/collections";
import { countText, cpuText, typeText } from "@nodemix/core/model/figures";
import { formatBytes } from "@nodemix/core/model/quantity";
import { listOf } from "@nodemix/core/model/text";
import { describeTaint } from "@nodemix/core/scheduling/rules/taints";
import { comparisonCells, contendersOf, showsSavings } from "./fleets.ts";
import { monthly, styled, table } from "./text.ts";

export function comparisonTable(advice: Advice): string[] {
  const figures = ["$/MONTH", ...(showsSavings(advice) ? ["SAVING"] : []), "NODES", "CPU", "MEMORY"];
  const rows = contendersOf(advice).map((each) => [
    each.title,
    ...comparisonCells(each, advice),
    each.caveat ?? "",
  ]);
  const lines = table([["", ...figures, ""], ...rows], `l${"r".repeat(figures.length)}l`);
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
  const rows = pools.map(({ name, count, hourlyPrice, capacity, allocatable, zones, taints, ...type }) => [
    name,
    typeText(type),
    countText(count),
    cpuText(capacity.cpuMillis),
    formatBytes(capacity.memoryBytes),
    monthly(hourlyPrice && hourlyPrice * count),
    hourlyPrice?.toFixed(4) ?? "unknown",
    `${allocatable.cpuMillis}m, ${formatBytes(allocatable.memoryBytes)}, ${allocatable.pods} pods`,
    zones.join(","),
    taints.map(describeTaint).join(","),
  ]);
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
