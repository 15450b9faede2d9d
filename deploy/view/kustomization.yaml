# A role for those who run `earmark report`, `suggest`, `explain` or `diff`. It needs nothing else of deploy/.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - resources.yaml
