# For a cluster that manages itself. Otherwise, bind this role in the management cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemix-watch-cluster-api
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments]
    verbs: [get, list, create, patch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [get, patch]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [awsmachinetemplates, azuremachinetemplates, gcpmachinetemplates, linodemachinetemplates]
    verbs: [get, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemix-watch-cluster-api
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodemix-watch-cluster-api }
subjects:
  - { kind: ServiceAccount, name: nodemix-watch, namespace: nodemix }
