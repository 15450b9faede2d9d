apiVersion: v1
kind: Service
metadata:
  {{- include "earmark.metadata" (list .) | nindent 2 }}
spec:
  selector:
    {{- include "earmark.selector" . | nindent 4 }}
  ports:
    {{- if (include "earmark.features" . | fromYaml).webhooks }}
    - name: webhook
      port: {{ .Values.ports.webhook }}
      targetPort: webhook
    {{- end }}
    - name: metrics
      port: {{ .Values.ports.metrics }}
      targetPort: metrics
