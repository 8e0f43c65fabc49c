/** How many nodes each pool needs if its type stays, found by running the scheduler model on other counts. */

import { DEFAULT_MIN_NODES } from "../../advise/options.ts";
import { scalesWithoutLimit } from "../../advise/scope/scope.ts";
import { minBy, sortBy, totalOf, unique } from "../../model/collections.ts";
import type { NodePool } from "../../model/pool.ts";
import { usualType } from "../../pools/nodes.ts";
import { hasUnknown } from "../prices.ts";
import type { Seating } from "../seating.ts";
import type { Question } from "./analyze.ts";
import { type Counts, Rehearsal } from "./rehearsal.ts";

export interface Shortfall {
  workloads: string[];
  /** Absent if no count helps. */
  needed?: number;
}

/** By the pool's name. Every count in it holds on the scheduler. */
export interface Sizing {
  /** Pools that leave pods Pending at their largest. */
  short: Map<string, Shortfall>;
  /** Other pools that do so once every autoscaled workload is at its maximum. */
  shortAtPeak: Map<string, Shortfall>;
  /** Where autoscalers would take pools that start too small. */
  grown: Map<string, number>;
  /** Counts below the files' that hold, also when all are taken together. */
  enough: Map<string, number>;
}

export function sizingOf(question: Question, seating: Seating): Sizing | undefined {
  const { snapshot, catalog, settings } = question;
  if (question.pools.some((pool) => hasUnknown(pool, "size"))) return undefined;
  const pools = question.pools.filter(({ count }) => count !== undefined);
  if (pools.length === 0) return undefined;
  const stated: Counts = new Map(pools.map((pool) => [pool, pool.count ?? 0]));
  const largest: Counts = new Map(pools.map((pool) => [pool, largestOf(pool)]));
  const bare = { survive: "none", rollouts: 0, headroom: 0 } as const;
  const now = new Rehearsal(question, seating, bare);
  const withReserves = new Rehearsal(question, seating, {});

  const lacking = shortfalls(now, now, stated);
  const short = lacking.size > 0 ? shortfalls(now, withReserves, largest) : new Map<string, Shortfall>();
  // Without a limit there is no peak to rehearse.
  const workloads = snapshot.workloads.map((each) =>
    scalesWithoutLimit(each) ? { ...each, autoscaling: undefined } : each,
  );
  const peak =
    workloads.some(({ autoscaling }) => autoscaling) &&
    new Rehearsal({ ...question, snapshot: { ...snapshot, workloads } }, seating, {
      ...bare,
      replicas: "max",
    });
  const shortAtPeak = peak ? [...shortfalls(peak, peak, largest)].filter(([name]) => !short.has(name)) : [];
  const grown = pools.flatMap((pool): [string, number][] => {
    const needed = lacking.get(pool.name)?.needed;
    return needed ? [[pool.name, Math.min(needed, largestOf(pool))]] : [];
  });

  const priceOf = (pool: NodePool): number => {
    const type = usualType(pool, catalog);
    return typeof type === "object" ? (type.hourlyPrice ?? 0) : 0;
  };
  // Pods that are not in the rehearsal may be what a pool is there for.
  const mayShrink = lacking.size === 0 && now.hasEveryPod && snapshot.partial.length === 0;
  const dearestFirst = sortBy(pools, (pool) => -priceOf(pool));
  const enough = mayShrink
    ? shrunk(withReserves, stated, dearestFirst, settings.minNodes ?? DEFAULT_MIN_NODES)
    : new Map();
  return { short, shortAtPeak: new Map(shortAtPeak), grown: new Map(grown), enough };
}

function largestOf({ autoscales, count = 0, maxSize = count }: NodePool): number {
  return autoscales ? Math.max(count, maxSize) : count;
}

/** Blames the pool that could take most of the Pending pods, grows it, and goes on with the rest. */
function shortfalls(test: Rehearsal, cure: Rehearsal, from: Counts): Map<string, Shortfall> {
  const counts = new Map(from);
  const found = new Map<string, Shortfall>();
  const hopeless = new Set<string>();
  for (;;) {
    const pending = test.usuallyPending(counts).filter((id) => !hopeless.has(id));
    const candidates = [...counts.keys()].filter(({ name }) => !found.has(name));
    const takenBy = (pool: NodePool): string[] => pending.filter((id) => test.isGuest(pool, id));
    const pool = minBy(candidates, (each) => -takenBy(each).length - Number(each.autoscales) / 2);
    if (!pool || takenBy(pool).length === 0) return found;

    const count = counts.get(pool) ?? 0;
    const matters = (id: string): boolean => test.isGuest(pool, id) && !hopeless.has(id);
    const needed = fewest(cure, counts, pool, [count + 1, count + cure.podCount], matters);
    found.set(pool.name, { workloads: unique(takenBy(pool)).sort(), needed });
    if (needed) counts.set(pool, needed);
    else for (const id of takenBy(pool)) hopeless.add(id);
  }
}

function shrunk(
  rehearsal: Rehearsal,
  from: Counts,
  order: NodePool[],
  minNodes: number,
): Map<string, number> {
  const counts = new Map(from);
  const found = new Map<string, number>();
  for (const pool of order) {
    const count = counts.get(pool) ?? 0;
    const others = totalOf(counts) - count;
    // Today's spread over zones is kept.
    const zones = unique(rehearsal.zonesOf(pool, count)).length;
    const enough = fewest(
      rehearsal,
      counts,
      pool,
      [Math.max(1, zones, minNodes - others), count - 1],
      () => true,
    );
    if (enough === undefined) continue;
    found.set(pool.name, enough);
    counts.set(pool, enough);
  }
  return found;
}

/** The least count in a range that holds: a quick search on a few orders, then upwards until the full test agrees. */
function fewest(
  rehearsal: Rehearsal,
  counts: Counts,
  pool: NodePool,
  [least, most]: [number, number],
  matters: (workloadId: string) => boolean,
): number | undefined {
  const holds = (count: number, isThorough: boolean): boolean =>
    rehearsal.holds(new Map(counts).set(pool, count), matters, isThorough);
  if (least > most) return undefined;
  let [low, high] = [least, least];
  for (let step = 1; !holds(high, false); step *= 2) {
    if (high === most) return undefined;
    [low, high] = [high + 1, Math.min(most, high + step)];
  }
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (holds(middle, false)) high = middle;
    else low = middle + 1;
  }
  for (let count = high, tries = 0; count <= most; count += 2 ** Math.floor(tries++ / 2))
    if (holds(count, true)) return count;
  return undefined;
}
