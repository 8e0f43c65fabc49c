/** The parts of a pod spec that bear on placement. Parsing drops the rest, environment and arguments included. */
import { z } from "zod";
import {
  boolean,
  count,
  integer,
  labelSelector,
  labels,
  list,
  nodeSelectorTerm,
  optional,
  resourceList,
  section,
  taintEffect,
  text,
  withDefault,
} from "./fields.ts";

const resources = section({ requests: resourceList, limits: resourceList });

const container = z.object({
  name: withDefault(text, ""),
  restartPolicy: optional(text),
  resources,
  ports: list(
    z.object({
      // Only a host-network pod's container port matters here, so a placeholder is no reason to refuse a file.
      containerPort: optional(integer).catch(undefined),
      hostPort: optional(integer),
      hostIP: optional(text),
      protocol: withDefault(text, "TCP"),
    }),
  ),
});
export type Container = z.output<typeof container>;
export const CONTAINER_FIELDS = Object.keys(container.shape);

const affinityTerm = z.object({
  topologyKey: text,
  labelSelector,
  namespaces: list(text),
  namespaceSelector: labelSelector,
  matchLabelKeys: list(text),
  mismatchLabelKeys: list(text),
});
export type AffinityTerm = z.output<typeof affinityTerm>;

const podAffinity = section({
  requiredDuringSchedulingIgnoredDuringExecution: list(affinityTerm),
  preferredDuringSchedulingIgnoredDuringExecution: list(
    z.object({ weight: integer, podAffinityTerm: affinityTerm }),
  ),
});

export const toleration = z.object({
  key: withDefault(text, ""),
  operator: z.preprocess((value) => value || "Equal", z.enum(["Equal", "Exists"])),
  value: withDefault(text, ""),
  effect: withDefault(z.enum([...taintEffect.options, ""]), ""),
});

const inclusionPolicy = z.enum(["Honor", "Ignore"]);
const present = optional(z.object({}));
export const claimSpec = section({
  accessModes: list(text),
  storageClassName: optional(text),
  volumeName: optional(text),
});
export type ClaimSpec = z.output<typeof claimSpec>;

export const podSpec = z.object({
  containers: z
    .array(container, "expected a list of containers. If this file is a patch, render it first")
    .min(1, "a pod needs at least one container"),
  initContainers: list(container),
  resources,
  overhead: optional(resourceList),
  runtimeClassName: optional(text),
  activeDeadlineSeconds: optional(integer),
  nodeName: optional(text),
  nodeSelector: labels,
  affinity: section({
    nodeAffinity: section({
      requiredDuringSchedulingIgnoredDuringExecution: section({ nodeSelectorTerms: list(nodeSelectorTerm) }),
      preferredDuringSchedulingIgnoredDuringExecution: list(
        z.object({ weight: integer, preference: nodeSelectorTerm }),
      ),
    }),
    podAffinity,
    podAntiAffinity: podAffinity,
  }),
  tolerations: list(toleration),
  topologySpreadConstraints: list(
    z.object({
      topologyKey: text,
      maxSkew: count.pipe(z.int().min(1, "must be at least 1")),
      minDomains: withDefault(count, 1),
      whenUnsatisfiable: withDefault(z.enum(["DoNotSchedule", "ScheduleAnyway"]), "DoNotSchedule"),
      labelSelector,
      matchLabelKeys: list(text),
      nodeAffinityPolicy: withDefault(inclusionPolicy, "Honor"),
      nodeTaintsPolicy: withDefault(inclusionPolicy, "Ignore"),
    }),
  ),
  hostNetwork: optional(boolean),
  priority: optional(integer),
  priorityClassName: optional(text),
  preemptionPolicy: optional(text),
  schedulerName: optional(text),
  schedulingGates: list(z.object({})),
  resourceClaims: list(z.object({})),
  volumes: list(
    z.object({
      name: withDefault(text, ""),
      persistentVolumeClaim: optional(z.object({ claimName: text })),
      ephemeral: optional(z.object({ volumeClaimTemplate: section({ spec: claimSpec }) })),
      emptyDir: optional(z.object({ medium: optional(text) })),
      hostPath: present,
      awsElasticBlockStore: present,
      gcePersistentDisk: present,
      azureDisk: present,
    }),
  ),
});
export type PodSpec = z.output<typeof podSpec>;
export const POD_SPEC_FIELDS = Object.keys(podSpec.shape);

const containerStatuses = list(
  z.object({
    name: text,
    allocatedResources: optional(resourceList),
    resources: section({ requests: optional(resourceList) }),
    lastState: section({ terminated: section({ reason: optional(text) }) }),
  }),
);

export const podStatus = section({
  phase: optional(text),
  resize: optional(text),
  conditions: list(z.object({ type: text, reason: optional(text) })),
  containerStatuses,
  initContainerStatuses: containerStatuses,
});
export type PodStatus = z.output<typeof podStatus>;
