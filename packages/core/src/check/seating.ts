/** Which workloads could run on which pool, as far as one empty node decides. */
import { referencedLabels } from "../advise/market/referenced-labels.ts";
import { scopeOf } from "../advise/scope/scope.ts";
import type { Catalog, InstanceType } from "../model/catalog.ts";
import { getOrCreate, unique } from "../model/collections.ts";
import { type Requirement, satisfies, ZONE_KEYS } from "../model/labels.ts";
import type { Node, NodeSpec } from "../model/node.ts";
import type { NodePool } from "../model/pool.ts";
import { EPHEMERAL_STORAGE } from "../model/resources.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { declaredNodes, zonesOf } from "../pools/nodes.ts";
import { CAPACITY_TYPE, isTypeKey } from "../pools/traits.ts";
import { parseManifests } from "../read/manifests.ts";
import { Roster } from "../scheduling/roster.ts";
import { checkOptionsOf } from "./project/options.ts";
import type { Settings } from "./project/schema.ts";

/** Pool files do not tell us the size of the root disk, so it never rules a pod out. */
const ANY_DISK_BYTES = 2 ** 50;

export class Seating {
  /** Without workloads, it still has the cloud's usual system pods. */
  readonly roster: Roster;
  readonly #referenced: ReturnType<typeof referencedLabels>;
  readonly #samples = new WeakMap<NodePool, Map<InstanceType, Node[]>>();
  readonly #rooms = new WeakMap<NodeSpec, number[]>();

  constructor(
    snapshot: Snapshot | undefined,
    readonly catalog: Catalog,
    settings: Settings,
  ) {
    const options = { ...checkOptionsOf(settings), rollouts: 0 };
    this.roster = new Roster(scopeOf(snapshot ?? parseManifests([]), catalog, options));
    this.#referenced = referencedLabels(this.roster.workloads, true);
  }

  /** The first nodes of a pool. */
  nodesOf(pool: NodePool, count: number): Node[] {
    return declaredNodes([{ ...this.#settled(pool), count }], [], this.catalog).today.map(withAnyDisk);
  }

  /** One node of each kind that the pool could have with this type. */
  samples(pool: NodePool, type: InstanceType): Node[] {
    const byType = this.#samples.get(pool) ?? new Map<InstanceType, Node[]>();
    this.#samples.set(pool, byType);
    return getOrCreate(byType, type, () =>
      spotPercentsOf(pool).flatMap((spotPercent) => {
        const settled = this.#settled(pool);
        const isZonal = ZONE_KEYS.some((key) => this.#referenced.has(key));
        const kind = {
          ...settled,
          // Where no rule tells zones apart, one stands for all.
          zones: isZonal ? settled.zones : zonesOf(settled, this.catalog).slice(0, 1),
          instanceTypes: [type.name],
          count: 0,
          onDemandBase: 0,
          spotPercent,
        };
        return declaredNodes([kind], [], { ...this.catalog, types: [type] }).samples.map(withAnyDisk);
      }),
    );
  }

  /** After DaemonSets, in the order of the roster's resources. */
  roomOn(node: NodeSpec): number[] {
    const room = this.#rooms.get(node) ?? this.roster.roomOn(node);
    this.#rooms.set(node, room);
    return room;
  }

  accepts(workload: number, node: NodeSpec): boolean {
    if (!this.roster.admits(workload, node)) return false;
    const room = this.roomOn(node);
    return this.roster.sizes[workload].every((size, r) => size === 0 || size <= room[r]);
  }

  /** What the files leave open goes the workloads' way: the zones of the cluster, and labels that may have any value. */
  #settled(pool: NodePool): NodePool {
    const wanted = (key: string): string[] => [...(this.#referenced.get(key) ?? [])];
    const opened = (rule: Requirement): Requirement =>
      rule.operator === "Exists" && !isTypeKey(rule.key)
        ? { ...rule, operator: "In", values: unique([...wanted(rule.key), "any"]) }
        : rule;
    const named = unique(ZONE_KEYS.flatMap(wanted));
    const usual = zonesOf(pool, this.catalog);
    const zones = unique([...named, ...usual]).slice(0, Math.max(named.length, usual.length));
    return {
      ...pool,
      zones: pool.zones.length > 0 || named.length === 0 ? pool.zones : zones,
      requirements: pool.requirements.map((rules) => rules.map(opened)),
    };
  }
}

function spotPercentsOf({ spotPercent, onDemandBase, requirements }: NodePool): number[] {
  const rules = requirements.flat().filter(({ key }) => key === CAPACITY_TYPE);
  const mayBeOnDemand =
    spotPercent < 100 ||
    onDemandBase > 0 ||
    (rules.length > 0 && rules.every((rule) => satisfies(rule, "on-demand")));
  return [...(mayBeOnDemand ? [0] : []), ...(spotPercent > 0 ? [100] : [])];
}

function withAnyDisk(node: Node): Node {
  return { ...node, allocatable: { ...node.allocatable, [EPHEMERAL_STORAGE]: ANY_DISK_BYTES } };
}
