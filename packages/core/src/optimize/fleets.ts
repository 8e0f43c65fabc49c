/** Lists whole fleets that satisfy the cuts, within a range of cost. */
import { increment, maxOf, range, repeat, sortBy, sumOf } from "../model/collections.ts";
import type { Budget } from "./context.ts";
import type { Row } from "./cuts.ts";
import { type Bin, type FleetRules, isCheaper } from "./problem.ts";

export interface Fleet {
  counts: [Bin, number][];
  cost: number;
  /** By what share it exceeds the tightest cut. */
  slack: number;
}

export interface FleetQuery extends FleetRules {
  bins: Bin[];
  rows: Row[];
  /** Nodes that stay, and count towards the rules only. */
  kept?: Bin[];
}

const ROUNDING = 1e-9;
/** In search steps: the work of keeping a fleet. */
const FLEET_STEPS = 20;

export function nodesOf(counts: Iterable<[Bin, number]>): Bin[] {
  return [...counts].flatMap(([bin, count]) => repeat(bin, count));
}

/** Costs run from `from` up to but without `below`. The list is complete unless the budget is spent. */
export function fleetsBetween(query: FleetQuery, from: number, below: number, budget: Budget): Fleet[] {
  const lister = new Lister({ ...query, ...promisingBins(query, below) }, from, below, budget);
  const { kept = [] } = query;
  lister.extend(
    0,
    0,
    sumOf(kept, ({ cpu }) => cpu),
    maxOf(kept, ({ cpu }) => cpu),
  );
  return sortBy(
    sortBy(lister.fleets, ({ slack }) => -slack),
    ({ cost }) => Number(cost.toPrecision(10)),
  );
}

class Lister {
  readonly fleets: Fleet[] = [];
  /** For each row and from each bin on, the lowest price of a unit of it. */
  readonly #rates: number[][];
  readonly #supplies: number[];
  readonly #counts: [Bin, number][] = [];
  readonly #types = new Map<string, number>();

  constructor(
    private readonly query: FleetQuery,
    private readonly from: number,
    private readonly below: number,
    private readonly budget: Budget,
  ) {
    const { bins, rows, kept = [] } = query;
    this.#rates = rows.map((row) => {
      const lowest = repeat(Number.POSITIVE_INFINITY, bins.length + 1);
      for (let b = bins.length - 1; b >= 0; b--) lowest[b] = Math.min(lowest[b + 1], bins[b].price / row[b]);
      return lowest;
    });
    this.#supplies = rows.map(() => 0);
    for (const { type } of kept) increment(this.#types, type);
  }

  /** Lists the fleet so far, if it qualifies, and all that add bins from `first` on to it. */
  extend(first: number, cost: number, cpu: number, largestCpu: number): void {
    const { bins, balanced, maxTypes } = this.query;
    if (
      !isCheaper(cost, this.from) &&
      this.#leastToFinish(bins.length) === 0 &&
      (!balanced || 2 * largestCpu <= cpu)
    ) {
      this.fleets.push({ counts: [...this.#counts], cost, slack: Math.min(...this.#supplies) - 1 });
      this.budget.spend(FLEET_STEPS);
    }
    for (let b = first; b < bins.length && this.budget.spend() && this.#isAffordable(cost, b); b++) {
      if (this.#types.size >= maxTypes && !this.#types.has(bins[b].type)) continue;
      increment(this.#types, bins[b].type);
      this.#addEachCount(b, cost, cpu, Math.max(largestCpu, bins[b].cpu));
      increment(this.#types, bins[b].type, -1);
    }
  }

  #addEachCount(b: number, cost: number, cpu: number, largestCpu: number): void {
    const bin = this.query.bins[b];
    for (let count = Math.floor((this.below - cost) / bin.price); count > 0 && this.budget.spend(); count--) {
      this.#supply(b, count);
      if (this.#isAffordable(cost + count * bin.price, b + 1)) {
        this.#counts.push([bin, count]);
        this.extend(b + 1, cost + count * bin.price, cpu + count * bin.cpu, largestCpu);
        this.#counts.pop();
      }
      this.#supply(b, -count);
    }
  }

  #supply(b: number, count: number): void {
    const { rows } = this.query;
    for (let c = 0; c < rows.length; c++) this.#supplies[c] += count * rows[c][b];
  }

  #isAffordable(cost: number, firstBin: number): boolean {
    return isCheaper(cost + this.#leastToFinish(firstBin), this.below);
  }

  #leastToFinish(firstBin: number): number {
    let least = 0;
    for (let c = 0; c < this.#rates.length; c++) {
      const lack = 1 - ROUNDING - this.#supplies[c];
      if (lack > 0) least = Math.max(least, lack * this.#rates[c][firstBin]);
    }
    return least;
  }
}

/** Without the bins of which even one node is too dear, and dearest first, which prunes the search early. */
function promisingBins({ bins, rows }: FleetQuery, below: number): { bins: Bin[]; rows: Row[] } {
  const rates = rows.map((row) => Math.min(...bins.map(({ price }, b) => price / row[b])));
  const leastWith = (b: number): number =>
    bins[b].price + maxOf(range(rows.length), (c) => (1 - ROUNDING - rows[c][b]) * rates[c]);
  const order = sortBy(
    range(bins.length).filter((b) => isCheaper(leastWith(b), below)),
    (b) => -bins[b].price,
  );
  return { bins: order.map((b) => bins[b]), rows: rows.map((row) => order.map((b) => row[b])) };
}
