/** Usage that comes as Kubernetes objects: VerticalPodAutoscalers, and metrics-server's PodMetrics. */
import { z } from "zod";
import { getOrCreate, sortBy } from "../../model/collections.ts";
import { COMPUTE, type Compute, computeOf } from "../../model/container.ts";
import type { ContainerUsage, Usage } from "../../model/usage.ts";
import { type Workload, workloadId } from "../../model/workload.ts";
import { list, optional, resourceList, section, text } from "../fields.ts";
import type { Inventory } from "../inventory.ts";
import { PodNames } from "./pod-names.ts";

const verticalPodAutoscaler = z.object({
  spec: z.object({ targetRef: z.object({ kind: text, name: text }) }),
  status: section({
    conditions: list(z.object({ type: text, status: text })),
    recommendation: section({
      containerRecommendations: list(
        z.object({ containerName: text, target: resourceList, upperBound: resourceList }),
      ),
    }),
  }),
});

const podMetrics = z.object({
  timestamp: optional(text),
  containers: list(z.object({ name: text, usage: resourceList })),
});

/** The recommender widens its upper bound by 1 + 1/days of history. This much is left only in its first hours. */
const YOUNG_UPPER_BOUND = 10;

/** A source is listed once any of its objects was read, so that an empty one can be named. */
export function usageInObjects(inventory: Inventory, workloads: Workload[]): Usage[] {
  return [
    ...(inventory.all("VerticalPodAutoscaler").length > 0 ? [recommendations(inventory, workloads)] : []),
    ...(inventory.all("PodMetrics").length > 0 ? [singleSample(inventory, workloads)] : []),
  ];
}

function recommendations(inventory: Inventory, workloads: Workload[]): Usage {
  const ids = new Set(workloads.map(({ id }) => id));
  const containers = inventory.all("VerticalPodAutoscaler").flatMap((object): ContainerUsage[] => {
    const vpa = inventory.parseOrWarn(verticalPodAutoscaler, object);
    const workload = vpa && workloadId(object.namespace, vpa.spec.targetRef.kind, vpa.spec.targetRef.name);
    if (!workload || !ids.has(workload)) return [];
    const isUnsure = vpa.status.conditions.some(
      ({ type, status }) => type === "LowConfidence" && status === "True",
    );
    return vpa.status.recommendation.containerRecommendations.map(({ containerName, target, upperBound }) => {
      const isYoung = (upperBound.memoryBytes ?? 0) > YOUNG_UPPER_BOUND * (target.memoryBytes ?? 0);
      return {
        workload,
        container: containerName,
        peak: {},
        target: withoutZeros(computeOf(target)),
        upperBound: withoutZeros(computeOf(upperBound)),
        historySeconds: isUnsure || isYoung ? 0 : undefined,
      };
    });
  });
  return {
    source: "vpa",
    containers: containers.filter(({ target }) => Object.keys(target ?? {}).length > 0),
  };
}

function singleSample(inventory: Inventory, workloads: Workload[]): Usage {
  const names = new PodNames(workloads);
  const found = new Map<string, ContainerUsage>();
  let until: string | undefined;
  for (const object of inventory.all("PodMetrics")) {
    const workload = names.ownerOf(object.namespace, object.name);
    const metrics = workload && inventory.parseOrWarn(podMetrics, object);
    if (!metrics) continue;
    if ((metrics.timestamp ?? "") > (until ?? "")) until = metrics.timestamp;
    // A container that runs holds some memory, so 0 means that it was not measured.
    for (const { name, usage } of metrics.containers.filter(({ usage }) => usage.memoryBytes)) {
      const empty = (): ContainerUsage => ({
        workload,
        container: name,
        peak: {},
        historySeconds: 0,
        samples: 1,
      });
      const { peak } = getOrCreate(found, `${workload}/${name}`, empty);
      for (const resource of COMPUTE) {
        if (usage[resource] !== undefined) peak[resource] = Math.max(peak[resource] ?? 0, usage[resource]);
      }
    }
  }
  return {
    source: "metrics-server",
    until,
    containers: sortBy(found, ([key]) => key).map(([, each]) => each),
  };
}

function withoutZeros(amounts: Partial<Compute>): Partial<Compute> {
  return Object.fromEntries(Object.entries(amounts).filter(([, amount]) => amount > 0));
}
