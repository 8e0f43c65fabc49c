import { getOrCreate, increment } from "../model/collections.ts";
import { HOSTNAME, labelOf } from "../model/labels.ts";
import type { NodeSpec } from "../model/node.ts";
import type { Placed, Pods } from "./placement.ts";
import type { Roster, Tally } from "./roster.ts";

/** A tally as it stands in one cluster. */
export interface Reading {
  /** For each node its domain, or -1 if it lacks the label. A host's domain is the node's number. */
  domains: number[];
  /** By domain. */
  counts: Int32Array;
  total: number;
}

interface Topology {
  domains: number[];
  ids: Map<string | number, number>;
}

/** Nodes and the pods on them, as the checker and the simulators change them. A node keeps its number for good. */
export class Cluster<N extends NodeSpec = NodeSpec> {
  readonly nodes: N[] = [];
  readonly pods: Pods[] = [];
  /** For each node, a run of amounts in the order of `roster.resources`. */
  readonly allocatable: number[] = [];
  readonly free: number[] = [];
  /** For each node, the CPU and memory that scoring assumes for containers without requests. */
  readonly unrequested: number[] = [];
  /** The numbers of the nodes that have not been removed. */
  readonly present: number[] = [];
  /** For each node, the node rules' verdicts by access number. */
  readonly admissions: boolean[][] = [];
  /** Grows whenever a node comes or goes. */
  revision = 0;

  readonly #topologies = new Map<string, Topology>();
  readonly #readings: ((Reading & { topology: Topology }) | undefined)[] = [];
  readonly #eligibleDomains = new Map<Tally, number[]>();

  constructor(
    readonly roster: Roster,
    placement: Placed<N>[] = [],
  ) {
    // All nodes come first, so that each tally is sized once.
    for (const { node } of placement) this.addNode(node);
    for (let n = 0; n < placement.length; n++)
      for (const [workload, count] of placement[n].pods) this.place(workload, n, count);
  }

  /** The node comes with its DaemonSet pods. */
  addNode(node: N): number {
    const n = this.nodes.push(node) - 1;
    const allocatable = this.roster.capacityOf(node);
    this.pods.push(new Map());
    this.allocatable.push(...allocatable);
    this.free.push(...allocatable);
    this.unrequested.push(0, 0);
    this.present.push(n);
    this.admissions.push(this.roster.admission(node));
    for (const [key, topology] of this.#topologies) topology.domains.push(this.#domainOf(n, key, topology));
    this.#nodesChanged();
    for (const daemon of this.roster.daemonsOn(node)) this.#account(daemon, n, 1);
    return n;
  }

  /** Returns the pods that it held. */
  removeNode(n: number): Pods {
    const pods = new Map(this.pods[n]);
    for (const [workload, count] of pods) this.place(workload, n, -count);
    for (const daemon of this.roster.daemonsOn(this.nodes[n])) this.#account(daemon, n, -1);
    this.present.splice(this.present.lastIndexOf(n), 1);
    this.#nodesChanged();
    return pods;
  }

  /** Undoes `removeNode`. */
  restoreNode(n: number, pods: Pods): void {
    const after = this.present.findIndex((each) => each > n);
    this.present.splice(after < 0 ? this.present.length : after, 0, n);
    this.#nodesChanged();
    for (const daemon of this.roster.daemonsOn(this.nodes[n])) this.#account(daemon, n, 1);
    for (const [workload, count] of pods) this.place(workload, n, count);
  }

  /** Forgets the nodes from this number on, which a simulation added to try something out. */
  discardFrom(first: number): void {
    for (let n = this.nodes.length - 1; n >= first; n--) {
      if (this.present.at(-1) === n) this.removeNode(n);
    }
    const { length: stride } = this.roster.resources;
    for (const list of [this.nodes, this.pods, this.admissions]) list.length = first;
    for (const list of [this.allocatable, this.free]) list.length = first * stride;
    for (const { domains } of this.#topologies.values()) domains.length = first;
    this.unrequested.length = 2 * first;
  }

  /** Tests nothing. A negative count takes pods away. */
  place(workload: number, n: number, count = 1): void {
    increment(this.pods[n], workload, count);
    this.#account(workload, n, count);
  }

  admits(workload: number, n: number): boolean {
    return this.admissions[n][this.roster.access[workload]];
  }

  hasRoom(workload: number, n: number): boolean {
    const size = this.roster.sizes[workload];
    for (let r = 0, at = n * size.length; r < size.length; r++, at++) {
      if (size[r] > this.free[at] && size[r] > 0) return false;
    }
    return true;
  }

  /** The test of whether one more pod may go on a node. It holds until the cluster changes. */
  filter(workload: number): (n: number) => boolean {
    const tests = this.roster.filters[workload].map(({ filter }) => filter.prepare(this));
    return (n) => {
      if (!this.hasRoom(workload, n) || !this.admits(workload, n)) return false;
      for (const test of tests) if (!test(n)) return false;
      return true;
    };
  }

  /** Whether a pod could go on this node, if it joined the cluster. */
  wouldTake(node: N, workload: number): boolean {
    const n = this.addNode(node);
    const passes = this.filter(workload)(n);
    this.discardFrom(n);
    return passes;
  }

  read(tally: Tally): Reading {
    const reading = this.#readings[tally.id];
    if (reading !== undefined && reading.counts.length >= reading.topology.ids.size) return reading;
    const topology = this.#topology(tally.topologyKey);
    const counts = new Int32Array(Math.max(topology.ids.size, 2 * (reading?.counts.length ?? 0)));
    if (reading) counts.set(reading.counts);
    const grown = { topology, domains: topology.domains, counts, total: reading?.total ?? 0 };
    // An array with a long gap would turn into a slow dictionary.
    while (this.#readings.length < tally.id) this.#readings.push(undefined);
    this.#readings[tally.id] = grown;
    return grown;
  }

  /** The domains that have a node which the tally includes. */
  domainsOf(tally: Tally): number[] {
    return getOrCreate(this.#eligibleDomains, tally, () => {
      const { domains } = this.read(tally);
      const included = this.present.filter(
        (n) => domains[n] >= 0 && tally.includes?.(this.nodes[n]) !== false,
      );
      return [...new Set(included.map((n) => domains[n]))];
    });
  }

  placement(): Placed<N>[] {
    return this.present.map((n) => ({ node: this.nodes[n], pods: new Map(this.pods[n]) }));
  }

  /** One half of placing pods, for trying something out and undoing it: takes their resources. */
  reserve(workload: number, n: number, count: number): void {
    const { free } = this;
    const size = this.roster.sizes[workload];
    for (let r = 0, at = n * size.length; r < size.length; r++) free[at + r] -= count * size[r];
  }

  /** The other half: counts them where the peer rules and scores look. */
  tally(workload: number, n: number, count: number): void {
    for (const tally of this.roster.tallied[workload]) {
      const reading = this.read(tally);
      if (reading.domains[n] < 0 || tally.includes?.(this.nodes[n]) === false) continue;
      reading.counts[reading.domains[n]] += count;
      reading.total += count;
    }
  }

  #account(workload: number, n: number, count: number): void {
    this.reserve(workload, n, count);
    this.tally(workload, n, count);
    const { cpuMillis, memoryBytes } = this.roster.workloads[workload].pod.unrequested;
    this.unrequested[2 * n] += count * cpuMillis;
    this.unrequested[2 * n + 1] += count * memoryBytes;
  }

  #nodesChanged(): void {
    this.revision++;
    if (this.#eligibleDomains.size > 0) this.#eligibleDomains.clear();
  }

  #topology(key: string): Topology {
    return getOrCreate(this.#topologies, key, () => {
      const topology: Topology = { domains: [], ids: new Map() };
      for (const n of this.nodes.keys()) topology.domains.push(this.#domainOf(n, key, topology));
      return topology;
    });
  }

  /** Nodes that are yet to be bought share one spec, so a host goes by its number. */
  #domainOf(n: number, key: string, { ids }: Topology): number {
    const value = key === HOSTNAME ? n : labelOf(this.nodes[n].labels, key);
    return value === undefined ? -1 : getOrCreate(ids, value, () => ids.size);
  }
}
