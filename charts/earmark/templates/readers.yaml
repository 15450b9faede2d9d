{{/* The entries of env that set keys of the configuration. The ConfigMap repeats them, for those who may read only that. */}}
{{- define "earmark.variables" -}}
{{- $names := list "LABEL_PREFIX" "SUPPORT_GROUP_SUFFIX" "SERVICE_SUFFIX" "DATA_SOURCE_ANNOTATION_SUFFIX" "STATIC_RULES"
  "OWNER_CONFIGMAP_PREFIX" "OWNER_CONFIGMAP_FALLBACK_PREFIX" "SUPPORT_GROUP_DATA_KEY" "SERVICE_DATA_KEY" "VICE_PRESIDENT_ANNOTATION_KEY"
  "EARMARK_RULES_NAMESPACE" }}
{{- $stated := list }}
{{- range .Values.env }}
{{- if or (has .name $names) (hasPrefix "NPLSO_" .name) }}
{{- if not (or .valueFrom (contains "$(" (toString .value))) }}
{{- $stated = append $stated . }}
{{- else if $.Values.readers }}
{{- fail (printf "readers could not know the value of %s in env: give it a plain value, or move that setting into config" .name) }}
{{- end }}
{{- end }}
{{- end }}
{{- toJson $stated }}
{{- end -}}

{{- with .Values.readers }}
{{- $name := include "earmark.name" $ }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "earmark.clusterMetadata" (list $ "-readers") | nindent 2 }}
rules:
  - apiGroups: [earmark.dev]
    resources: [teams]
    verbs: [get, list, watch]
  # This binding says where the configuration is.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    resourceNames: [earmark]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "earmark.clusterMetadata" (list $ "-readers") | nindent 2 }}
    app.kubernetes.io/component: readers
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}-readers
subjects:
  {{- toYaml . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "earmark.metadata" (list $ "-readers") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ $name }}]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "earmark.metadata" (list $ "-readers") | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}-readers
subjects:
  {{- toYaml . | nindent 2 }}
{{- if ne $name "earmark" }}
---
# Readers do not know the release's name, and find its ServiceAccount here.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: earmark
  labels:
    {{- include "earmark.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}-readers
subjects:
  {{- include "earmark.subjects" $ | nindent 2 }}
{{- end }}
{{- end }}
