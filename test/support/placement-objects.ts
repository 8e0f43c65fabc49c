/** Builders of the objects beside workloads and nodes that bear on placement. */
import { HOSTNAME, NODE_NAME, ZONE } from "@nodemix/core/model/labels";

const DRIVER = "ebs.csi.aws.com";
const DISK = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };

export const namespace = (name, labels = {}) => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: { name, labels },
});

export const priorityClass = (name, value, extra = {}) => ({
  apiVersion: "scheduling.k8s.io/v1",
  kind: "PriorityClass",
  metadata: { name },
  value,
  ...extra,
});

/** A cloud disk in one zone, and the claim of the same name that is bound to it. */
function zonalVolume(name, zone, namespace) {
  const inZone = { matchExpressions: [{ key: ZONE, operator: "In", values: [zone] }] };
  return [
    {
      apiVersion: "v1",
      kind: "PersistentVolume",
      metadata: { name },
      spec: {
        accessModes: DISK.accessModes,
        capacity: DISK.resources.requests,
        csi: { driver: DRIVER, volumeHandle: name },
        claimRef: { namespace, name },
        nodeAffinity: { required: { nodeSelectorTerms: [inZone] } },
      },
    },
    {
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      metadata: { name, namespace, annotations: { "pv.kubernetes.io/bind-completed": "yes" } },
      spec: { ...DISK, volumeName: name },
    },
  ];
}

/** The CSINode that says how many cloud disks a node can attach. */
export const attachLimit = (nodeName, count) => ({
  apiVersion: "storage.k8s.io/v1",
  kind: "CSINode",
  metadata: { name: nodeName },
  spec: { drivers: [{ name: DRIVER, nodeID: nodeName, allocatable: { count } }] },
});

/** A snapshot's nodes as a placement without pods. */
export const emptyNodesOf = ({ nodes }) =>
  nodes.map((node) => ({
    node: { ...node, labels: { ...node.labels, [NODE_NAME]: node.name } },
    pods: new Map(),
  }));

/** Required node affinity. Each term is a list of `[key, operator, ...values]`. */
export const onNodes = (...terms) => ({
  nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: {
      nodeSelectorTerms: terms.map((term) => ({
        matchExpressions: term.map(([key, operator, ...values]) => ({ key, operator, values })),
      })),
    },
  },
});

/** Required `podAffinity` or `podAntiAffinity`. A term is by host unless it says otherwise. */
export const podTerms = (kind, ...terms) => ({
  [kind]: {
    requiredDuringSchedulingIgnoredDuringExecution: terms.map(({ labels, ...term }) => ({
      topologyKey: HOSTNAME,
      labelSelector: labels && { matchLabels: labels },
      ...term,
    })),
  },
});

export const hostPort = (port, extra = {}) => [{ containerPort: 80, hostPort: port, ...extra }];

/** A StatefulSet with a cloud disk for each pod. The pod of each ordinal in `zones` has its disk there already. */
export function withDisks(set, zones = []) {
  const { name, namespace } = set.metadata;
  return [
    { ...set, spec: { ...set.spec, volumeClaimTemplates: [{ metadata: { name: "data" }, spec: DISK }] } },
    ...zones.flatMap((zone, ordinal) => zonalVolume(`data-${name}-${ordinal}`, zone, namespace)),
  ];
}
