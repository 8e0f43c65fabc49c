/** The fleets that a search may try, and a cheap guess at which of them have room for the scheduler's ways. */
import { groupBy, increment, maxOf, repeat, sortBy, sumOf, unique } from "../../model/collections.ts";
import { zoneOf } from "../../model/node.ts";
import { shapeCuts } from "../../optimize/cuts.ts";
import { type Bin, isBalanced, type Load, typesOf, valueOfLoad } from "../../optimize/problem.ts";
import { pruneBins } from "../../optimize/prune.ts";
import { constraintsOf } from "../../scheduling/constraints.ts";
import type { Offer } from "../market/offers.ts";
import { Compilation } from "../plan/compile.ts";
import type { NodeRules } from "../plan/node-rules.ts";
import type { Task } from "../plan/task.ts";
import { unitsOf } from "../plan/units.ts";
import { spreadOverZones, type ZoneNeed, zoneNeedsOf } from "../plan/zoning.ts";

/** How many nodes of each bin. Zones are left to `nodesOf`. */
export type Counts = Map<Bin, number>;

/** Something that a fleet must supply, such as the memory for the pods that only some bins admit. */
export interface Need {
  amount: number;
  supply: Map<Bin, number>;
  /** The largest single pod's part of it. 0 where slack is of no use. */
  lump: number;
}

export class FleetSpace {
  readonly bins: Bin[];
  readonly needs: Need[];
  readonly #compilation: Compilation<Offer>;
  readonly #zoneNeeds: ZoneNeed[];

  constructor(
    task: Task,
    readonly rules: NodeRules,
  ) {
    const { market, shares } = task;
    const loose = shares.map((share) => ({
      ...share,
      domain: share.domain.filter(([key]) => !market.factory.zoneKeys.includes(key)),
    }));
    const units = unitsOf(mergeShares(loose), market.roster, market.roster.derived(constraintsOf), false);
    this.#compilation = new Compilation(market, units, market.offers, (offer) => market.variantsOf(offer));
    const { demand, bins } = this.#compilation;
    // The scheduler needs more room than the pods do, so a bin is judged as if there were many more of them.
    const ample: Load = new Map(
      Array.from(demand, ([shape, count]) => [{ ...shape, limit: Number.POSITIVE_INFINITY }, 3 * count]),
    );
    const useful = new Set(
      [rules.balanced, false].flatMap((balanced) => pruneBins({ ...rules, balanced, demand: ample, bins })),
    );
    this.bins = bins.filter((bin) => useful.has(bin));
    this.needs = needsOf(demand, bins);
    this.#zoneNeeds = zoneNeedsOf(task);
  }

  offerOf(bin: Bin): Offer {
    return this.#compilation.nodeOf(bin);
  }

  countsOf(nodes: Offer[]): Counts {
    const bins = new Map(this.#compilation.bins.map((bin) => [this.offerOf(bin).inZones, bin]));
    const counts: Counts = new Map();
    for (const { inZones } of nodes) increment(counts, bins.get(inZones) as Bin);
    return counts;
  }

  /** Undefined if the fleet breaks a rule. Types are interleaved, as in a cluster that grew over time. */
  nodesOf(counts: Counts): Offer[] | undefined {
    const { maxTypes, minNodes, balanced, zones } = this.rules;
    const positions = sortBy(counts, ([bin]) => this.offerOf(bin).pool).flatMap(([bin, count]) =>
      repeat(bin, count).map((each, index) => ({ bin: each, at: (index + 0.5) / count })),
    );
    const fleet = sortBy(positions, ({ at }) => at).map(({ bin }) => bin);
    if (
      fleet.length < minNodes ||
      typesOf([...counts.keys()]).size > maxTypes ||
      (balanced && !isBalanced(fleet))
    )
      return undefined;
    const nodes = spreadOverZones(
      fleet.map((bin) => this.offerOf(bin)),
      this.#zoneNeeds,
    );
    return zones.every((zone) => nodes.some((node) => zoneOf(node) === zone)) ? nodes : undefined;
  }

  keyOf(counts: Counts): string {
    return String(
      Array.from(counts, ([bin, count]) => `${this.#compilation.bins.indexOf(bin)}x${count}`).sort(),
    );
  }
}

export function priceOfCounts(counts: Counts): number {
  return sumOf(counts, ([bin, count]) => bin.price * count);
}

function mergeShares(shares: Task["shares"]): Task["shares"] {
  const groups = groupBy(shares, ({ workload, domain }) => JSON.stringify([workload, domain]));
  return Array.from(groups.values(), (group) => ({ ...group[0], count: sumOf(group, ({ count }) => count) }));
}

/** For each set of bins that some pods are confined to, and for all bins, one need for each resource. */
function needsOf(demand: Load, bins: Bin[]): Need[] {
  const accesses = unique(Array.from(demand.keys(), ({ access }) => access));
  const sets = [bins, ...accesses.map((access) => bins.filter(({ admits }) => admits[access]))];
  const distinct = new Map(sets.map((set) => [String(set.map((bin) => bins.indexOf(bin))), new Set(set)]));

  const byResource = [...distinct.values()].flatMap((set) => {
    const confinedAccesses = accesses.filter((access) =>
      bins.every((bin) => set.has(bin) || !bin.admits[access]),
    );
    const confined = [...demand].filter(([{ access }]) => confinedAccesses.includes(access));
    return bins[0].capacity.map(
      (_, r): Need => ({
        amount: sumOf(confined, ([{ size }, count]) => size[r] * count),
        supply: new Map(Array.from(set, (bin) => [bin, bin.capacity[r]])),
        lump: maxOf(confined, ([{ size }]) => size[r]),
      }),
    );
  });
  const byShape = shapeCuts(demand, bins).map(
    ({ values, supply }): Need => ({ amount: valueOfLoad(demand, values), supply, lump: 0 }),
  );
  return [...byResource, ...byShape].filter(({ amount }) => amount > 0);
}
