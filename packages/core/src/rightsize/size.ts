/** The requests of one container, from its usage alone. */
import { minBy } from "../model/collections.ts";
import { COMPUTE, type Compute, type ComputeResource, type Container } from "../model/container.ts";
import { MIB } from "../model/quantity.ts";
import type { ContainerUsage, UsageSource } from "../model/usage.ts";
import type { Workload } from "../model/workload.ts";
import type { Policy } from "./options.ts";
import type { Note } from "./result.ts";

export interface Measured extends ContainerUsage {
  source: UsageSource;
}

export interface Request {
  current: number;
  recommended: number;
  /** The most that its limit and LimitRanges allow. */
  ceiling: number;
  limitFollows: boolean;
  used?: number;
}

export interface SizedContainer {
  container: Container;
  usage?: Measured;
  requests: Record<ComputeResource, Request>;
  editable: boolean;
  notes: Set<Note>;
}

const STEPS: Compute = { cpuMillis: 1, memoryBytes: MIB };
const MIN_SAMPLES = 100;

export function roundUp(resource: ComputeResource, amount: number): number {
  // Without the allowance, 100 × 1.15 could become 116.
  return Math.ceil(amount / STEPS[resource] - 1e-6) * STEPS[resource];
}

export function sizeContainer(
  container: Container,
  workload: Workload,
  usage: Measured | undefined,
  policy: Policy,
): Omit<SizedContainer, "editable"> {
  const notes = new Set<Note>();
  const isThin = usage !== undefined && hasThinHistory(usage, policy);
  if (isThin) notes.add(usage.source === "metrics-server" ? "single-sample" : "thin-history");
  if (usage?.oomKilled) notes.add("oom-killed");

  const mayLoseMemory = !isThin && !usage?.oomKilled;
  const ofPod = { ...workload.podSizes?.requests, ...workload.podSizes?.limits };

  const size = (resource: ComputeResource): Request => {
    const current = container.requests[resource] ?? 0;
    const limitFollows = current > 0 && current === container.limits[resource];
    const used = usage && usedOf(usage, resource, limitFollows ? 100 : policy.cpuPercentile, current);
    const kept = { current, recommended: current, ceiling: current, limitFollows, used };
    if (current === 0) notes.add("no-request");
    if (!usage || used === undefined) return kept;
    if (current > 0 && used > current) notes.add("under-requested");
    if (resource in ofPod) {
      notes.add("pod-level");
      return kept;
    }

    const mayFall = resource === "memoryBytes" ? mayLoseMemory : !(isThin && limitFollows);
    const needed = neededOf(resource, used, current, usage.source, policy);
    const wanted = mayFall ? needed : Math.max(needed, current);
    const { least, ceiling, belowLimit } = rangeOf(resource, current, container, workload);
    const recommended = Math.min(Math.max(wanted, least), ceiling);
    if (recommended !== wanted) notes.add(wanted > belowLimit ? "limit-too-low" : "limit-range");
    return { ...kept, recommended, ceiling };
  };
  const [cpuMillis, memoryBytes] = COMPUTE.map(size);
  return { container, usage, requests: { cpuMillis, memoryBytes }, notes };
}

/** The requests that the API server admits, and that keep the pod's QoS class. */
function rangeOf(
  resource: ComputeResource,
  current: number,
  { limits }: Container,
  { containerBounds }: Workload,
): { least: number; ceiling: number; belowLimit: number } {
  const { min, max, maxLimitRequestRatio } = containerBounds ?? {};
  const fixedLimit = limits[resource] === current ? 0 : (limits[resource] ?? 0);
  // A request that reached its limit could make the pod Guaranteed.
  const belowLimit =
    fixedLimit > 0 ? Math.max(current, fixedLimit - STEPS[resource]) : Number.POSITIVE_INFINITY;
  const ratio = maxLimitRequestRatio?.[resource];
  return {
    least: Math.max(min?.[resource] ?? 0, ratio ? roundUp(resource, fixedLimit / ratio) : 0),
    ceiling: Math.min(belowLimit, max?.[resource] ?? belowLimit),
    belowLimit,
  };
}

function hasThinHistory({ historySeconds, samples }: Measured, { minHistorySeconds }: Policy): boolean {
  if (minHistorySeconds === 0) return false;
  return (historySeconds ?? minHistorySeconds) < minHistorySeconds || (samples ?? MIN_SAMPLES) < MIN_SAMPLES;
}

/** A percentile that was not stored gives way to the next higher one, and the last to the peak. */
export function storedPercentile({ cpuMillisAt = {} }: ContainerUsage, percentile: number): number {
  const higher = Object.keys(cpuMillisAt)
    .map(Number)
    .filter((each) => each >= percentile);
  return minBy(higher, Number) ?? 100;
}

function usedOf(
  usage: Measured,
  resource: ComputeResource,
  percentile: number,
  current: number,
): number | undefined {
  const { peak, target, upperBound, cpuMillisAt } = usage;
  if (resource === "memoryBytes") return peak.memoryBytes || target?.memoryBytes;
  if (target?.cpuMillis === undefined)
    return cpuMillisAt?.[storedPercentile(usage, percentile)] ?? peak.cpuMillis;
  // A VPA knows no peak. Its upper bound comes nearest, but starts out too wide to raise anything to.
  const nearPeak = Math.min(upperBound?.cpuMillis ?? current, current);
  return Math.max(target.cpuMillis, percentile === 100 ? nearPeak : 0);
}

function neededOf(
  resource: ComputeResource,
  used: number,
  current: number,
  source: UsageSource,
  policy: Policy,
): number {
  const [marginPercent, floor] =
    resource === "cpuMillis"
      ? [policy.cpuMarginPercent, policy.minCpuMillis]
      : [policy.memoryMarginPercent, policy.minMemoryBytes];
  const withMargin = source === "vpa" ? used : used * (1 + marginPercent / 100);
  // A floor stops a fall. It is no reason to raise a smaller request that is enough.
  const needed = Math.max(roundUp(resource, withMargin), Math.min(floor, current || floor), STEPS[resource]);
  return needed < current * (1 - policy.minChangePercent / 100) ? needed : Math.max(needed, current);
}
