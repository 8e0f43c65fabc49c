/** Which pool of which owner each of today's nodes is in, and which one each new node joins. */
import type { Advice, Pool } from "../advise/advice.ts";
import type { Catalog } from "../model/catalog.ts";
import { getOrCreate, groupBy, minBy, range, sortBy, unique } from "../model/collections.ts";
import { HOSTNAME, type Labels, labelOf } from "../model/labels.ts";
import type { OwnerName } from "../model/migration.ts";
import { lastingTaints, type Node, osOf, POOL_KEYS, poolOf, zoneOf } from "../model/node.ts";
import type { PricedNode } from "../model/priced-node.ts";
import { slugOf, successorName } from "../pools/edit/names.ts";
import { groupsOf } from "../pools/emit/groups.ts";
import { ownLabels } from "../pools/plan.ts";
import { taintsKey } from "../scheduling/rules/taints.ts";
import type { Group } from "./commands/owner.ts";
import { groupNameOf, OWNERS, ownerOf, usualOwner } from "./commands/owners.ts";
import type { Start } from "./start.ts";

/** Nodes of one kind are one object. */
export interface NewNode extends PricedNode {
  group: Group;
}

export class Groups {
  /** Today's nodes, by the name of their pool. */
  readonly today: Map<string, number[]>;
  readonly #models = new Map<Pool, Set<number>>();
  readonly #families = new Map<Pool, string>();
  readonly #groups = new Map<string, Group>();
  readonly #newNodes = new Map<string, NewNode>();
  readonly #taken: Set<string | undefined>;

  constructor(
    private readonly start: Start,
    private readonly advice: Advice,
    private readonly catalog: Catalog,
    /** Where only some can add nodes. */
    private readonly owners?: OwnerName[],
  ) {
    const { workers } = start;
    this.today = groupBy(range(workers.length), (n) => groupNameOf(workers[n]));
    this.#taken = new Set(this.today.keys());
    const taints = workers.map((node) => taintsKey(lastingTaints(node)));
    const own = (pool: Pool): Labels => ownLabels(pool, catalog.provider);
    // A node that would do for several pools belongs with the most particular one.
    for (const pool of sortBy(advice.plan.pools, (each) => -Object.keys(own(each)).length)) {
      const [wantedLabels, wantedTaints] = [Object.entries(own(pool)), taintsKey(pool.taints)];
      const isModel = (node: Node, n: number): boolean =>
        taints[n] === wantedTaints &&
        (poolOf(node) === undefined || pool.basedOn.includes(poolOf(node) ?? "")) &&
        osOf(node) === osOf(pool) &&
        wantedLabels.every(([key, value]) => labelOf(node.labels, key) === value);
      const models = new Set(range(workers.length).filter((n) => isModel(workers[n], n)));
      this.#models.set(pool, models);
      this.#families.set(pool, JSON.stringify([wantedLabels, wantedTaints, models.size]));
    }
  }

  /** Whether the node is of the pool's kind, its type aside. */
  isModel(pool: Pool, n: number): boolean {
    return this.#models.get(pool)?.has(n) === true;
  }

  familyOfPool(pool: Pool): string {
    return this.#families.get(pool) ?? "";
  }

  familyOfNode(n: number): string {
    for (const [pool, family] of this.#families) if (this.isModel(pool, n)) return family;
    return groupNameOf(this.start.workers[n]);
  }

  isInReach(owner: OwnerName): boolean {
    return this.owners?.includes(owner) !== false;
  }

  newNode(pool: Pool, zone: string | null): NewNode {
    return getOrCreate(this.#newNodes, `${pool.name} ${zone}`, () => {
      const group = this.#groupFor(pool, zone);
      const labels: Labels = { ...pool.labels, [HOSTNAME]: "new-node" };
      if (zone !== null) for (const key of this.advice.plan.zoneKeys) labels[key] = zone;
      for (const key of POOL_KEYS) if (key in labels) labels[key] = group.name;
      const { name, instanceType, capacityType, hourlyPrice, capacity, allocatable, taints } = pool;
      return {
        pool: name,
        instanceType,
        capacityType,
        hourlyPrice,
        capacity,
        allocatable,
        labels,
        taints,
        group,
      };
    });
  }

  #groupFor(pool: Pool, zone: string | null): Group {
    const { workers, today } = this.start;
    const { advice, catalog } = this;
    const isSameType = (n: number): boolean =>
      today[n].node.instanceType === pool.instanceType && today[n].node.capacityType === pool.capacityType;
    const isInZone = (n: number): boolean => (zoneOf(workers[n]) ?? null) === zone;
    const models = [...(this.#models.get(pool) ?? [])].filter((n) => this.isInReach(ownerOf(workers[n])));
    const closest = minBy(models, (n) => -2 * Number(isSameType(n)) - Number(isInZone(n)));
    const like = closest === undefined ? undefined : workers[closest];
    const owner = like && !like.declared ? ownerOf(like) : usualOwner(catalog.provider);
    const { names, isZonal, takesAnyType } = OWNERS[owner];
    const hasOneZone = zone !== null && (isZonal || advice.plan.zonesMatter);

    return getOrCreate(this.#groups, `${pool.name} ${owner} ${hasOneZone && zone}`, () => {
      const [definition] = groupsOf(
        { ...advice, plan: { ...advice.plan, pools: [pool], zonesMatter: false } },
        catalog,
        "any",
        names,
      );
      const suits = (name: string): boolean =>
        (this.today.get(name) ?? []).every((n) => isSameType(n) && (!hasOneZone || isInZone(n)));
      const sameOwner = models.filter((n) => workers[n].declared || ownerOf(workers[n]) === owner);
      const existing =
        takesAnyType && like
          ? groupNameOf(like)
          : unique(sameOwner.map((n) => groupNameOf(workers[n]))).find(suits);
      const plain = slugOf(`${pool.name} ${hasOneZone ? zone.split("-").at(-1) : ""}`, names.separator);
      const isUsable = /^[a-z]/.test(plain) && plain.length <= names.maxLength && !this.#taken.has(plain);
      const name =
        existing ??
        (isUsable
          ? plain
          : successorName(
              plain.replace(/^[\d-]*/, "") || "pool",
              undefined,
              pool.instanceType,
              names,
              this.#taken,
            ));
      this.#taken.add(name);
      const zones = hasOneZone ? [zone] : pool.zones;
      const model =
        existing === undefined || takesAnyType ? like : workers[this.today.get(existing)?.[0] ?? 0];
      return { ...definition, name, zones, owner, like: model, isNew: existing === undefined };
    });
  }
}
