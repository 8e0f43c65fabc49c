/** Trade-offs for totals. Every plan comes from the exact method of `size`. */
import { type Catalog, priceSourceOf } from "../model/catalog.ts";
import { range, sortBy, sumOf, unique } from "../model/collections.ts";
import { InputError } from "../model/errors.ts";
import { roundMoney } from "../model/priced-node.ts";
import { listOf } from "../model/text.ts";
import type { SearchContext } from "../optimize/context.ts";
import { loadSolver } from "../optimize/lp.ts";
import { simulateAutoscaler } from "../size/autoscaler.ts";
import { type Candidate, providerNameOf } from "../size/candidates.ts";
import { fleetOf, isProven } from "../size/describe.ts";
import { solveExactly } from "../size/exact.ts";
import { solveFractional } from "../size/fractional.ts";
import { assumptionsOf, warningsOf } from "../size/notes.ts";
import { type SizeOptions, WEIGHT_NAMES, type Weights } from "../size/options.ts";
import { type Counts, objectiveOf, type Problem, termsOf, todayOf } from "../size/problem.ts";
import { existingOf, type Setting, settingOf } from "../size/setting.ts";
import { noFleet } from "../size/size.ts";
import { UNITS } from "../size/totals.ts";
import { explore, type TradeoffHooks } from "./explore.ts";
import { type Grid, searchGrid, type Weighted, weightsToTry } from "./grid.ts";
import type { DemandPoint, Outcome, Tradeoffs } from "./result.ts";
import { isOfType, outcomeOf, repriced, type Solved, type Subject, type Variation } from "./subject.ts";

export interface TotalsTradeoffOptions extends Omit<SizeOptions, "method"> {
  /** A single weight among the options stands for a list of one. Only the grid search uses them. */
  grid?: Grid;
}

/** Dozens of searches follow one another, so none may be as stubborn as that of `size`. */
const EFFORT = 0.1;

export async function totalsTradeoffs(
  catalogs: Catalog[],
  { grid: stated, ...asked }: TotalsTradeoffOptions,
  hooks: TradeoffHooks = {},
): Promise<Tradeoffs> {
  const [options, grid]: [SizeOptions, Grid] = [{ ...asked }, { ...stated }];
  for (const name of WEIGHT_NAMES) {
    const value = options[name];
    if (value !== undefined) grid[name] ??= [value];
    options[name] = undefined;
  }
  const context = {
    highs: await loadSolver(),
    effort: EFFORT,
    isOutOfTime: () => hooks.isOutOfTime?.() === true,
  };
  const totals = new Totals(context, settingOf(catalogs, options));
  const weights = weightsToTry(grid, totals.base.plan.hourlyCost, totals.setting.problem.needs);
  return explore(
    totals,
    hooks,
    searchGrid(weights, (each) => totals.weighted(each)),
  );
}

class Totals implements Subject {
  readonly headroomPercent: number;
  readonly base: Subject["base"];
  readonly shadowPrices: Subject["shadowPrices"];
  readonly rivals: Subject["rivals"];
  readonly isExact = true;
  readonly #isProven: boolean;
  /** The autoscaler's: the existing types, or else those of the plan. */
  readonly #pools: Candidate[];

  constructor(
    private readonly context: SearchContext,
    readonly setting: Setting,
  ) {
    const { problem, catalogs } = setting;
    const exact = solveExactly({ ...context, effort: 1 }, problem);
    const { counts } = exact;
    if (!counts) throw noFleet(context, setting, exact);
    this.#isProven = isProven(objectiveOf(problem, counts), exact.lowerBound);
    const existing = existingOf(setting);
    this.#pools = [...(todayOf(problem).size > 0 ? todayOf(problem) : counts).keys()];
    this.headroomPercent = setting.options.headroomPercent ?? 0;
    this.base = {
      prices: catalogs.map(priceSourceOf),
      fit: "totals",
      plan: outcomeIn(setting, counts),
      currentHourlyCost: existing.size > 0 ? fleetOf(setting, existing).hourlyCost : null,
      unschedulable: [],
      assumptions: [
        ...assumptionsOf(setting),
        "The autoscaler gets the demand as equal small pods, and pays for attached disk too.",
      ],
      warnings: warningsOf(setting),
    };

    const relaxed = solveFractional(context.highs, problem);
    this.shadowPrices = problem.needs.map(({ resource, demand }, r) => ({
      resource,
      unit: UNITS[resource],
      demand,
      hourlyPrice: roundMoney(relaxed ? relaxed.multipliers.lower[r] - relaxed.multipliers.upper[r] : 0),
    }));
    const used = this.base.plan.pools;
    this.rivals = sortBy(problem.items, (item) => (relaxed?.reducedCosts.get(item) ?? 0) / item.price)
      .map(({ provider, type, hourlyPrice }) => ({ provider, instanceType: type.name, hourlyPrice }))
      .filter((type) => !used.some((pool) => isOfType(pool, type)));
  }

  readonly solve = async ({
    factor,
    repriced: change,
    ...limits
  }: Variation): Promise<Solved | undefined> => {
    const { catalogs, options } = this.setting;
    const demand = Object.fromEntries(
      Object.entries(options.demand).map(([name, amount]) => [name, amount * (factor ?? 1)]),
    );
    const setting = this.#settingOf({
      ...options,
      ...limits,
      demand,
      price: repriced(catalogs, options, change),
    });
    const found = setting && this.#optimum(setting.problem);
    if (!found) return undefined;
    const autoscaler = factor ? this.#autoscaler(setting.problem) : null;
    return { ...outcomeIn(setting, found.counts), autoscaler, isProven: this.#isProven && found.isProven };
  };

  async *acrossProviders(): ReturnType<Subject["acrossProviders"]> {
    const { setting } = this;
    const { catalogs, problem } = setting;
    const planUnder = (varied: Problem<Candidate>): Outcome | undefined => {
      const counts = this.#optimum(varied)?.counts;
      return counts && outcomeIn(setting, counts);
    };
    yield { plan: this.base.plan, flags: [] };
    for (const maxProviders of range(this.base.plan.providers).slice(1))
      yield { plan: planUnder({ ...problem, maxProviders }), flags: [`--max-providers=${maxProviders}`] };
    for (const catalog of catalogs) {
      const provider = providerNameOf(catalog);
      const items = problem.items.filter((item) => item.provider === provider);
      const leaving = sumOf(problem.items, (item) => (item.provider === provider ? 0 : item.today));
      const hasPlan = this.base.plan.pools.every((pool) => pool.provider === provider);
      const plan = hasPlan
        ? this.base.plan
        : planUnder({ ...problem, items, maxChanges: problem.maxChanges - leaving });
      yield { alone: { provider, region: catalog.region ?? null }, plan, flags: [`--provider=${provider}`] };
    }
  }

  weighted(weights: Weights): Weighted | undefined {
    const setting = settingOf(this.setting.catalogs, { ...this.setting.options, ...weights });
    const counts = this.#optimum(setting.problem)?.counts;
    return counts && { outcome: outcomeIn(setting, counts), metrics: fleetOf(setting, counts).metrics };
  }

  /** Undefined if the variation contradicts the other options. */
  #settingOf(options: SizeOptions): Setting | undefined {
    try {
      return settingOf(this.setting.catalogs, options);
    } catch (error) {
      if (error instanceof InputError) return undefined;
      throw error;
    }
  }

  #optimum(problem: Problem<Candidate>): { counts: Counts<Candidate>; isProven: boolean } | undefined {
    if (this.context.isOutOfTime()) return undefined;
    const { counts, lowerBound } = solveExactly(this.context, problem);
    return counts && { counts, isProven: isProven(objectiveOf(problem, counts), lowerBound) };
  }

  #autoscaler(problem: Problem<Candidate>): DemandPoint["autoscaler"] {
    const pools = problem.items.filter((item) =>
      this.#pools.some(
        ({ provider, type, capacityType }) =>
          provider === item.provider && type.name === item.type.name && capacityType === item.capacityType,
      ),
    );
    const { counts, pendingPods } = simulateAutoscaler(problem, pools);
    return {
      name: "cluster-autoscaler",
      choices: `pools of ${listOf(unique(pools.map(({ type }) => type.name)), 6)}`,
      hourlyCost: roundMoney(termsOf(problem, counts).cost),
      pendingPods,
    };
  }
}

function outcomeIn(setting: Setting, counts: Counts<Candidate>): Outcome {
  const { hourlyCost, pools, metrics } = fleetOf(setting, counts);
  return outcomeOf(hourlyCost, pools, existingOf(setting).size > 0 ? metrics.changes : null);
}
