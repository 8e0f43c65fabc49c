/** A unit is what the optimizer packs as one item: a pod, or pods that must share a node. */

import { increment, sumOf } from "../../model/collections.ts";
import { constraintsOf } from "../../scheduling/constraints.ts";
import type { Pods } from "../../scheduling/placement.ts";
import type { Roster } from "../../scheduling/roster.ts";
import type { Share } from "./domains.ts";

export interface Units {
  /** The pods of one unit. Empty for a placeholder that only makes a node exist. */
  pods: Pods;
  count: number;
  domain: Share["domain"];
  /** Units on one node. */
  limit: number;
}

/** With `isCautious`, the cautious constraints apply as well. */
export function unitsOf(shares: Share[], roster: Roster, isCautious: boolean): Units[] {
  const constraints = constraintsOf(roster);
  const limitOf = (w: number): number =>
    Math.min(constraints.limits[w], isCautious ? constraints.cautiousLimits[w] : Number.POSITIVE_INFINITY);
  let all = shares.map(
    ({ workload, count, domain }): Units => ({
      pods: new Map([[workload, 1]]),
      count,
      domain,
      limit: limitOf(workload),
    }),
  );
  for (const [workload, partners] of isCautious ? constraints.colocations : []) {
    // A DaemonSet is on the node already.
    if (partners.some((partner) => roster.isDaemon(partner))) continue;
    all = colocate(all, workload, partners, limitOf);
  }
  return all;
}

/** Attaches the workload's units evenly to its partners' units, or to one another if it is its only partner. */
function colocate(
  all: Units[],
  workload: number,
  partners: number[],
  limitOf: (workload: number) => number,
): Units[] {
  const holdsPartner = ({ pods }: Units): boolean =>
    partners.some((partner) => partner !== workload && pods.has(partner));
  let result = all;
  for (const guests of all.filter((units) => units.pods.has(workload) && !holdsPartner(units))) {
    const hosts = result.filter((units) => holdsPartner(units) && agree(units.domain, guests.domain));
    const rest = result.filter((units) => units !== guests && !hosts.includes(units));
    if (hosts.length > 0) result = [...rest, ...attach(guests, hosts, limitOf)];
    else if (partners.includes(workload))
      result = [...rest, joined({ ...guests, pods: new Map() }, guests, guests.count, 1, limitOf)];
  }
  return result;
}

function attach(guests: Units, hosts: Units[], limitOf: (workload: number) => number): Units[] {
  const hostCount = sumOf(hosts, ({ count }) => count);
  const each = Math.floor(guests.count / hostCount);
  let extra = guests.count % hostCount;
  return hosts.flatMap((host) => {
    const fuller = Math.min(extra, host.count);
    extra -= fuller;
    const parts = [
      joined(host, guests, each + 1, fuller, limitOf),
      joined(host, guests, each, host.count - fuller, limitOf),
    ];
    return parts.filter(({ count }) => count > 0);
  });
}

function joined(
  host: Units,
  guests: Units,
  guestsEach: number,
  count: number,
  limitOf: (workload: number) => number,
): Units {
  const pods = new Map(host.pods);
  for (const [w, each] of guests.pods) increment(pods, w, each * guestsEach);
  const limit = Math.min(...Array.from(pods, ([w, each]) => Math.floor(limitOf(w) / each)));
  return {
    pods,
    count,
    limit,
    domain: guestsEach > 0 ? [...new Map([...host.domain, ...guests.domain])] : host.domain,
  };
}

export function agree(a: Share["domain"], b: Share["domain"]): boolean {
  return a.every(([key, value]) =>
    b.every(([otherKey, otherValue]) => key !== otherKey || value === otherValue),
  );
}
