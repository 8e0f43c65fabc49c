/** A model of kube-scheduler with its default profile: filter, score, break ties at random, and preempt. */
import { sortBy } from "../model/collections.ts";
import type { NodeSpec } from "../model/node.ts";
import type { Random } from "../model/random.ts";
import { Cluster, type Placed } from "./cluster.ts";
import { findPreemption } from "./preemption.ts";
import type { Roster } from "./roster.ts";
import { type Ballot, type Scorer, scorersOf, taintScorer } from "./scores.ts";

const MIN_NODES_TO_FIND = 100;
/** The work of placing a pod, beyond examining nodes. */
const STEPS_PER_POD = 20;

export class Scheduler<N extends NodeSpec = NodeSpec> {
  readonly cluster: Cluster<N>;
  /** Pods evicted so far to make room. Their controllers replace them. */
  preemptions = 0;
  /** Nodes examined so far, as a measure of work. */
  steps = 0;
  readonly #scorers: Scorer[][];
  readonly #lowestPriority: number;
  #ballot = emptyBallot(0);
  #nextStart = 0;
  #placements = 0;
  #softTaints = { checkedNodes: 0, found: false };

  constructor(
    roster: Roster,
    placement: Placed<N>[],
    private readonly random: Random,
  ) {
    this.#scorers = roster.derived(scorersOf);
    this.#lowestPriority = roster.derived(lowestPriority);
    this.cluster = new Cluster(roster, placement);
  }

  /** Places pods as they arrive, one entry for each, and retries the rest while that helps. Returns those left Pending. */
  run(arrivals: Iterable<number>): number[] {
    const { workloads } = this.cluster.roster;
    const refusedAt = new Map<number, number>();
    let pending = this.#pass(arrivals, refusedAt);
    while (pending.some((w) => refusedAt.get(w) !== this.#chances(w))) {
      pending = this.#pass(
        sortBy(pending, (w) => -workloads[w].pod.priority),
        refusedAt,
      );
    }
    return pending;
  }

  /** The node that the pod would go to as things stand, or -1. */
  choose(workload: number): number {
    const ballot = this.#feasibleNodes(workload);
    const { size, nodes, totals } = ballot;
    if (size <= 1) return size === 1 ? nodes[0] : -1;

    totals.fill(0, 0, size);
    for (const scorer of this.#scorers[workload]) scorer(this.cluster, ballot);
    if (this.#hasSoftTaints()) taintScorer(this.cluster.roster, workload)(this.cluster, ballot);
    let best = 0;
    for (let i = 1, ties = 1; i < size; i++) {
      if (totals[i] > totals[best]) {
        best = i;
        ties = 1;
      } else if (totals[i] === totals[best] && this.random() * ++ties < 1) best = i;
    }
    return nodes[best];
  }

  /** Grows with each event that could make room for a refused pod of this workload. */
  #chances(workload: number): number {
    return this.cluster.roster.filters[workload].some(({ filter }) => filter.canOpen)
      ? this.#placements
      : this.preemptions;
  }

  #pass(arrivals: Iterable<number>, refusedAt: Map<number, number>): number[] {
    const pending: number[] = [];
    for (const arrival of arrivals) {
      const queue = [arrival];
      for (const workload of queue) {
        const victims =
          refusedAt.has(workload) && refusedAt.get(workload) === this.#chances(workload)
            ? undefined
            : this.#placeOne(workload);
        if (victims) {
          queue.push(...victims);
        } else {
          pending.push(workload);
          refusedAt.set(workload, this.#chances(workload));
        }
      }
    }
    return pending;
  }

  /** Returns the pods that it evicted, or undefined if it stays Pending. */
  #placeOne(workload: number): number[] | undefined {
    const { cluster } = this;
    const { priority, preempts } = cluster.roster.workloads[workload].pod;
    let node = this.choose(workload);
    let victims: number[] = [];
    if (node < 0) {
      const preemption =
        preempts && priority > this.#lowestPriority
          ? findPreemption(cluster, workload, this.random)
          : undefined;
      if (!preemption) return undefined;
      ({ node, victims } = preemption);
      for (const victim of victims) cluster.place(victim, node, -1);
      this.preemptions += victims.length;
      this.steps += 100 * Math.min(cluster.present.length, MIN_NODES_TO_FIND);
    }
    cluster.place(workload, node);
    this.#placements++;
    return victims;
  }

  /** In a large cluster the scheduler stops at a share of the nodes, and starts the next search where it stopped. */
  #feasibleNodes(workload: number): Ballot {
    const { present } = this.cluster;
    const count = present.length;
    if (this.#ballot.nodes.length < count) this.#ballot = emptyBallot(2 * count);
    const wanted = Math.max(
      MIN_NODES_TO_FIND,
      Math.floor((count * Math.max(5, 50 - Math.floor(count / 125))) / 100),
    );
    const isFeasible = this.cluster.filter(workload);
    const { nodes } = this.#ballot;
    let size = 0;
    let at = this.#nextStart % (count || 1);
    let examined = 0;
    for (; examined < count && size < wanted; examined++) {
      if (isFeasible(present[at])) nodes[size++] = present[at];
      at = at + 1 === count ? 0 : at + 1;
    }
    this.steps += examined + STEPS_PER_POD;
    this.#nextStart = at;
    this.#ballot.size = size;
    return this.#ballot;
  }

  #hasSoftTaints(): boolean {
    const { nodes } = this.cluster;
    const seen = this.#softTaints;
    for (; seen.checkedNodes < nodes.length; seen.checkedNodes++) {
      seen.found ||= nodes[seen.checkedNodes].taints.some(({ effect }) => effect === "PreferNoSchedule");
    }
    return seen.found;
  }
}

function emptyBallot(capacity: number): Ballot {
  return {
    size: 0,
    nodes: new Int32Array(capacity),
    totals: new Float64Array(capacity),
    raw: new Float64Array(capacity),
  };
}

function lowestPriority({ regular, workloads }: Roster): number {
  return regular.reduce((lowest, w) => Math.min(lowest, workloads[w].pod.priority), Number.POSITIVE_INFINITY);
}
