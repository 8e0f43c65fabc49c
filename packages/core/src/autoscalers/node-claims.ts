/** Karpenter's own scheduler, which decides what to launch. It binds no pod: kube-scheduler does that later. */

import { increment, minBy, sortBy } from "../model/collections.ts";
import { zoneOf } from "../model/node.ts";
import type { PricedNode } from "../model/priced-node.ts";
import type { Cluster } from "../scheduling/cluster.ts";
import type { Pods } from "../scheduling/placement.ts";
import { CPU, MEMORY } from "../scheduling/roster.ts";
import type { Offering, Shelf } from "./node-pools.ts";

/** A planned node. */
export interface NodeClaim {
  /** The number of its stand-in in the cluster. */
  n: number;
  shelf: Shelf;
  /** Every type that still holds its pods, the cheapest first. */
  offerings: Offering[];
  requests: number[];
  podCount: number;
  workloads: Set<number>;
}

export interface ClaimRequest {
  pods: Pods;
  /** The nodes to try first, in order. */
  existing: number[];
  shelves: Shelf[];
  /** Set for a consolidation, which fails as soon as a pod needs a second new node. */
  replaces?: PricedNode[];
}

export interface Claims {
  claims: NodeClaim[];
  isComplete: boolean;
  steps: number;
}

/** The work of placing a pod, beyond examining nodes. */
const STEPS_PER_POD = 40;

/** Leaves the cluster as it found it. */
export function planClaims(cluster: Cluster<PricedNode>, request: ClaimRequest): Claims {
  return new Planner(cluster, request).plan();
}

export function holds({ room, admits }: Offering, claim: NodeClaim, access: number[]): boolean {
  return (
    claim.requests.every((amount, r) => amount <= room[r]) &&
    [...claim.workloads].every((w) => admits[access[w]])
  );
}

class Planner {
  readonly #first: number;
  readonly #claims: NodeClaim[] = [];
  /** An empty claim on each shelf. They also make every zone count in a topology spread, as it does for Karpenter. */
  readonly #blanks: NodeClaim[];
  readonly #moves: [workload: number, node: number][] = [];
  readonly #nodesByZone = new Map<string | undefined, number>();
  #steps = 0;

  constructor(
    private readonly cluster: Cluster<PricedNode>,
    private readonly request: ClaimRequest,
  ) {
    this.#first = cluster.nodes.length;
    this.#blanks = request.shelves.map((shelf) => this.#blank(shelf));
    // A free choice of zone goes to that of the replaced nodes, or else to the one with the fewest new nodes.
    for (const node of request.replaces ?? []) increment(this.#nodesByZone, zoneOf(node), -1);
  }

  plan(): Claims {
    const isComplete = this.#drainQueue();
    for (const [workload, n] of this.#moves) this.cluster.place(workload, n, -1);
    this.cluster.discardFrom(this.#first);
    return { claims: this.#claims, isComplete, steps: this.#steps };
  }

  /** By CPU and then memory, the largest first. A pod that waits for others is tried again after them. */
  #drainQueue(): boolean {
    const { sizes } = this.cluster.roster;
    const { pods, replaces } = this.request;
    const queue = new Map(
      [...pods].sort(([a], [b]) => sizes[b][CPU] - sizes[a][CPU] || sizes[b][MEMORY] - sizes[a][MEMORY]),
    );
    for (let hasPlaced = true; hasPlaced; ) {
      hasPlaced = false;
      for (const [workload, count] of queue) {
        const placed = this.#placeAll(workload, count);
        if (placed < count && replaces && !this.#canOpen(workload)) return false;
        increment(queue, workload, -placed);
        hasPlaced ||= placed > 0;
      }
    }
    return queue.size === 0;
  }

  /** Each pod goes to an existing node, else to the planned node with the fewest pods, else to a new one. */
  #placeAll(workload: number, count: number): number {
    const { cluster } = this;
    const { existing } = this.request;
    const canOpen = this.#canOpen(workload);
    let open: NodeClaim[] | undefined;
    let at = 0;
    for (let placed = 0; placed < count; placed++) {
      const fits = cluster.filter(workload);
      const from = canOpen ? 0 : at;
      for (at = from; at < existing.length && !fits(existing[at]); ) at++;
      this.#steps += at - from + STEPS_PER_POD;
      if (at < existing.length) {
        cluster.place(workload, existing[at]);
        this.#moves.push([workload, existing[at]]);
        continue;
      }

      open ??= this.#claimsWithRoom(workload);
      const tests = cluster.roster.filters[workload].map(({ filter }) => filter.prepare(cluster));
      const accepts = (claim: NodeClaim): boolean =>
        tests.every((test) => test(claim.n)) && this.#hasRoom(claim, workload);
      const index = open.findIndex(accepts);
      const [claim] = index < 0 ? [this.#newClaim(accepts)] : open.splice(index, 1);
      // Those before it refused, and for most rules that is final.
      if (!canOpen) open.splice(0, index < 0 ? open.length : index);
      if (!claim) return placed;
      this.#add(claim, workload);
      const after = open.findIndex(({ podCount }) => podCount >= claim.podCount);
      open.splice(after < 0 ? open.length : after, 0, claim);
    }
    return count;
  }

  #claimsWithRoom(workload: number): NodeClaim[] {
    this.#steps += this.#claims.length;
    return sortBy(
      this.#claims.filter((claim) => this.#hasRoom(claim, workload)),
      ({ podCount }) => podCount,
    );
  }

  #newClaim(accepts: (claim: NodeClaim) => boolean): NodeClaim | undefined {
    if (this.request.replaces && this.#claims.length > 0) return undefined;
    const willing = this.#blanks.filter(accepts);
    const claim = minBy(
      willing.filter(({ shelf }) => shelf.nodePool === willing[0].shelf.nodePool),
      ({ shelf }) => this.#nodesByZone.get(shelf.zone) ?? 0,
    );
    if (!claim) return undefined;
    this.#blanks[this.#blanks.indexOf(claim)] = this.#blank(claim.shelf);
    increment(this.#nodesByZone, claim.shelf.zone);
    this.#claims.push(claim);
    return claim;
  }

  #add(claim: NodeClaim, workload: number): void {
    this.#steps += claim.offerings.length;
    claim.offerings = claim.offerings.filter((offering) => this.#takes(offering, claim, workload));
    for (const [r, amount] of this.cluster.roster.sizes[workload].entries()) claim.requests[r] += amount;
    claim.podCount++;
    claim.workloads.add(workload);
    this.cluster.place(workload, claim.n);
  }

  #hasRoom(claim: NodeClaim, workload: number): boolean {
    // The dearest types are the likeliest to have room.
    for (let i = claim.offerings.length - 1; i >= 0; i--) {
      if (this.#takes(claim.offerings[i], claim, workload)) return true;
    }
    return false;
  }

  #takes({ room, admits }: Offering, { requests }: NodeClaim, workload: number): boolean {
    const { sizes, access } = this.cluster.roster;
    const size = sizes[workload];
    for (let r = 0; r < size.length; r++) if (requests[r] + size[r] > room[r]) return false;
    return admits[access[workload]];
  }

  #canOpen(workload: number): boolean {
    return this.cluster.roster.filters[workload].some(({ filter }) => filter.canOpen);
  }

  #blank(shelf: Shelf): NodeClaim {
    const { cluster } = this;
    return {
      n: cluster.addNode(shelf.standIn),
      shelf,
      offerings: shelf.offerings,
      requests: cluster.roster.resources.map(() => 0),
      podCount: 0,
      workloads: new Set(),
    };
  }
}
