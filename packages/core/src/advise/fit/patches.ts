/** The changes to workloads that come with a steered plan: as the scheduler will see them, and as the user applies them. */
import { sortBy, unique } from "../../model/collections.ts";
import { INSTANCE_TYPE } from "../../model/labels.ts";
import { templatePatch } from "../../model/template-patch.ts";
import type { Workload } from "../../model/workload.ts";
import { Roster } from "../../scheduling/roster.ts";

/** Both by the controller's id. Every pinned controller also has a priority. */
export interface Patches {
  priorities: Map<string, number>;
  /** Instance types. */
  pins: Map<string, string>;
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
    const podSpec = {
      priorityClassName: classNameOf(value),
      ...(pins.has(id) && { nodeSelector: { [INSTANCE_TYPE]: pins.get(id) } }),
    };
    return templatePatch(byId.get(id) as Workload, podSpec);
  });
  return [...classes, ...patches];
}
