# Ingress and monitoring.
apiVersion: v1
kind: Namespace
metadata: { name: platform }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: ingress, namespace: platform }
spec:
  replicas: 3
  selector:
    matchLabels: { app: ingress }
  template:
    metadata:
      labels: { app: ingress }
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { app: ingress }
      containers:
        - name: ingress
          image: example.com/shop/ingress:1.0
          resources:
            requests: { cpu: 500m, memory: 512Mi }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: prometheus, namespace: platform }
spec:
  replicas: 1
  serviceName: prometheus
  selector:
    matchLabels: { app: prometheus }
  template:
    metadata:
      labels: { app: prometheus }
    spec:
      containers:
        - name: prometheus
          image: example.com/shop/prometheus:1.0
          resources:
            requests: { cpu: 1, memory: 6Gi }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 200Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: grafana, namespace: platform }
spec:
  replicas: 1
  selector:
    matchLabels: { app: grafana }
  template:
    metadata:
      labels: { app: grafana }
    spec:
      containers:
        - name: grafana
          image: example.com/shop/grafana:1.0
          resources:
            requests: { cpu: 200m, memory: 512Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: cert-manager, namespace: platform }
spec:
  replicas: 1
  selector:
    matchLabels: { app: cert-manager }
  template:
    metadata:
      labels: { app: cert-manager }
    spec:
      containers:
        - name: cert-manager
          image: example.com/shop/cert-manager:1.0
          resources:
            requests: { cpu: 50m, memory: 128Mi }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: log-shipper, namespace: platform }
spec:
  selector:
    matchLabels: { app: log-shipper }
  template:
    metadata:
      labels: { app: log-shipper }
    spec:
      tolerations:
        - operator: Exists
      containers:
        - name: log-shipper
          image: example.com/shop/log-shipper:1.0
          resources:
            requests: { cpu: 100m, memory: 200Mi }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: node-exporter, namespace: platform }
spec:
  selector:
    matchLabels: { app: node-exporter }
  template:
    metadata:
      labels: { app: node-exporter }
    spec:
      tolerations:
        - operator: Exists
      containers:
        - name: node-exporter
          image: example.com/shop/node-exporter:1.0
          resources:
            requests: { cpu: 50m, memory: 64Mi }
