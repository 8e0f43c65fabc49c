/** Fleets that the search grows until they hold. Each changes the packed fleet, one template after the other. */
import { countsLess, groupBy, increment, minBy } from "../../model/collections.ts";
import { type Counts, priceOfCounts } from "../../optimize/problem.ts";
import type { FleetSpace } from "./fleet-space.ts";
import { Gauge } from "./gauge.ts";
import { refillsOf } from "./refills.ts";

const PREMIUMS = [0.1, 0.5];

/** The packed fleet may use nodes that are too small for the scheduler however many there are. */
export function roomyStarts(space: FleetSpace, packed: Counts): Counts[] {
  return PREMIUMS.flatMap((premium) =>
    replaceTemplates(space, packed, (counts, release) =>
      refillsOf(space, counts, release, priceOfCounts(counts) + premium * priceOfCounts(release), 1)
        .at(0)
        ?.at(0),
    ),
  );
}

/** The scheduler does not sort pods by shape, so where types make up for each other's lacks it strands room on both. */
export function uniformStarts(space: FleetSpace, packed: Counts): Counts[] {
  return replaceTemplates(space, packed, (counts, release) => {
    const rest = countsLess(counts, release);
    const gauge = new Gauge(space, rest, release);
    const fills = gauge
      .options(priceOfCounts(release))
      .map((option) => ({ option, count: gauge.countAlone(option) }))
      .filter(({ option, count }) => Number.isFinite(count) && gauge.roomWith(option, count, option, 0));
    const best = minBy(fills, ({ option, count }) => option.bin.price * count);
    if (best) increment(rest, best.option.bin, best.count);
    return best && rest;
  });
}

/** Empty if nothing was replaced. */
function replaceTemplates(
  space: FleetSpace,
  packed: Counts,
  replace: (counts: Counts, release: Counts) => Counts | undefined,
): Counts[] {
  let counts = packed;
  for (const entries of groupBy(packed, ([bin]) => space.offerOf(bin).template).values())
    counts = replace(counts, new Map(entries)) ?? counts;
  return counts === packed ? [] : [counts];
}
