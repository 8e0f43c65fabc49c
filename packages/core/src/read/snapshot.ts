import { isDefined, unique } from "../model/collections.ts";
import { DO_NOT_DISRUPT, filterLabels } from "../model/labels.ts";
import { DEFAULT_MAX_PODS, type Node } from "../model/node.ts";
import { MIB } from "../model/quantity.ts";
import { ATTACHED_VOLUMES, addResources, noResources, type Resources } from "../model/resources.ts";
import type { Snapshot, Warning } from "../model/snapshot.ts";
import { listOf, plural } from "../model/text.ts";
import { type Workload, workloadId } from "../model/workload.ts";
import { autoscalerSettings } from "./autoscaler-settings.ts";
import type { Entry, Inventory } from "./inventory.ts";
import { nodeTimes, unreadableTimes } from "./node-times.ts";
import { usageInObjects } from "./usage/objects.ts";
import { BLOCK_DRIVER } from "./volumes.ts";
import { readWorkloads } from "./workloads.ts";

export function snapshotOf(inventory: Inventory): Snapshot {
  const { workloads, daemons, withoutRequests } = readWorkloads(inventory);
  const nodes = inventory.all("Node").map((node) => ({
    ...nodeOf(node, inventory.get("CSINode", node.name)),
    times: nodeTimes(node, inventory.claimExpiries.get(node.name)),
  }));
  const usage = usageInObjects(inventory, [...workloads, ...daemons]);
  const proportional = inventory.proportional.finish();
  return {
    workloads,
    daemons,
    nodes,
    namespaces: inventory.all("Namespace").map(({ name, metadata }) => ({ name, labels: metadata.labels })),
    disruptionBudgets: inventory
      .all("PodDisruptionBudget")
      .map(({ namespace, name, spec }) => ({ namespace, name, ...spec })),
    clusterAutoscaler: autoscalerSettings(inventory.autoscalerObjects),
    proportionalAutoscalers: proportional.autoscalers.length > 0 ? proportional.autoscalers : undefined,
    usage: usage.length > 0 ? usage : undefined,
    partial: [...inventory.partial, ...missingPages(inventory), ...missingNodes(workloads, nodes)],
    warnings: [
      ...inventory.warnings,
      ...proportional.warnings,
      ...inventory.all("Node").flatMap(unreadableTimes),
      ...listing(
        "uncounted-resources",
        "Not counted, although they look as if they create pods",
        uncounted(inventory),
      ),
      ...listing(
        "no-requests",
        "These containers request no CPU or memory, so the plan reserves none for them",
        withoutRequests,
      ),
      ...listing(
        "tiny-memory",
        "These containers request less than 1 MiB of memory. 512 is bytes and 512m half a byte, so check for a missing Mi",
        withTinyMemory([...workloads, ...daemons]),
      ),
      ...ignoredFields(inventory),
      ...unreadableObjects(inventory),
      ...listing(
        "duplicate-objects",
        "Defined more than once; the last definition counts",
        [...inventory.redefined].sort(),
      ),
    ],
  };
}

export function ignoredFields({ mistyped }: Inventory): Warning[] {
  return listing(
    "mistyped-fields",
    "These fields are ignored. Check their spelling and indentation",
    [...mistyped].sort(),
  );
}

export function unreadableObjects({ unreadable }: Inventory): Warning[] {
  return listing(
    "unreadable-objects",
    "These could not be read in full, and what they say is not used",
    unreadable,
  );
}

export function listing(code: string, lead: string, subjects: string[]): Warning[] {
  return subjects.length > 0 ? [{ code, message: `${lead}: ${listOf(subjects, 20)}.`, subjects }] : [];
}

/** A custom resource is accounted for once something that it owns has been read. */
function uncounted(inventory: Inventory): string[] {
  const kinds = ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob", "Pod"] as const;
  const remaining = new Set(inventory.podCreators);
  for (const kind of remaining.size > 0 ? kinds : []) {
    for (const { namespace, metadata } of inventory.all(kind)) {
      for (const owner of metadata.ownerReferences)
        remaining.delete(workloadId(namespace, owner.kind, owner.name));
    }
  }
  return [...remaining].sort();
}

function withTinyMemory(workloads: Workload[]): string[] {
  const names = workloads.flatMap(({ id, containers = [] }) =>
    containers
      .filter(({ requests: { memoryBytes = 0 } }) => memoryBytes > 0 && memoryBytes < MIB)
      .map(({ name }) => `${id} (${name})`),
  );
  return unique(names);
}

function missingPages({ lacksLastPage }: Inventory): string[] {
  return [...lacksLastPage]
    .flatMap(([kind, lacks]) => (lacks ? [`a ${kind} lacks its last page`] : []))
    .sort();
}

function missingNodes(workloads: Workload[], nodes: Node[]): string[] {
  const known = new Set(nodes.map(({ name }) => name));
  const missing = unique(workloads.flatMap(({ runsOn }) => Object.keys(runsOn))).filter(
    (name) => !known.has(name),
  );
  if (nodes.length === 0 || missing.length === 0) return [];
  return [
    `pods run on ${plural(missing.length, "node")} that the input lacks (${listOf(missing.sort(), 2)})`,
  ];
}

function nodeOf(
  { name, metadata, spec, status }: Entry<"Node">,
  csiNode: Entry<"CSINode"> | undefined,
): Node {
  const stated = { pods: DEFAULT_MAX_PODS, ...status.capacity };
  const allocatable = withoutZeros({ ...stated, ...status.allocatable });
  const attachLimit = [
    ...(csiNode?.spec.drivers ?? [])
      .filter((driver) => BLOCK_DRIVER.test(driver.name))
      .map((driver) => driver.allocatable.count),
    ...Object.keys(allocatable)
      .filter(isInTreeAttachLimit)
      .map((key) => allocatable[key]),
  ].find(isDefined);
  if (attachLimit !== undefined) allocatable[ATTACHED_VOLUMES] = attachLimit;
  for (const key of Object.keys(allocatable).filter(isInTreeAttachLimit)) delete allocatable[key];

  const isReady = !status.conditions.some(({ type, status }) => type === "Ready" && status !== "True");
  return {
    name,
    labels: filterLabels(metadata.labels, () => true),
    taints: spec.taints,
    allocatable,
    capacity: withoutZeros({ ...status.allocatable, ...stated }),
    cloud: /^(\w+):\/\//.exec(spec.providerID ?? "")?.[1],
    kubeletVersion: status.nodeInfo.kubeletVersion,
    unschedulable: spec.unschedulable === true || !isReady,
    scaleDownDisabled:
      String(metadata.annotations["cluster-autoscaler.kubernetes.io/scale-down-disabled"]) === "true",
    doNotDisrupt: String(metadata.annotations[DO_NOT_DISRUPT]) === "true" || undefined,
    machine: machineOf(metadata.annotations),
  };
}

function machineOf(annotations: Record<string, unknown>): Node["machine"] {
  const [name, namespace, kind, owner] = ["machine", "cluster-namespace", "owner-kind", "owner-name"].map(
    (key) => String(annotations[`cluster.x-k8s.io/${key}`] ?? ""),
  );
  return name && kind === "MachineSet"
    ? { namespace: namespace || "default", name, deployment: owner.replace(/-[^-]+$/, "") }
    : undefined;
}

function isInTreeAttachLimit(name: string): boolean {
  return name.startsWith(`${ATTACHED_VOLUMES}-`);
}

function withoutZeros(resources: Partial<Resources>): Resources {
  return addResources(
    noResources(),
    Object.fromEntries(Object.entries(resources).filter(([, amount]) => amount)),
  );
}
