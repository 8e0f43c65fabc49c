/** Cluster Autoscaler in a loop with the scheduler model, until neither has anything left to do. */
import { increment, minBy, sortBy } from "../model/collections.ts";
import type { PricedNode } from "../model/priced-node.ts";
import { pick, type Random, seededRandom, shuffled } from "../model/random.ts";
import { addResources, amountOf, NVIDIA_GPU, noResources } from "../model/resources.ts";
import type { AutoscalerSettings, DisruptionBudget } from "../model/snapshot.ts";
import { shuffledBursts } from "../scheduling/arrivals.ts";
import { countPods, type Placed, type Pods, podList } from "../scheduling/cluster.ts";
import type { Roster } from "../scheduling/roster.ts";
import { Scheduler } from "../scheduling/scheduler.ts";
import { estimate } from "./estimate.ts";
import { blocksClusterAutoscaler, frozenByBudgets, isExpendable, wouldFit } from "./eviction.ts";
import { EXPANDERS, type ExpanderName, type ScaleUpOption } from "./expanders.ts";
import { areSimilar, type NodeGroup } from "./node-groups.ts";

export interface ClusterAutoscalerSetup
  extends Omit<Partial<AutoscalerSettings>, "expanders" | "nodeGroups"> {
  roster: Roster;
  groups: NodeGroup[];
  expanders: ExpanderName[];
  /** The nodes at the start. One without a group is never removed. */
  start: (Placed<PricedNode> & { group?: NodeGroup })[];
  pending: Pods;
  disruptionBudgets: DisruptionBudget[];
}

export interface Settled {
  placement: Placed<PricedNode>[];
  pending: Pods;
}

const MAX_NODES_PER_SCALE_UP = 1000;
const DEFAULT_UTILIZATION_THRESHOLD = 0.5;
/** New nodes become ready one after another, and the scheduler fills the early ones first. Many arrive in this many waves. */
const MAX_WAVES = 64;
/** Draining can strand a pod, whose new node is drained again. The real one may go on like that for ever. */
const MAX_SCALE_DOWNS = 4;
const MAX_SCALE_UPS = 500;

export class ClusterAutoscaler {
  /** In order. */
  readonly scaleUps: ScaleUpOption[] = [];
  readonly #random: Random;
  readonly #scheduler: Scheduler<PricedNode>;
  /** By node number. */
  readonly #groupOf: (NodeGroup | undefined)[];
  readonly #sizes = new Map<NodeGroup | NodeGroup["limits"], number>();
  #pending: number[];

  constructor(
    private readonly setup: ClusterAutoscalerSetup,
    seed: number,
  ) {
    this.#random = seededRandom(seed);
    this.#scheduler = new Scheduler(setup.roster, setup.start, this.#random);
    this.#groupOf = setup.start.map(({ group }) => group);
    for (const group of this.#groupOf) if (group) this.#resize(group, 1);
    this.#pending = this.#scheduler.run(shuffledBursts(setup.pending, this.#random));
  }

  settle(): Settled {
    for (let scaleDowns = 0; ; scaleDowns++) {
      while (this.scaleUps.length < MAX_SCALE_UPS && this.#scaleUp());
      if (scaleDowns === MAX_SCALE_DOWNS || this.setup.scaleDownEnabled === false || !this.#scaleDown())
        break;
    }
    return { placement: this.#scheduler.cluster.placement(), pending: countPods(this.#pending) };
  }

  #scaleUp(): boolean {
    const { roster, groups, expanders, priorities = [] } = this.setup;
    const { cluster } = this.#scheduler;
    const pending = countPods(this.#pending.filter((w) => !isExpendable(roster.workloads[w])));
    if (pending.size === 0) return false;

    let options = groups
      .map((group) => {
        const { nodeCount, pods } = estimate(
          cluster,
          group.node,
          pending,
          Math.min(MAX_NODES_PER_SCALE_UP, this.#headroom(group)),
        );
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
    if (options.length === 0) return false;
    const option = pick(options, this.#random);
    this.scaleUps.push(option);
    this.#grow(option.group, option.nodeCount, option.pods);
    return true;
  }

  /** Each new node goes to the smallest of the balanced groups that can take the same pods. */
  #grow(chosen: NodeGroup, nodeCount: number, pods: Pods): void {
    const { roster, groups, balanceSimilarNodeGroups } = this.setup;
    const { cluster } = this.#scheduler;
    const suits = ({ node }: NodeGroup): boolean => {
      const trial = cluster.addNode(node);
      const takesAll = [...pods.keys()].every(
        (w) => roster.admits(w, node) && (roster.filters[w].length === 0 || cluster.filter(w)(trial)),
      );
      cluster.discardFrom(trial);
      return takesAll;
    };
    const isPeer = (group: NodeGroup): boolean =>
      group.limits === chosen.limits || (balanceSimilarNodeGroups === true && areSimilar(group, chosen));
    const peers = [chosen, ...groups.filter((group) => group !== chosen && isPeer(group) && suits(group))];

    const waveSize = Math.ceil(nodeCount / MAX_WAVES);
    for (let added = 1; added <= nodeCount; added++) {
      const group =
        minBy(
          peers.filter((each) => this.#headroom(each) > 0),
          (each) => this.#sizes.get(each) ?? 0,
        ) ?? chosen;
      this.#groupOf[cluster.addNode(group.node)] = group;
      this.#resize(group, 1);
      if (added % waveSize === 0 || added === nodeCount) this.#pending = this.#scheduler.run(this.#pending);
    }
  }

  /** Removes underused nodes whose pods fit elsewhere, the emptiest first. False if there was none. */
  #scaleDown(): boolean {
    const { roster, disruptionBudgets, skipNodesWithLocalStorage = true } = this.setup;
    const { cluster } = this.#scheduler;
    const threshold = this.setup.scaleDownUtilizationThreshold ?? DEFAULT_UTILIZATION_THRESHOLD;
    const frozen = frozenByBudgets(roster, disruptionBudgets);
    const blocks = (w: number): boolean =>
      frozen.has(w) || blocksClusterAutoscaler(roster.workloads[w], skipNodesWithLocalStorage);

    let hasRemoved = false;
    for (const n of sortBy(shuffled(cluster.present, this.#random), (each) => this.#utilization(each))) {
      const group = this.#groupOf[n];
      const isRemovable =
        group &&
        (this.#sizes.get(group.limits) ?? 0) > group.limits.minSize &&
        !cluster.nodes[n].scaleDownDisabled;
      if (!isRemovable || this.#utilization(n) > threshold || [...cluster.pods[n].keys()].some(blocks))
        continue;
      const pods = cluster.removeNode(n);
      if (
        !wouldFit(
          cluster,
          podList(pods).filter((w) => !isExpendable(roster.workloads[w])),
        )
      ) {
        cluster.restoreNode(n, pods);
        continue;
      }
      this.#resize(group, -1);
      this.#pending.push(...this.#scheduler.run(shuffled(podList(pods), this.#random)));
      hasRemoved = true;
    }
    return hasRemoved;
  }

  /** The larger of the CPU and memory shares; for a GPU node, the GPU share alone. */
  #utilization(n: number): number {
    const { free, allocatable, nodes, roster } = this.#scheduler.cluster;
    const share = (r: number): number =>
      r < 0 ? 0 : 1 - free[n * roster.resources.length + r] / allocatable[n * roster.resources.length + r];
    return amountOf(nodes[n].allocatable, NVIDIA_GPU) > 0
      ? share(roster.resources.indexOf(NVIDIA_GPU))
      : Math.max(share(0), share(1));
  }

  #headroom({ limits }: NodeGroup): number {
    return limits.maxSize - (this.#sizes.get(limits) ?? 0);
  }

  #resize(group: NodeGroup, by: number): void {
    increment(this.#sizes, group, by);
    increment(this.#sizes, group.limits, by);
  }
}
