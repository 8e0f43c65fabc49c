/** Fixes, each read back before it is offered, so that none takes a node away from a workload that selects it. */

import type { Fleet } from "../advise/advice.ts";
import { groupBy, sumOf } from "../model/collections.ts";
import { typeText } from "../model/figures.ts";
import type { NodePool } from "../model/pool.ts";
import { listOf, plural } from "../model/text.ts";
import { editPool, type PoolChange } from "../pools/edit.ts";
import { typesOf } from "../pools/nodes.ts";
import { planEdits } from "../pools/plan-edits.ts";
import { readPools } from "../pools/read.ts";
import { applyEdits, type EditResult } from "../pools/text/changes.ts";
import type { Facts } from "./facts.ts";
import type { Fix } from "./finding.ts";

export function poolFix(facts: Facts, pool: NodePool, title: string, change: PoolChange): Fix {
  const edit = (): EditResult => editPool(facts.files, pool, change, facts.prices.catalog);
  return { title, edit: () => guarded(facts, edit(), (before, after) => after >= before) };
}

/** Sets the count, and moves the limits only as far as they are in its way. */
export function resizeFix(facts: Facts, pool: NodePool, title: string, count: number): Fix {
  const { minSize = count, maxSize = count, autoscales } = pool;
  return poolFix(facts, pool, title, {
    count,
    minSize: autoscales || minSize < (pool.count ?? 0) ? Math.min(minSize, count) : count,
    maxSize: autoscales || maxSize > (pool.count ?? 0) ? Math.max(maxSize, count) : count,
  });
}

/** Raises what limits the pool: its maximum, or its count if it does not autoscale. */
export function growFix(facts: Facts, pool: NodePool, count: number): Fix {
  return pool.autoscales
    ? poolFix(facts, pool, `Raise the maximum to ${count}`, { maxSize: count })
    : resizeFix(facts, pool, `Grow ${pool.name} to ${plural(count, "node")}`, count);
}

/** Nothing unless the plan holds on the scheduler, for every pod of the whole cluster. */
export function planFixes(facts: Facts): Fix[] {
  const advice = facts.analysis?.advice;
  if (advice?.plan.fit !== "scheduler" || advice.plan.keepsToday) return [];
  if (advice.unschedulable.length + advice.partial.length > 0) return [];
  const edit = (): EditResult => planEdits(facts.files, advice, facts.prices.catalog);
  return [
    {
      title: `Change the pools to ${describePlan(advice.plan)}`,
      edit: () => guarded(facts, edit(), (before, after) => after > 0 || before === 0),
    },
  ];
}

/** Refuses the edit if `isKept` fails for the welcome of some workload before and after it. */
function guarded(
  facts: Facts,
  result: EditResult,
  isKept: (before: number, after: number) => boolean,
): EditResult {
  const { roster } = facts.seating;
  if (result.edits.length === 0 || roster.regular.length === 0) return result;
  const others = new Set(readPools(facts.files).pools.map(({ file }) => file));
  for (const { file } of facts.pools) others.delete(file);
  const edited = readPools(applyEdits(facts.files, result.edits)).pools.filter(
    ({ file }) => !others.has(file),
  );
  const [before, after] = [facts.pools, edited].map((pools) => welcomeIn(facts, pools));
  const loser = roster.regular.find((w) => !isKept(before[w], after[w]));
  if (loser === undefined) return result;
  const refusal = `${roster.workloads[loser].id} selects nodes by a name, type or zone that this would change.`;
  return { edits: [], notes: [], refusal };
}

/** For each workload: the pools whose labels and taints let it in, counting a pool by the share of its zones that do. */
function welcomeIn({ seating, prices }: Facts, pools: NodePool[]): number[] {
  const { roster } = seating;
  const kinds = pools.map((pool) => typesOf(pool, prices.catalog).map((type) => seating.samples(pool, type)));
  const shares = new Map<number, number>();
  return roster.regular.map((w) => {
    const shareOf = (nodesByType: (typeof kinds)[number]): number => {
      const nodes = nodesByType.find((each) => each.some((node) => roster.admits(w, node))) ?? [];
      return nodes.filter((node) => roster.admits(w, node)).length / (nodes.length || 1);
    };
    const share = shares.get(roster.access[w]) ?? sumOf(kinds, shareOf);
    shares.set(roster.access[w], share);
    return share;
  });
}

/** "3 × m6a.large, 2 × c6a.xlarge (spot)". */
export function describePlan({ pools }: Fleet): string {
  const kinds = groupBy(pools, typeText);
  return listOf(
    Array.from(kinds, ([kind, some]) => `${sumOf(some, ({ count }) => count)} × ${kind}`),
    4,
  );
}
