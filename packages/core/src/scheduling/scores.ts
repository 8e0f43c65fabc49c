/** The score plugins of kube-scheduler's default profile, with its weights and its integer arithmetic. */
import { getOrCreate, isDefined, sumOf } from "../model/collections.ts";
import { HOSTNAME, matches, ZONE } from "../model/labels.ts";
import type { NodeSpec } from "../model/node.ts";
import type { Cluster } from "./cluster.ts";
import type { Roster, Tally } from "./roster.ts";
import { tolerates } from "./rules/taints.ts";
import { spreadConstraints, spreadTally } from "./rules/topology-spread.ts";

/** The feasible nodes for one pod, with a running total and a scratch score for each. */
export interface Ballot {
  size: number;
  nodes: Int32Array;
  totals: Float64Array;
  raw: Float64Array;
}

export type Scorer = (cluster: Cluster, ballot: Ballot) => void;

const MAX_SCORE = 100;
const WEIGHTS = { taintToleration: 3, nodeAffinity: 2, topologySpread: 2, podAffinity: 2 };
/** Pods of these controllers that state no spread get the scheduler's own, as a preference. */
const SPREAD_BY_DEFAULT = new Set(["Deployment", "ReplicaSet", "StatefulSet", "ReplicationController"]);
const DEFAULT_MAX_SKEWS = { [HOSTNAME]: 3, [ZONE]: 5 };

/** For each workload. Use it through `roster.derived`, before any cluster is built: it makes tallies. */
export function scorersOf(roster: Roster): Scorer[][] {
  const attractions = attractionsOf(roster);
  return roster.regular.map((w) =>
    [
      resourceScorer(roster, w),
      spreadScorer(roster, w),
      nodeAffinityScorer(roster, w),
      podAffinityScorer(attractions[w]),
    ].filter(isDefined),
  );
}

/** Least allocated and balanced allocation, each at weight 1. */
function resourceScorer(roster: Roster, workload: number): Scorer {
  const [cpu, memory] = roster.sizes[workload];
  const extra = roster.workloads[workload].pod.unrequested;
  const stride = roster.resources.length;
  const isBestEffort = cpu === 0 && memory === 0;
  return ({ free, allocatable, unrequested }, { size, nodes, totals }) => {
    for (let i = 0; i < size; i++) {
      const n = nodes[i];
      const cpuPercent = MAX_SCORE / allocatable[n * stride];
      const memoryPercent = MAX_SCORE / allocatable[n * stride + 1];
      const cpuLeft = (free[n * stride] - cpu) * cpuPercent;
      const memoryLeft = (free[n * stride + 1] - memory) * memoryPercent;
      const cpuScore = Math.max(0, cpuLeft - (unrequested[2 * n] + extra.cpuMillis) * cpuPercent) | 0;
      const memoryScore =
        Math.max(0, memoryLeft - (unrequested[2 * n + 1] + extra.memoryBytes) * memoryPercent) | 0;
      const balance = isBestEffort ? 0 : (MAX_SCORE - Math.abs(cpuLeft - memoryLeft) / 2) | 0;
      totals[i] += ((cpuScore + memoryScore) >> 1) + balance;
    }
  };
}

function spreadScorer(roster: Roster, workload: number): Scorer | undefined {
  const { kind, pod } = roster.workloads[workload];
  const isDefault = pod.topologySpread.length === 0 && SPREAD_BY_DEFAULT.has(kind);
  const spreads = isDefault
    ? Object.entries(DEFAULT_MAX_SKEWS).map(([key, maxSkew]) => ({
        maxSkew,
        tally: roster.tally(key, roster.siblings(workload)),
      }))
    : spreadConstraints(roster, workload, false).map((each) => ({
        maxSkew: each.maxSkew,
        tally: spreadTally(roster, workload, each),
      }));
  if (spreads.length === 0) return undefined;

  return (cluster, ballot) => {
    const { size, nodes, raw } = ballot;
    raw.fill(0, 0, size);
    for (const { maxSkew, tally } of spreads) {
      const { counts, domains } = cluster.read(tally);
      const weight = Math.log(2 + (tally.topologyKey === HOSTNAME ? size : domainCount(domains, ballot)));
      // A node without the label of a stated constraint is left out, and scores 0.
      const unlabelled = isDefault ? 0 : Number.NaN;
      for (let i = 0; i < size; i++) {
        const domain = domains[nodes[i]];
        raw[i] += domain < 0 ? unlabelled : counts[domain] * weight + maxSkew - 1;
      }
    }
    addSpreadScores(ballot);
  };
}

/** The fewer pods a node's domains have, the higher it scores. */
function addSpreadScores({ size, raw, totals }: Ballot): void {
  let least = Number.POSITIVE_INFINITY;
  let most = 0;
  for (let i = 0; i < size; i++) {
    raw[i] = Math.floor(raw[i] + 0.5);
    if (raw[i] < least) least = raw[i];
    if (raw[i] > most) most = raw[i];
  }
  for (let i = 0; i < size; i++) {
    const score = most === 0 ? MAX_SCORE + raw[i] : (MAX_SCORE * (most + least - raw[i])) / most;
    totals[i] += WEIGHTS.topologySpread * (score | 0);
  }
}

function domainCount(domains: number[], { size, nodes }: Ballot): number {
  const seen: number[] = [];
  for (let i = 0, last = -2; i < size; i++) {
    const domain = domains[nodes[i]];
    if (domain !== last && !seen.includes(domain)) seen.push(domain);
    last = domain;
  }
  return seen.length;
}

function nodeAffinityScorer(roster: Roster, workload: number): Scorer | undefined {
  const terms = roster.workloads[workload].pod.preferredNodeAffinity;
  if (terms.length === 0) return undefined;
  const matchedWeight = ({ labels }: NodeSpec): number =>
    sumOf(terms, ({ weight, selector }) => (selector.length > 0 && matches(selector, labels) ? weight : 0));
  return nodeScorer(matchedWeight, WEIGHTS.nodeAffinity);
}

/** Only of use where some node has a PreferNoSchedule taint. */
export function taintScorer(roster: Roster, workload: number): Scorer {
  const { tolerations } = roster.workloads[workload].pod;
  const intolerable = ({ taints }: NodeSpec): number =>
    sumOf(taints, (taint) => Number(taint.effect === "PreferNoSchedule" && !tolerates(tolerations, taint)));
  return nodeScorer(intolerable, -WEIGHTS.taintToleration);
}

/** Scores a trait of the node alone, as a share of the highest among the feasible nodes. */
function nodeScorer(measure: (node: NodeSpec) => number, weight: number): Scorer {
  const measured = new Map<NodeSpec, number>();
  return (cluster, { size, nodes, totals, raw }) => {
    let most = 0;
    for (let i = 0; i < size; i++) {
      const node = cluster.nodes[nodes[i]];
      raw[i] = getOrCreate(measured, node, () => measure(node));
      most = Math.max(most, raw[i]);
    }
    for (let i = 0; i < size && most > 0; i++) totals[i] += weight * Math.floor((MAX_SCORE * raw[i]) / most);
  };
}

interface Attraction {
  tally: Tally;
  weight: number;
}

/** A pod is drawn or repelled by its own preferences and by those of the pods in place, whose required affinity weighs 1. */
function attractionsOf(roster: Roster): Attraction[][] {
  const attractions = roster.workloads.map((): Attraction[] => []);
  for (const [owner, { pod }] of roster.workloads.entries()) {
    for (const { weight, term } of pod.preferredPodAffinity) {
      attractions[owner].push({ weight, tally: roster.tally(term.topologyKey, roster.matching(term)) });
    }
    for (const { weight, term } of [
      ...pod.preferredPodAffinity,
      ...pod.podAffinity.map((term) => ({ weight: 1, term })),
    ]) {
      const tally = roster.tally(term.topologyKey, [owner]);
      for (const other of roster.matching(term)) attractions[other].push({ weight, tally });
    }
  }
  return attractions;
}

function podAffinityScorer(attractions: Attraction[]): Scorer | undefined {
  if (attractions.length === 0) return undefined;
  return (cluster, { size, nodes, totals, raw }) => {
    raw.fill(0, 0, size);
    for (const { tally, weight } of attractions) {
      const { counts, domains } = cluster.read(tally);
      for (let i = 0; i < size; i++) if (domains[nodes[i]] >= 0) raw[i] += weight * counts[domains[nodes[i]]];
    }
    let least = Number.POSITIVE_INFINITY;
    let most = Number.NEGATIVE_INFINITY;
    for (let i = 0; i < size; i++) [least, most] = [Math.min(least, raw[i]), Math.max(most, raw[i])];
    for (let i = 0; i < size && most > least; i++) {
      totals[i] += WEIGHTS.podAffinity * Math.floor((MAX_SCORE * (raw[i] - least)) / (most - least));
    }
  };
}
