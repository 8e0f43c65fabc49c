/** The scheduler model on a cluster's pools, at any counts. */
import { Trial } from "../../advise/fit/trial.ts";
import { Market } from "../../advise/market/market.ts";
import { scopeOf } from "../../advise/scope/scope.ts";
import { range, totalOf } from "../../model/collections.ts";
import { capacityTypeOf, instanceTypeOf, zoneOf } from "../../model/node.ts";
import type { NodePool } from "../../model/pool.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import { typesOf } from "../../pools/nodes.ts";
import { checkOptionsOf } from "../project/options.ts";
import type { Settings } from "../project/schema.ts";
import type { Seating } from "../seating.ts";
import type { Question } from "./analyze.ts";
import { guestsOf } from "./homeless.ts";

export type Counts = Map<NodePool, number>;

const FEW_ORDERS = 6;
const MOST_ORDERS = 200;
/** A plan promises 98 orders in 100. The search keeps the luckiest count, so it asks for more. */
const ORDERS_PER_ALLOWED_FAILURE = 200;
const MOST_ZONES = 6;
/** A large cluster is tried on fewer orders, none of which may fail. */
const POD_PLACEMENTS_PER_TEST = 200_000;

export class Rehearsal {
  /** Pods that fit no pool are left out, and so are those that a provisioner would launch nodes for. */
  readonly hasEveryPod: boolean;
  readonly podCount: number;
  readonly #trial: Trial;
  readonly #guests: Map<NodePool, Set<string>>;
  readonly #nodes = new Map<NodePool, PricedNode[]>();

  constructor(
    { snapshot, catalog, pools, settings }: Question,
    private readonly seating: Seating,
    overrides: Settings,
  ) {
    const idsOf = (pool: NodePool): Set<string> =>
      new Set(Array.from(guestsOf(seating, pool), (w) => seating.roster.workloads[w].id));
    this.#guests = new Map(pools.map((pool) => [pool, idsOf(pool)]));
    // Nothing is bought here, so one type on offer is enough.
    const types = [typesOf(pools[0], catalog)[0].name];
    const options = { ...checkOptionsOf({ ...settings, ...overrides }), types, excludeTypes: [] };
    const market = new Market(scopeOf(snapshot, catalog, options), catalog, options);
    const { workloads, regular } = market.roster;
    const played = regular.filter((w) => {
      const hosts = pools.filter((pool) => this.isGuest(pool, workloads[w].id));
      return hosts.length > 0 && hosts.every(({ count }) => count !== undefined);
    });
    const pods = new Map(played.map((w) => [w, workloads[w].replicas]));
    this.hasEveryPod = played.length === regular.length;
    this.podCount = totalOf(pods);
    this.#trial = new Trial(
      { market, pods, kept: [], keptFor: new Map(), shares: [], refused: new Map(), terms: undefined },
      market.cautious,
      "sampled",
    );
  }

  isGuest(pool: NodePool, workloadId: string): boolean {
    return this.#guests.get(pool)?.has(workloadId) === true;
  }

  zonesOf(pool: NodePool, count: number): (string | undefined)[] {
    return this.#fleet(new Map([[pool, count]])).map(zoneOf);
  }

  /**
   * A workload's id for each Pending pod, if at least half of the orders leave any. That is far from the promise
   * of a plan, so chance cannot make a pool that was just fixed too small.
   */
  usuallyPending(counts: Counts): string[] {
    const fleet = this.#fleet(counts);
    const failures = range(FEW_ORDERS)
      .map((seed) => this.#pending(fleet, seed))
      .filter(({ length }) => length > 0);
    return 2 * failures.length >= FEW_ORDERS ? failures.flat() : [];
  }

  holds(counts: Counts, matters: (workloadId: string) => boolean, isThorough: boolean): boolean {
    const fleet = this.#fleet(counts);
    const affordable = Math.max(
      2 * FEW_ORDERS,
      Math.min(MOST_ORDERS, POD_PLACEMENTS_PER_TEST / this.podCount),
    );
    const orders = isThorough ? Math.floor(affordable) : FEW_ORDERS;
    let allowed = Math.floor(orders / ORDERS_PER_ALLOWED_FAILURE);
    return range(orders).every((seed) => !this.#pending(fleet, seed).some(matters) || allowed-- > 0);
  }

  #pending(fleet: PricedNode[], seed: number): string[] {
    return this.#trial.run(fleet, seed).pending.map((w) => this.#trial.roster.workloads[w].id);
  }

  /** No pool needs more nodes than there are pods, however high its maximum. */
  #fleet(counts: Counts): PricedNode[] {
    return [...counts].flatMap(([pool, stated]) => {
      const count = Math.min(stated, this.podCount + MOST_ZONES);
      const known = this.#nodes.get(pool) ?? [];
      if (known.length >= count && pool.spotPercent % 100 === 0) return known.slice(0, count);
      const nodes = this.seating.nodesOf(pool, count).map((node) => ({
        ...node,
        pool: pool.name,
        instanceType: instanceTypeOf(node) ?? "",
        capacityType: capacityTypeOf(node),
        hourlyPrice: null,
      }));
      this.#nodes.set(pool, nodes);
      return nodes;
    });
  }
}
