import type { Facts } from "./facts.ts";

/** USD an hour. Null where unknown. */
export interface Costs {
  /** Of the pools, at the sizes that their autoscalers would give them for the workloads. */
  today: number | null;
  /** Whether those sizes are above the files'. */
  isGrown: boolean;
  /** What the advised plan costs less; 0 if it is no cheaper. */
  saving: number | null;
}

export function costsOf({ pools, prices, analysis }: Facts): Costs {
  const advice = analysis?.advice;
  const grown = pools.map((pool) => {
    const count = analysis?.sizing?.grown.get(pool.name) ?? 0;
    return pool.count !== undefined && count > pool.count ? { ...pool, count } : pool;
  });
  // What a provisioner has launched only shows in a cluster's nodes.
  const today = prices.totalOf(grown) ?? analysis?.liveHourlyCost ?? null;
  const isComparable = advice && advice.partial.length + advice.unschedulable.length === 0;
  const planned = advice?.plan.hourlyCost ?? null;
  return {
    today,
    isGrown: grown.some((pool, index) => pool !== pools[index]),
    saving:
      isComparable && today !== null && planned !== null
        ? advice.plan.keepsToday
          ? 0
          : Math.max(0, today - planned)
        : null,
  };
}
