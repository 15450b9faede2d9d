{{- $owner := dict "support-group" (required "owner-info.support-group is required: name the team that owns this release" (get .Values "support-group")) }}
{{- with .Values.service }}
{{- $_ := set $owner "service" . }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: owner-of-{{ .Release.Name }}
  namespace: {{ .Release.Namespace | quote }}
data:
  {{- toYaml $owner | nindent 2 }}
  {{- with get .Values "helm-chart-url" }}
  helm-chart-url: {{ quote . }}
  {{- end }}
  {{- with .Values.maintainers }}
  maintainers: {{ join ", " . | quote }}
  {{- end }}
---
# Helm creates hooks, ServiceAccounts and more before any ConfigMap. This copy is there in time for them.
apiVersion: v1
kind: ConfigMap
metadata:
  name: early-owner-of-{{ .Release.Name }}
  namespace: {{ .Release.Namespace | quote }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-100"
    helm.sh/hook-delete-policy: before-hook-creation
data:
  {{- toYaml $owner | nindent 2 }}
