/** The edits that turn pool files into a plan. */
import { isDeepStrictEqual } from "node:util";
import type { Catalog, InstanceType } from "../model/catalog.ts";
import { groupBy, increment, isDefined, unique } from "../model/collections.ts";
import { labelOf } from "../model/labels.ts";
import type { Taint } from "../model/node.ts";
import type { NodePool } from "../model/pool.ts";
import { listOf } from "../model/text.ts";
import { changePool, hasCapacityType, type PoolChange } from "./edit/change.ts";
import { type Draft, drafted } from "./edit/draft.ts";
import { admitPlan, nearestHost } from "./edit/provisioned.ts";
import { addSibling } from "./edit/rename.ts";
import { type Demand, type Host, type Share, sharesOf, type Terms } from "./edit/shares.ts";
import { AZURE_SPOT_TAINT, canGrow, hasUnknownNodes, NO_ZONE, typeIn, typesOf } from "./nodes.ts";
import { cautionsAbout, doubtsAbout, type PlannedPool, type PoolAdvice } from "./plan.ts";
import { type EditResult, Refusal } from "./text/changes.ts";
import type { PoolFile } from "./text/source.ts";

export interface PlanEditOptions {
  /** Turns the doubts about a plan into notes. What cannot be written safely is still refused. */
  force?: boolean;
}

/** No edits and no refusal means that the files already are the plan. */
export function planEdits(
  files: PoolFile[],
  advice: PoolAdvice,
  catalog: Catalog,
  { force }: PlanEditOptions = {},
): EditResult {
  return drafted(files, (draft) => {
    const doubt = (text: string): void => {
      if (!force) throw new Refusal(`${text} Pass --force to edit the files all the same.`);
      draft.notes.push(text);
    };
    const hosts = draft.pools.map((pool): Host => ({ pool, layout: draft.layoutOf(pool) }));
    requireEditable(hosts, catalog);
    if (advice.plan.keepsToday) return;
    doubtsAbout(advice).forEach(doubt);
    draft.notes.push(...cautionsAbout(advice));

    const demands = demandsOf(advice, hosts, catalog, doubt);
    const terms: Terms = {
      catalog,
      zonesMatter: advice.plan.zonesMatter,
      seenZones: unique(advice.current?.pools.flatMap(({ zones }) => zones) ?? []),
    };
    const provisionersOf = (demand: Demand): Host[] =>
      demand.hosts.filter(({ layout }) => layout.isProvisioned);
    const provisioned = demands.filter((demand) => provisionersOf(demand).length > 0);
    const shares = sharesOf(
      demands.filter((demand) => !provisioned.includes(demand)),
      terms,
    );

    for (const [host, own] of groupBy(provisioned, (demand) =>
      nearestHost(demand, provisionersOf(demand), catalog),
    ))
      admitPlan(draft, host, own, terms);
    // Siblings are copied before their originals change, and the last first, so that they end up in order.
    for (const share of shares.toReversed()) applyShare(draft, share, terms, doubt);
    // Beside a provisioner, a fixed pool is what the provisioner itself runs on.
    const busy = new Set([
      ...shares.map(({ host }) => host),
      ...provisioned.flatMap((demand) => demand.hosts),
    ]);
    for (const host of hosts) if (!busy.has(host)) empty(draft, host);
    noteStrangers(draft, advice, hosts);
  });
}

function requireEditable(hosts: Host[], catalog: Catalog): void {
  if (hosts.length === 0)
    throw new Refusal(
      "The input defines no node pool. Add a pool file with -f, or print new pools with --emit.",
    );
  for (const { pool, layout } of hosts) {
    if (pool.provider && catalog.provider && pool.provider !== catalog.provider)
      throw new Refusal(
        `${layout.name.place}: ${pool.name} is on ${pool.provider}, but the plan's types are those of ${catalog.provider}. Pass its price list with --catalog.`,
      );
  }
  if (hosts.every(({ pool }) => hasUnknownNodes(pool))) throw new Refusal(whyLocked(hosts[0]));
}

function whyLocked({ pool, layout }: Host): string {
  const values = pool.unknown.filter((each) => hasUnknownNodes({ ...pool, unknown: [each] }));
  const list = listOf(values.map(({ field, text }) => `${field} (${text})`));
  return `${layout.name.place}: ${pool.name} has an unknown ${list}, so it is not edited. Pass the rendered files, or print new pools with --emit.`;
}

function demandsOf(
  { plan, current }: PoolAdvice,
  all: Host[],
  catalog: Catalog,
  doubt: (text: string) => void,
): Demand[] {
  return plan.pools.flatMap((planned) => {
    const named = all.filter(({ pool }) => planned.basedOn.includes(pool.name));
    const alike =
      named.length > 0
        ? named
        : all.filter(({ pool, layout }) => layout.nameLabels.length === 0 && isAlike(pool, planned, all));
    const hosts = alike.filter(({ pool }) => !hasUnknownNodes(pool));
    const type = typeIn(catalog, planned.instanceType);
    if (hosts.length === 0 || !type) {
      const stays = current?.pools.some(
        (today) =>
          today.instanceType === planned.instanceType &&
          today.count === planned.count &&
          today.basedOn.every((name) => planned.basedOn.includes(name)),
      );
      if (stays) for (const host of alike) all.splice(all.indexOf(host), 1);
      else
        doubt(
          alike[0]
            ? whyLocked(alike[0])
            : `No pool in the files has the labels and taints of the plan's ${planned.name}.`,
        );
      return [];
    }
    const perZone = new Map<string, number>();
    for (const { pool, zone } of plan.nodes) if (pool === planned.name) increment(perZone, zone ?? NO_ZONE);
    return [{ type, capacityType: planned.capacityType, labels: planned.labels, perZone, hosts }];
  });
}

/** For formats whose nodes do not say which pool they belong to. */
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

function applyShare(
  draft: Draft,
  share: Share,
  { catalog, zonesMatter }: Terms,
  doubt: (text: string) => void,
): void {
  const { demand, host, isSibling, count, zones } = share;
  const { pool, layout } = host;
  const { type, capacityType } = demand;
  const [old] = typesOf(pool, catalog);
  const isSame =
    pool.instanceTypes[0]?.toLowerCase() === type.name.toLowerCase() && hasCapacityType(pool, capacityType);
  // Types that the cloud may fall back on stay if any node of the plan's could be swapped for one.
  const fallbacks = pool.instanceTypes
    .map((name) => typeIn(catalog, name))
    .filter(isDefined)
    .filter((other) => covers(other, type));
  const keepsList = pool.instanceTypes.length > 1 && !layout.namedTypes;
  const change: PoolChange = {
    instanceTypes:
      isSame && count === pool.count
        ? undefined
        : unique([type, ...(keepsList ? fallbacks : [])].map(({ name }) => name)),
    capacityType,
    zones,
    count,
    // Smaller nodes need a higher maximum to reach the same peak.
    maxSize:
      canGrow(pool) && !isSibling && old && old.vcpu > type.vcpu
        ? Math.ceil(((pool.maxSize ?? 0) * old.vcpu) / type.vcpu)
        : undefined,
    keepName: isSibling,
  };
  const after = changePool(
    draft,
    isSibling
      ? addSibling(draft, pool, zones?.length === 1 ? `${type.name}-${zones[0].at(-1)}` : type.name)
      : pool,
    change,
    catalog,
  );
  if (after.count !== count)
    throw new Refusal(
      `${pool.file}:${pool.line}: ${pool.name} cannot be set to ${count} nodes. Make the change by hand.`,
    );
  if (isSibling) draft.notes.push(`${after.name} is new, with the settings of ${pool.name}.`);
  if (share.isLoose && zonesMatter)
    draft.notes.push(
      `The cloud decides in which zones the nodes of ${after.name} start, but the plan needs ${Array.from(share.perZone, ([zone, nodes]) => `${nodes} in ${zone}`).join(", ")}.`,
    );

  // A plan names a pool in a label only where a workload selects it. Karpenter's label is always there.
  const selected = layout.nameLabels.find(
    (key) => labelOf(demand.labels, key) === pool.name && !key.startsWith("karpenter"),
  );
  if (selected && after.name !== pool.name)
    doubt(
      `Workloads select ${selected}=${pool.name}, which the nodes of ${after.name} will not have. Give the pool a label of your own, and select that.`,
    );
}

function covers(other: InstanceType, type: InstanceType): boolean {
  return (
    other.arch === type.arch &&
    other.vcpu >= type.vcpu &&
    other.memoryGib >= type.memoryGib &&
    (other.maxPods ?? 0) >= (type.maxPods ?? 0) &&
    isDeepStrictEqual(other.extendedResources, type.extendedResources)
  );
}

/** A pool that the plan does without is scaled to zero. Its settings are the user's to delete. */
function empty(draft: Draft, { pool, layout }: Host): void {
  if (!pool.count || hasUnknownNodes(pool)) return;
  if (layout.isSystem) {
    draft.notes.push(
      `The plan does without ${pool.name}, but a system pool must keep its nodes, so that part of the saving is not made.`,
    );
    return;
  }
  changePool(draft, pool, { count: 0, keepName: true });
  draft.notes.push(
    `The plan does without ${pool.name}, so it is scaled to zero. Drain it once the other pools are ready.`,
  );
}

function noteStrangers(draft: Draft, { current }: PoolAdvice, hosts: Host[]): void {
  if (hosts.some(({ layout }) => layout.nameLabels.length === 0)) return;
  const names = unique(current?.pools.flatMap(({ basedOn }) => basedOn) ?? []).filter(
    (name) => !draft.takenNames.has(name),
  );
  if (names.length > 0)
    draft.notes.push(
      `The files do not define ${listOf(names)}. The saving needs those pools to follow the plan too.`,
    );
}
