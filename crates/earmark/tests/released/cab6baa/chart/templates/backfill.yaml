{{- if .Values.backfill.enabled }}
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "earmark.metadata" (list . "-backfill") | nindent 2 }}
spec:
  schedule: {{ .Values.backfill.schedule | quote }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # The next run is the retry.
      backoffLimit: 0
      template:
        metadata:
          labels:
            {{- merge (dict "app.kubernetes.io/component" "backfill") (include "earmark.selector" . | fromYaml) .Values.podLabels (include "earmark.team" . | fromYaml) | toYaml | nindent 12 }}
          {{- with .Values.podAnnotations }}
          annotations:
            {{- toYaml . | nindent 12 }}
          {{- end }}
        spec:
          restartPolicy: Never
          containers:
            - args:
                - backfill
                - --config=/etc/earmark/config.yaml
                {{- if .Values.dryRun }}
                - --dry-run
                {{- end }}
                {{- with .Values.backfill.args }}
                {{- toYaml . | nindent 16 }}
                {{- end }}
              {{- include "earmark.container" . | nindent 14 }}
          {{- include "earmark.pod" . | nindent 10 }}
{{- end }}
