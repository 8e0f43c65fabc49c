/** The edits that turn pool files into a plan. */
import type { Catalog } from "../model/catalog.ts";
import { groupBy, sumOf, unique } from "../model/collections.ts";
import { INSTANCE_TYPE } from "../model/labels.ts";
import type { GroupSettings } from "../model/planned-pool.ts";
import { listOf } from "../model/text.ts";
import { applyShares, fixedSizeNote } from "./edit/apply-share.ts";
import { changePool } from "./edit/change.ts";
import { type Demand, demandsOf, type Host, whyLocked } from "./edit/demands.ts";
import { type Draft, drafted } from "./edit/draft.ts";
import { admitPlan, nearestHost } from "./edit/provisioned.ts";
import { type Share, sharesOf, type Terms } from "./edit/shares.ts";
import { canGrow, hasUnknownNodes } from "./nodes.ts";
import { cautionsAbout, doubtsAbout, type PoolAdvice } from "./plan.ts";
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
    if (advice.plan.keepsToday) return coverPeak(draft, advice, hosts);
    doubtsAbout(advice).forEach(doubt);
    draft.notes.push(...cautionsAbout(advice));

    const { demands, spared } = demandsOf(advice, hosts, catalog, doubt);
    const terms = termsOf(advice, catalog);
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
    applyShares(draft, shares, terms, doubt);
    // Beside a provisioner, a fixed pool is what the provisioner itself runs on.
    const busy = new Set([
      ...spared,
      ...shares.map(({ host }) => host),
      ...provisioned.flatMap((demand) => demand.hosts),
    ]);
    for (const host of hosts) if (!busy.has(host)) empty(draft, host);
    noteStrangers(draft, advice, hosts);
    noteSettings(draft, advice, shares);
  });
}

/** Pools that stay as they are must still be able to grow with their workloads. */
function coverPeak(draft: Draft, { plan }: PoolAdvice, hosts: Host[]): void {
  for (const { pool, layout } of hosts) {
    const own = plan.pools.filter(({ basedOn }) => basedOn.join() === pool.name);
    const peak = sumOf(own, ({ range, count }) => range?.max ?? count);
    if (peak <= sumOf(own, ({ count }) => count) || layout.isProvisioned || hasUnknownNodes(pool)) continue;
    if (!canGrow(pool)) draft.notes.push(fixedSizeNote(pool.name, peak));
    else if (peak > (pool.maxSize ?? peak)) changePool(draft, pool, { maxSize: peak, keepName: true });
  }
}

function termsOf({ plan, current }: PoolAdvice, catalog: Catalog): Terms {
  const { autoscaling, zonesMatter } = plan;
  const nodePools = autoscaling?.autoscaler === "karpenter" ? autoscaling.settings : [];
  return {
    catalog,
    zonesMatter,
    seenZones: unique(current?.pools.flatMap(({ zones }) => zones) ?? []),
    advisedTypes: new Map(
      nodePools.flatMap(({ nodePools: names, requirements }) =>
        names.map(
          (name) => [name, requirements.find(({ key }) => key === INSTANCE_TYPE)?.values ?? []] as const,
        ),
      ),
    ),
    advisedMinSizes: new Map(neededSettings(plan)?.minSizes.map(({ pool, minSize }) => [pool, minSize])),
  };
}

/** Cluster Autoscaler's settings, where it would settle worse on the plan's types alone. */
function neededSettings({ autoscaling }: PoolAdvice["plan"]): GroupSettings | undefined {
  if (autoscaling?.autoscaler !== "cluster-autoscaler") return undefined;
  const { typesAlone, withSettings, settings } = autoscaling;
  const helps =
    withSettings.pendingPods < typesAlone.pendingPods ||
    withSettings.knownHourlyCost < typesAlone.knownHourlyCost;
  return helps ? settings : undefined;
}

function noteSettings(draft: Draft, { plan }: PoolAdvice, shares: Share[]): void {
  const settings = neededSettings(plan);
  if (!settings || !shares.some(({ host }) => canGrow(host.pool))) return;
  const priorities = settings.priorities ? ", and the priorities of -o wide under the new names" : "";
  draft.notes.push(
    `The minimum sizes keep Cluster Autoscaler near the plan's cost, with --expander=${settings.expander}${priorities}.`,
  );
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
