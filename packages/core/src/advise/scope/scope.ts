/** Decides what there is to plan: which nodes, which pods, and what every node runs anyway. */

import { providerNamed } from "../../catalog/providers.ts";
import type { Catalog } from "../../model/catalog.ts";
import { groupBy, isDefined, minBy, sumOf } from "../../model/collections.ts";
import { InputError } from "../../model/errors.ts";
import { MAX_REPLICAS, requireFewerPods } from "../../model/limits.ts";
import { isKarpenterNode, isWorker, type Node, regionOf } from "../../model/node.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { MIRROR_POD, plainPod, TOLERATE_ALL, type Workload, withReplicas } from "../../model/workload.ts";
import { canGrow, declaredNodes, withPodLimit } from "../../pools/nodes.ts";
import { nodeAffinity } from "../../scheduling/rules/node-affinity.ts";
import type { AdviseOptions } from "../options.ts";
import { oversizedDaemons } from "./oversized-daemons.ts";
import { largestSurges } from "./rollouts.ts";

export interface Scope
  extends Pick<
    Snapshot,
    "workloads" | "daemons" | "namespaces" | "disruptionBudgets" | "clusterAutoscaler" | "pools"
  > {
  workers: Node[];
  /** The workers, and one of each kind of node that the pool files could add. */
  models: Node[];
  /** Where the nodes are, or else where the prices are from. */
  region: string | undefined;
  /** Whether `workers` are all that there are. Pool files may leave some untold. */
  seesAllWorkers: boolean;
  /** Control-plane and serverless nodes. */
  nodesLeftAlone: number;
  /** `workloads`, without the `surges`. */
  steady: Workload[];
  /** The extra pods of rolling updates. They are among `workloads`, and no part of the demand. */
  surges: Set<Workload>;
  /** Left out of `daemons`, each with the reason. */
  oversizedDaemons: Map<Workload, string>;
  /** What stands in for the DaemonSets that could not be seen. */
  systemPods?: Workload;
}

/** Known by name, for input that has the pods but not their nodes. */
const CONTROL_PLANE_POD = /^(etcd|kube-(apiserver|scheduler|controller-manager))$/;

export function scopeOf(snapshot: Snapshot, catalog: Catalog, options: AdviseOptions): Scope {
  const live = snapshot.nodes.filter(isWorker).map((node) => withPodLimit(node, snapshot.pools ?? []));
  const declared = declaredNodes(snapshot.pools ?? [], live, catalog);
  const workers = [...live, ...declared.today];
  const models = [...workers, ...declared.samples];
  const others = snapshot.nodes.filter((node) => !isWorker(node));
  // In a one-node cluster the control plane runs everything, and the question is what workers those pods need.
  const staysPut = new Set(workers.length > 0 ? others.map(({ name }) => name) : []);
  const otherNames = new Set(others.map(({ name }) => name));

  const workloads = snapshot.workloads
    .filter(({ pod }) => !(selectsControlPlane(pod) && others.some((node) => nodeAffinity.admits(pod, node))))
    .map((workload) => withoutPodsOn(workload, staysPut));
  const daemons = snapshot.daemons.filter(
    ({ kind, name, runsOn }) =>
      kind !== MIRROR_POD ||
      (!CONTROL_PLANE_POD.test(name) && Object.keys(runsOn).some((node) => !otherNames.has(node))),
  );
  const seesDaemons =
    live.length > 0 &&
    (snapshot.partial.length === 0 || daemons.some(({ namespace }) => namespace === "kube-system"));
  const systemPods =
    catalog.origin === "provider" && !seesDaemons ? systemPodsOf(catalog.provider) : undefined;
  const planned = rescaled(workloads, options.replicas ?? "current").filter(({ replicas }) => replicas > 0);
  const autoscales =
    snapshot.clusterAutoscaler !== undefined ||
    models.some(isKarpenterNode) ||
    (snapshot.pools ?? []).some(canGrow);
  const surges = largestSurges(planned, options.rollouts ?? Number(models.length > 0 && !autoscales));
  const oversized = oversizedDaemons(daemons, planned, catalog.types, models);
  const fitting = daemons.filter((daemon) => !oversized.has(daemon));
  return {
    workloads: [...planned, ...surges],
    steady: planned,
    surges: new Set(surges),
    daemons: systemPods ? [...fitting, systemPods] : fitting,
    oversizedDaemons: oversized,
    namespaces: snapshot.namespaces,
    disruptionBudgets: snapshot.disruptionBudgets,
    clusterAutoscaler: snapshot.clusterAutoscaler,
    pools: snapshot.pools,
    workers,
    models,
    region: models.map(regionOf).find(isDefined) ?? catalog.region,
    seesAllWorkers: declared.isWhole,
    nodesLeftAlone: others.length,
    systemPods,
  };
}

function selectsControlPlane({ nodeSelector, nodeAffinity: terms }: Workload["pod"]): boolean {
  const isRole = (key: string): boolean => /^node-role\.kubernetes\.io\/(control-plane|master)$/.test(key);
  return (
    Object.keys(nodeSelector).some(isRole) ||
    (terms.length > 0 &&
      terms.every((term) =>
        term.some(({ key, operator }) => isRole(key) && (operator === "Exists" || operator === "In")),
      ))
  );
}

function withoutPodsOn(workload: Workload, nodeNames: Set<string>): Workload {
  const entries = Object.entries(workload.runsOn);
  const staying = sumOf(entries, ([name, count]) => (nodeNames.has(name) ? count : 0));
  if (staying === 0) return workload;
  return {
    ...workload,
    replicas: workload.replicas - staying,
    runsOn: Object.fromEntries(entries.filter(([name]) => !nodeNames.has(name))),
  };
}

/** Refuses a scope that would take too long to plan. */
export function requirePlannable({ workloads }: Scope, { replicas }: AdviseOptions): void {
  const unlimited = replicas === "max" && workloads.find(scalesWithoutLimit);
  if (unlimited)
    throw new InputError(
      `${unlimited.id} may scale without limit, so --replicas max has no number to plan for. Lower its maxReplicas.`,
    );
  const largest = minBy(workloads, (workload) => -workload.replicas);
  if (largest)
    requireFewerPods(
      sumOf(workloads, (workload) => workload.replicas),
      largest.id,
    );
}

export function scalesWithoutLimit({ autoscaling }: Workload): boolean {
  return (autoscaling?.maxReplicas ?? 0) >= MAX_REPLICAS;
}

/** An autoscaler's limit is for the whole controller. */
function rescaled(workloads: Workload[], choice: NonNullable<AdviseOptions["replicas"]>): Workload[] {
  return [...groupBy(workloads, ({ id }) => id).values()].flatMap((variants) => {
    const { autoscaling } = variants[0];
    if (!autoscaling || choice === "current") return variants;
    const least = autoscaling.keda?.idleReplicas ?? autoscaling.minReplicas;
    return withReplicas(variants, choice === "min" ? least : autoscaling.maxReplicas);
  });
}

function systemPodsOf(provider: string | undefined): Workload | undefined {
  const requests = providerNamed(provider).systemPods;
  if (!requests) return undefined;
  const pod = { ...plainPod(requests), tolerations: [TOLERATE_ALL], priority: 2_000_001_000 };
  return {
    id: "kube-system/DaemonSet/(system pods)",
    namespace: "kube-system",
    kind: "DaemonSet",
    name: "(system pods)",
    replicas: 1,
    pod,
    runsOn: {},
  };
}
