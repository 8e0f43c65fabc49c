/** Builders of workload autoscalers and of usage. */

export const utilization = (name, averageUtilization) => ({
  type: "Resource",
  resource: { name, target: { type: "Utilization", averageUtilization } },
});

export const hpa = (name, spec = {}) => ({
  apiVersion: "autoscaling/v2",
  kind: "HorizontalPodAutoscaler",
  metadata: { name },
  spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name }, maxReplicas: 10, ...spec },
});

export const scaledObject = (name, spec = {}) => ({
  apiVersion: "keda.sh/v1alpha1",
  kind: "ScaledObject",
  metadata: { name },
  spec: { scaleTargetRef: { name }, ...spec },
});

export const vpa = (name, target, upperBound = target) => ({
  apiVersion: "autoscaling.k8s.io/v1",
  kind: "VerticalPodAutoscaler",
  metadata: { name },
  spec: { targetRef: { kind: "Deployment", name } },
  status: { recommendation: { containerRecommendations: [{ containerName: "app", target, upperBound }] } },
});

export const podMetrics = (name, cpu, memory) => ({
  apiVersion: "metrics.k8s.io/v1beta1",
  kind: "PodMetrics",
  metadata: { name },
  timestamp: "2026-01-01T00:00:00Z",
  containers: [{ name: "app", usage: { cpu, memory } }],
});

const MIB = 2 ** 20;

/** Two weeks of a container of the Deployment `name`. CPU is in millicores, and memory in MiB. */
export const history = (
  name,
  { cpu = 100, cpuPeak = 2 * cpu, memory = 200, container = "app", ...rest } = {},
) => ({
  workload: `default/Deployment/${name}`,
  container,
  peak: { cpuMillis: cpuPeak, memoryBytes: memory * MIB },
  cpuMillisAt: { 50: Math.ceil(cpu / 2), 95: cpu },
  historySeconds: 14 * 86_400,
  samples: 20_000,
  ...rest,
});

export const withHistory = (snapshot, ...containers) => ({
  ...snapshot,
  usage: [{ source: "prometheus", containers }, ...(snapshot.usage ?? [])],
});
