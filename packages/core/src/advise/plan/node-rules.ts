import { hasAccelerator } from "../../model/catalog.ts";
import { groupBy, minBy, unique } from "../../model/collections.ts";
import { ZONE, ZONE_KEYS } from "../../model/labels.ts";
import { instanceTypeOf, type NodeSpec, zoneOf } from "../../model/node.ts";
import type { SearchContext } from "../../optimize/context.ts";
import { type Bin, copiesOn, type FleetRules, isBalanced, type Shape } from "../../optimize/problem.ts";
import { fewestTypes, typeNeeds } from "../../optimize/type-limit.ts";
import { spreadConstraints } from "../../scheduling/rules/topology-spread.ts";
import { DEFAULT_MAX_TYPES, DEFAULT_MIN_NODES } from "../options.ts";
import { Compilation } from "./compile.ts";
import type { Task } from "./task.ts";
import { type Units, unitsOf } from "./units.ts";

/** What a fleet of new nodes must obey besides holding the pods. */
export interface NodeRules extends FleetRules {
  /** 0 where the pods take a node anyway. */
  minNodes: number;
  /** Zones that need a new node. */
  zones: string[];
}

export function nodeRulesOf(context: SearchContext, task: Task): NodeRules {
  const { market, kept, pods } = task;
  const { options } = market;
  const minNodes = options.minNodes ?? DEFAULT_MIN_NODES;
  const isSold = (zone: string): boolean =>
    market.offers.some(({ inZones }) => inZones.some((offer) => zoneOf(offer) === zone));
  const zones = unique([...market.zones.required, ...spreadZones(task)]).filter(
    (zone) => isSold(zone) && !kept.some(({ node }) => zoneOf(node) === zone),
  );
  // Kept nodes may hold every pod and still be too few, or leave one of today's zones empty.
  const needsNoNode = pods.size === 0 && (kept.length === 0 || market.offers.length === 0);
  if (needsNoNode) return { maxTypes: Number.POSITIVE_INFINITY, balanced: false, minNodes: 0, zones: [] };
  const fewest = Math.max(minNodes - kept.length, zones.length);
  return {
    maxTypes: typeLimitOf(context, task, zones),
    // Beside kept nodes, the new ones are not the whole plan.
    balanced: minNodes >= 2 && kept.length === 0,
    minNodes: fewest === 1 && pods.size > 0 ? 0 : fewest,
    zones,
  };
}

/** `--min-nodes`: from 2 up, it also limits the largest node's share of the CPU. */
export function meetsMinNodes(nodes: NodeSpec[], minNodes: number): boolean {
  const cpus = nodes.map(({ allocatable }) => ({ cpu: allocatable.cpuMillis }));
  return nodes.length >= minNodes && (minNodes < 2 || isBalanced(cpus));
}

/** One zone satisfies any skew, but a plan that saves by undoing a spread is not what the spread's author wants. */
function spreadZones({ market, shares }: Task): string[] {
  return shares.flatMap(({ workload, domain }) => {
    const keys = spreadConstraints(market.roster, workload, true).map(({ topologyKey }) => topologyKey);
    return domain.flatMap(([key, zone]) =>
      zone && ZONE_KEYS.includes(key) && keys.includes(key) ? [zone] : [],
    );
  });
}

/** The default leaves room for the types that GPUs and selectors force. No limit goes below what the pods need. */
function typeLimitOf(context: SearchContext, { market, shares }: Task, zones: string[]): number {
  const stated = market.options.maxTypes;
  if (stated === 0) return Number.POSITIVE_INFINITY;
  const units = [
    ...unitsOf(shares, market.roster, false),
    ...placeholders({ minNodes: 0, zones }, market.isZonal),
  ];
  const compilation = new Compilation(
    market,
    units,
    market.offers.flatMap((offer) => market.variantsOf(offer)),
  );
  const { demand, bins } = compilation;
  const fewest = fewestTypes(context.highs, typeNeeds(demand, bins)).length;
  if (stated !== undefined) return Math.max(stated, fewest);

  const ordinary = [
    ...groupBy(
      bins.filter((bin) => !hasAccelerator(compilation.nodeOf(bin).type)),
      ({ type }) => type,
    ).values(),
  ];
  const accesses = unique(Array.from(demand.keys(), ({ access }) => access));
  const admitted = (some: Bin[]): number[] =>
    accesses.filter((access) => some.some(({ admits }) => admits[access]));
  const general = admitted(minBy(ordinary, (some) => -admitted(some).length) ?? []);
  const isForced = (shape: Shape): boolean =>
    !general.includes(shape.access) || !ordinary.some((some) => some.some((bin) => copiesOn(shape, bin) > 0));
  const forced = fewestTypes(
    context.highs,
    typeNeeds(new Map([...demand].filter(([shape]) => isForced(shape))), bins),
  ).length;
  // A change budget may not reach to giving up any of today's types.
  const today =
    market.options.maxChanges === undefined ? [] : unique(market.scope.workers.map(instanceTypeOf));
  return Math.max(DEFAULT_MAX_TYPES + forced, fewest, today.length);
}

/** Weightless units, one to a node, that make the optimizer buy enough nodes, and one in each zone. */
export function placeholders(
  { minNodes, zones }: Pick<NodeRules, "minNodes" | "zones">,
  isZonal: boolean,
): Units[] {
  const oneEach = (count: number, domain: Units["domain"]): Units => ({
    pods: new Map(),
    count,
    domain,
    limit: 1,
  });
  return [
    ...(minNodes > 0 ? [oneEach(minNodes, [])] : []),
    ...(isZonal ? zones.map((zone) => oneEach(1, [[ZONE, zone]])) : []),
  ];
}
