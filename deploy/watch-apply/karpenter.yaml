# Karpenter ends the machine of a Node that is deleted. Only a static NodePool is ever copied.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemix-watch-karpenter
rules:
  - apiGroups: [karpenter.sh]
    resources: [nodepools]
    verbs: [get, create, patch]
  - apiGroups: [karpenter.sh]
    resources: [nodeclaims]
    verbs: [list, create, patch, delete]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemix-watch-karpenter
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodemix-watch-karpenter }
subjects:
  - { kind: ServiceAccount, name: nodemix-watch, namespace: nodemix }
