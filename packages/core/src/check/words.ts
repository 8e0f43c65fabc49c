import type { Fleet } from "../advise/advice.ts";
import { groupBy, sumOf } from "../model/collections.ts";
import { listOf } from "../model/text.ts";
import { monthlyUsd } from "./prices.ts";

/** A month's cost in whole dollars, or with cents where it is small. */
export function dollars(hourlyUsd: number): string {
  const usd = monthlyUsd(hourlyUsd);
  const digits = Math.abs(usd) < 10 && usd !== 0 ? 2 : 0;
  return `$${usd.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
}

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

/** "3 × m6a.large, 2 × c6a.xlarge (spot)". */
export function describePlan({ pools }: Fleet): string {
  const kinds = groupBy(
    pools,
    ({ instanceType, capacityType }) => instanceType + (capacityType === "spot" ? " (spot)" : ""),
  );
  return listOf(
    Array.from(kinds, ([kind, some]) => `${sumOf(some, ({ count }) => count)} × ${kind}`),
    4,
  );
}
