# Databases. They alone run on the tainted data pool.
apiVersion: v1
kind: Namespace
metadata: { name: data }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: postgres, namespace: data }
spec:
  replicas: 3
  serviceName: postgres
  selector:
    matchLabels: { app: postgres }
  template:
    metadata:
      labels: { app: postgres }
    spec:
      nodeSelector: { workload: data }
      tolerations:
        - { key: dedicated, value: data, effect: NoSchedule }
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: topology.kubernetes.io/zone
              labelSelector:
                matchLabels: { app: postgres }
      containers:
        - name: postgres
          image: example.com/shop/postgres:1.0
          resources:
            requests: { cpu: 1500m, memory: 10Gi }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 500Gi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: postgres, namespace: data }
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: postgres }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: kafka, namespace: data }
spec:
  replicas: 3
  serviceName: kafka
  selector:
    matchLabels: { app: kafka }
  template:
    metadata:
      labels: { app: kafka }
    spec:
      nodeSelector: { workload: data }
      tolerations:
        - { key: dedicated, value: data, effect: NoSchedule }
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { app: kafka }
      containers:
        - name: kafka
          image: example.com/shop/kafka:1.0
          resources:
            requests: { cpu: 750m, memory: 6Gi }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 200Gi }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: redis, namespace: data }
spec:
  replicas: 3
  serviceName: redis
  selector:
    matchLabels: { app: redis }
  template:
    metadata:
      labels: { app: redis }
    spec:
      nodeSelector: { workload: data }
      tolerations:
        - { key: dedicated, value: data, effect: NoSchedule }
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { app: redis }
      containers:
        - name: redis
          image: example.com/shop/redis:1.0
          resources:
            requests: { cpu: 250m, memory: 3Gi }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 20Gi }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: search-index, namespace: data }
spec:
  replicas: 2
  serviceName: search-index
  selector:
    matchLabels: { app: search-index }
  template:
    metadata:
      labels: { app: search-index }
    spec:
      nodeSelector: { workload: data }
      tolerations:
        - { key: dedicated, value: data, effect: NoSchedule }
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { app: search-index }
      containers:
        - name: search-index
          image: example.com/shop/search-index:1.0
          resources:
            requests: { cpu: 750m, memory: 6Gi }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 100Gi }
