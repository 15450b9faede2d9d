{{/* Short enough for the suffixes, and for a CronJob's 52 characters. */}}
{{- define "earmark.name" -}}
{{- ternary .Release.Name (printf "%s-earmark" .Release.Name) (contains "earmark" .Release.Name) | replace "." "-" | trunc 43 | trimSuffix "-" -}}
{{- end }}

{{- define "earmark.hostname" -}}
{{ include "earmark.name" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "earmark.labels" -}}
app.kubernetes.io/name: earmark
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- with include "earmark.team" . }}
{{ . }}
{{- end }}
{{- end }}

{{/* The owner label of Earmark's own objects, if the values name a team. */}}
{{- define "earmark.team" -}}
{{- with .Values.team }}
{{- dict (include "earmark.features" $ | fromYaml).groupLabel . | toYaml }}
{{- end }}
{{- end }}

{{/* Matches the server's Pods, and not the backfill's. */}}
{{- define "earmark.selector" -}}
app.kubernetes.io/name: earmark
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: server
{{- end }}

{{/* The name, namespace and labels of a namespaced object. Takes the root, and a suffix for the name. */}}
{{- define "earmark.metadata" -}}
{{- $root := first . -}}
name: {{ include "earmark.name" $root }}{{ rest . | join "" }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "earmark.labels" $root | nindent 2 }}
{{- end }}

{{/* The same for a cluster-scoped object. */}}
{{- define "earmark.clusterMetadata" -}}
{{- $root := first . -}}
name: {{ include "earmark.name" $root }}{{ rest . | join "" }}
labels:
  {{- include "earmark.labels" $root | nindent 2 }}
{{- end }}

{{- define "earmark.subjects" -}}
- kind: ServiceAccount
  name: {{ include "earmark.name" . }}
  namespace: {{ .Release.Namespace | quote }}
{{- end }}
