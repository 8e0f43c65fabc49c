/** The stored form of a Snapshot. Users keep these files, so every version must stay readable. */
import { z } from "zod";
import { COMPUTE } from "../model/container.ts";
import { POOL_FORMATS, UNKNOWN_FIELDS } from "../model/pool.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { USAGE_SOURCES } from "../model/usage.ts";
import { count, countOrPercent, requirement, taintEffect } from "./fields.ts";
import { describePath, InvalidObject, type Path } from "./inventory.ts";
import { valueAt } from "./objects.ts";
import { toleration } from "./pod-spec.ts";
import { storedAutoscaler } from "./proportional/stored.ts";
import { behavior, targetType } from "./workload-autoscalers.ts";

export const SNAPSHOT_KIND = "NodemixSnapshot";
const SCHEMA_VERSION = 1;

const amount = z.number().nonnegative();
const names = z.array(z.string());
const labels = z.record(z.string(), z.string());
const selector = z.array(requirement);
const resources = z.object({ cpuMillis: amount, memoryBytes: amount, pods: amount }).catchall(amount);
const term = z.object({
  topologyKey: z.string(),
  selector: selector.nullable(),
  namespaces: names,
  namespaceSelector: selector.nullable(),
});

const compute = z.object({ cpuMillis: amount.optional(), memoryBytes: amount.optional() });
const sizes = z.object({ requests: compute, limits: compute });

const container = z.object({
  name: z.string(),
  role: z.enum(["app", "sidecar", "init"]),
  ...sizes.shape,
  injected: z.boolean().optional(),
  oomKilled: z.boolean().optional(),
});

const autoscaling = z.object({
  minReplicas: count,
  maxReplicas: count,
  name: z.string().optional(),
  keda: z.object({ idleReplicas: count.optional() }).optional(),
  metrics: z
    .array(
      z.object({
        type: z.enum(["Resource", "ContainerResource", "Pods", "Object", "External"]),
        name: z.string(),
        resource: z.enum(COMPUTE).optional(),
        container: z.string().optional(),
        target: z.object({ type: targetType, value: amount }).optional(),
        stated: z.record(z.string(), z.unknown()).optional(),
      }),
    )
    .optional(),
  behavior: behavior.optional(),
});

const usage = z.object({
  source: z.enum(USAGE_SOURCES),
  address: z.string().optional(),
  until: z.string().optional(),
  windowSeconds: amount.optional(),
  containers: z.array(
    z.object({
      workload: z.string(),
      container: z.string(),
      peak: compute,
      cpuMillisAt: z.record(z.string(), amount).optional(),
      target: compute.optional(),
      upperBound: compute.optional(),
      historySeconds: amount.optional(),
      samples: amount.optional(),
      oomKilled: z.boolean().optional(),
    }),
  ),
});

const workload = z.object({
  id: z.string(),
  namespace: z.string(),
  kind: z.string(),
  name: z.string(),
  replicas: count,
  pod: z.object({
    labels,
    requests: resources,
    unrequested: z.object({ cpuMillis: amount, memoryBytes: amount }),
    nodeSelector: labels,
    nodeAffinity: z.array(selector),
    preferredNodeAffinity: z.array(z.object({ weight: z.int(), selector })),
    tolerations: z.array(toleration),
    podAffinity: z.array(term),
    podAntiAffinity: z.array(term),
    preferredPodAffinity: z.array(z.object({ weight: z.int(), term })),
    topologySpread: z.array(
      z.object({
        topologyKey: z.string(),
        maxSkew: z.int().min(1),
        minDomains: count,
        selector: selector.nullable(),
        required: z.boolean(),
        honorsNodeAffinity: z.boolean(),
        honorsTaints: z.boolean(),
      }),
    ),
    hostPorts: z.array(z.object({ ip: z.string(), port: z.int(), protocol: z.string() })),
    volumeAffinity: z.array(z.array(selector)),
    priority: z.int(),
    preempts: z.boolean(),
    unmodelled: names,
    safeToEvict: z.boolean().optional(),
    doNotDisrupt: z.boolean(),
    usesLocalStorage: z.boolean(),
  }),
  runsOn: z.record(z.string(), count),
  autoscaling: autoscaling.optional(),
  maxSurge: countOrPercent.optional(),
  containers: z.array(container).optional(),
  podSizes: sizes.optional(),
  containerBounds: z.object({ min: compute, max: compute, maxLimitRequestRatio: compute }).optional(),
  otherPodNames: names.optional(),
});

const node = z.object({
  name: z.string(),
  labels,
  taints: z.array(z.object({ key: z.string(), value: z.string().optional(), effect: taintEffect })),
  allocatable: resources,
  capacity: resources,
  cloud: z.string().optional(),
  kubeletVersion: z.string().optional(),
  unschedulable: z.boolean(),
  scaleDownDisabled: z.boolean(),
  doNotDisrupt: z.literal(true).optional(),
  machine: z.object({ namespace: z.string(), name: z.string(), deployment: z.string() }).optional(),
  times: z
    .partialRecord(z.enum(["createdAt", "startedAt", "readySince", "expiresAt"]), z.iso.datetime())
    .optional(),
});

const pool = z.object({
  name: z.string(),
  format: z.enum(POOL_FORMATS),
  file: z.string(),
  line: z.int(),
  cluster: z.string().optional(),
  provider: z.string().optional(),
  region: z.string().optional(),
  instanceTypes: names,
  requirements: z.array(selector),
  spotPercent: amount,
  onDemandBase: amount,
  count: amount.optional(),
  minSize: amount.optional(),
  maxSize: amount.optional(),
  autoscales: z.boolean(),
  zones: names,
  spreads: z.boolean(),
  labels,
  taints: node.shape.taints,
  maxPods: amount.optional(),
  unknown: z.array(z.object({ field: z.enum(UNKNOWN_FIELDS), text: z.string() })),
});

const snapshot = z.object({
  workloads: z.array(workload),
  daemons: z.array(workload),
  nodes: z.array(node),
  pools: z.array(pool).optional(),
  namespaces: z.array(z.object({ name: z.string(), labels })),
  disruptionBudgets: z.array(
    z.object({
      namespace: z.string(),
      name: z.string(),
      selector: selector.nullable(),
      minAvailable: countOrPercent.optional(),
      maxUnavailable: countOrPercent.optional(),
    }),
  ),
  clusterAutoscaler: z
    .object({
      minorVersion: z.int().optional(),
      expanders: names.optional(),
      maxNodesTotal: z.number().optional(),
      expendablePodsPriorityCutoff: z.number().optional(),
      balanceSimilarNodeGroups: z.boolean().optional(),
      scaleDownEnabled: z.boolean().optional(),
      scaleDownUtilizationThreshold: z.number().optional(),
      scaleDownGpuUtilizationThreshold: z.number().optional(),
      ignoreDaemonSetsUtilization: z.boolean().optional(),
      skipNodesWithLocalStorage: z.boolean().optional(),
      skipNodesWithSystemPods: z.boolean().optional(),
      nodeGroups: z.array(z.object({ name: z.string(), minSize: z.int(), maxSize: z.int() })),
      priorities: z.array(z.object({ priority: z.int(), patterns: names })),
    })
    .optional(),
  usage: z.array(usage).optional(),
  proportionalAutoscalers: z.array(storedAutoscaler).optional(),
  partial: names,
  warnings: z.array(z.object({ code: z.string(), message: z.string(), subjects: names.optional() })),
});

/** The whole file, for its JSON schema. */
export function snapshotDocumentSchema(): z.ZodType {
  const header = { kind: z.literal(SNAPSHOT_KIND), schemaVersion: z.literal(SCHEMA_VERSION) };
  return z.object({ ...header, ...snapshot.shape }).meta({ title: "nodemix snapshot" });
}

export function snapshotDocument(content: Snapshot): object {
  return { kind: SNAPSHOT_KIND, schemaVersion: SCHEMA_VERSION, ...content };
}

export function isSnapshotDocument(document: unknown): boolean {
  return valueAt(document, "kind") === SNAPSHOT_KIND;
}

export function parseSnapshotDocument(document: unknown): Snapshot {
  const version = valueAt(document, "schemaVersion");
  if (typeof version === "number" && version > SCHEMA_VERSION) {
    const message = `this snapshot has version ${version}, and this nodemix reads version ${SCHEMA_VERSION}. Upgrade nodemix`;
    throw new InvalidObject(message, ["schemaVersion"]);
  }
  if (version !== SCHEMA_VERSION) throw damaged(["schemaVersion"], "expected a version number");
  const parsed = snapshot.safeParse(document);
  if (parsed.success) return parsed.data;
  const [{ path, message }] = parsed.error.issues;
  throw damaged(path, message);
}

function damaged(path: Path, cause: string): InvalidObject {
  return new InvalidObject(
    `the snapshot is damaged at ${describePath(path)} (${cause}). Take it again`,
    path,
  );
}
