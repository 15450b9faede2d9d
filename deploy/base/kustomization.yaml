apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - resources.yaml
patches:
  # The webhook cannot follow the ConfigMap. So every update of an object without the default team label calls Earmark, as
  # another label key, `warnUnowned` and `reconcile: false` need.
  - target: {kind: MutatingWebhookConfiguration, name: earmark}
    path: updates.yaml
