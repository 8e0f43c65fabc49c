import { groupBy, isDefined } from "../../model/collections.ts";
import { type Counts, priceOfCounts } from "../../optimize/problem.ts";
import type { FleetSpace } from "./fleet-space.ts";
import { refillsOf } from "./refills.ts";

const PREMIUMS = [0.1, 0.5];

/**
 * The packed fleet may use nodes that are too small for the scheduler however many there are. These starts spend
 * somewhat more on each template, on the roomiest types.
 */
export function roomyStarts(space: FleetSpace, packed: Counts): Counts[] {
  return PREMIUMS.map((premium) => {
    let counts = packed;
    for (const entries of groupBy(packed, ([bin]) => space.offerOf(bin).template).values()) {
      const release = new Map(entries);
      counts =
        refillsOf(space, counts, release, priceOfCounts(counts) + premium * priceOfCounts(release), 1)
          .at(0)
          ?.at(0) ?? counts;
    }
    return counts === packed ? undefined : counts;
  }).filter(isDefined);
}
