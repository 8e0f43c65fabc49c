/**
 * Every lower bound comes from cuts. Give each pod any value of 0 or more; if no node of a bin can hold more
 * than `supply`, then the fleet's supplies must add up to the value of all pods.
 */
import { groupBy, isDefined, maxOf, minBy, range, sumOf, unique } from "../model/collections.ts";
import { type Highs, Lp } from "./lp.ts";
import { type Bin, copiesOn, type Load, type Shape, type Values, valueOfLoad } from "./problem.ts";

export interface Cut {
  values: Values;
  /** Proven for the demand that the cut was made for, and so for any part of it. */
  supply: Map<Bin, number>;
}

/** A cut for one demand, scaled so that a fleet's supplies must reach 1. */
export type Row = number[];

export function rowsOf(cuts: Cut[], demand: Load, bins: Bin[]): Row[] {
  return cuts.flatMap(({ values, supply }) => {
    const need = valueOfLoad(demand, values);
    const isKnown = bins.every((bin) => supply.has(bin));
    return need > 0 && isKnown ? [bins.map((bin) => Math.min(1, (supply.get(bin) ?? 0) / need))] : [];
  });
}

/** One cut for each resource. */
export function resourceCuts(demand: Load, bins: Bin[]): Cut[] {
  const cuts = bins[0].capacity.map(
    (_, r): Cut => ({
      values: new Map(Array.from(demand.keys(), (shape) => [shape, shape.size[r]])),
      supply: new Map(),
    }),
  );
  for (const bin of bins) {
    const wanted = bin.capacity.map(() => 0);
    for (const [shape, count] of demand) {
      const copies = Math.min(count, copiesOn(shape, bin));
      for (let r = 0; r < wanted.length; r++) wanted[r] += copies * shape.size[r];
    }
    for (const [r, cut] of cuts.entries()) cut.supply.set(bin, Math.min(bin.capacity[r], wanted[r]));
  }
  return cuts;
}

/** One cut for each of the shapes that are the hardest to place by themselves. */
export function shapeCuts(demand: Load, bins: Bin[]): Cut[] {
  const shapes = [...demand.keys()];
  const fewestNodes = (shape: Shape): number =>
    (demand.get(shape) ?? 0) / maxOf(bins, (bin) => copiesOn(shape, bin));
  const hardestOf = (some: Shape[]): (Shape | undefined)[] => [
    minBy(some, (shape) => -fewestNodes(shape)),
    ...range(bins[0].capacity.length).map((r) => minBy(some, ({ size }) => -size[r])),
  ];
  const limited = shapes.filter(({ limit }) => Number.isFinite(limit));
  const hardest = [...groupBy(shapes, ({ access }) => access).values(), limited].flatMap(hardestOf);
  return unique(hardest.filter(isDefined)).map((shape) => {
    const clique = cliqueAround(shape, demand);
    return {
      values: new Map(clique.map((member) => [member, 1])),
      supply: new Map(bins.map((bin) => [bin, maxOf(clique, (member) => copiesOn(member, bin))])),
    };
  });
}

/** Shapes that all conflict with one another, so that a node holds only one of them. */
function cliqueAround(shape: Shape, demand: Load): Shape[] {
  const clique = [shape];
  for (const other of shape.conflicts) {
    const joins =
      demand.has(other) &&
      other.limit <= shape.limit &&
      clique.every(({ conflicts }) => conflicts.has(other));
    if (joins) clique.push(other);
  }
  return clique;
}

export interface FractionalFleet {
  lowerBound: number;
  /** The bins that it uses. */
  bins: Bin[];
  /** The cuts, mixed in the proportions that prove the bound. */
  cut: Cut;
}

/** The cheapest fractional fleet that satisfies the cuts. */
export function cheapestCover(highs: Highs, allCuts: Cut[], demand: Load, bins: Bin[]): FractionalFleet {
  const cuts = allCuts.filter((cut) => rowsOf([cut], demand, bins).length > 0);
  // Rows are scaled to their largest entry, so that a huge demand does not shrink them out of HiGHS's range.
  const scales = cuts.map(({ supply }) => maxOf(bins, (bin) => supply.get(bin) ?? 0) || 1);
  const solution = Lp.with(highs, (lp) => {
    for (const bin of bins) lp.addColumn(bin.price);
    for (const [c, { values, supply }] of cuts.entries()) {
      lp.atLeast(
        valueOfLoad(demand, values) / scales[c],
        bins.map((bin, b) => [b, (supply.get(bin) ?? 0) / scales[c]]),
      );
    }
    return lp.solve();
  });
  const weights = cuts.map((_, c) => Math.max(0, solution?.duals[c] ?? 0) / scales[c]);
  const mix = (amountIn: (cut: Cut) => number | undefined): number =>
    sumOf(cuts, (cut, c) => weights[c] && weights[c] * (amountIn(cut) ?? 0));
  const cut: Cut = {
    values: new Map(Array.from(demand.keys(), (shape) => [shape, mix(({ values }) => values.get(shape))])),
    supply: new Map(bins.map((bin) => [bin, mix(({ supply }) => supply.get(bin))])),
  };
  return {
    lowerBound: boundOf(cut, demand, bins),
    bins: bins.filter((_, b) => (solution?.values[b] ?? 0) > 1e-9),
    cut,
  };
}

/** What the demand costs if all of it goes on the bin that supplies most for its price. It trusts no solver. */
export function boundOf({ values, supply }: Cut, demand: Load, bins: Bin[]): number {
  const bestYield = maxOf(bins, (bin) => (supply.get(bin) ?? Number.POSITIVE_INFINITY) / bin.price);
  return bestYield > 0 ? valueOfLoad(demand, values) / bestYield : 0;
}
