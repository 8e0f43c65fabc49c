# What a shopper sees. The busiest services scale on CPU.
apiVersion: v1
kind: Namespace
metadata: { name: storefront }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web, namespace: storefront }
spec:
  replicas: 8
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: web }
      containers:
        - name: web
          image: example.com/shop/web:1.0
          resources:
            requests: { cpu: 500m, memory: 768Mi }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: web, namespace: storefront }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web }
  minReplicas: 4
  maxReplicas: 20
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: web, namespace: storefront }
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: web }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: api-gateway, namespace: storefront }
spec:
  replicas: 4
  selector:
    matchLabels: { app: api-gateway }
  template:
    metadata:
      labels: { app: api-gateway }
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { app: api-gateway }
      containers:
        - name: api-gateway
          image: example.com/shop/api-gateway:1.0
          resources:
            requests: { cpu: 500m, memory: 512Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: catalog, namespace: storefront }
spec:
  replicas: 6
  selector:
    matchLabels: { app: catalog }
  template:
    metadata:
      labels: { app: catalog }
    spec:
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: catalog }
      containers:
        - name: catalog
          image: example.com/shop/catalog:1.0
          resources:
            requests: { cpu: 400m, memory: 1Gi }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: catalog, namespace: storefront }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: catalog }
  minReplicas: 3
  maxReplicas: 12
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: search, namespace: storefront }
spec:
  replicas: 4
  selector:
    matchLabels: { app: search }
  template:
    metadata:
      labels: { app: search }
    spec:
      containers:
        - name: search
          image: example.com/shop/search:1.0
          resources:
            requests: { cpu: 750m, memory: 1536Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: recommendations, namespace: storefront }
spec:
  replicas: 3
  selector:
    matchLabels: { app: recommendations }
  template:
    metadata:
      labels: { app: recommendations }
    spec:
      containers:
        - name: recommendations
          image: example.com/shop/recommendations:1.0
          resources:
            requests: { cpu: 1, memory: 3Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: image-resizer, namespace: storefront }
spec:
  replicas: 4
  selector:
    matchLabels: { app: image-resizer }
  template:
    metadata:
      labels: { app: image-resizer }
    spec:
      containers:
        - name: image-resizer
          image: example.com/shop/image-resizer:1.0
          resources:
            requests: { cpu: 800m, memory: 512Mi }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: image-resizer, namespace: storefront }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: image-resizer }
  minReplicas: 2
  maxReplicas: 10
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: reviews, namespace: storefront }
spec:
  replicas: 2
  selector:
    matchLabels: { app: reviews }
  template:
    metadata:
      labels: { app: reviews }
    spec:
      containers:
        - name: reviews
          image: example.com/shop/reviews:1.0
          resources:
            requests: { cpu: 200m, memory: 384Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: accounts, namespace: storefront }
spec:
  replicas: 3
  selector:
    matchLabels: { app: accounts }
  template:
    metadata:
      labels: { app: accounts }
    spec:
      containers:
        - name: accounts
          image: example.com/shop/accounts:1.0
          resources:
            requests: { cpu: 250m, memory: 512Mi }
