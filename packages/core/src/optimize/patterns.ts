/**
 * Column generation over whole node loads, then a dive to a whole number of each. It sees what the flow LP cannot:
 * the room that large pods, GPUs and conflicts leave unusable.
 */
import { getOrCreate, maxOf, sortBy } from "../model/collections.ts";
import { downsize, packGreedily } from "./construct.ts";
import { Budget, meetsGoal, type SearchContext } from "./context.ts";
import { boundOf, type Cut } from "./cuts.ts";
import type { Findings } from "./incumbent.ts";
import { type Filling, roundKnapsack, searchKnapsack, solveKnapsack } from "./knapsack.ts";
import { type Entries, Lp } from "./lp.ts";
import {
  addLoad,
  type Bin,
  type Load,
  type PackedNode,
  type Shape,
  type Values,
  valueOfLoad,
} from "./problem.ts";
import { type Relaxation, relaxKnapsack } from "./relaxed-knapsack.ts";

/** Beyond this, the master LP does not converge in useful time. */
const MAX_PATTERN_SHAPES = 600;

const ROOT_STEPS = 60_000_000;
const DIVE_STEPS = 40_000_000;
const QUICK_SEARCH_STEPS = 3_000;
const DEEP_SEARCH_STEPS = 150_000;
const MIP_STEPS = 1_500_000;
/** In search steps: the work of a relaxation for each shape, and of a master solve for each row squared. */
const RELAX_STEPS = 60;
const MASTER_STEPS = 12;
const PATTERNS_PER_ROUND = 12;
const ROUNDS_PER_DIVE_STEP = 12;
const LP_GOAL = 1e-3;
/** The weight of the best-proven prices when they are mixed with the master's, whose own swing wildly. */
const SMOOTHING = 0.6;

export function solveByPatterns(
  context: SearchContext,
  demand: Load,
  bins: Bin[],
  start: PackedNode[],
  center: Cut,
): Findings {
  if (demand.size > MAX_PATTERN_SHAPES || context.isOutOfTime()) return {};
  return Lp.with(context.highs, (lp) => {
    const master = new Master(
      lp,
      demand,
      maxOf(start, ({ bin }) => bin.price),
    );
    for (const node of start) master.add(node);
    const pricer = new Pricer(context, master, bins, center);
    const cut = pricer.generate(demand, new Budget(ROOT_STEPS), Number.POSITIVE_INFINITY, true);
    const nodes = dive(pricer, master, demand, context);
    const rest = new Map(demand);
    for (const { load } of nodes) addLoad(rest, load, -1);
    return {
      nodes: downsize([...nodes, ...packGreedily(rest, bins, cut.values)], bins),
      cuts: [cut],
      lowerBound: boundOf(cut, demand, bins),
    };
  });
}

/** Fixes the whole part of every pattern, or else the most used one, and prices again for the rest. */
function dive(pricer: Pricer, master: Master, demand: Load, context: SearchContext): PackedNode[] {
  const waiting = new Map(demand);
  const nodes: PackedNode[] = [];
  const budget = new Budget(DIVE_STEPS);
  while (waiting.size > 0 && !context.isOutOfTime()) {
    const used = master.solve().used.filter(({ pattern }) => trimmed(pattern.load, waiting).size > 0);
    const whole = used.filter(({ count }) => count > 1 - 1e-6);
    const before = nodes.length;
    for (const { pattern, count } of whole.length > 0
      ? whole
      : sortBy(used, (each) => -each.count).slice(0, 1)) {
      for (let copy = 0; copy < Math.max(1, Math.floor(count + 1e-6)); copy++) {
        const load = trimmed(pattern.load, waiting);
        if (load.size > 0) nodes.push({ bin: pattern.bin, load });
        addLoad(waiting, load, -1);
      }
    }
    if (nodes.length === before) break;
    master.require(waiting);
    if (waiting.size > 0 && !budget.isSpent) pricer.generate(waiting, budget, ROUNDS_PER_DIVE_STEP, false);
  }
  return nodes;
}

function trimmed(load: Load, waiting: Load): Load {
  const counts = Array.from(
    load,
    ([shape, count]) => [shape, Math.min(count, waiting.get(shape) ?? 0)] as const,
  );
  return new Map(counts.filter(([, count]) => count > 0));
}

class Pricer {
  constructor(
    private readonly context: SearchContext,
    private readonly master: Master,
    private readonly bins: Bin[],
    private center: Cut,
  ) {}

  /** Adds patterns until the master is within reach of the bound. Returns the strongest cut met. */
  generate(demand: Load, budget: Budget, maxRounds: number, mustProve: boolean): Cut {
    let lowerBound = boundOf(this.center, demand, this.bins);
    let [smoothing, effort] = [SMOOTHING, 0];
    for (let round = 0; round < maxRounds && !this.context.isOutOfTime(); round++) {
      const { objective, values: duals } = this.master.solve();
      if (!budget.spend(MASTER_STEPS * demand.size ** 2) || meetsGoal(objective, lowerBound, LP_GOAL)) break;

      const values = new Map(
        Array.from(demand.keys(), (shape) => {
          const proven =
            (this.center.values.get(shape) ?? 0) *
            (lowerBound / valueOfLoad(demand, this.center.values) || 0);
          return [shape, smoothing * proven + (1 - smoothing) * (duals.get(shape) ?? 0)];
        }),
      );
      const fillings = this.#price(demand, values, effort, budget);
      const cut = { values, supply: new Map(fillings.map(({ bin, bound }) => [bin, bound])) };
      const bound = boundOf(cut, demand, this.bins);
      const isStronger = bound > lowerBound * (1 + 1e-6);
      if (isStronger) [lowerBound, this.center] = [bound, cut];

      const useful = fillings.filter(({ bin, load }) => valueOfLoad(load, duals) > bin.price * (1 + 1e-6));
      if (useful.filter((pattern) => this.master.add(pattern)).length > 0) smoothing = SMOOTHING;
      else if (smoothing > 0) smoothing = smoothing > 0.2 ? smoothing / 2 : 0;
      else if (effort < (mustProve ? 2 : 1)) effort++;
      else break;
    }
    return this.center;
  }

  /** Works on the bins whose bound promises most, until the rest cannot matter or there are patterns enough. */
  #price(demand: Load, values: Values, effort: number, budget: Budget): (Filling & { bin: Bin })[] {
    budget.spend(RELAX_STEPS * demand.size * this.bins.length);
    const relaxed = this.bins.map((bin) => ({ bin, relaxation: relaxKnapsack(bin, demand, values) }));
    let found = 0;
    let bestYield = 1;
    return sortBy(relaxed, ({ bin, relaxation }) => -relaxation.bound / bin.price).map(
      ({ bin, relaxation }) => {
        const isWanted = relaxation.bound > bin.price * (found < PATTERNS_PER_ROUND ? 1 : bestYield);
        if (!isWanted) return { bin, load: new Map(), value: 0, bound: relaxation.bound };
        const filling = this.#fill(
          bin,
          relaxation,
          found < PATTERNS_PER_ROUND ? 1 : bestYield,
          effort,
          budget,
        );
        if (filling.value > bin.price) found++;
        bestYield = Math.max(bestYield, filling.value / bin.price);
        return { bin, ...filling };
      },
    );
  }

  #fill(bin: Bin, relaxation: Relaxation, yieldToBeat: number, effort: number, budget: Budget): Filling {
    budget.spend(RELAX_STEPS * relaxation.items.length);
    const filling = budget.lend(effort === 0 ? QUICK_SEARCH_STEPS : DEEP_SEARCH_STEPS, (share) =>
      searchKnapsack(bin, relaxation, roundKnapsack(bin, relaxation), bin.price * yieldToBeat, share),
    );
    const isOpen = filling.value <= bin.price && !meetsGoal(filling.bound, bin.price, LP_GOAL);
    return effort === 2 && isOpen && budget.spend(MIP_STEPS)
      ? solveKnapsack(this.context.highs, bin, relaxation, filling)
      : filling;
  }
}

/** The LP that covers the demand with known patterns. */
class Master {
  readonly #rows = new Map<Shape, number>();
  readonly #patterns: PackedNode[] = [];
  readonly #known = new Map<Bin, Set<string>>();
  readonly #costScale: number;

  constructor(
    private readonly lp: Lp,
    demand: Load,
    typicalPrice: number,
  ) {
    this.#costScale = 1000 / typicalPrice;
    for (const [shape, count] of demand) this.#rows.set(shape, lp.atLeast(count));
  }

  /** False if the pattern is known already. */
  add({ bin, load }: PackedNode): boolean {
    const entries: Entries = sortBy(
      Array.from(load, ([shape, count]): Entries[number] => [this.#rows.get(shape) as number, count]),
      ([row]) => row,
    );
    const known = getOrCreate(this.#known, bin, () => new Set());
    if (known.has(String(entries))) return false;
    known.add(String(entries));
    this.#patterns.push({ bin, load: new Map(load) });
    this.lp.addColumn(bin.price * this.#costScale, entries);
    return true;
  }

  require(demand: Load): void {
    for (const [shape, row] of this.#rows) this.lp.setAtLeast(row, demand.get(shape) ?? 0);
  }

  solve(): { objective: number; values: Values; used: { pattern: PackedNode; count: number }[] } {
    const solution = this.lp.solve();
    if (!solution) throw new Error("HiGHS could not solve the pattern LP");
    const { objective, duals, values } = solution;
    return {
      objective: objective / this.#costScale,
      values: new Map(
        Array.from(this.#rows, ([shape, row]) => [shape, Math.max(0, duals[row]) / this.#costScale]),
      ),
      used: this.#patterns
        .map((pattern, p) => ({ pattern, count: values[p] }))
        .filter(({ count }) => count > 1e-6),
    };
  }
}
