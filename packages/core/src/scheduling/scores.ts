/** The score plugins of kube-scheduler's default profile, with its weights and its integer arithmetic. */
import { getOrCreate, isDefined, sumOf } from "../model/collections.ts";
import { matches } from "../model/labels.ts";
import type { NodeSpec } from "../model/node.ts";
import { MAX_SCORE, type Scorer } from "./ballot.ts";
import type { Roster, Tally } from "./roster.ts";
import { tolerates } from "./rules/taints.ts";
import { spreadScorer } from "./spread-scores.ts";

const WEIGHTS = { taintToleration: 3, nodeAffinity: 2, podAffinity: 2 };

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

/**
 * Least allocated and balanced allocation, each at weight 1. It runs first and starts the totals.
 * Round requests land exactly on whole scores, so the order of operations is the scheduler's own.
 */
function resourceScorer(roster: Roster, workload: number): Scorer {
  const request = roster.sizes[workload];
  const extra = roster.workloads[workload].pod.unrequested;
  return ({ free, allocatable, unrequested }, { size, nodes, totals }) => {
    const stride = request.length;
    const cpu = request[0];
    const memory = request[1];
    const { cpuMillis: extraCpu, memoryBytes: extraMemory } = extra;
    const balanceScale = cpu === 0 && memory === 0 ? 0 : MAX_SCORE;
    for (let i = 0; i < size; i++) {
      const n = nodes[i];
      const at = n * stride;
      const allCpu = allocatable[at];
      const allMemory = allocatable[at + 1];
      const cpuLeft = free[at] - cpu;
      const memoryLeft = free[at + 1] - memory;
      const cpuScore = percentOf(cpuLeft - unrequested[2 * n] - extraCpu, allCpu);
      const memoryScore = percentOf(memoryLeft - unrequested[2 * n + 1] - extraMemory, allMemory);
      const imbalance = Math.abs(shareUsed(cpuLeft, allCpu) - shareUsed(memoryLeft, allMemory)) / 2;
      totals[i] = ((cpuScore + memoryScore) >> 1) + (((1 - imbalance) * balanceScale) | 0);
    }
  };
}

function percentOf(part: number, whole: number): number {
  return part > 0 ? ((part * MAX_SCORE) / whole) | 0 : 0;
}

function shareUsed(left: number, whole: number): number {
  return left > 0 ? (whole - left) / whole : 1;
}

function nodeAffinityScorer(roster: Roster, workload: number): Scorer | undefined {
  const terms = roster.workloads[workload].pod.preferredNodeAffinity;
  if (terms.length === 0) return undefined;
  const matchedWeight = ({ labels }: NodeSpec): number =>
    sumOf(terms, ({ weight, selector }) => (selector.length > 0 && matches(selector, labels) ? weight : 0));
  return nodeScorer(matchedWeight, WEIGHTS.nodeAffinity);
}

/** For each workload. Only of use where some node has a PreferNoSchedule taint. */
export function taintScorersOf({ regular, workloads }: Roster): Scorer[] {
  return regular.map((w) => {
    const { tolerations } = workloads[w].pod;
    const intolerable = ({ taints }: NodeSpec): number =>
      sumOf(taints, (taint) => Number(taint.effect === "PreferNoSchedule" && !tolerates(tolerations, taint)));
    return nodeScorer(intolerable, -WEIGHTS.taintToleration);
  });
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
    for (let i = 0; i < size; i++) {
      least = Math.min(least, raw[i]);
      most = Math.max(most, raw[i]);
    }
    for (let i = 0; i < size && most > least; i++) {
      totals[i] += WEIGHTS.podAffinity * Math.floor(MAX_SCORE * ((raw[i] - least) / (most - least)));
    }
  };
}
