/** Makes a pool without a count admit the plan's nodes, and prefer them. */

import { type Catalog, typeIn } from "../../model/catalog.ts";
import { isDefined, minBy, sumOf, unique } from "../../model/collections.ts";
import { INSTANCE_TYPE, type Labels, labelOf, satisfies, ZONE } from "../../model/labels.ts";
import type { NodePool } from "../../model/pool.ts";
import { GIB, parseQuantity } from "../../model/quantity.ts";
import { NVIDIA_GPU } from "../../model/resources.ts";
import { listOf } from "../../model/text.ts";
import { Refusal } from "../text/changes.ts";
import type { Field } from "../text/field.ts";
import { assign, insert } from "../text/write.ts";
import { CAPACITY_TYPE, isTypeKey, typeTraits } from "../traits.ts";
import type { Demand, Host } from "./demands.ts";
import type { Draft } from "./draft.ts";
import { admit, demandsChoice, priorityFor, requireValues } from "./rules.ts";
import type { Terms } from "./shares.ts";

/** The one whose rules need the least widening. */
export function nearestHost(demand: Demand, hosts: Host[], catalog: Catalog): Host {
  return minBy(hosts, ({ pool }) => conflictsOf(pool, traitsOf(demand, catalog))) as Host;
}

export function admitPlan(
  draft: Draft,
  { pool }: Host,
  demands: Demand[],
  { catalog, zonesMatter, advisedTypes }: Terms,
): void {
  const { rules, parts, name } = draft.layoutOf(pool);
  if (!rules) return;
  if (pool.format === "compute-class") prefer(draft, rules.field, pool, demands);
  else {
    for (const demand of demands) {
      admit(rules.field, traitsOf(demand, catalog), isJudged);
      for (const zone of zonesMatter ? demand.perZone.keys() : [])
        admit(rules.field, { [ZONE]: zone }, (key) => key === ZONE);
    }
    const untold = pool.requirements
      .flat()
      .find(({ key }) => /\/(instance|sku)-/.test(key) && !isTypeKey(key));
    if (untold)
      draft.notes.push(
        `The catalog does not tell which types meet ${untold.key}, so ${pool.name} is not narrowed to the plan's, and may not start them.`,
      );
    else if (demandsChoice(rules.field) || demands.some(({ capacityType }) => capacityType === "spot"))
      draft.notes.push(
        `${pool.name} needs a wide choice of types, for spot or for minValues, so it is not narrowed to the plan's.`,
      );
    else
      narrow(
        draft,
        rules.field,
        pool,
        [...demands.map(({ type }) => type.name), ...(advisedTypes.get(pool.name) ?? [])],
        catalog,
      );
    raiseLimits(parts[0].at("spec.limits"), demands);
  }
  const after = draft.read(pool);
  const refused = demands.find((demand) => conflictsOf(after, traitsOf(demand, catalog)) > 0);
  if (refused)
    throw new Refusal(
      `${name.place}: ${pool.name} cannot be made to admit ${refused.type.name}. Make the change by hand.`,
    );
  draft.expect(pool, after);
}

function narrow(draft: Draft, requirements: Field, pool: NodePool, names: string[], catalog: Catalog): void {
  const types = unique(names).sort();
  if (String(types) === String(pool.instanceTypes.toSorted())) return;
  for (const type of types.map((name) => typeIn(catalog, name)).filter(isDefined))
    admit(requirements, typeTraits(type, catalog.provider), isTypeKey);
  requireValues(requirements, INSTANCE_TYPE, types);
  draft.notes.push(
    `${pool.name} now starts only ${listOf(types)}. Widen it again for a pod that needs more than these offer.`,
  );
}

function traitsOf({ type, capacityType }: Demand, catalog: Catalog): Labels {
  return { ...typeTraits(type, catalog.provider), [CAPACITY_TYPE]: capacityType };
}

function isJudged(key: string): boolean {
  return isTypeKey(key) || key === CAPACITY_TYPE;
}

/** A list of types is the one rule that we replace anyway, so it weighs least. */
function conflictsOf({ requirements }: NodePool, labels: Labels): number {
  const weights = requirements.map((rules) =>
    sumOf(rules, (rule) =>
      !isJudged(rule.key) || satisfies(rule, labelOf(labels, rule.key))
        ? 0
        : rule.key === INSTANCE_TYPE
          ? 0.1
          : 1,
    ),
  );
  return Math.min(...weights);
}

/** GKE tries priorities in order, so the plan's go first and the old ones remain as fallbacks. */
function prefer(draft: Draft, priorities: Field, pool: NodePool, demands: Demand[]): void {
  const isFor = (priority: Field, { type, capacityType }: Demand): boolean =>
    priority.at("machineType").text === type.name && priority.at("spot").isTrue === (capacityType === "spot");
  const others = priorities.items.findIndex((priority) => !demands.some((demand) => isFor(priority, demand)));
  const leading = priorities.items.slice(0, others < 0 ? undefined : others);
  const missing = demands.filter((demand) => !leading.some((priority) => isFor(priority, demand)));
  for (const [index, { type, capacityType }] of missing.entries())
    insert(
      priorities,
      leading.length + index,
      priorityFor(type, capacityType, pool.maxPods, priorities.items[0]),
    );
  if (missing.length > 0)
    draft.notes.push(
      `Only pods that select the class ${pool.name} get its nodes, unless it is a default class.`,
    );
}

function raiseLimits(limits: Field, demands: Demand[]): void {
  const total = (measure: (type: Demand["type"]) => number): number =>
    Math.ceil(sumOf(demands, ({ type, planned }) => measure(type) * (planned.range?.max ?? planned.count)));
  const needs: [string, number, string][] = [
    ["cpu", total(({ vcpu }) => vcpu), ""],
    ["memory", total(({ memoryGib }) => memoryGib), "Gi"],
    ["nodes", total(() => 1), ""],
    [NVIDIA_GPU, total(({ extendedResources }) => extendedResources?.[NVIDIA_GPU] ?? 0), ""],
  ];
  for (const [key, amount, unit] of needs) {
    const limit = limits.child(key);
    const allowed = parseQuantity(limit.known ?? "");
    if (allowed !== undefined && allowed < amount * (unit ? GIB : 1))
      assign(limit, typeof limit.value === "number" && !unit ? amount : amount + unit);
  }
}
