/** How kube-scheduler finds the nodes that it will score for a pod. */
import { groupBy, maxOf } from "../model/collections.ts";
import { zoneOf } from "../model/node.ts";
import type { Cluster } from "./cluster.ts";

const MIN_NODES_TO_FIND = 100;
/** What a score plugin gives at most, before its weight. */
export const MAX_SCORE = 100;

/** Adds one plugin's weighted scores to the totals. */
export type Scorer = (cluster: Cluster, ballot: Ballot) => void;

/** The feasible nodes for one pod, with a running total and a scratch score for each. It is reused from pod to pod. */
export class Ballot {
  size = 0;
  nodes = new Int32Array(0);
  totals = new Int32Array(0);
  raw = new Int32Array(0);
  /** The nodes in the order in which they are examined. */
  #order: number[] = [];
  #revision = -1;
  #wanted = 0;
  #nextStart = 0;

  /** A hasty ballot stops at the fewest nodes that the real scheduler ever does, however large the cluster. */
  constructor(private readonly isHasty = false) {}

  /**
   * In a large cluster the search stops at a share of the nodes, and the next one starts where it stopped.
   * Returns how many nodes it examined.
   */
  gather(cluster: Cluster, workload: number): number {
    if (this.#revision !== cluster.revision) this.#survey(cluster);
    const { free, admissions, roster } = cluster;
    const { nodes } = this;
    const order = this.#order;
    const wanted = this.#wanted;
    const request = roster.sizes[workload];
    const access = roster.access[workload];
    const stride = request.length;
    const cpu = request[0] || Number.NEGATIVE_INFINITY;
    const memory = request[1] || Number.NEGATIVE_INFINITY;
    const slots = request[2];
    // This loop is most of a fit search, so it spells out `cluster.filter` for pods that need nothing unusual.
    const furtherTest = roster.isPlain[workload] ? undefined : cluster.filter(workload);

    let size = 0;
    let examined = 0;
    let next = this.#nextStart;
    for (; examined < order.length && size < wanted; examined++) {
      const n = order[next];
      if (++next === order.length) next = 0;
      const at = n * stride;
      if (cpu > free[at] || memory > free[at + 1] || slots > free[at + 2] || !admissions[n][access]) continue;
      if (furtherTest === undefined || furtherTest(n)) nodes[size++] = n;
    }
    this.#nextStart = next;
    this.size = size;
    return examined;
  }

  #survey(cluster: Cluster): void {
    const count = cluster.present.length;
    const percent = Math.max(5, 50 - Math.floor(count / 125));
    this.#revision = cluster.revision;
    this.#wanted = Math.max(MIN_NODES_TO_FIND, Math.floor((count * percent) / 100));
    if (this.isHasty) this.#wanted = MIN_NODES_TO_FIND;
    this.#order = count > this.#wanted ? alternatingZones(cluster) : cluster.present;
    this.#nextStart %= count || 1;
    if (this.nodes.length >= count) return;
    const capacity = Math.max(count, 2 * this.nodes.length);
    this.nodes = new Int32Array(capacity);
    this.totals = new Int32Array(capacity);
    this.raw = new Int32Array(capacity);
  }
}

/** One node from each zone in turn, so that a share of the nodes covers every zone. */
function alternatingZones({ present, nodes }: Cluster): number[] {
  const zones = [...groupBy(present, (n) => zoneOf(nodes[n])).values()];
  const order: number[] = [];
  for (let turn = 0, turns = maxOf(zones, ({ length }) => length); turn < turns; turn++) {
    for (const zone of zones) if (turn < zone.length) order.push(zone[turn]);
  }
  return order;
}
