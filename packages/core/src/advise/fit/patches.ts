/** The changes to workloads that come with a steered plan: as the scheduler will see them, and as the user applies them. */
import { sortBy, unique } from "../../model/collections.ts";
import { INSTANCE_TYPE } from "../../model/labels.ts";
import type { Workload } from "../../model/workload.ts";
import { Roster } from "../../scheduling/roster.ts";

/** Both by the controller's id. Every pinned controller also has a priority. */
export interface Patches {
  priorities: Map<string, number>;
  /** Instance types. */
  pins: Map<string, string>;
}

/** Where each kind keeps its pod template. The templates of Jobs and of bare pods cannot be changed. */
const PATCHABLE: Record<string, { apiVersion: string; path: string[] }> = {
  Deployment: { apiVersion: "apps/v1", path: ["spec", "template", "spec"] },
  StatefulSet: { apiVersion: "apps/v1", path: ["spec", "template", "spec"] },
  DaemonSet: { apiVersion: "apps/v1", path: ["spec", "template", "spec"] },
  ReplicaSet: { apiVersion: "apps/v1", path: ["spec", "template", "spec"] },
  ReplicationController: { apiVersion: "v1", path: ["spec", "template", "spec"] },
  CronJob: { apiVersion: "batch/v1", path: ["spec", "jobTemplate", "spec", "template", "spec"] },
};

export function isPatchable({ kind }: Workload): boolean {
  return Object.hasOwn(PATCHABLE, kind);
}

export function withPatches({ source, cautions }: Roster, { priorities, pins }: Patches): Roster {
  const patched = (workload: Workload): Workload => {
    const [priority, type] = [priorities.get(workload.id), pins.get(workload.id)];
    if (priority === undefined) return workload;
    const nodeSelector = { ...workload.pod.nodeSelector, ...(type && { [INSTANCE_TYPE]: type }) };
    return { ...workload, pod: { ...workload.pod, nodeSelector, priority, preempts: true } };
  };
  return new Roster(
    { ...source, workloads: source.workloads.map(patched), daemons: source.daemons.map(patched) },
    cautions,
  );
}

/** The new PriorityClasses, then a strategic-merge patch for each controller. */
export function patchObjects({ workloads }: Roster, { priorities, pins }: Patches): object[] {
  const classNameOf = (value: number): string => `nodemix-${value < 0 ? "minus-" : ""}${Math.abs(value)}`;
  const classes = sortBy(unique(priorities.values()), Number).map((value) => ({
    apiVersion: "scheduling.k8s.io/v1",
    kind: "PriorityClass",
    metadata: { name: classNameOf(value) },
    value,
    description: "Lets larger pods evict smaller ones, so that a tightly packed cluster still fits them.",
  }));
  const byId = new Map(workloads.map((workload) => [workload.id, workload]));
  const patches = sortBy(priorities, ([id]) => id).map(([id, value]) => {
    const { kind, namespace, name } = byId.get(id) as Workload;
    const { apiVersion, path } = PATCHABLE[kind];
    const podSpec = {
      priorityClassName: classNameOf(value),
      ...(pins.has(id) && { nodeSelector: { [INSTANCE_TYPE]: pins.get(id) } }),
    };
    return {
      apiVersion,
      kind,
      metadata: { name, namespace },
      ...path.reduceRight<object>((inner, key) => ({ [key]: inner }), podSpec),
    };
  });
  return [...classes, ...patches];
}
