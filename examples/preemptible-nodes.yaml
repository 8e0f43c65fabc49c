# Five preemptible nodes of a GKE cluster, as of 2026-03-02T00:00:00Z, cut down to what `spot schedule` reads.
apiVersion: v1
kind: Node
metadata:
  name: gke-shop-a
  creationTimestamp: "2026-03-01T03:10:00Z"
  labels:
    cloud.google.com/gke-preemptible: "true"
    node.kubernetes.io/instance-type: e2-standard-4
    topology.kubernetes.io/region: us-central1
spec:
  providerID: gce://shop/us-central1-a/gke-shop-a
status:
  conditions:
    - { type: Ready, status: "True", lastTransitionTime: "2026-03-01T03:10:00Z" }
---
apiVersion: v1
kind: Node
metadata:
  name: gke-shop-b
  creationTimestamp: "2026-03-01T10:30:00Z"
  labels:
    cloud.google.com/gke-preemptible: "true"
    node.kubernetes.io/instance-type: e2-standard-4
    topology.kubernetes.io/region: us-central1
spec:
  providerID: gce://shop/us-central1-a/gke-shop-b
status:
  conditions:
    - { type: Ready, status: "True", lastTransitionTime: "2026-03-01T10:30:00Z" }
---
apiVersion: v1
kind: Node
metadata:
  name: gke-shop-c
  creationTimestamp: "2026-03-01T15:45:00Z"
  labels:
    cloud.google.com/gke-preemptible: "true"
    node.kubernetes.io/instance-type: e2-standard-4
    topology.kubernetes.io/region: us-central1
spec:
  providerID: gce://shop/us-central1-a/gke-shop-c
status:
  conditions:
    - { type: Ready, status: "True", lastTransitionTime: "2026-03-01T15:45:00Z" }
---
apiVersion: v1
kind: Node
metadata:
  name: gke-shop-d
  creationTimestamp: "2026-02-26T08:00:00Z"
  labels:
    cloud.google.com/gke-preemptible: "true"
    node.kubernetes.io/instance-type: e2-standard-4
    topology.kubernetes.io/region: us-central1
spec:
  providerID: gce://shop/us-central1-a/gke-shop-d
status:
  conditions:
    - { type: Ready, status: "True", lastTransitionTime: "2026-03-01T12:20:00Z" }
---
apiVersion: v1
kind: Node
metadata:
  name: gke-shop-e
  creationTimestamp: "2026-03-01T21:00:00Z"
  labels:
    cloud.google.com/gke-preemptible: "true"
    node.kubernetes.io/instance-type: e2-standard-4
    topology.kubernetes.io/region: us-central1
spec:
  providerID: gce://shop/us-central1-a/gke-shop-e
status:
  conditions:
    - { type: Ready, status: "True", lastTransitionTime: "2026-03-01T21:00:00Z" }
