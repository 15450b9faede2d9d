apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "earmark.metadata" (list .) | nindent 2 }}
data:
  config.yaml: |
    {{- .Values.config | default dict | toYaml | nindent 4 }}
