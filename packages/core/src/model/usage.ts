import { sumOf } from "./collections.ts";
import type { Compute } from "./container.ts";
import { plural } from "./text.ts";

/** The most trusted first. */
export const USAGE_SOURCES = ["prometheus", "vpa", "metrics-server"] as const;
export type UsageSource = (typeof USAGE_SOURCES)[number];

/** What one source knows of what containers use. */
export interface Usage {
  source: UsageSource;
  /** Where it was read, without credentials. */
  address?: string;
  /** The end of the window, in RFC 3339. */
  until?: string;
  windowSeconds?: number;
  containers: ContainerUsage[];
}

/** Over all pods of the workload, those that were replaced included. What was not measured is absent, never 0. */
export interface ContainerUsage {
  workload: string;
  container: string;
  peak: Partial<Compute>;
  /** Of the busiest pod, by percentile, such as "95". */
  cpuMillisAt?: Record<string, number>;
  /** A VerticalPodAutoscaler's recommendation, which includes its own margin. */
  target?: Partial<Compute>;
  upperBound?: Partial<Compute>;
  /** From the first sample to the last. Absent where the source does not tell. */
  historySeconds?: number;
  samples?: number;
  oomKilled?: boolean;
}

export function describeSource({ source, address }: Pick<Usage, "source" | "address">): string {
  const title = {
    prometheus: "Prometheus",
    vpa: "VerticalPodAutoscalers",
    "metrics-server": "metrics-server",
  }[source];
  return address ? `${title} at ${address}` : title;
}

const SPAN_UNITS = { w: 604_800, d: 86_400, h: 3600, m: 60 };

/** A length of history as Prometheus writes it, such as `14d` or `1d12h`, in seconds. */
export function parseSpan(text: string): number | undefined {
  if (!/^(0|(\d{1,4}[wdhm])+)$/.test(text)) return undefined;
  const parts = [...text.matchAll(/(\d+)([wdhm])/g)];
  return sumOf(parts, ([, count, unit]) => Number(count) * SPAN_UNITS[unit as keyof typeof SPAN_UNITS]);
}

/** Rounded, for people. */
export function describeSpan(seconds: number): string {
  const { d, h, m } = SPAN_UNITS;
  if (seconds >= 2 * d) return plural(Math.round(seconds / d), "day");
  return seconds >= 2 * h
    ? plural(Math.round(seconds / h), "hour")
    : plural(Math.round(seconds / m), "minute");
}
