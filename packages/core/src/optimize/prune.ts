/** Drops bins that no optimal packing needs. */
import { groupBy, sortBy, sumOf, unique } from "../model/collections.ts";
import { type Bin, copiesOn, type Problem, take } from "./problem.ts";

interface Reach {
  bin: Bin;
  /** The capacity that this demand could use at most. */
  usable: number[];
}

/** A bin is needless if one that costs no more can hold whatever it can, and may stand in for it under the fleet's rules. */
export function pruneBins(
  { demand, bins, maxTypes, balanced }: Problem,
  mayReplace?: (better: Bin, bin: Bin) => boolean,
): Bin[] {
  const shapes = [...demand];
  const accesses = unique(shapes.map(([{ access }]) => access));
  const demandCpu = sumOf(shapes, ([{ size }, count]) => size[0] * count);

  const reaches = bins.flatMap((bin): Reach[] => {
    const wanted = bin.capacity.map(() => 0);
    let holdsAny = false;
    for (const [shape, count] of shapes) {
      const copies = Math.min(count, copiesOn(shape, bin));
      holdsAny ||= copies > 0;
      take(wanted, shape, -copies);
    }
    return holdsAny || balanced || mayReplace
      ? [{ bin, usable: bin.capacity.map((amount, r) => Math.min(amount, wanted[r])) }]
      : [];
  });

  const covers = ({ bin: better }: Reach, { bin, usable }: Reach): boolean =>
    better.price <= bin.price &&
    usable.every((amount, r) => better.capacity[r] >= amount) &&
    accesses.every((access) => better.admits[access] || !bin.admits[access]) &&
    (!balanced || better.cpu === bin.cpu || (better.cpu > bin.cpu && 2 * better.cpu <= demandCpu)) &&
    mayReplace?.(better, bin) !== false;

  // Under a type limit a type can only go as a whole, or replacing one of its bins would add a type.
  const ordered = sortBy(
    sortBy(reaches, ({ bin }) => -bin.capacity[1]),
    ({ bin }) => bin.price,
  );
  const groups = groupBy(ordered, ({ bin }) => (Number.isFinite(maxTypes) ? bin.type : bin));
  const kept: Reach[][] = [];
  for (const group of groups.values()) {
    const isCovered = kept.some((others) =>
      group.every((reach) => others.some((other) => covers(other, reach))),
    );
    if (!isCovered) kept.push(group);
  }
  return kept.flat().map(({ bin }) => bin);
}
