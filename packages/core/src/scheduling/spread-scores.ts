/** The PodTopologySpread score: the fewer like pods a node's domains have, the higher it scores. */
import { HOSTNAME, labelOf, ZONE } from "../model/labels.ts";
import { TEMPLATE_HASH } from "../model/workload.ts";
import { type Ballot, MAX_SCORE, type Scorer } from "./ballot.ts";
import type { Roster } from "./roster.ts";
import { spreadConstraints, spreadTally } from "./rules/topology-spread.ts";

const WEIGHT = 2;
/** Pods of these controllers that state no spread get the scheduler's own, as a preference. */
const SPREAD_BY_DEFAULT = new Set(["Deployment", "ReplicaSet", "StatefulSet", "ReplicationController"]);
const DEFAULT_HOST_SKEW = 3;
const DEFAULT_ZONE_SKEW = 5;
/** The crowding of a node that takes no part, and scores 0. */
const LEFT_OUT = -1;

export function spreadScorer(roster: Roster, workload: number): Scorer | undefined {
  const { kind, pod } = roster.workloads[workload];
  if (pod.topologySpread.some(({ required }) => !required)) return statedScorer(roster, workload);
  const hasDefaults = pod.topologySpread.length === 0 && SPREAD_BY_DEFAULT.has(kind);
  return hasDefaults ? defaultScorer(roster, workload) : undefined;
}

/** Spreads the pods of one revision over hosts, and over zones where nodes have them. */
function defaultScorer(roster: Roster, workload: number): Scorer {
  const revisionOf = (w: number): string | undefined =>
    labelOf(roster.workloads[w].pod.labels, TEMPLATE_HASH);
  const peers = roster.siblings(workload).filter((w) => revisionOf(w) === revisionOf(workload));
  const hostTally = roster.tally(HOSTNAME, peers);
  const zoneTally = roster.tally(ZONE, peers);

  return (cluster, ballot) => {
    const { size, nodes, raw } = ballot;
    const { counts: byHost } = cluster.read(hostTally);
    const { counts: byZone, domains: zones } = cluster.read(zoneTally);
    const hostWeight = podWeight(size);
    const zoneWeight = podWeight(domainCount(zones, nodes, size));
    for (let i = 0; i < size; i++) {
      const n = nodes[i];
      const zone = zones[n];
      const inZone = zone < 0 ? 0 : byZone[zone] * zoneWeight + (DEFAULT_ZONE_SKEW - 1);
      raw[i] = rounded(byHost[n] * hostWeight + (DEFAULT_HOST_SKEW - 1) + inZone);
    }
    addScores(ballot);
  };
}

/** Constraints with `ScheduleAnyway`. A node must have all of their keys to take part. */
function statedScorer(roster: Roster, workload: number): Scorer {
  const constraints = spreadConstraints(roster, workload, false);
  const tallies = constraints.map((constraint) => spreadTally(roster, workload, constraint));

  return (cluster, ballot) => {
    const { size, nodes, raw } = ballot;
    const readings = tallies.map((tally) => cluster.read(tally));
    const entrants: number[] = [];
    for (let i = 0; i < size; i++) {
      raw[i] = 0;
      for (const { domains } of readings) if (domains[nodes[i]] < 0) raw[i] = LEFT_OUT;
      if (raw[i] !== LEFT_OUT) entrants.push(nodes[i]);
    }
    const { length } = entrants;
    const weights = readings.map(({ domains }, c) =>
      podWeight(tallies[c].topologyKey === HOSTNAME ? length : domainCount(domains, entrants, length)),
    );
    for (let i = 0; i < size; i++) {
      if (raw[i] === LEFT_OUT) continue;
      let crowding = 0;
      for (let c = 0; c < readings.length; c++) {
        const { counts, domains } = readings[c];
        crowding += counts[domains[nodes[i]]] * weights[c] + (constraints[c].maxSkew - 1);
      }
      raw[i] = rounded(crowding);
    }
    addScores(ballot);
  };
}

/** A pod weighs more where there are many domains to choose from. */
function podWeight(domains: number): number {
  return Math.log(domains + 2);
}

/** Several times faster than Math.round, and equal to it from 0 up. */
function rounded(value: number): number {
  return (value + 0.5) | 0;
}

/** Turns each node's crowding into its score. */
function addScores({ size, raw, totals }: Ballot): void {
  let most = 0;
  let least = LEFT_OUT;
  for (let i = 0; i < size; i++) {
    const crowding = raw[i];
    if (crowding > most) most = crowding;
    if (least === LEFT_OUT || (crowding < least && crowding !== LEFT_OUT)) least = crowding;
  }
  for (let i = 0; i < size; i++) {
    const crowding = raw[i];
    if (crowding === LEFT_OUT) continue;
    const score = crowding === least ? MAX_SCORE : ((MAX_SCORE * (most + least - crowding)) / most) | 0;
    totals[i] += WEIGHT * score;
  }
}

/** Among the first `size` nodes. Those without the label count as one domain. */
function domainCount(domains: number[], nodes: ArrayLike<number>, size: number): number {
  // Zones are few enough for one bit each.
  let seen = 0;
  for (let i = 0; i < size; i++) {
    const bit = domains[nodes[i]] + 1;
    if (bit >= 30) return new Set(Array.from({ length: size }, (_, each) => domains[nodes[each]])).size;
    seen |= 1 << bit;
  }
  let count = 0;
  for (; seen > 0; seen >>= 1) count += seen & 1;
  return count;
}
