/** Deals a plan's nodes out to today's pools, so that as few as possible are replaced or added. */
import type { Catalog } from "../../model/catalog.ts";
import { increment, minBy, sumOf, unique } from "../../model/collections.ts";
import { NO_ZONE, typesOf, zonesOf } from "../nodes.ts";
import { Refusal } from "../text/changes.ts";
import { hasCapacityType } from "./change.ts";
import type { Demand, Host } from "./demands.ts";
import { imageChanges } from "./images.ts";

export interface Share {
  demand: Demand;
  host: Host;
  /** Whether the host is taken, so that a copy of it gets these nodes. */
  isSibling: boolean;
  perZone: Map<string, number>;
  count: number;
  /** Where the host's own will not do. */
  zones?: string[];
  /** Whether the cloud may spread the nodes otherwise than the plan does. */
  isLoose: boolean;
}

export interface Terms {
  catalog: Catalog;
  zonesMatter: boolean;
  /** The zones of today's nodes. */
  seenZones: string[];
  /** By NodePool: the types with which Karpenter settles cheapest, which may be more than the plan's. */
  advisedTypes: Map<string, string[]>;
  /** By the plan's pool: the minimum that keeps Cluster Autoscaler near the plan. */
  advisedMinSizes: Map<string, number>;
}

export function sharesOf(demands: Demand[], terms: Terms): Share[] {
  const left = new Map(demands.map((demand) => [demand, withinReach(demand, terms)]));
  const shares: Share[] = [];
  const isTaken = (host: Host): boolean => shares.some((share) => share.host === host);
  while (left.size > 0) {
    const options = [...left].flatMap(([demand, perZone]) =>
      demand.hosts.flatMap((host): Share[] => {
        const isSibling = isTaken(host);
        const spare = demand.hosts.filter(
          (other) => other !== host && other.layout.isSystem && !isTaken(other),
        );
        const taken = obstacle(demand, host, isSibling, terms)
          ? undefined
          : portion(host, demand, less(perZone, spare.length), terms);
        return taken ? [{ demand, host, isSibling, ...taken, count: total(taken.perZone) }] : [];
      }),
    );
    const best = minBy(options, (share) => upheavalOf(share, terms.catalog));
    if (!best) {
      const [[demand, perZone]] = left;
      const [host] = demand.hosts;
      const cause =
        obstacle(demand, host, isTaken(host), terms) ??
        `its zones cannot be set to ${[...perZone.keys()].join(", ")}`;
      throw new Refusal(
        `${host.layout.name.place}: the plan's ${demand.type.name} nodes cannot go in ${host.pool.name}, because ${cause}.`,
      );
    }
    shares.push(best);
    const rest = left.get(best.demand) as Map<string, number>;
    for (const [zone, count] of best.perZone) increment(rest, zone, -count);
    if (rest.size === 0) left.delete(best.demand);
  }
  return shares;
}

function total(perZone: Map<string, number>): number {
  return sumOf(perZone.values(), Number);
}

/** Leaves a node for each system pool that still needs one, as far as there are any to spare. */
function less(perZone: Map<string, number>, spared: number): Map<string, number> {
  const rest = new Map(perZone);
  for (let n = Math.min(spared, total(perZone) - 1); n > 0; n--)
    increment(rest, minBy(rest.keys(), (zone) => -(rest.get(zone) ?? 0)) as string, -1);
  return rest;
}

/** Each weight outranks all that follow it. */
function upheavalOf(
  { demand, host: { pool, layout }, isSibling, zones, count }: Share,
  catalog: Catalog,
): number {
  const costs = [
    isSibling,
    !layout.isSystem !== isSibling,
    !hasCapacityType(pool, demand.capacityType),
    typesOf(pool, catalog)[0]?.name !== demand.type.name,
    zones !== undefined,
    pool.count === 0,
  ];
  return costs.reduce((sum, cost) => 2 * sum + Number(cost), 0) + 1 / (count + 1);
}

function obstacle(
  { type, capacityType }: Demand,
  { pool, layout }: Host,
  isSibling: boolean,
  { catalog }: Terms,
): string | undefined {
  const [part] = layout.parts;
  if (isSibling && part.key === "defaultNodePool")
    return "a cluster has only one default pool. Add a pool, or pass --max-types 1";
  if (capacityType === "spot" && (!layout.capacity || layout.isSystem)) return "it cannot have spot nodes";
  if (layout.isSystem && (type.vcpu < 2 || type.memoryGib < 4 || type.burstable))
    return "a system pool needs 2 vCPUs, 4 GiB and no B series";
  if (!imageChanges(layout, typesOf(pool, catalog)[0], type))
    return `its image is not built for ${type.arch}`;
  return undefined;
}

function reachOf({ pool }: Host, { catalog, seenZones }: Terms): { zones: string[]; isKnown: boolean } {
  const zones = zonesOf(pool, catalog);
  if (pool.zones.length > 0) return { zones, isKnown: true };
  if (!pool.spreads) return { zones, isKnown: false };
  // Zones other than those that we would assume can only come from real nodes.
  if (seenZones.some((zone) => !zones.includes(zone))) return { zones: seenZones, isKnown: true };
  return { zones, isKnown: false };
}

/** Where zones do not matter, nodes move to the zones that their pools already have. */
function withinReach({ perZone, hosts, type }: Demand, terms: Terms): Map<string, number> {
  const reach = unique(hosts.flatMap((host) => reachOf(host, terms).zones)).filter(
    (zone) => !type.missingZones?.includes(zone),
  );
  if (terms.zonesMatter || reach.length === 0) return new Map(perZone);
  const moved = new Map([...perZone].filter(([zone]) => reach.includes(zone)));
  while (total(moved) < total(perZone))
    increment(moved, minBy(reach, (zone) => moved.get(zone) ?? 0) as string);
  return moved;
}

/** The part of the nodes that one pool can be made to run. */
function portion(
  host: Host,
  { type }: Demand,
  perZone: Map<string, number>,
  terms: Terms,
): Pick<Share, "perZone" | "zones" | "isLoose"> | undefined {
  const { layout } = host;
  const { zones, isKnown } = reachOf(host, terms);
  const inside = new Map([...perZone].filter(([zone]) => zones.includes(zone)));
  const count = total(inside);
  const isEven = zones.every((zone) => inside.get(zone) === count / zones.length);
  if (count > 0 && isEven)
    return { perZone: inside, isLoose: !isKnown && zones.length === 1 && perZone.size > 1 };

  const isSold = !zones.some((zone) => type.missingZones?.includes(zone));
  // Gardener wants room for a node in each zone.
  const divides = layout.perZone
    ? count % zones.length === 0
    : layout.format !== "gardener" || count >= zones.length;
  if (count > 0 && !terms.zonesMatter && divides && isSold) return { perZone: inside, isLoose: true };

  // Zones that we only assume are written where the plan depends on them, and on GKE, which can use any.
  const mayName = isKnown || terms.zonesMatter || layout.provider === "gcp";
  const canMove =
    layout.format.startsWith("karpenter") || (layout.zones ? mayName : layout.subnets && count > 0);
  if (!canMove || perZone.has(NO_ZONE)) {
    if (!isKnown) return { perZone, isLoose: true };
    return count > 0 ? { perZone: inside, isLoose: true } : undefined;
  }
  // As many nodes as all of its zones can have alike. The rest go to a sibling with fewer zones.
  const spread = [...(count > 0 ? inside : perZone)];
  const each = Math.min(...spread.map(([, nodes]) => nodes));
  const wanted = spread.map(([zone]) => zone).sort();
  return {
    perZone: new Map(wanted.map((zone) => [zone, each])),
    zones: count > 0 && wanted.length === zones.length ? undefined : wanted,
    isLoose: false,
  };
}
