# Written by `cargo xtask generate`. Do not edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: earmark-view
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  - endpoints
  - events
  - limitranges
  - namespaces
  - nodes
  - persistentvolumeclaims
  - persistentvolumes
  - pods
  - podtemplates
  - replicationcontrollers
  - resourcequotas
  - serviceaccounts
  - services
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - admissionregistration.k8s.io
  - apiextensions.k8s.io
  - apiregistration.k8s.io
  - apps
  - argoproj.io
  - authentication.k8s.io
  - authorization.k8s.io
  - autoscaling
  - autoscaling.k8s.io
  - batch
  - certificates.k8s.io
  - coordination.k8s.io
  - discovery.k8s.io
  - earmark.dev
  - events.k8s.io
  - flowcontrol.apiserver.k8s.io
  - fluxcd.controlplane.io
  - helm.toolkit.fluxcd.io
  - internal.apiserver.k8s.io
  - kustomize.toolkit.fluxcd.io
  - labels.banzaicloud.io
  - lifecycle.k8s.io
  - networking.k8s.io
  - node-labels.openshift.io
  - node.k8s.io
  - policy
  - rbac.authorization.k8s.io
  - resource.k8s.io
  - scheduling.k8s.io
  - snapshot.storage.k8s.io
  - storage.k8s.io
  - storagemigration.k8s.io
  resources:
  - "*"
  verbs:
  - get
  - list
  - watch
