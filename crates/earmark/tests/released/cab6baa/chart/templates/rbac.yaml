{{- $on := include "earmark.features" . | fromYaml }}
{{- $name := include "earmark.name" . }}
{{- $read := list "get" "list" "watch" }}
{{- $write := ternary $read (append $read "patch") .Values.dryRun }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "earmark.clusterMetadata" (list .) | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  {{- if or $on.owners .Values.backfill.enabled }}
  {{- $verbs := ternary $write $read (or $on.reconcile .Values.backfill.enabled) }}
  # The objects that get owner labels.
  {{- with without .Values.apiGroups "" }}
  - apiGroups: {{ toJson . }}
    resources: ["*"]
    verbs: {{ toJson $verbs }}
  {{- end }}
  {{- if not (has "*" .Values.apiGroups) }}
  {{- if has "" .Values.apiGroups }}
  # By name, as a wildcard here would include nodes/proxy and pods/exec.
  - apiGroups: [""]
    resources:
      - configmaps
      - limitranges
      - namespaces
      - persistentvolumeclaims
      - persistentvolumes
      - pods
      - podtemplates
      - replicationcontrollers
      - resourcequotas
      {{- if not (has "Secret" $on.excludeKinds) }}
      - secrets
      {{- end }}
      - serviceaccounts
      - services
    verbs: {{ toJson $verbs }}
  {{- end }}
  # The sources of owners.
  - apiGroups: [""]
    resources: [configmaps, namespaces{{ if $on.releases }}, secrets{{ end }}]
    verbs: {{ toJson $read }}
  # Kinds that come and go.
  - apiGroups: [apiextensions.k8s.io, apiregistration.k8s.io]
    resources: [customresourcedefinitions, apiservices]
    verbs: {{ toJson $read }}
  {{- if $on.deployers }}
  - apiGroups: [argoproj.io, helm.toolkit.fluxcd.io, kustomize.toolkit.fluxcd.io]
    resources: [applications, helmreleases, kustomizations]
    verbs: {{ toJson $read }}
  {{- end }}
  {{- end }}
  {{- end }}
  {{- if or $on.teams .Values.backfill.enabled }}
  # Teams, and their definition: to tell a Team that was deleted from one that went with it.
  - apiGroups: [earmark.dev]
    resources: [teams]
    verbs: {{ toJson $read }}
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [teams.earmark.dev]
    verbs: {{ toJson $read }}
  {{- end }}
  {{- if and $on.teams (not .Values.dryRun) }}
  - apiGroups: [earmark.dev]
    resources: [teams/status]
    verbs: [patch]
  {{- end }}
  {{- if or $on.nodes $on.instances }}
  - apiGroups: [""]
    resources: [nodes]
    verbs: {{ toJson $write }}
  {{- end }}
  {{- if $on.nodes }}
  # Node rules. The patches write a status, and clear the finalizer of node-label-operator.
  - apiGroups: [earmark.dev]
    resources: [nodelabelrules]
    verbs: {{ toJson $read }}
  {{- if not .Values.dryRun }}
  - apiGroups: [earmark.dev]
    resources: [nodelabelrules/status]
    verbs: [patch]
  {{- end }}
  - apiGroups: [node-labels.openshift.io]
    resources: [labels]
    verbs: {{ toJson $write }}
  - apiGroups: [node-labels.openshift.io]
    resources: [ownedlabels]
    verbs: {{ toJson $read }}
  - apiGroups: [labels.banzaicloud.io]
    resources: [nodepoollabelsets]
    verbs: {{ toJson $read }}
  # To tell a rule that was deleted from one that went with its definition.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - labels.node-labels.openshift.io
      - nodelabelrules.earmark.dev
      - nodepoollabelsets.labels.banzaicloud.io
      - ownedlabels.node-labels.openshift.io
    verbs: {{ toJson $read }}
  {{- end }}
  {{- if $on.volumes }}
  # Cloud tags. The patch keeps the ledger on the volume.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: {{ toJson $read }}
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: {{ toJson $write }}
  {{- end }}
  {{- if $on.snapshots }}
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshots]
    verbs: {{ toJson $read }}
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshotcontents]
    verbs: {{ toJson $write }}
  {{- end }}
  {{- if $on.loadBalancers }}
  - apiGroups: [""]
    resources: [services]
    verbs: {{ toJson $read }}
  {{- end }}
  {{- if $on.ingresses }}
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: {{ toJson $read }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "earmark.clusterMetadata" (list .) | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}
subjects:
  {{- include "earmark.subjects" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "earmark.metadata" (list . "-lease") | nindent 2 }}
rules:
  # RBAC cannot limit a creation to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [earmark]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "earmark.metadata" (list . "-lease") | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}-lease
subjects:
  {{- include "earmark.subjects" . | nindent 2 }}
