/** What both autoscalers act on: a cluster with the scheduler model and its queue of Pending pods. */
import { increment, isDefined, minBy, sortBy, tally, unique } from "../model/collections.ts";
import { zoneOf } from "../model/node.ts";
import type { PricedNode } from "../model/priced-node.ts";
import { type Random, seededRandom, shuffled } from "../model/random.ts";
import type { DisruptionBudget } from "../model/snapshot.ts";
import type { Cluster } from "../scheduling/cluster.ts";
import { type Placed, type Pods, podList } from "../scheduling/placement.ts";
import type { Roster } from "../scheduling/roster.ts";
import { Scheduler } from "../scheduling/scheduler.ts";

/** The least that a cluster must have, whichever pools supply it. */
export interface Minimum {
  nodes: number;
  /** Each has a node. */
  zones: string[];
}

export interface Scenario {
  roster: Roster;
  start: Placed<PricedNode>[];
  pending: Pods;
  disruptionBudgets?: DisruptionBudget[];
  minimum?: Minimum;
  /** The work that one run may take, in nodes examined. */
  maxSteps?: number;
  isOutOfTime?: () => boolean;
}

export interface Outcome {
  nodes: PricedNode[];
  pending: Pods;
  /** The nodes that the autoscaler asked for first. */
  firstScaleUp: PricedNode[];
  /** False if the run was cut short while the autoscaler was still making progress. */
  isSettled: boolean;
}

export class Simulation {
  readonly random: Random;
  readonly cluster: Cluster<PricedNode>;
  /** In the order of the scheduler's queue. */
  pending: Pods;
  /** The autoscaler's own work. */
  steps = 0;
  readonly #scheduler: Scheduler<PricedNode>;
  readonly #minimum: Minimum;

  constructor(
    private readonly scenario: Scenario,
    seed: number,
  ) {
    this.random = seededRandom(seed);
    this.#scheduler = new Scheduler(scenario.roster, scenario.start, this.random);
    this.#minimum = scenario.minimum ?? { nodes: 0, zones: [] };
    this.cluster = this.#scheduler.cluster;
    this.pending = new Map(shuffled(scenario.pending, this.random));
  }

  get nodes(): PricedNode[] {
    return this.cluster.present.map((n) => this.cluster.nodes[n]);
  }

  get mustStop(): boolean {
    const { maxSteps = Number.POSITIVE_INFINITY, isOutOfTime } = this.scenario;
    return this.steps + this.#scheduler.steps > maxSteps || isOutOfTime?.() === true;
  }

  /** Offers the scheduler the Pending pods, and then those that were just evicted. */
  schedule(evicted: Pods = new Map()): void {
    const queue = [...podList(this.pending), ...shuffled(podList(evicted), this.random)];
    this.steps += queue.length;
    this.pending = tally(this.#scheduler.run(queue));
  }

  /**
   * New nodes become ready one by one, and Pending pods fill each before the next is there.
   * Only those that make up the minimum come together, as they would exist beforehand.
   */
  launch(nodes: PricedNode[]): void {
    const { cluster } = this;
    const { zones, nodes: minNodes } = this.#minimum;
    const zoneLeaders = zones
      .filter((zone) => !cluster.present.some((n) => zoneOf(cluster.nodes[n]) === zone))
      .map((zone) => nodes.findIndex((node) => zoneOf(node) === zone))
      .filter((index) => index >= 0);
    const order = unique([...zoneLeaders, ...nodes.keys()]).map((index) => nodes[index]);
    const together = order.splice(0, Math.max(zoneLeaders.length, minNodes - cluster.present.length));
    for (const node of together) cluster.addNode(node);
    if (together.length > 0) this.schedule();

    const { workloads } = cluster.roster;
    this.pending = new Map(sortBy(this.pending, ([w]) => -workloads[w].pod.priority));
    for (const node of order) this.#fill(cluster.addNode(node));
    this.schedule();
  }

  /** Plans for the Pending pods that these nodes will not take, as if the nodes had arrived. */
  planBeyond<T>(arriving: PricedNode[], plan: (pending: Pods) => T): T {
    const first = this.cluster.nodes.length;
    const pending = new Map(this.pending);
    for (const node of arriving) this.#fill(this.cluster.addNode(node), pending);
    const result = plan(pending);
    this.cluster.discardFrom(first);
    return result;
  }

  /** The cheapest of the choices that would bring these nodes up to the minimum. */
  topUp(nodes: PricedNode[], choices: PricedNode[]): PricedNode[] {
    const cheapest = (some: PricedNode[]): PricedNode | undefined =>
      minBy(some, ({ hourlyPrice }) => hourlyPrice ?? Number.POSITIVE_INFINITY);
    const added = this.#minimum.zones
      .filter((zone) => !nodes.some((node) => zoneOf(node) === zone))
      .map((zone) => cheapest(choices.filter((node) => zoneOf(node) === zone)))
      .filter(isDefined);
    while (nodes.length + added.length < this.#minimum.nodes && choices.length > 0)
      added.push(cheapest(choices) as PricedNode);
    return added;
  }

  /** Every older node has refused these pods, so there is nothing to score. */
  #fill(n: number, pending = this.pending): void {
    const { cluster } = this;
    this.steps += pending.size;
    for (const workload of pending.keys()) {
      while (cluster.hasRoom(workload, n) && pending.has(workload) && cluster.filter(workload)(n)) {
        cluster.place(workload, n);
        increment(pending, workload, -1);
      }
    }
  }
}
