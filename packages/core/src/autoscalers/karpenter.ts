/** Karpenter in a loop with the scheduler model: it provisions for Pending pods, and consolidates while that saves. */

import { sortBy, sumOf, totalOf } from "../model/collections.ts";
import { type PricedNode, roundMoney } from "../model/priced-node.ts";
import { shuffled } from "../model/random.ts";
import { type Pods, podsOf } from "../scheduling/placement.ts";
import { POD_SLOTS } from "../scheduling/roster.ts";
import { frozenByBudgets } from "./eviction.ts";
import { type ClaimRequest, type Claims, holds, planClaims } from "./node-claims.ts";
import { offeringOf, priceOf, type Shelf } from "./node-pools.ts";
import { type Outcome, type Scenario, Simulation } from "./simulation.ts";

export interface KarpenterSetup extends Scenario {
  shelves: Shelf[];
  /** The nodes of the start that it may remove. */
  managed?: Set<PricedNode>;
  /** The share of its nodes that it may disrupt at once. Default: all. */
  disruptionShare?: number;
  /** Whether a node's `consolidateAfter` has passed. Default: it has. */
  isConsolidatable?: (n: number) => boolean;
}

/** Nodes to remove, and at most one to launch before that. */
interface Command {
  candidates: number[];
  replacements: PricedNode[];
}

/** A NodePool's disruption budget, unless it states one. */
export const DEFAULT_DISRUPTION_SHARE = 0.1;

const MAX_MULTI_NODE_BATCH = 100;
/**
 * The scheduler does not put evicted pods where Karpenter meant them to go, so it can churn for ever.
 * A run ends after this many commands in a row, and one more for each node, that reach no new low.
 */
const PATIENCE = 30;

/** Gives the cheapest state that the run passed through with no more pods Pending than it must leave. */
export function runKarpenter(setup: KarpenterSetup, seed: number): Outcome {
  return new Karpenter(setup, seed).settle();
}

export class Karpenter {
  readonly simulation: Simulation;
  readonly #offered: PricedNode[];
  /** The workloads whose pods hold their node. */
  readonly #blockers: Set<number>;
  /** Karpenter tries nodes by name, and names are random. */
  #byName: number[];
  /** The candidates that single-node consolidation has yet to try in this sweep, the next one last. */
  #sweep: number[] = [];
  #singlesBeforeMulti = 0;
  #firstScaleUp: PricedNode[] | undefined;

  constructor(
    private readonly setup: KarpenterSetup,
    seed: number,
  ) {
    const { roster, shelves, disruptionBudgets = [] } = setup;
    this.simulation = new Simulation(setup, seed);
    this.#offered = shelves.flatMap(({ offerings }) => offerings.map(({ node }) => node));
    this.#blockers = new Set([
      ...frozenByBudgets(roster, disruptionBudgets).keys(),
      ...roster.regular.filter((w) => roster.workloads[w].pod.doNotDisrupt),
    ]);
    this.#byName = shuffled(this.simulation.cluster.present, this.simulation.random);
  }

  settle(): Outcome {
    const { simulation } = this;
    simulation.schedule();
    this.#provision();
    const firstScaleUp = this.#firstScaleUp ?? [];
    let best = this.#state();
    for (let stale = 0; stale < PATIENCE + best.nodes.length && !simulation.mustStop; stale++) {
      const command = this.nextCommand();
      if (!command) break;
      this.#execute(command);
      const state = this.#state();
      // A node of unknown price adds nothing to the cost, so the count decides between equals.
      const change =
        state.pendingPods - best.pendingPods ||
        state.cost - best.cost ||
        state.nodes.length - best.nodes.length;
      if (change >= 0) continue;
      best = state;
      stale = -1;
    }
    return { nodes: best.nodes, pending: best.pending, firstScaleUp, isSettled: !simulation.mustStop };
  }

  /** The nodes that it launches for these pods. */
  order(pods: Pods): PricedNode[] {
    return this.#plan({ pods, existing: [] }).claims.map(({ offerings }) => offerings[0].node);
  }

  /** Undefined once nothing is left to consolidate. */
  nextCommand(): Command | undefined {
    return this.#emptyNodes() ?? this.#multiNode() ?? this.#singleNode() ?? this.#newSweep();
  }

  /** Makes a new node known to it, under a random name. */
  register(n: number): void {
    this.#byName.splice(Math.floor(this.simulation.random() * (this.#byName.length + 1)), 0, n);
  }

  /** Removes the nodes, and hands their pods to the scheduler. Returns those pods. */
  drain(candidates: number[]): Pods {
    const { simulation } = this;
    const evicted = podsOf(candidates.map((n) => ({ pods: simulation.cluster.removeNode(n) })));
    this.#byName = this.#byName.filter((n) => !candidates.includes(n));
    this.#sweep = this.#sweep.filter((n) => !candidates.includes(n));
    simulation.schedule(evicted);
    return evicted;
  }

  #state(): Pick<Outcome, "nodes" | "pending"> & { cost: number; pendingPods: number } {
    const { nodes, pending } = this.simulation;
    return {
      nodes,
      pending: new Map(pending),
      cost: roundMoney(sumOf(nodes, priceOf)),
      pendingPods: totalOf(pending),
    };
  }

  /** The scheduler fills the new nodes in its own way, so some pods may need another round. */
  #provision(): void {
    const { simulation } = this;
    const { cluster, random } = simulation;
    while (simulation.pending.size > 0) {
      const nodes = this.order(simulation.pending);
      if (nodes.length === 0) return;
      this.#firstScaleUp ??= nodes;
      const first = cluster.nodes.length;
      const extra = simulation.topUp([...simulation.nodes, ...nodes], this.#offered);
      simulation.launch([...shuffled(nodes, random), ...extra]);
      for (let n = first; n < cluster.nodes.length; n++) this.register(n);
      if (cluster.pods.slice(first).every(({ size }) => size === 0)) return;
    }
  }

  #execute({ candidates, replacements }: Command): void {
    for (const node of replacements) this.register(this.simulation.cluster.addNode(node));
    this.drain(candidates);
    this.#provision();
  }

  #emptyNodes(): Command | undefined {
    const { cluster } = this.simulation;
    const empty = cluster.present.filter((n) => cluster.pods[n].size === 0 && this.#isDisruptable(n));
    for (const n of empty) {
      const command = this.#consolidation([n]);
      if (command) return command;
    }
    return undefined;
  }

  /** A binary search for the longest run of the least disruptive nodes that one node, or none, can replace. */
  #multiNode(): Command | undefined {
    if (this.#singlesBeforeMulti-- > 0) return undefined;
    const { present } = this.simulation.cluster;
    const allowed = Math.ceil(present.length * (this.setup.disruptionShare ?? 1));
    const candidates = this.#candidates().slice(0, Math.min(allowed, MAX_MULTI_NODE_BATCH));
    let best: Command | undefined;
    for (let low = 2, high = candidates.length; low <= high; ) {
      const count = (low + high) >> 1;
      const command = this.#consolidation(candidates.slice(0, count));
      if (command) [best, low] = [command, count + 1];
      else high = count - 1;
    }
    // In a large cluster one command changes little, so a search that failed is not repeated at once.
    if (!best) this.#singlesBeforeMulti = Math.floor(present.length / MAX_MULTI_NODE_BATCH);
    return best;
  }

  /** Goes on where it left off. The real one starts over each time, and mostly meets the same refusals. */
  #singleNode(): Command | undefined {
    for (let n = this.#sweep.pop(); n !== undefined && !this.simulation.mustStop; n = this.#sweep.pop()) {
      const command = this.#isDisruptable(n) && this.#consolidation([n]);
      if (command) return command;
    }
    return undefined;
  }

  /** It has settled once a whole sweep, with no short cut, finds nothing to do. */
  #newSweep(): Command | undefined {
    this.#sweep = this.#candidates().reverse();
    this.#singlesBeforeMulti = 0;
    return this.#multiNode() ?? this.#singleNode();
  }

  /** Those with the fewest pods first, and among equals the oldest. */
  #candidates(): number[] {
    const { allocatable, free, pods, present, roster } = this.simulation.cluster;
    const slotsAt = (n: number): number => n * roster.resources.length + POD_SLOTS;
    this.simulation.steps += 20 * present.length;
    return sortBy(
      present.filter((n) => pods[n].size > 0 && this.#isDisruptable(n)),
      (n) => allocatable[slotsAt(n)] - free[slotsAt(n)],
    );
  }

  #isDisruptable(n: number): boolean {
    const { nodes, pods } = this.simulation.cluster;
    const { start, managed, isConsolidatable } = this.setup;
    if (isConsolidatable?.(n) === false) return false;
    if (n < start.length && !managed?.has(nodes[n])) return false;
    return this.#blockers.size === 0 || ![...pods[n].keys()].some((w) => this.#blockers.has(w));
  }

  /** Possible if the candidates' pods fit on the other nodes and at most one new one, which costs less. */
  #consolidation(candidates: number[]): Command | undefined {
    const { simulation } = this;
    const { cluster } = simulation;
    const { roster } = cluster;
    const replaces = candidates.map((n) => cluster.nodes[n]);
    const removed = candidates.map((n) => ({ n, pods: cluster.removeNode(n) }));
    const gone = new Set(candidates);
    const existing = this.#byName.filter((n) => !gone.has(n));
    const { claims, isComplete } = this.#plan({ pods: podsOf(removed), existing, replaces });
    const replacements = claims.map(({ offerings }) => offerings[0].node);
    if (isComplete)
      replacements.push(...simulation.topUp([...simulation.nodes, ...replacements], this.#offered));
    for (const { n, pods } of removed) cluster.restoreNode(n, pods);
    simulation.steps += sumOf(removed, ({ pods }) => existing.length + 50 * pods.size);

    if (!isComplete || replacements.length > 1) return undefined;
    if (replacements.length === 0) return { candidates, replacements };
    // Spot-to-spot consolidation is off by default.
    if ([...replaces, ...replacements].every(({ capacityType }) => capacityType === "spot")) return undefined;
    // A candidate that could itself be the replacement should stay, so a new node must be cheaper than that one.
    const wouldDo = replaces.filter((node) =>
      claims.every((claim) => holds(offeringOf(roster, node), claim, roster.access)),
    );
    const limit = Math.min(sumOf(replaces, priceOf), ...wouldDo.map(priceOf));
    return priceOf(replacements[0]) < limit - 1e-9 ? { candidates, replacements } : undefined;
  }

  #plan(request: Omit<ClaimRequest, "shelves">): Claims {
    const result = planClaims(this.simulation.cluster, { ...request, shelves: this.setup.shelves });
    this.simulation.steps += result.steps;
    return result;
  }
}
