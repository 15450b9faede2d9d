{{- with .Values.networkPolicy }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "earmark.metadata" (list $) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- omit (include "earmark.selector" $ | fromYaml) "app.kubernetes.io/component" | toYaml | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  # A kubelet always reaches the Pods of its node, so the probes need no rule.
  ingress:
    {{- $callers := dict "metrics" .metricsFrom }}
    {{- if (include "earmark.features" $ | fromYaml).webhooks }}
    {{- $_ := set $callers "webhook" .webhookFrom }}
    {{- end }}
    {{- range $port, $from := $callers }}
    - ports:
        - port: {{ get $.Values.ports $port }}
      {{- with $from }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
  {{- with .egress }}
  egress:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
