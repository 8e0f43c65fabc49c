# Tools for staff, queue workers and scheduled jobs.
apiVersion: v1
kind: Namespace
metadata: { name: backoffice }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: admin, namespace: backoffice }
spec:
  replicas: 2
  selector:
    matchLabels: { app: admin }
  template:
    metadata:
      labels: { app: admin }
    spec:
      containers:
        - name: admin
          image: example.com/shop/admin:1.0
          resources:
            requests: { cpu: 200m, memory: 512Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: order-worker, namespace: backoffice }
spec:
  replicas: 5
  selector:
    matchLabels: { app: order-worker }
  template:
    metadata:
      labels: { app: order-worker }
    spec:
      containers:
        - name: order-worker
          image: example.com/shop/order-worker:1.0
          resources:
            requests: { cpu: 350m, memory: 768Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: feed-importer, namespace: backoffice }
spec:
  replicas: 1
  selector:
    matchLabels: { app: feed-importer }
  template:
    metadata:
      labels: { app: feed-importer }
    spec:
      containers:
        - name: feed-importer
          image: example.com/shop/feed-importer:1.0
          resources:
            requests: { cpu: 500m, memory: 2Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: reporting, namespace: backoffice }
spec:
  replicas: 1
  selector:
    matchLabels: { app: reporting }
  template:
    metadata:
      labels: { app: reporting }
    spec:
      containers:
        - name: reporting
          image: example.com/shop/reporting:1.0
          resources:
            requests: { cpu: 1, memory: 4Gi }
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: nightly-export, namespace: backoffice }
spec:
  schedule: "0 2 * * *"
  jobTemplate:
    spec:
      parallelism: 2
      template:
        metadata:
          labels: { app: nightly-export }
        spec:
          restartPolicy: Never
          containers:
            - name: nightly-export
              image: example.com/shop/nightly-export:1.0
              resources:
                requests: { cpu: 1, memory: 2Gi }
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: sitemap, namespace: backoffice }
spec:
  schedule: "30 * * * *"
  jobTemplate:
    spec:
      parallelism: 1
      template:
        metadata:
          labels: { app: sitemap }
        spec:
          restartPolicy: Never
          containers:
            - name: sitemap
              image: example.com/shop/sitemap:1.0
              resources:
                requests: { cpu: 250m, memory: 512Mi }
