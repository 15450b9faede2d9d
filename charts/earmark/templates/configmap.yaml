{{- /*
The configuration, and as a second document the other values that bear on it. Earmark works out what those mean, so the
server and `earmark diff --config values.yaml` cannot disagree.
*/}}
{{- define "earmark.config" -}}
{{- $on := include "earmark.features" . | fromYaml }}
{{- $values := dict }}
{{- range $key, $default := dict "apiGroups" (list "*") "readGroups" list "platform" "" "profile" "default" }}
{{- $value := get $.Values $key }}
{{- if and $value (not (deepEqual $value $default)) }}
{{- $_ := set $values $key $value }}
{{- end }}
{{- end }}
{{- if and $on.loadBalancers (has $on.provider (list "gcp" "azure")) }}
{{- $_ := set $values $on.provider (get .Values $on.provider) }}
{{- end }}
{{- with include "earmark.variables" . | fromJsonArray }}
{{- $_ := set $values "env" . }}
{{- end }}
{{- .Values.config | default dict | toYaml }}
{{- with $values }}
---
{{ toYaml . }}
{{- end }}
{{- end -}}

apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "earmark.metadata" (list .) | nindent 2 }}
data:
  config.yaml: |
    {{- include "earmark.config" . | nindent 4 }}
