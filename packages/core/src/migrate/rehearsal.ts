/** One run of a migration in the scheduler model, in which each stage can be tried and taken back. */
import { getOrCreate, tally } from "../model/collections.ts";
import { CORDON_TAINT, LEAVING_TAINT, type NodeSpec, type Taint } from "../model/node.ts";
import { type Random, seededRandom } from "../model/random.ts";
import { shuffledPods } from "../scheduling/arrivals.ts";
import { refusal } from "../scheduling/checker.ts";
import type { Cluster } from "../scheduling/cluster.ts";
import type { Pods } from "../scheduling/placement.ts";
import { Scheduler } from "../scheduling/scheduler.ts";
import type { Start } from "./start.ts";

/** A stage as the scheduler sees it. */
export interface Move {
  add: NodeSpec[];
  drain: number[];
}

/** A pod that found no place when its node was drained. */
export interface Failure {
  node: number;
  workload: number;
  /** The rule that keeps it off the nodes with room, if there are any. */
  rule: string | undefined;
  /** The kinds of node that would have taken it. */
  cures: NodeSpec[];
}

const tainted = (node: NodeSpec, taint: Taint): NodeSpec => ({ ...node, taints: [...node.taints, taint] });

/** The nodes before the first stage. Runs share them, and with them the node rules' verdicts. */
export function nodesBefore({ today }: Start, avoided: Iterable<number>): NodeSpec[] {
  const nodes: NodeSpec[] = today.map(({ node }) => node);
  for (const n of avoided) nodes[n] = tainted(nodes[n], LEAVING_TAINT);
  return nodes;
}

export class Rehearsal {
  /** Pods that had no node to begin with, and still have none. */
  waiting: Pods;
  /** In the last stage that was tried. */
  evictions = 0;
  readonly #scheduler: Scheduler;
  readonly #cluster: Cluster;
  readonly #random: Random;
  #undo: (() => void)[] = [];

  constructor({ roster, today, waiting }: Start, nodes: NodeSpec[], seed: number) {
    this.#random = seededRandom(seed);
    const placement = today.map(({ pods }, n) => ({ node: nodes[n], pods }));
    this.#scheduler = new Scheduler(roster, placement, this.#random);
    this.#cluster = this.#scheduler.cluster;
    this.waiting = waiting;
  }

  /** Plays a stage up to the removal of its nodes; `keep` or `takeBack` must follow. Gives one failure for each such node. */
  attempt({ add, drain }: Move, spares: NodeSpec[] = []): Failure[] {
    const cluster = this.#cluster;
    const [firstAdded, { waiting }] = [cluster.nodes.length, this];
    this.#undo.push(() => {
      cluster.discardFrom(firstAdded);
      this.waiting = waiting;
    });
    for (const node of add) cluster.addNode(node);
    if (add.length > 0) this.waiting = tally(this.#schedule(waiting));
    for (const n of drain) this.#cordon(n);

    this.evictions = 0;
    const diagnoses = new Map<number, Omit<Failure, "node">>();
    return drain.flatMap((node) => {
      const pods = new Map(cluster.pods[node]);
      for (const [w, count] of pods) {
        this.#place(w, node, -count);
        this.evictions += count;
      }
      const [w] = this.#schedule(pods);
      return w === undefined ? [] : [{ node, ...getOrCreate(diagnoses, w, () => this.#diagnose(w, spares)) }];
    });
  }

  keep({ drain }: Move): void {
    this.#undo = [];
    for (const n of drain) this.#cluster.removeNode(n);
  }

  takeBack(): void {
    for (const undo of this.#undo.splice(0).reverse()) undo();
  }

  /** Without preemption: a place that another pod has to give up is none. Gives the pods that are left. */
  #schedule(pods: Pods): number[] {
    let pending = shuffledPods(pods, this.#random);
    // A pod may have to wait for its partner, or for a spread to even out.
    for (let before = -1; pending.length !== before; ) {
      before = pending.length;
      const refused = new Set<number>();
      pending = pending.filter((w) => {
        const n = refused.has(w) ? -1 : this.#scheduler.choose(w);
        if (n < 0) refused.add(w);
        else this.#place(w, n, 1);
        return n < 0;
      });
    }
    return pending;
  }

  #place(workload: number, n: number, count: number): void {
    this.#cluster.place(workload, n, count);
    this.#undo.push(() => this.#cluster.place(workload, n, -count));
  }

  /** The node stays a domain for spread constraints. A pod that tolerates the cordon still has to leave in the end. */
  #cordon(n: number): void {
    const cluster = this.#cluster;
    const become = (node: NodeSpec, admission: boolean[]): void => {
      const pods = cluster.removeNode(n);
      [cluster.nodes[n], cluster.admissions[n]] = [node, admission];
      cluster.restoreNode(n, pods);
    };
    const [node, admission] = [cluster.nodes[n], cluster.admissions[n]];
    become(
      tainted(node, CORDON_TAINT),
      admission.map(() => false),
    );
    this.#undo.push(() => become(node, admission));
  }

  #diagnose(workload: number, spares: NodeSpec[]): Omit<Failure, "node"> {
    const cluster = this.#cluster;
    const roomy = cluster.present.find((n) => cluster.hasRoom(workload, n) && cluster.admits(workload, n));
    const cures = spares.filter((spare) => cluster.wouldTake(spare, workload));
    return { workload, rule: roomy === undefined ? undefined : refusal(cluster, workload, roomy), cures };
  }
}
