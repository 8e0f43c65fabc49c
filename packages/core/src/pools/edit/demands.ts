/** Finds the pools in the files that each of the plan's pools can be made from. */

import { isDeepStrictEqual } from "node:util";
import { AZURE_SPOT_TAINT } from "../../catalog/azure.ts";
import { type Catalog, type InstanceType, typeIn } from "../../model/catalog.ts";
import { increment } from "../../model/collections.ts";
import { labelOf } from "../../model/labels.ts";
import type { CapacityType, Taint } from "../../model/node.ts";
import type { PlannedPool } from "../../model/planned-pool.ts";
import type { NodePool } from "../../model/pool.ts";
import { listOf } from "../../model/text.ts";
import type { Layout } from "../layout.ts";
import { hasUnknownNodes, NO_ZONE } from "../nodes.ts";
import type { PoolAdvice } from "../plan.ts";

export interface Host {
  pool: NodePool;
  layout: Layout;
}

/** The nodes of one of the plan's pools. */
export interface Demand {
  planned: PlannedPool;
  type: InstanceType;
  capacityType: CapacityType;
  perZone: Map<string, number>;
  /** The pools that have their labels and taints. */
  hosts: Host[];
}

/** Refuses the edit, unless it is forced. */
export type Doubt = (text: string) => void;

/** `spared` are the pools with planned nodes that we cannot write. They must stay as they are. */
export function demandsOf(
  { plan, current }: PoolAdvice,
  all: Host[],
  catalog: Catalog,
  doubt: Doubt,
): { demands: Demand[]; spared: Host[] } {
  const demands: Demand[] = [];
  const spared: Host[] = [];
  for (const planned of plan.pools) {
    const alike = hostsFor(planned, all);
    const hosts = alike.filter(({ pool }) => !hasUnknownNodes(pool));
    const type = typeIn(catalog, planned.instanceType);
    if (type && hosts.length > 0) {
      const perZone = new Map<string, number>();
      for (const { pool, zone } of plan.nodes) if (pool === planned.name) increment(perZone, zone ?? NO_ZONE);
      demands.push({ planned, type, capacityType: planned.capacityType, perZone, hosts });
      continue;
    }
    spared.push(...alike);
    const runsToday = current?.pools.some(
      (today) =>
        today.instanceType === planned.instanceType &&
        today.count >= planned.count &&
        today.basedOn.every((name) => planned.basedOn.includes(name)),
    );
    if (!runsToday)
      doubt(
        alike[0]
          ? whyLocked(alike[0])
          : `No pool in the files has the labels and taints of the plan's ${planned.name}.`,
      );
  }
  return { demands, spared };
}

export function whyLocked({ pool, layout }: Host): string {
  const values = pool.unknown.filter((each) => hasUnknownNodes({ ...pool, unknown: [each] }));
  const list = listOf(values.map(({ field, text }) => `${field} (${text})`));
  return `${layout.name.place}: ${pool.name} has an unknown ${list}, so it is not edited. Pass the rendered files, or print new pools with --emit.`;
}

function hostsFor(planned: PlannedPool, all: Host[]): Host[] {
  const named = all.filter(({ pool }) => planned.basedOn.includes(pool.name));
  // The nodes of these formats do not carry the name that the file gives their pool.
  const isAnonymous = ({ layout }: Host): boolean =>
    layout.nameLabels.length === 0 || layout.format === "compute-class" || planned.basedOn.length === 0;
  return named.length > 0
    ? named
    : all.filter((host) => isAnonymous(host) && isAlike(host.pool, planned, all));
}

function isAlike(pool: NodePool, planned: PlannedPool, all: Host[]): boolean {
  const own = (taints: Taint[]): string[] =>
    taints
      .filter(({ key }) => key !== AZURE_SPOT_TAINT.key)
      .map(({ key, value, effect }) => `${key}=${value ?? ""}:${effect}`)
      .sort();
  const keys = all
    .flatMap((host) => Object.keys(host.pool.labels))
    .filter((key) => labelOf(planned.labels, key) !== undefined);
  return (
    isDeepStrictEqual(own(pool.taints), own(planned.taints)) &&
    keys.every((key) => labelOf(pool.labels, key) === planned.labels[key])
  );
}
