# The cluster's add-ons. Each DaemonSet takes its share of every node.
apiVersion: apps/v1
kind: Deployment
metadata: { name: coredns, namespace: kube-system }
spec:
  replicas: 2
  selector:
    matchLabels: { app: coredns }
  template:
    metadata:
      labels: { app: coredns }
    spec:
      containers:
        - name: coredns
          image: example.com/shop/coredns:1.0
          resources:
            requests: { cpu: 100m, memory: 70Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: metrics-server, namespace: kube-system }
spec:
  replicas: 2
  selector:
    matchLabels: { app: metrics-server }
  template:
    metadata:
      labels: { app: metrics-server }
    spec:
      containers:
        - name: metrics-server
          image: example.com/shop/metrics-server:1.0
          resources:
            requests: { cpu: 100m, memory: 200Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: ebs-csi-controller, namespace: kube-system }
spec:
  replicas: 2
  selector:
    matchLabels: { app: ebs-csi-controller }
  template:
    metadata:
      labels: { app: ebs-csi-controller }
    spec:
      containers:
        - name: ebs-csi-controller
          image: example.com/shop/ebs-csi-controller:1.0
          resources:
            requests: { cpu: 60m, memory: 240Mi }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: aws-node, namespace: kube-system }
spec:
  selector:
    matchLabels: { app: aws-node }
  template:
    metadata:
      labels: { app: aws-node }
    spec:
      priorityClassName: system-node-critical
      tolerations:
        - operator: Exists
      containers:
        - name: aws-node
          image: example.com/shop/aws-node:1.0
          resources:
            requests: { cpu: 50m, memory: 64Mi }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: kube-proxy, namespace: kube-system }
spec:
  selector:
    matchLabels: { app: kube-proxy }
  template:
    metadata:
      labels: { app: kube-proxy }
    spec:
      priorityClassName: system-node-critical
      tolerations:
        - operator: Exists
      containers:
        - name: kube-proxy
          image: example.com/shop/kube-proxy:1.0
          resources:
            requests: { cpu: 100m, memory: 64Mi }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: ebs-csi-node, namespace: kube-system }
spec:
  selector:
    matchLabels: { app: ebs-csi-node }
  template:
    metadata:
      labels: { app: ebs-csi-node }
    spec:
      priorityClassName: system-node-critical
      tolerations:
        - operator: Exists
      containers:
        - name: ebs-csi-node
          image: example.com/shop/ebs-csi-node:1.0
          resources:
            requests: { cpu: 30m, memory: 120Mi }
