import type { Catalog, Warning } from "@nodemix/core";
import type { PriceList } from "@nodemix/core/catalog/price-list";
import { HOURS_PER_MONTH } from "@nodemix/core/model/catalog";
import { formatBytes } from "@nodemix/core/model/quantity";
import { hanging, monthly, percent, priceSource, table } from "./text.ts";

type Listed = PriceList["types"][number];

interface Column {
  heading: string;
  /** Undefined is unknown. */
  cell: (type: Listed) => string | number | undefined;
  isText?: boolean;
  /** Whether only `-o wide` has it, or only a list in which some type has a value. */
  when?: "wide" | "known" | "wide-and-known";
}

const hourly = (usd: number | null | undefined): string | undefined => usd?.toFixed(4);

const COLUMNS: Column[] = [
  { heading: "TYPE", cell: (type) => type.name, isText: true },
  { heading: "ARCH", cell: (type) => type.arch, isText: true },
  { heading: "VCPU", cell: (type) => type.vcpu },
  { heading: "GIB", cell: (type) => Number(type.memoryGib.toFixed(2)) },
  { heading: "$/HOUR", cell: (type) => hourly(type.hourlyPrice) },
  {
    heading: "$/MONTH",
    cell: (type) => monthly(type.monthlyPrice ? type.monthlyPrice / HOURS_PER_MONTH : type.hourlyPrice),
  },
  { heading: "SPOT $/HOUR", cell: (type) => hourly(type.spotHourlyPrice), when: "known" },
  {
    heading: "INTERRUPTED",
    cell: ({ spotInterruptionRate: rate }) => (rate === undefined ? undefined : percent(rate, 1)),
    when: "wide-and-known",
  },
  { heading: "1 YEAR", cell: (type) => hourly(type.oneYearHourlyPrice), when: "known" },
  { heading: "3 YEARS", cell: (type) => hourly(type.threeYearHourlyPrice), when: "known" },
  {
    heading: "ALLOCATABLE",
    cell: ({ allocatable }) => `${allocatable.cpuMillis}m, ${formatBytes(allocatable.memoryBytes)}`,
    when: "wide",
  },
  { heading: "PODS", cell: ({ allocatable }) => allocatable.pods, when: "wide" },
  { heading: "NOTES", cell: notesOf, isText: true },
];

export function renderPrices(list: PriceList, isWide: boolean): string {
  const columns = COLUMNS.filter(
    ({ when = "", cell }) =>
      (isWide || !when.includes("wide")) &&
      (!when.includes("known") || list.types.some((type) => cell(type) !== undefined)),
  );
  const rows = list.types.map((type) => columns.map(({ cell }) => String(cell(type) ?? "unknown")));
  const align = columns.map(({ isText }) => (isText ? "l" : "r")).join("");
  return [
    ...table([columns.map(({ heading }) => heading), ...rows], align),
    "",
    ...hanging("Prices: ", priceSource(list)),
    "",
  ].join("\n");
}

function notesOf({ burstable, monthlyPrice, extendedResources = {}, gpuModel }: Listed): string {
  return [
    burstable && "burstable",
    monthlyPrice && "monthly rate",
    ...Object.entries(extendedResources).map(([name, count]) => `${count} × ${gpuModel ?? name}`),
  ]
    .filter(Boolean)
    .join(", ");
}

/** An entry of `prices refresh -o json`. */
export interface Refreshed extends Pick<Catalog, "provider" | "region" | "source" | "date"> {
  /** How many types have each kind of price. */
  counts: { onDemand: number; spot: number; oneYear: number; threeYear: number };
  file: string;
  warnings: Warning[];
}

export function refreshedOf(result: { catalog: Catalog; file: string; warnings: Warning[] }): Refreshed {
  const { provider, region, source, date, types } = result.catalog;
  const counts = {
    onDemand: types.length,
    spot: types.filter((type) => type.spotHourlyPrice).length,
    oneYear: types.filter((type) => type.oneYearHourlyPrice).length,
    threeYear: types.filter((type) => type.threeYearHourlyPrice).length,
  };
  return { provider, region, source, date, counts, file: result.file, warnings: result.warnings };
}

export function renderRefreshed(refreshed: Refreshed[]): string {
  const heading = ["PROVIDER", "REGION", "TYPES", "SPOT", "1 YEAR", "3 YEARS", "DATED", "SOURCE"];
  const rows = refreshed.map(({ provider, region, counts, date, source }) =>
    [provider, region, ...Object.values(counts), date, source].map(String),
  );
  return [...table([heading, ...rows], "llrrrrll"), ""].join("\n");
}
