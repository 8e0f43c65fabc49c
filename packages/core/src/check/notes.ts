import { refreshCommand } from "../catalog/places.ts";
import { PROVIDER_NAMES } from "../catalog/providers.ts";
import type { NodePool } from "../model/pool.ts";
import type { Warning } from "../model/snapshot.ts";
import { listOf } from "../model/text.ts";
import { hasUnknownNodes } from "../pools/nodes.ts";
import type { Facts } from "./facts.ts";
import type { Prices } from "./prices.ts";

/** What could not be checked, and why. */
export function notesOn({ pools, prices, analysis }: Facts, whyNoWorkloads: string | undefined): Warning[] {
  const notes: Warning[] = [...(prices.catalog.warnings ?? [])];
  const add = (code: string, message: string): number => notes.push({ code, message });
  if (whyNoWorkloads)
    add("no-workloads", `${whyNoWorkloads} Only the rules that need no workloads were run.`);
  notes.push(...(analysis?.advice?.warnings.filter(({ code }) => code === "partial-view") ?? []));
  const foreign = pools.find((pool) => !prices.covers(pool));
  const moved = pools.find((pool) => pool.region && prices.standIn(pool));
  if (foreign) {
    const remedy =
      PROVIDER_NAMES.includes(foreign.provider ?? "") && prices.catalog.origin !== "file"
        ? `Run ${refreshCommand(foreign)}`
        : "Name the provider";
    add(
      "no-prices",
      `There are no prices for ${foreign.provider ?? "this provider"}. ${remedy}, or pass a catalog.`,
    );
  } else if (moved) {
    const { origin, provider } = prices.catalog;
    const remedy =
      origin === "file" ? "" : ` ${refreshCommand({ provider, region: moved.region })} fetches them.`;
    add(
      "other-region",
      `There are no prices for ${moved.region}, so those of ${prices.standIn(moved)} stand in.${remedy}`,
    );
  }
  const unpriced = pools.filter((pool) => prices.hourlyCostOf(pool) === null);
  if (!foreign && unpriced.length > 0 && !analysis?.liveHourlyCost)
    add(
      "unknown-cost",
      `Of unknown cost: ${listOf(
        unpriced.map((pool) => `${pool.name} (${whyUnpriced(pool, prices)})`),
        4,
      )}.`,
    );
  if (analysis && !analysis.homeless)
    add(
      "pools-not-all-known",
      "Some pool is unknown or missing from the files, so sizes and fit were not checked.",
    );
  return notes;
}

export function whyUnpriced(pool: NodePool, prices: Prices): string {
  if (hasUnknownNodes(pool)) return "it has unknown values";
  if (pool.count === undefined) return "its nodes are launched as needed";
  if (!prices.typeOf(pool)) return "its type is not in the catalog";
  return pool.spotPercent > 0 ? "the catalog has no spot price" : "the catalog has no price for it";
}
