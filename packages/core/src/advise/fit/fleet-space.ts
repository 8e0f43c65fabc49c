/** The fleets that a search may try, and a cheap guess at which of them have room for the scheduler's ways. */
import { groupBy, increment, repeat, sortBy, sumOf } from "../../model/collections.ts";
import { zoneOf } from "../../model/node.ts";
import { type Need, needsOf } from "../../optimize/needs.ts";
import {
  type Bin,
  type Counts,
  isBalanced,
  type Load,
  priceOfCounts,
  typesOf,
} from "../../optimize/problem.ts";
import { isLawful, netPriceOf, usefulBins } from "../../optimize/terms/bin-terms.ts";
import type { FleetQuestion } from "../../optimize/terms/model.ts";
import type { Offer } from "../market/offers.ts";
import { Compilation } from "../plan/compile.ts";
import type { NodeRules } from "../plan/node-rules.ts";
import type { Task } from "../plan/task.ts";
import { unitsOf } from "../plan/units.ts";
import { spreadOverZones, type ZoneNeed, zoneNeedsOf } from "../plan/zoning.ts";

export class FleetSpace {
  readonly bins: Bin[];
  readonly needs: Need[];
  /** Where the task has terms, what a fleet under them must supply and may choose from. */
  readonly question: FleetQuestion | undefined;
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
    const units = unitsOf(mergeShares(loose), market.roster, false);
    this.#compilation = new Compilation(market, units, market.offers, (offer) => market.variantsOf(offer));
    const { demand, bins } = this.#compilation;
    // The scheduler needs more room than the pods do, so a bin is judged as if there were many more of them.
    const ample: Load = new Map(
      Array.from(demand, ([shape, count]) => [{ ...shape, limit: Number.POSITIVE_INFINITY }, 3 * count]),
    );
    const terms = this.#compilation.termsOf(task);
    const useful = new Set(
      [rules.balanced, false].flatMap((balanced) =>
        usefulBins({ ...rules, balanced, demand: ample, bins }, terms),
      ),
    );
    this.bins = bins.filter((bin) => useful.has(bin));
    this.needs = needsOf(demand, bins);
    const enoughNodes = { amount: rules.minNodes, supply: new Map(bins.map((bin) => [bin, 1])), lump: 0 };
    this.question = terms && { ...rules, terms, bins: this.bins, needs: [...this.needs, enoughNodes] };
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
      (balanced && !isBalanced(fleet)) ||
      (this.question && !isLawful(this.question.terms, counts))
    )
      return undefined;
    const nodes = spreadOverZones(
      fleet.map((bin) => this.offerOf(bin)),
      this.#zoneNeeds,
    );
    return zones.every((zone) => nodes.some((node) => zoneOf(node) === zone)) ? nodes : undefined;
  }

  netPriceOf(counts: Counts): number {
    return this.question ? netPriceOf(this.question.terms, counts) : priceOfCounts(counts);
  }

  /** Whether a fleet is lawful, and has credits pay for as much as another does. */
  isAsWellOff(counts: Counts, other: Counts): boolean {
    const terms = this.question?.terms;
    if (!terms) return true;
    const creditOf = (each: Counts): number => priceOfCounts(each) - netPriceOf(terms, each);
    return isLawful(terms, counts) && creditOf(counts) >= creditOf(other) - 1e-9;
  }

  keyOf(counts: Counts): string {
    return String(
      Array.from(counts, ([bin, count]) => `${this.#compilation.bins.indexOf(bin)}x${count}`).sort(),
    );
  }
}

function mergeShares(shares: Task["shares"]): Task["shares"] {
  const groups = groupBy(shares, ({ workload, domain }) => JSON.stringify([workload, domain]));
  return Array.from(groups.values(), (group) => ({ ...group[0], count: sumOf(group, ({ count }) => count) }));
}
