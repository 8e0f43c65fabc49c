/** Cluster Autoscaler in a loop with the scheduler model, until neither has anything left to do. */
import { groupBy, increment, minBy, range, sortBy } from "../model/collections.ts";
import type { PricedNode } from "../model/priced-node.ts";
import { pick, shuffled } from "../model/random.ts";
import { addResources, noResources } from "../model/resources.ts";
import type { AutoscalerSettings } from "../model/snapshot.ts";
import type { Pods } from "../scheduling/placement.ts";
import { estimate } from "./estimate.ts";
import { EXPANDERS, type ExpanderName, type ScaleUpOption } from "./expanders.ts";
import { areSimilar, type NodeGroup } from "./node-groups.ts";
import { isExpendable, isUnderused, scaleDownBlockers, utilizationOf, wouldFit } from "./scale-down.ts";
import { type Outcome, type Scenario, Simulation } from "./simulation.ts";

export interface ClusterAutoscalerSetup extends Scenario {
  groups: NodeGroup[];
  expanders: ExpanderName[];
  settings?: Partial<AutoscalerSettings>;
}

interface Option extends ScaleUpOption {
  group: NodeGroup;
  pods: Pods;
}

const MAX_NODES_PER_SCALE_UP = 1000;
/** Draining can strand a pod, whose new node is drained again. The real one may go on like that for ever. */
const MAX_SCALE_DOWNS = 6;

export function runClusterAutoscaler(setup: ClusterAutoscalerSetup, seed: number): Outcome {
  return new ClusterAutoscaler(setup, seed).settle();
}

export class ClusterAutoscaler {
  readonly simulation: Simulation;
  readonly #settings: Partial<AutoscalerSettings>;
  /** A node without a group is never removed. */
  readonly #groupOf = new Map<PricedNode, NodeGroup>();
  readonly #sizes = new Map<NodeGroup | NodeGroup["limits"], number>();
  #firstScaleUp: PricedNode[] | undefined;

  constructor(
    private readonly setup: ClusterAutoscalerSetup,
    seed: number,
  ) {
    this.simulation = new Simulation(setup, seed);
    this.#settings = setup.settings ?? {};
    for (const group of setup.groups) {
      for (const node of [group.node, ...(group.members ?? [])]) this.#groupOf.set(node, group);
      this.#resize(group, group.members?.length ?? 0);
    }
  }

  settle(): Outcome {
    const { simulation } = this;
    // The cloud creates a new pool at its minimum size. The autoscaler itself never grows one to it.
    for (const [limits, groups] of groupBy(this.setup.groups, (group) => group.limits)) {
      if (this.#sizes.has(limits)) continue;
      for (const node of this.#allot(groups, limits.minSize)) simulation.cluster.addNode(node);
    }
    simulation.schedule();
    for (let scaleDowns = 0; ; scaleDowns++) {
      while (!simulation.mustStop && this.#scaleUp());
      if (simulation.mustStop || scaleDowns === MAX_SCALE_DOWNS || !this.scaleDown()) break;
    }
    return {
      nodes: simulation.nodes,
      pending: simulation.pending,
      firstScaleUp: this.#firstScaleUp ?? [],
      isSettled: !simulation.mustStop,
    };
  }

  /** One scale-up: the nodes that it asks the cloud for. They count towards their groups' sizes from now on. */
  order(pending: Pods): PricedNode[] {
    const option = this.#bestOption(pending);
    return option ? this.#allot(this.#balancedWith(option), option.nodeCount) : [];
  }

  /** False if there is nothing to add, or the new nodes took no pod. */
  #scaleUp(): boolean {
    const { simulation } = this;
    const nodes = this.order(simulation.pending);
    if (nodes.length > 0) this.#firstScaleUp ??= nodes;
    const extra = simulation.topUp([...simulation.nodes, ...nodes], this.#growable());
    for (const node of extra) this.#resize(this.#groupOf.get(node) as NodeGroup, 1);
    if (nodes.length + extra.length === 0) return false;

    const { cluster } = simulation;
    const first = cluster.nodes.length;
    simulation.launch([...nodes, ...extra]);
    return cluster.pods.slice(first).some(({ size }) => size > 0);
  }

  #bestOption(waiting: Pods): Option | undefined {
    const { roster, groups, expanders } = this.setup;
    const { priorities = [], maxNodesTotal = Number.POSITIVE_INFINITY } = this.#settings;
    const { simulation } = this;
    const { cluster } = simulation;
    const pending = new Map([...waiting].filter(([w]) => !isExpendable(roster.workloads[w], this.#settings)));
    if (pending.size === 0) return undefined;

    const limit = Math.min(MAX_NODES_PER_SCALE_UP, maxNodesTotal - cluster.present.length);
    let options = groups
      .filter((group) => this.#headroom(group) > 0)
      .map((group): Option => {
        let headroom = 0;
        for (const peers of groupBy(this.#peersOf(group), ({ limits }) => limits).values())
          headroom += Math.max(0, this.#headroom(peers[0]));
        const { nodeCount, pods } = estimate(cluster, group.node, pending, Math.min(limit, headroom));
        simulation.steps += pending.size * (nodeCount + 1);
        const requests = [...pods].reduce(
          (sum, [w, count]) => addResources(sum, roster.workloads[w].pod.requests, count),
          noResources(),
        );
        return { group, nodeCount, pods, requests };
      })
      .filter(({ nodeCount }) => nodeCount > 0);
    for (const name of expanders) {
      if (options.length > 1)
        options = EXPANDERS[name](options, { clusterSize: cluster.present.length, priorities });
    }
    return options.length > 0 ? pick(options, simulation.random) : undefined;
  }

  /** The other zones of its pool, and similar groups if those are balanced. */
  #peersOf(group: NodeGroup): NodeGroup[] {
    const isPeer = (other: NodeGroup): boolean =>
      other.limits === group.limits ||
      (this.#settings.balanceSimilarNodeGroups === true && areSimilar(other, group));
    return [group, ...this.setup.groups.filter((other) => other !== group && isPeer(other))];
  }

  /** The peers that can take the same pods. */
  #balancedWith({ group, pods }: Option): NodeGroup[] {
    const { cluster } = this.simulation;
    return this.#peersOf(group).filter((peer) => {
      if (peer === group) return true;
      const trial = cluster.addNode(peer.node);
      const takesAll = [...pods.keys()].every((w) => cluster.filter(w)(trial));
      cluster.discardFrom(trial);
      return takesAll;
    });
  }

  /** Each new node goes to the smallest of the groups that has room. */
  #allot(groups: NodeGroup[], count: number): PricedNode[] {
    return range(count).flatMap(() => {
      const group = minBy(
        groups.filter((each) => this.#headroom(each) > 0),
        (each) => this.#sizes.get(each) ?? 0,
      );
      if (group) this.#resize(group, 1);
      return group ? [group.node] : [];
    });
  }

  /**
   * Removes underused nodes whose pods fit elsewhere, the emptiest first. False if there was none.
   * `approve` is asked about each such node, with its pods.
   */
  scaleDown(approve: (n: number, pods: Pods) => boolean = () => true): boolean {
    const { roster, disruptionBudgets = [] } = this.setup;
    const settings = this.#settings;
    if (settings.scaleDownEnabled === false) return false;
    const { simulation } = this;
    const { cluster } = simulation;
    const blockers = scaleDownBlockers(roster, disruptionBudgets, settings);

    let hasRemoved = false;
    for (const n of sortBy(shuffled(cluster.present, simulation.random), (each) =>
      utilizationOf(cluster, each, settings),
    )) {
      const group = this.#groupOf.get(cluster.nodes[n]);
      const isCandidate =
        group &&
        (this.#sizes.get(group.limits) ?? 0) > group.limits.minSize &&
        !cluster.nodes[n].scaleDownDisabled &&
        isUnderused(cluster, n, settings) &&
        ![...cluster.pods[n].keys()].some((w) => blockers.has(w));
      if (!isCandidate || simulation.mustStop) continue;

      const pods = cluster.removeNode(n);
      const needed = new Map([...pods].filter(([w]) => !isExpendable(roster.workloads[w], settings)));
      simulation.steps += cluster.present.length * (needed.size + 1);
      const isUnneeded =
        simulation.topUp(simulation.nodes, [cluster.nodes[n]]).length === 0 && wouldFit(cluster, needed);
      if (!isUnneeded || !approve(n, pods)) {
        cluster.restoreNode(n, pods);
        continue;
      }
      this.#resize(group, -1);
      simulation.schedule(pods);
      hasRemoved = true;
    }
    return hasRemoved;
  }

  #growable(): PricedNode[] {
    return this.setup.groups.filter((group) => this.#headroom(group) > 0).map(({ node }) => node);
  }

  #headroom({ limits }: NodeGroup): number {
    return limits.maxSize - (this.#sizes.get(limits) ?? 0);
  }

  #resize(group: NodeGroup, by: number): void {
    increment(this.#sizes, group, by);
    increment(this.#sizes, group.limits, by);
  }
}
