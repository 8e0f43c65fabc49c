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
