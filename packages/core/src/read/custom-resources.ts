import { isRecord } from "./objects.ts";

/** Operators' kinds that run pods even when their spec says nothing about them. */
const KNOWN_KINDS = new Set([
  "Prometheus",
  "PrometheusAgent",
  "Alertmanager",
  "ThanosRuler",
  "Elasticsearch",
  "Kibana",
  "Kafka",
  "RabbitmqCluster",
  "HelmRelease",
  "HelmChart",
  "Workflow",
  "CronWorkflow",
  "VirtualMachine",
]);
const POD_FIELDS = new Set([
  "containers",
  "podTemplate",
  "podSpec",
  "replicas",
  "instances",
  "numberOfInstances",
]);
/** These have replicas or embed pod specs, but run no pod. */
const INERT_KINDS =
  /^(CustomResourceDefinition|Kustomization|Component|Machine(Set|Deployment|Pool)|NodePool|\w*(ControlPlane|Policy|Autoscaler)|\w+Template)$/;
const MAX_DEPTH = 5;

/** Whether an object that we do not read looks as if its controller creates pods. */
export function createsPods(object: Record<string, unknown>, kind: string): boolean {
  // OpenShift's Template has objects instead of a spec.
  const content = object.spec ?? object.objects;
  return KNOWN_KINDS.has(kind) || (!INERT_KINDS.test(kind) && mentionsPods(content, MAX_DEPTH, new Set()));
}

/** `seen` keeps YAML aliases from multiplying the walk. */
function mentionsPods(value: unknown, depth: number, seen: Set<unknown>): boolean {
  if (depth === 0 || typeof value !== "object" || value === null || seen.has(value)) return false;
  seen.add(value);
  return Object.entries(value).some(
    ([key, child]) =>
      POD_FIELDS.has(key) ||
      (key === "requests" && isComputeRequest(child)) ||
      mentionsPods(child, depth - 1, seen),
  );
}

function isComputeRequest(value: unknown): boolean {
  return isRecord(value) && ("cpu" in value || "memory" in value);
}
