/** `--fit packed`: the optimizer's answer, and the lower bound that every fit reports. */

import { isDefined, minBy } from "../../model/collections.ts";
import { zoneOf } from "../../model/node.ts";
import { mostPaidBy } from "../../model/terms.ts";
import { Budget, meetsGoal, type SearchContext } from "../../optimize/context.ts";
import { deal } from "../../optimize/deal.ts";
import { copiesOn } from "../../optimize/problem.ts";
import { lowerBoundOf, solve } from "../../optimize/solve.ts";
import { solveUnderTerms } from "../../optimize/terms/solve.ts";
import { checkPlacement } from "../../scheduling/checker.ts";
import { constraintsOf } from "../../scheduling/constraints.ts";
import { nodesIn, type Placed } from "../../scheduling/placement.ts";
import type { Offer } from "../market/offers.ts";
import { Compilation } from "./compile.ts";
import { type Share, unboundShares } from "./domains.ts";
import { type NodeRules, nodeRulesOf, placeholders } from "./node-rules.ts";
import { allPodsOf, type Task } from "./task.ts";
import { type Units, unitsOf } from "./units.ts";
import { spreadOverZones, type ZoneNeed, zoneNeedsOf } from "./zoning.ts";

export interface Packing {
  /** The new nodes. Their pods may break a rule that the optimizer has no exact constraint for, unless `holds`. */
  nodes: Placed<Offer>[];
  holds: boolean;
  /** For the new nodes, less what the credits of the task pay. */
  lowerBound: number;
  rules: NodeRules;
  /** Whether cautious constraints on hosts cost so much that a search over fleets may do better. */
  isOvercautious?: boolean;
}

const CAUTION_GAP = 0.02;
const REDEAL_STEPS_PER_NODE = 200_000;

/**
 * First without zones and cautious constraints, which gives the bound and often a fleet that serves as it is.
 * Only otherwise with them: each zone multiplies the bins, and adds nothing but symmetry for most pods.
 */
export function pack(context: SearchContext, task: Task): Packing {
  const { market } = task;
  const packer = new Packer(task, nodeRulesOf(context, task));
  const { rules } = packer;
  const constraints = constraintsOf(market.roster);
  const mayNeedMore = market.isZonal || constraints.isCautious;
  const half = { ...context, effort: context.effort / 2 };

  const loose = packer.solveLoosely(mayNeedMore ? half : context);
  const served = packer.holds(loose.nodes) ? loose.nodes : packer.redeal(loose.nodes);
  if (served) return { nodes: served, holds: true, lowerBound: loose.lowerBound, rules };

  const cautious = packer.solveInZones(half, true);
  const zonalBound = constraints.isCautious ? packer.boundInZones(context) : cautious?.lowerBound;
  const lowerBound = Math.max(loose.lowerBound, zonalBound ?? loose.lowerBound);
  const costOf = (nodes: Placed<Offer>[]): number => market.billFor([...task.kept, ...nodes]);
  const leastCost = market.tariff.leastTotalFor(lowerBound + market.costOfAll(nodesIn(task.kept)));
  const isGoodEnough =
    cautious &&
    packer.holds(cautious.nodes) &&
    (!constraints.bindsHosts || meetsGoal(costOf(cautious.nodes), leastCost, CAUTION_GAP));
  if (isGoodEnough) return { nodes: cautious.nodes, holds: true, lowerBound, rules };

  const bold =
    (market.isZonal || constraints.domainKeys.size > 0 ? packer.solveInZones(half, false) : undefined) ??
    loose;
  const best = minBy(
    [cautious?.nodes, bold.nodes].filter(isDefined).filter((nodes) => packer.holds(nodes)),
    costOf,
  );
  return {
    nodes: best ?? bold.nodes,
    holds: best !== undefined,
    lowerBound,
    rules,
    isOvercautious: best !== undefined && best !== bold.nodes,
  };
}

interface Solved {
  nodes: Placed<Offer>[];
  lowerBound: number;
}

class Packer {
  readonly #loose: Share[];

  constructor(
    private readonly task: Task,
    readonly rules: NodeRules,
  ) {
    this.#loose = unboundShares(task.pods);
  }

  /** A node may hold whatever it could in any zone. */
  solveLoosely(context: SearchContext): Solved {
    const { market } = this.task;
    const compilation = new Compilation(
      market,
      this.#units(this.#loose, false, false),
      market.offers,
      (offer) => market.variantsOf(offer),
    );
    const solved = this.#solve(context, compilation);
    if (!solved) throw new Error("A pod that some node accepts fits no bin");
    return { ...solved, nodes: withZones(solved.nodes, zoneNeedsOf(this.task)) };
  }

  /** The same nodes, with the pods dealt again under every constraint. */
  redeal(placement: Placed<Offer>[]): Placed<Offer>[] | undefined {
    const compilation = new Compilation(
      this.task.market,
      this.#units(this.task.shares, true, false),
      nodesIn(placement),
    );
    const budget = new Budget(REDEAL_STEPS_PER_NODE * Math.min(200, 10 + placement.length));
    const nodes = compilation.placement(deal(compilation.bins, compilation.demand, budget).nodes);
    return this.holds(nodes) ? nodes : undefined;
  }

  /** Undefined if some pods that must share a node fit none. */
  solveInZones(context: SearchContext, isCautious: boolean): Solved | undefined {
    const { market, shares } = this.task;
    const solveWith = (isZonal: boolean): Solved | undefined =>
      this.#solve(context, this.#compile(shares, isCautious, isZonal));
    const solved = solveWith(market.isZonal);
    if (!solved || market.isZonal) return solved;
    const nodes = withZones(solved.nodes, []);
    // The chosen types may not be sold in one of today's zones.
    return this.#coversZones(nodes) ? { ...solved, nodes } : solveWith(true);
  }

  boundInZones(context: SearchContext): number {
    const { demand, bins } = this.#compile(this.#loose, false, this.task.market.isZonal);
    const credited = mostPaidBy(this.task.terms?.credits ?? []);
    return lowerBoundOf(context, { demand, bins, ...this.rules }) - credited;
  }

  holds(nodes: Placed[]): boolean {
    const { market, kept } = this.task;
    const options = { expected: allPodsOf(this.task), untouched: kept.length };
    return (
      this.#coversZones(nodes) && checkPlacement(market.cautious, [...kept, ...nodes], options).length === 0
    );
  }

  #coversZones(nodes: Placed[]): boolean {
    return this.rules.zones.every((zone) => nodes.some(({ node }) => zoneOf(node) === zone));
  }

  #units(shares: Share[], isCautious: boolean, isZonal: boolean): Units[] {
    const { roster } = this.task.market;
    return [...unitsOf(shares, roster, isCautious), ...placeholders(this.rules, isZonal)];
  }

  #compile(shares: Share[], isCautious: boolean, isZonal: boolean): Compilation<Offer> {
    const { market } = this.task;
    return new Compilation(
      market,
      this.#units(shares, isCautious, isZonal),
      isZonal ? market.offers.flatMap(({ inZones }) => inZones) : market.offers,
    );
  }

  #solve(context: SearchContext, compilation: Compilation<Offer>): Solved | undefined {
    const { demand, bins } = compilation;
    if ([...demand.keys()].some((shape) => !bins.some((bin) => copiesOn(shape, bin) > 0))) return undefined;
    const [problem, terms] = [{ demand, bins, ...this.rules }, compilation.termsOf(this.task)];
    const { nodes, lowerBound } = terms ? solveUnderTerms(context, problem, terms) : solve(context, problem);
    return { nodes: compilation.placement(nodes), lowerBound };
  }
}

function withZones(placement: Placed<Offer>[], needs: ZoneNeed[]): Placed<Offer>[] {
  return spreadOverZones(nodesIn(placement), needs).map((node, n) => ({ node, pods: placement[n].pods }));
}
