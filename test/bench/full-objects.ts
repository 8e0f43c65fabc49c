/** A cluster's objects with all that the API server prints of them. One pod in six belongs to a DaemonSet. */
import { createHash } from "node:crypto";
import { daemonSet, deployment, node } from "../support/objects.ts";

const [PODS_PER_NODE, REPLICAS] = [30, 50];
export const DAEMONS = 5;
const TIME = "2026-01-05T09:00:00Z";
const hash = (seed) => createHash("sha256").update(String(seed)).digest("hex");
const nodeName = (index) => `ip-10-${index >> 8}-${index & 255}-1.ec2.internal`;
const appOf = (app) => deployment(`app-${app}`, { replicas: REPLICAS, cpu: `${20 + (app % 60)}m` });

/** For each resource, how many there are and how to make the nth. */
export function fullCluster(pods) {
  const nodes = pods / PODS_PER_NODE;
  const replicas = pods - DAEMONS * nodes;
  const pod = (index) => {
    const host = nodeName(index % nodes);
    if (index < replicas) return fullPod(appOf(Math.floor(index / REPLICAS)), index, host);
    return fullPod(daemonSet(`agent-${Math.floor((index - replicas) / nodes)}`), index, host);
  };
  return {
    nodes: [nodes, fullNode],
    deployments: [replicas / REPLICAS, appOf],
    daemonsets: [DAEMONS, (index) => daemonSet(`agent-${index}`)],
    pods: [pods, pod],
  };
}

function fullNode(index) {
  const bare = node(nodeName(index), { type: "m5.xlarge", cpu: "3920m", memory: "14Gi", pods: 58 });
  const images = Array.from({ length: 25 }, (_, n) => ({
    names: [`registry.example.com/app-${n}@sha256:${hash(n)}`, `registry.example.com/app-${n}:1.0`],
    sizeBytes: 1e8,
  }));
  return { ...bare, status: { ...bare.status, images } };
}

function fullPod({ kind, metadata: { name: owner }, spec: { template } }, index, host) {
  const id = hash(index);
  const isDaemon = kind === "DaemonSet";
  const controller = isDaemon ? { kind, name: owner } : { kind: "ReplicaSet", name: `${owner}-5d8f7c9b6` };
  const token = `kube-api-access-${id.slice(0, 5)}`;
  const probe = {
    httpGet: { path: "/healthz", port: 8080, scheme: "HTTP" },
    periodSeconds: 10,
    timeoutSeconds: 1,
  };
  const container = {
    ...template.spec.containers[0],
    env: Array.from({ length: 12 }, (_, n) => ({ name: `SETTING_${n}`, value: `value-of-${owner}-${n}` })),
    livenessProbe: probe,
    readinessProbe: probe,
    terminationMessagePath: "/dev/termination-log",
    volumeMounts: [
      { mountPath: "/var/run/secrets/kubernetes.io/serviceaccount", name: token, readOnly: true },
    ],
  };
  const pin = { matchFields: [{ key: "metadata.name", operator: "In", values: [host] }] };
  const sources = [
    { serviceAccountToken: { expirationSeconds: 3607, path: "token" } },
    { configMap: { items: [{ key: "ca.crt", path: "ca.crt" }], name: "kube-root-ca.crt" } },
  ];
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      annotations: { "cni.projectcalico.org/containerID": id },
      creationTimestamp: TIME,
      labels: { app: owner, "pod-template-hash": "5d8f7c9b6" },
      name: `${controller.name}-${index.toString(36).padStart(5, "b")}`,
      namespace: "default",
      ownerReferences: [
        { apiVersion: "apps/v1", controller: true, ...controller, uid: hash(owner).slice(0, 36) },
      ],
      resourceVersion: String(1e6 + index),
      uid: id.slice(0, 36),
    },
    spec: {
      ...(isDaemon && {
        affinity: {
          nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [pin] } },
        },
      }),
      containers: [container],
      nodeName: host,
      priority: 0,
      schedulerName: "default-scheduler",
      tolerations: ["not-ready", "unreachable"].map((name) => ({
        effect: "NoExecute",
        key: `node.kubernetes.io/${name}`,
        operator: "Exists",
        tolerationSeconds: 300,
      })),
      volumes: [{ name: token, projected: { defaultMode: 420, sources } }],
    },
    status: {
      conditions: [
        "PodReadyToStartContainers",
        "Initialized",
        "Ready",
        "ContainersReady",
        "PodScheduled",
      ].map((type) => ({ lastProbeTime: null, lastTransitionTime: TIME, status: "True", type })),
      containerStatuses: [
        {
          containerID: `containerd://${id}`,
          imageID: `registry.example.com/${owner}@sha256:${hash(owner)}`,
          name: "app",
          ready: true,
          state: { running: { startedAt: TIME } },
        },
      ],
      phase: "Running",
      qosClass: "Burstable",
      startTime: TIME,
    },
  };
}
