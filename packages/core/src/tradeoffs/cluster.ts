/** Trade-offs for a cluster or manifests. Every plan is one that `advise` gives. */
import type { Advice } from "../advise/advice.ts";
import { type Study, study } from "../advise/advise.ts";
import type { AdviseOptions, Fit } from "../advise/options.ts";
import { portable } from "../compare/portable.ts";
import { optionsOn } from "../compare/side-options.ts";
import { type Catalog, priceSourceOf } from "../model/catalog.ts";
import { minBy, sumOf, unique } from "../model/collections.ts";
import { InputError } from "../model/errors.ts";
import { roundMoney } from "../model/priced-node.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { type Highs, loadSolver } from "../optimize/lp.ts";
import { SolutionMemo } from "../optimize/memo.ts";
import { providerNameOf } from "../size/candidates.ts";
import { explore, type TradeoffHooks } from "./explore.ts";
import type { Outcome, Tradeoffs } from "./result.ts";
import { scaledSnapshot } from "./scaled.ts";
import { valuationOf } from "./shadow-prices.ts";
import { isOfType, outcomeOf, repriced, type Solved, type Subject, type Variation } from "./subject.ts";

/** Fitting to the scheduler takes about ten times longer, and its sampling blurs small differences between plans. */
const DEFAULT_FIT: Fit = "packed";
/** A further provider is only tried if, at the shadow prices, it saves this share. */
const WORTH_A_CLUSTER = 0.01;

/** The first catalog is the cluster's own. The others are the providers that it could move to. */
export async function tradeoffs(
  snapshot: Snapshot,
  catalogs: Catalog[],
  asked: AdviseOptions = {},
  hooks: TradeoffHooks = {},
): Promise<Tradeoffs> {
  const anywhere = { ...asked, fit: asked.fit ?? DEFAULT_FIT, explain: undefined, whyNot: undefined };
  const [catalog, ...others] = catalogs;
  const options =
    others.length > 0 ? { ...anywhere, types: optionsOn(catalog, catalog, asked).types } : anywhere;
  const search = { highs: await loadSolver(), memo: new SolutionMemo(), isOutOfTime: hooks.isOutOfTime };
  const first = await study(snapshot, catalog, { ...options, baselines: [] }, search);
  if (first.advice.demand.pods === 0)
    throw new InputError(
      "The input has no workloads, so there is nothing to trade off. Add the pods or their manifests with -f.",
    );
  const elsewhere = others.map((other) => ({
    snapshot: portable(snapshot, anywhere).snapshot,
    catalog: other,
    options: optionsOn(other, catalog, anywhere),
  }));
  return explore(new Cluster(search, { snapshot, catalog, options }, elsewhere, first), hooks);
}

interface Question {
  snapshot: Snapshot;
  catalog: Catalog;
  options: AdviseOptions;
}

/** The workloads at one provider, and what each of them would cost there. */
interface Site extends Question {
  hourlyCosts: Map<string, number>;
}

class Cluster implements Subject {
  readonly isExact = false;
  readonly headroomPercent: number;
  readonly base: Subject["base"];
  readonly shadowPrices: Subject["shadowPrices"];
  readonly rivals: Subject["rivals"];

  constructor(
    private readonly search: { highs: Highs; memo: SolutionMemo; isOutOfTime?: () => boolean },
    private readonly question: Question,
    private readonly elsewhere: Question[],
    private readonly first: Study,
  ) {
    const { advice, task } = first;
    const plan = outcomeIn(advice, question.catalog);
    if (!plan)
      throw new InputError(
        "The plan keeps nodes whose price is unknown, so costs cannot be compared. Add their prices with --catalog.",
      );
    this.headroomPercent = question.options.headroomPercent ?? 0;
    this.base = {
      prices: [question, ...elsewhere].map(({ catalog }) => priceSourceOf(catalog)),
      fit: question.options.fit ?? DEFAULT_FIT,
      plan,
      currentHourlyCost: advice.current?.hourlyCost ?? null,
      unschedulable: advice.unschedulable,
      assumptions: advice.assumptions,
      warnings: [...advice.warnings, ...elsewhere.flatMap(({ catalog }) => catalog.warnings ?? [])],
    };
    const { shadowPrices, offers } = valuationOf(search.highs, task);
    this.shadowPrices = shadowPrices;
    const provider = providerNameOf(question.catalog);
    this.rivals = offers
      .map(({ instanceType, hourlyPrice }) => ({ provider, instanceType, hourlyPrice }))
      .filter((type) => !plan.pools.some((pool) => isOfType(pool, type)));
  }

  readonly solve = async ({
    factor,
    repriced: change,
    ...limits
  }: Variation): Promise<Solved | undefined> => {
    const { snapshot, catalog, options } = this.question;
    const found = await this.#study(
      {
        snapshot: factor ? scaledSnapshot(snapshot, factor) : snapshot,
        catalog,
        options: { ...options, ...limits, price: repriced([catalog], options, change) },
      },
      factor,
    );
    const outcome = found && outcomeIn(found.advice, catalog);
    if (!outcome) return undefined;
    // Of several, the cheapest that runs every pod is the one to beat.
    const rivals = found.advice.baselines.filter(({ hourlyCost }) => hourlyCost !== null);
    const rival = minBy(rivals, ({ pendingPods, knownHourlyCost }) =>
      pendingPods > 0 ? Number.MAX_VALUE : knownHourlyCost,
    );
    const autoscaler = rival && {
      name: rival.name,
      choices: rival.choices,
      hourlyCost: rival.knownHourlyCost,
      pendingPods: rival.pendingPods,
    };
    return {
      ...outcome,
      autoscaler,
      unschedulablePods: sumOf(found.advice.unschedulable, ({ pods }) => pods),
    };
  };

  async *acrossProviders(): ReturnType<Subject["acrossProviders"]> {
    const sites: Site[] = [];
    for (const question of [this.question, ...this.elsewhere]) {
      const [{ catalog }, isHome] = [question, question === this.question];
      const found = isHome ? this.first : await this.#study(question);
      const alone = { provider: providerNameOf(catalog), region: catalog.region ?? null };
      const plan = found && outcomeIn(found.advice, catalog);
      yield { alone, plan, flags: [] };
      if (found && plan)
        sites.push({ ...question, hourlyCosts: valuationOf(this.search.highs, found.task).hourlyCosts });
    }
    // Providers join in the order of what they save.
    const ids = unique(this.question.snapshot.workloads.map(({ id }) => id));
    const chosen: Site[] = [];
    while (chosen.length < sites.length) {
      const costWith = (site: Site): number =>
        sumOf(ids, (id) => cheapestFor(id, [...chosen, site]).hourlyCosts.get(id) ?? 0);
      const next = minBy(
        sites.filter((site) => !chosen.includes(site)),
        costWith,
      ) as Site;
      if (chosen.length > 0 && costWith(next) > (1 - WORTH_A_CLUSTER) * costWith(chosen[0])) return;
      chosen.push(next);
      if (chosen.length > 1) yield { plan: await this.#split(chosen), flags: [] };
    }
  }

  /** One cluster at each provider, with every workload where it costs least. Undefined if one would get none. */
  async #split(sites: Site[]): Promise<Outcome | undefined> {
    const parts = sites.map((site) => {
      const workloads = site.snapshot.workloads.filter(({ id }) => cheapestFor(id, sites) === site);
      return { ...site, snapshot: { ...site.snapshot, workloads } };
    });
    if (parts.some(({ snapshot }) => snapshot.workloads.length === 0)) return undefined;
    const plans: Outcome[] = [];
    for (const part of parts) {
      const found = await this.#study(part);
      const plan = found && outcomeIn(found.advice, part.catalog);
      if (!plan) return undefined;
      plans.push(plan);
    }
    return outcomeOf(
      roundMoney(sumOf(plans, ({ hourlyCost }) => hourlyCost)),
      plans.flatMap(({ pools }) => pools),
      null,
    );
  }

  /** A plan that leaves out more pods, or falls back to a weaker fit, is cheap for the wrong reason. */
  async #study({ snapshot, catalog, options }: Question, factor?: number): Promise<Study | undefined> {
    const { search, first } = this;
    if (search.isOutOfTime?.()) return undefined;
    const baselines = factor ? options.baselines : [];
    const found = await study(snapshot, catalog, { ...options, baselines }, search).catch(
      (error: unknown) => {
        // A variation may contradict the options. Only at today's demand is a mistake in the baselines' flags sure to be one.
        if (!(error instanceof InputError) || factor === 1) throw error;
      },
    );
    if (!found || found.advice.plan.timedOut || found.advice.plan.fit !== first.advice.plan.fit)
      return undefined;
    const holdsAsMuch = found.advice.unschedulable.every(({ workload, pods }) =>
      first.advice.unschedulable.some((known) => known.workload === workload && pods <= known.pods),
    );
    // More replicas than a workload's own rules allow are left out by plan and autoscaler alike.
    return holdsAsMuch || factor ? found : undefined;
  }
}

function cheapestFor(id: string, sites: Site[]): Site {
  return minBy(sites, ({ hourlyCosts }) => hourlyCosts.get(id) ?? Number.POSITIVE_INFINITY) as Site;
}

function outcomeIn({ plan, current }: Advice, catalog: Catalog): Outcome | undefined {
  if (plan.hourlyCost === null) return undefined;
  const provider = providerNameOf(catalog);
  const pools = plan.pools.map((pool) => ({ ...pool, provider, hourlyPrice: pool.hourlyPrice ?? 0 }));
  return outcomeOf(plan.hourlyCost, pools, current && plan.changes);
}
