/** `--fit packed`: the optimizer's answer, and the lower bound that every fit reports. */
import { sumOf } from "../../model/collections.ts";
import { zoneOf } from "../../model/node.ts";
import { meetsGoal, type SearchContext } from "../../optimize/context.ts";
import { copiesOn } from "../../optimize/problem.ts";
import { lowerBoundOf, solve } from "../../optimize/solve.ts";
import { checkPlacement } from "../../scheduling/checker.ts";
import { type Placed, podsOf } from "../../scheduling/cluster.ts";
import { constraintsOf } from "../../scheduling/constraints.ts";
import type { Offer } from "../market/offers.ts";
import { Compilation } from "./compile.ts";
import type { Share } from "./domains.ts";
import { type NodeRules, nodeRulesOf, placeholders } from "./node-rules.ts";
import type { Task } from "./task.ts";
import { unitsOf } from "./units.ts";
import { spreadOverZones } from "./zoning.ts";

export interface Packing {
  /** The new nodes. Their pods may break a rule that the optimizer has no exact constraint for, unless `holds`. */
  nodes: Placed<Offer>[];
  holds: boolean;
  /** For the new nodes. */
  lowerBound: number;
  rules: NodeRules;
  /** Whether cautious constraints on hosts cost so much that a search over fleets may do better. */
  isOvercautious?: boolean;
}

const CAUTION_GAP = 0.02;

export function pack(context: SearchContext, task: Task): Packing {
  const { market } = task;
  const constraints = market.roster.derived(constraintsOf);
  const loose = [...task.pods].map(([workload, count]): Share => ({ workload, count, domain: [] }));
  const rules = nodeRulesOf(context, task);
  const compile = (shares: Share[], isCautious: boolean, isZonal: boolean): Compilation<Offer> => {
    const units = [
      ...unitsOf(shares, market.roster, constraints, isCautious),
      ...placeholders(rules, isZonal),
    ];
    return new Compilation(
      market,
      units,
      isZonal ? market.offers.flatMap((offer) => offer.inZones) : market.offers,
    );
  };
  const attempt = (isCautious: boolean, isZonal: boolean): Omit<Packing, "rules"> | undefined => {
    const compilation = compile(task.shares, isCautious, isZonal);
    const { demand, bins } = compilation;
    if ([...demand.keys()].some((shape) => !bins.some((bin) => copiesOn(shape, bin) > 0))) return undefined;
    const solution = solve(context, { demand, bins, ...rules });
    const packed = compilation.placement(solution.nodes);
    const zoned = isZonal
      ? packed.map(({ node }) => node)
      : spreadOverZones(
          packed.map(({ node }) => node),
          [],
        );
    if (!isZonal && !rules.zones.every((zone) => zoned.some((node) => zoneOf(node) === zone)))
      return attempt(isCautious, true);
    const nodes = packed.map(({ pods }, n) => ({ node: zoned[n], pods }));
    return { nodes, holds: passesChecker(task, nodes), lowerBound: solution.lowerBound };
  };

  const cautious = attempt(true, market.isZonal);
  if (cautious && !constraints.isCautious) return { ...cautious, rules };
  const { demand, bins } = compile(loose, false, market.isZonal);
  const lowerBound = lowerBoundOf(context, { demand, bins, ...rules });
  const costOf = ({ nodes }: Pick<Packing, "nodes">): number =>
    sumOf(nodes, ({ node }) => market.costOf(node));
  if (cautious?.holds && (!constraints.bindsHosts || meetsGoal(costOf(cautious), lowerBound, CAUTION_GAP)))
    return { ...cautious, lowerBound, rules };

  const bold = attempt(false, market.isZonal);
  if (!bold) throw new Error("A pod that some node accepts fits no bin");
  const best = cautious?.holds && (!bold.holds || costOf(cautious) <= costOf(bold)) ? cautious : bold;
  return { ...best, lowerBound, rules, isOvercautious: best !== bold && !bold.holds };
}

function passesChecker({ market, kept, pods }: Task, nodes: Placed[]): boolean {
  const expected = podsOf([...kept, { pods }]);
  return (
    checkPlacement(market.cautious, [...kept, ...nodes], { expected, untouched: kept.length }).length === 0
  );
}
