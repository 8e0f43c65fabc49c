# To taint, cordon and drain nodes, and to record each step.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemix-watch-drain
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, patch]
  - apiGroups: [""]
    resources: [pods/eviction, events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemix-watch-drain
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodemix-watch-drain }
subjects:
  - { kind: ServiceAccount, name: nodemix-watch, namespace: nodemix }
---
# Its own Lease and ConfigMap. A right to create cannot be limited to a name.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodemix-watch
  namespace: nodemix
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [nodemix-watch]
    verbs: [get, patch]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [nodemix-watch]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodemix-watch
  namespace: nodemix
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodemix-watch }
subjects:
  - { kind: ServiceAccount, name: nodemix-watch, namespace: nodemix }
