apiVersion: v2
name: earmark
description: Keeps the right labels on Kubernetes objects, nodes and cloud disks
type: application
version: 0.1.0
appVersion: 0.1.0
# For ValidatingAdmissionPolicy, and for match conditions on webhooks.
kubeVersion: ">=1.30.0-0"
keywords: [labels, ownership, cost-allocation, admission-webhook]
annotations:
  artifacthub.io/category: monitoring-logging
  artifacthub.io/license: Apache-2.0
  artifacthub.io/operator: "true"
  artifacthub.io/operatorCapabilities: Seamless Upgrades
  # `cargo xtask generate` writes the rest of this file.
  artifacthub.io/crds: |
    - description: >-
        Sets labels, annotations and taints on the nodes that it matches, and takes
        them back when it no longer does.
      displayName: NodeLabelRule
      kind: NodeLabelRule
      name: nodelabelrules.earmark.dev
      version: v1
    - description: Labels for the nodes of the pool that has this object's name.
      displayName: NodePoolLabelSet
      kind: NodePoolLabelSet
      name: nodepoollabelsets.labels.banzaicloud.io
      version: v1alpha1
    - description: Labels for the nodes whose names match.
      displayName: Labels
      kind: Labels
      name: labels.node-labels.openshift.io
      version: v1beta1
    - description: Node labels that are removed when no rule wants them, whoever set them.
      displayName: OwnedLabels
      kind: OwnedLabels
      name: ownedlabels.node-labels.openshift.io
      version: v1beta1
    - description: "A team: what it is called, how to reach it, the labels that follow it, and what it owns."
      displayName: Team
      kind: Team
      name: teams.earmark.dev
      version: v1
