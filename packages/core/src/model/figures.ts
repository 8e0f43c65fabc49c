/** Money, shares, counts and types, as every interface writes them. */

import { HOURS_PER_MONTH } from "./catalog.ts";
import type { CapacityType } from "./node.ts";

/** A month's cost in whole dollars, or with cents where the sum is small. */
export function monthly(hourlyUsd: number | null): string {
  return dollars(hourlyUsd === null ? null : hourlyUsd * HOURS_PER_MONTH, 10);
}

export function dollars(usd: number | null, centsBelow = 1000): string {
  if (usd === null) return "unknown";
  const digits = Math.abs(usd) < centsBelow && usd !== 0 ? 2 : 0;
  return usd.toLocaleString("en-US", {
    style: "currency",
    signDisplay: "negative",
    currency: "USD",
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  });
}

/** Rounded first as shares are in JSON, so that a share reads the same whether it was stored or worked out again. */
export function percent(share: number, digits = 0): string {
  return `${(Number(share.toFixed(digits + 4)) * 100).toFixed(digits)}%`.replace(/^-(?=[0.]+%)/, "");
}

export function countText(count: number): string {
  return count.toLocaleString("en-US", { maximumFractionDigits: 1 });
}

export function cpuText(cpuMillis: number): string {
  return (cpuMillis / 1000).toLocaleString("en-US", { maximumFractionDigits: cpuMillis < 100_000 ? 2 : 1 });
}

export function typeText({
  instanceType,
  capacityType,
}: {
  instanceType: string;
  capacityType: CapacityType;
}): string {
  return capacityType === "spot" ? `${instanceType} (spot)` : instanceType;
}
