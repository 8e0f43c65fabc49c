# From cart to parcel. The services that handle money run a proxy as a sidecar.
apiVersion: v1
kind: Namespace
metadata: { name: checkout }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: cart, namespace: checkout }
spec:
  replicas: 4
  selector:
    matchLabels: { app: cart }
  template:
    metadata:
      labels: { app: cart }
    spec:
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: cart }
      containers:
        - name: cart
          image: example.com/shop/cart:1.0
          resources:
            requests: { cpu: 300m, memory: 512Mi }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: cart, namespace: checkout }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: cart }
  minReplicas: 2
  maxReplicas: 10
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: orders, namespace: checkout }
spec:
  replicas: 4
  selector:
    matchLabels: { app: orders }
  template:
    metadata:
      labels: { app: orders }
    spec:
      initContainers:
        - name: proxy
          image: example.com/shop/proxy:1.0
          restartPolicy: Always
          resources:
            requests: { cpu: 100m, memory: 128Mi }
      containers:
        - name: orders
          image: example.com/shop/orders:1.0
          resources:
            requests: { cpu: 500m, memory: 1Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: payments, namespace: checkout }
spec:
  replicas: 3
  selector:
    matchLabels: { app: payments }
  template:
    metadata:
      labels: { app: payments }
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { app: payments }
      initContainers:
        - name: proxy
          image: example.com/shop/proxy:1.0
          restartPolicy: Always
          resources:
            requests: { cpu: 100m, memory: 128Mi }
      containers:
        - name: payments
          image: example.com/shop/payments:1.0
          resources:
            requests: { cpu: 400m, memory: 768Mi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: payments, namespace: checkout }
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: payments }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: fraud-check, namespace: checkout }
spec:
  replicas: 2
  selector:
    matchLabels: { app: fraud-check }
  template:
    metadata:
      labels: { app: fraud-check }
    spec:
      initContainers:
        - name: proxy
          image: example.com/shop/proxy:1.0
          restartPolicy: Always
          resources:
            requests: { cpu: 100m, memory: 128Mi }
      containers:
        - name: fraud-check
          image: example.com/shop/fraud-check:1.0
          resources:
            requests: { cpu: 1, memory: 2Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: inventory, namespace: checkout }
spec:
  replicas: 3
  selector:
    matchLabels: { app: inventory }
  template:
    metadata:
      labels: { app: inventory }
    spec:
      containers:
        - name: inventory
          image: example.com/shop/inventory:1.0
          resources:
            requests: { cpu: 300m, memory: 640Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: shipping, namespace: checkout }
spec:
  replicas: 2
  selector:
    matchLabels: { app: shipping }
  template:
    metadata:
      labels: { app: shipping }
    spec:
      containers:
        - name: shipping
          image: example.com/shop/shipping:1.0
          resources:
            requests: { cpu: 200m, memory: 384Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: tax, namespace: checkout }
spec:
  replicas: 2
  selector:
    matchLabels: { app: tax }
  template:
    metadata:
      labels: { app: tax }
    spec:
      containers:
        - name: tax
          image: example.com/shop/tax:1.0
          resources:
            requests: { cpu: 100m, memory: 256Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: notifications, namespace: checkout }
spec:
  replicas: 2
  selector:
    matchLabels: { app: notifications }
  template:
    metadata:
      labels: { app: notifications }
    spec:
      containers:
        - name: notifications
          image: example.com/shop/notifications:1.0
          resources:
            requests: { cpu: 150m, memory: 256Mi }
