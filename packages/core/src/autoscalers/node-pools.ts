/** What Karpenter may launch, arranged so that a planned node can quickly drop the types that no longer fit. */
import { groupBy, minBy, sortBy, sumOf } from "../model/collections.ts";
import { zoneOf } from "../model/node.ts";
import type { PricedNode } from "../model/priced-node.ts";
import type { Roster } from "../scheduling/roster.ts";

export interface Offering {
  node: PricedNode;
  /** After DaemonSets, in the order of `roster.resources`. */
  room: number[];
  /** By access number. */
  admits: boolean[];
}

/** One zone of one NodePool. */
export interface Shelf {
  /** The index of its NodePool. */
  nodePool: number;
  zone: string | undefined;
  /** The cheapest first. */
  offerings: Offering[];
  /** Carries the labels that topology rules see on a planned node, whose type is still open. */
  standIn: PricedNode;
}

/** Each NodePool is a list of the nodes that it allows, in every zone. */
export function shelvesOf(roster: Roster, nodePools: PricedNode[][]): Shelf[] {
  return nodePools.flatMap((nodes, nodePool) =>
    Array.from(groupBy(nodes, zoneOf), ([zone, inZone]): Shelf => {
      const offerings: Offering[] = [];
      for (const node of sortBy(inZone, priceOf)) {
        const offering = offeringOf(roster, node);
        // A type that a cheaper one can always stand in for is never launched.
        if (!offerings.some((cheaper) => covers(cheaper, offering))) offerings.push(offering);
      }
      const { node } = minBy(offerings, ({ admits }) => -sumOf(admits, Number)) as Offering;
      return { nodePool, zone, offerings, standIn: node };
    }),
  );
}

export function offeringOf(roster: Roster, node: PricedNode): Offering {
  return { node, room: roster.roomOn(node), admits: roster.admission(node) };
}

/** Karpenter replaces no node whose price it does not know. */
export function priceOf({ hourlyPrice }: PricedNode): number {
  return hourlyPrice ?? 0;
}

function covers(a: Offering, b: Offering): boolean {
  return (
    a.room.every((amount, r) => amount >= b.room[r]) &&
    a.admits.every((admits, access) => admits || !b.admits[access])
  );
}
