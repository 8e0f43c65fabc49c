import type { PriceList } from "@nodemix/core/catalog/price-list";
import { formatBytes } from "@nodemix/core/model/quantity";
import { hanging, monthly, priceSource, table } from "./text.ts";

export function renderPrices(list: PriceList, isWide: boolean): string {
  const hourly = (usd: number | null | undefined): string => usd?.toFixed(4) ?? "unknown";
  const heading = [
    "TYPE",
    "ARCH",
    "VCPU",
    "GIB",
    "$/HOUR",
    "$/MONTH",
    "SPOT $/HOUR",
    "ALLOCATABLE",
    "PODS",
    "NOTES",
  ];
  const rows = list.types.map(({ allocatable, extendedResources = {}, ...type }) => [
    type.name,
    type.arch,
    String(type.vcpu),
    String(type.memoryGib),
    hourly(type.hourlyPrice),
    monthly(type.hourlyPrice),
    hourly(type.spotHourlyPrice),
    `${allocatable.cpuMillis}m, ${formatBytes(allocatable.memoryBytes)}`,
    String(allocatable.pods),
    [
      type.burstable && "burstable",
      ...Object.entries(extendedResources).map(([name, count]) => `${count} × ${type.gpuModel ?? name}`),
    ]
      .filter(Boolean)
      .join(", "),
  ]);
  const shown = [heading, ...rows].map((row) => (isWide ? row : [...row.slice(0, 6), row[9]]));
  return [
    ...table(shown, isWide ? "llrrrrrrrl" : "llrrrrl"),
    "",
    ...hanging("Prices: ", priceSource(list)),
    "",
  ].join("\n");
}
