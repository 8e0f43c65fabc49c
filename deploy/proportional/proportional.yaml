# Runs `proportional --apply --watch` in the cluster, here for metrics-server. For another target, change the rules,
# the arguments, and the Role's namespace, resource and name: see docs/proportional.md.
apiVersion: v1
kind: Namespace
metadata:
  name: nodemix
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodemix-proportional
  namespace: nodemix
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemix-proportional
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemix-proportional
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodemix-proportional }
subjects:
  - { kind: ServiceAccount, name: nodemix-proportional, namespace: nodemix }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodemix-proportional
  namespace: kube-system
rules:
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [metrics-server]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodemix-proportional
  namespace: kube-system
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodemix-proportional }
subjects:
  - { kind: ServiceAccount, name: nodemix-proportional, namespace: nodemix }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: nodemix-proportional
  namespace: nodemix
data:
  rules.json: |
    {
      "metrics-server": {
        "requests": {
          "cpu": { "base": "100m", "step": "10m", "nodesPerStep": 10, "max": "1" },
          "memory": { "base": "200Mi", "step": "20Mi", "nodesPerStep": 10, "max": "4Gi" }
        }
      }
    }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nodemix-proportional
  namespace: nodemix
spec:
  replicas: 1
  # Two versions with different rules would undo each other's patches.
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/name: nodemix-proportional }
  template:
    metadata:
      labels: { app.kubernetes.io/name: nodemix-proportional }
    spec:
      serviceAccountName: nodemix-proportional
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: nodemix
          # Build it from the Dockerfile, and push it where your nodes can pull it.
          image: nodemix:latest
          imagePullPolicy: IfNotPresent
          args:
            - proportional
            - --target=deployment/metrics-server
            - --namespace=kube-system
            - --config-file=/etc/nodemix/rules.json
            - --apply
            - --watch
          resources:
            requests: { cpu: 10m, memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: rules, mountPath: /etc/nodemix, readOnly: true }
      volumes:
        - { name: rules, configMap: { name: nodemix-proportional } }
