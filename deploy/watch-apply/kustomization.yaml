# `watch --apply`. Of the two owners' rights, keep those of the one that you run.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../watch
  - rights.yaml
  - karpenter.yaml
  - cluster-api.yaml
patches:
  - target: { kind: Deployment, name: nodemix-watch }
    patch: |
      - { op: add, path: /spec/template/spec/containers/0/args/-, value: --apply }
