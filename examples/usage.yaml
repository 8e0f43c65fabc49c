# Invented recommendations for four workloads of examples/shop, as `kubectl get vpa -o yaml` would show them.
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: { name: catalog, namespace: storefront }
spec:
  targetRef: { apiVersion: apps/v1, kind: Deployment, name: catalog }
  updatePolicy: { updateMode: "Off" }
status:
  recommendation:
    containerRecommendations:
      - containerName: catalog
        target: { cpu: 150m, memory: 600Mi }
        upperBound: { cpu: 300m, memory: 800Mi }
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: { name: search, namespace: storefront }
spec:
  targetRef: { apiVersion: apps/v1, kind: Deployment, name: search }
  updatePolicy: { updateMode: "Off" }
status:
  recommendation:
    containerRecommendations:
      - containerName: search
        target: { cpu: 300m, memory: 1Gi }
        upperBound: { cpu: 500m, memory: 1300Mi }
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: { name: recommendations, namespace: storefront }
spec:
  targetRef: { apiVersion: apps/v1, kind: Deployment, name: recommendations }
  updatePolicy: { updateMode: "Off" }
status:
  recommendation:
    containerRecommendations:
      - containerName: recommendations
        target: { cpu: 350m, memory: 2Gi }
        upperBound: { cpu: 600m, memory: 2600Mi }
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: { name: api-gateway, namespace: storefront }
spec:
  targetRef: { apiVersion: apps/v1, kind: Deployment, name: api-gateway }
  updatePolicy: { updateMode: "Off" }
status:
  recommendation:
    containerRecommendations:
      - containerName: api-gateway
        target: { cpu: 200m, memory: 700Mi }
        upperBound: { cpu: 400m, memory: 900Mi }
