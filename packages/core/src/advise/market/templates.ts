/** A template is a pool without its instance type: the labels and taints that the user gave it. */

import type { Provider } from "../../catalog/providers.ts";
import { groupBy, isDefined, sortBy, unique } from "../../model/collections.ts";
import {
  filterLabels,
  HOSTNAME,
  type Labels,
  LEGACY_LABELS,
  labelOf,
  NODE_NAME,
  type Selector,
  satisfies,
  ZONE_KEYS,
} from "../../model/labels.ts";
import {
  CAPACITY_LABELS,
  KARPENTER_POOL_KEYS,
  lastingTaints,
  type Node,
  osOf,
  poolOf,
  type Taint,
} from "../../model/node.ts";
import type { Workload } from "../../model/workload.ts";
import { requiredTerms } from "../../scheduling/rules/node-affinity.ts";
import { tolerates } from "../../scheduling/rules/taints.ts";
import type { ReferencedLabels } from "./referenced-labels.ts";

export interface Template {
  /** Empty for the general pool, whose nodes are named for their type alone. */
  name: string;
  os: string;
  labels: Labels;
  taints: Taint[];
  /** Today's nodes of this kind. */
  nodes: Node[];
}

const FIXED_KEYS = new Set([
  HOSTNAME,
  NODE_NAME,
  ...ZONE_KEYS,
  ...Object.entries(LEGACY_LABELS).flat(),
  ...Object.keys(CAPACITY_LABELS),
]);
/** Set by hardware discovery. */
const HARDWARE_KEY = /^(nvidia\.com|feature\.node\.kubernetes\.io)\//;
/** The cloud or a controller sets these. They are carried over only where a rule reads them. */
const MANAGED_KEY =
  /^(agentpool|storageprofile|storagetier)$|^nodemix\/|(^|\.)(kubernetes\.io|k8s\.io|k8s\.aws|amazonaws\.com|eksctl\.io|google\.com|gke\.io|azure\.com|karpenter\.sh|linode\.com|digitalocean\.com|openshift\.io|gardener\.cloud)\//;

export function followsFromType(key: string, provider: Provider): boolean {
  return HARDWARE_KEY.test(key) || provider.typeLabelPattern?.test(key) === true;
}

function isPoolsOwn(key: string, provider: Provider): boolean {
  return !FIXED_KEYS.has(key) && !followsFromType(key, provider);
}

/** Pools that no rule and no taint can tell apart share a template. */
export function templatesOfNodes(
  nodes: Node[],
  referenced: ReferencedLabels,
  provider: Provider,
): Template[] {
  const taintsOf = (node: Node): Taint[] => sortBy(lastingTaints(node), (taint) => JSON.stringify(taint));
  const telling = ({ labels }: Node): Labels =>
    filterLabels(labels, (key) => referenced.has(key) && isPoolsOwn(key, provider));
  const groups = [
    ...groupBy(nodes, (node) =>
      JSON.stringify([osOf(node), taintsOf(node), telling(node), node.maxPods]),
    ).values(),
  ];

  return sortBy(groups, (group) => taintsOf(group[0]).length + Object.keys(telling(group[0])).length).map(
    (group, index) => {
      const [first] = group;
      const isKept = (key: string): boolean =>
        isPoolsOwn(key, provider) &&
        (referenced.has(key) ||
          !MANAGED_KEY.test(key) ||
          key.startsWith("node-role.") ||
          KARPENTER_POOL_KEYS.includes(key)) &&
        group.every(({ labels }) => labelOf(labels, key) === first.labels[key]);
      const taints = taintsOf(first);
      const pools = unique(group.map(poolOf).filter(isDefined)).sort();
      const isGeneral = index === 0 && taints.length === 0 && pools.length !== 1;
      const name = isGeneral ? "" : (pools[0] ?? nameFrom(telling(first), taints));
      return { name, os: osOf(first), labels: filterLabels(first.labels, isKept), taints, nodes: group };
    },
  );
}

/**
 * With no nodes to go by: a general pool, and one for each label of the user's own that a workload insists on.
 * Such a pool is tainted if the workload tolerates that same label, as is the custom for dedicated nodes.
 */
export function templatesForWorkloads(workloads: Workload[], provider: Provider): Template[] {
  const templates = new Map<string, Template>([
    ["", { name: "", os: "linux", labels: {}, taints: [], nodes: [] }],
  ]);
  for (const { pod } of workloads) {
    const wanted = requiredTerms(pod).map((term) =>
      labelsFor(term.filter(({ key }) => isPoolsOwn(key, provider))),
    );
    if (wanted.some((labels) => Object.keys(labels).length === 0)) continue;
    const [labels] = wanted;
    const taints = pod.tolerations.flatMap(({ key, operator, value, effect }): Taint[] => {
      const label = labelOf(labels, key);
      return label !== undefined && (operator === "Exists" || value === label)
        ? [{ key, value: label, effect: effect || "NoSchedule" }]
        : [];
    });
    // Workloads that want the same labels share the pool, so it is only tainted if all of them tolerate that.
    const key = JSON.stringify(labels);
    const shared =
      templates.get(key)?.taints.filter((taint) => tolerates(pod.tolerations, taint)) ?? taints.slice(0, 1);
    templates.set(key, { name: nameFrom(labels, []), os: "linux", labels, taints: shared, nodes: [] });
  }
  return [...templates.values()];
}

/** The fewest labels that satisfy the requirements, as far as any can. */
function labelsFor(term: Selector): Labels {
  const entries = [...groupBy(term, ({ key }) => key)].flatMap(([key, requirements]) => {
    const suggestions = requirements.flatMap(({ operator, values }) => {
      if (operator === "Gt" || operator === "Lt")
        return [String(Number(values[0]) + (operator === "Gt" ? 1 : -1))];
      return operator === "In" ? values : [];
    });
    const isSatisfied = (value: string | undefined): boolean =>
      requirements.every((each) => satisfies(each, value));
    const value = isSatisfied(undefined) ? undefined : [...suggestions, "true"].find(isSatisfied);
    return value === undefined ? [] : [[key, value]];
  });
  return filterLabels(Object.fromEntries(entries), () => true);
}

function nameFrom(labels: Labels, taints: Taint[]): string {
  const [key, value] = Object.entries(labels)[0] ?? [taints[0]?.key ?? "pool", taints[0]?.value];
  return value && value !== "true" ? value : key.slice(key.lastIndexOf("/") + 1);
}
