{{- $on := include "earmark.features" . | fromYaml }}
{{- if and $on.autopilot .Values.hostNetwork }}
{{- fail "platform=gke-autopilot cannot have hostNetwork=true, as Autopilot refuses such Pods" }}
{{- end }}
{{- if and $on.owners (not (or $on.ownersWebhook $on.reconcile .Values.backfill.enabled)) }}
{{- fail "without the webhook, config.owners.reconcile=false leaves nothing that writes owner labels" }}
{{- end }}
{{- $name := include "earmark.name" . }}
{{- $pod := include "earmark.pod" . | fromYaml }}
{{- $container := include "earmark.container" . | fromYaml }}
{{- if $on.certManager }}
{{- $_ := set $pod "volumes" (append $pod.volumes (dict "name" "certificate" "secret" (dict "secretName" (print $name "-tls")))) }}
{{- $_ := set $container "volumeMounts" (append $container.volumeMounts (dict "name" "certificate" "mountPath" "/var/run/earmark" "readOnly" true)) }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "earmark.metadata" (list .) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  {{- if .Values.hostNetwork }}
  # A new Pod needs the ports that an old one holds.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  {{- end }}
  selector:
    matchLabels:
      {{- include "earmark.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "earmark.selector" . | fromYaml) .Values.podLabels (include "earmark.identityLabels" . | fromYaml) (include "earmark.team" . | fromYaml) | toYaml | nindent 8 }}
      {{- /* Earmark would reload the file by itself, but only a rollout lets `helm upgrade --wait` notice a bad one. */}}
      {{- $config := include "earmark.config" . }}
      {{- $checksum := ternary (dict) (dict "checksum/config" (sha256sum $config)) (eq $config "{}") }}
      {{- with merge $checksum .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      containers:
        - args:
            - serve
            - --config=/etc/earmark/config.yaml
            - --leader-elect
            - --log-format={{ .Values.logFormat }}
            - --metrics-bind-address=:{{ .Values.ports.metrics }}
            - --health-probe-bind-address=:{{ .Values.ports.health }}
            - --webhook-bind-address={{ ternary (print ":" .Values.ports.webhook) "0" $on.webhooks }}
            {{- if $on.ownCertificate }}
            - --cert-secret={{ $name }}-certificate
            - --webhook-configuration={{ $name }}
            - --webhook-hostname={{ include "earmark.hostname" . }}
            {{- else if $on.certManager }}
            - --cert-dir=/var/run/earmark
            {{- end }}
            {{- if .Values.dryRun }}
            - --dry-run
            {{- end }}
          {{- toYaml $container | nindent 10 }}
          ports:
            {{- if $on.webhooks }}
            - name: webhook
              containerPort: {{ .Values.ports.webhook }}
            {{- end }}
            - name: metrics
              containerPort: {{ .Values.ports.metrics }}
            - name: health
              containerPort: {{ .Values.ports.health }}
          {{- if $on.webhooks }}
          # The Service goes on sending reviews to a Pod that is being deleted, until every kube-proxy has heard of that.
          lifecycle:
            preStop:
              sleep:
                seconds: 5
          {{- end }}
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            periodSeconds: 5
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            timeoutSeconds: 5
            failureThreshold: 6
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- toYaml $pod | nindent 6 }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "earmark.selector" $ | nindent 14 }}
        {{- end }}
