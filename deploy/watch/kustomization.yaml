# `watch`, read-only. ../watch-apply adds the right, and the flag, to change pools.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - account.yaml
  - deployment.yaml
