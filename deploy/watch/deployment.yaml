apiVersion: apps/v1
kind: Deployment
metadata:
  name: nodemix-watch
  namespace: nodemix
spec:
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: nodemix-watch }
  template:
    metadata:
      labels: { app.kubernetes.io/name: nodemix-watch }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      serviceAccountName: nodemix-watch
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: watch
          # Build it from the Dockerfile, and push it where your nodes can pull it.
          image: nodemix:latest
          imagePullPolicy: IfNotPresent
          # The kubelet and Prometheus reach the pod by its own address, not by loopback.
          args: [watch, --output=json, --interval=30s, "--listen=[$(POD_IP)]:9464"]
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: { fieldPath: status.podIP }
          ports:
            - { name: metrics, containerPort: 9464 }
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            timeoutSeconds: 10
          resources:
            requests: { cpu: 100m, memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
