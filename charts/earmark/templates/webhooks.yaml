{{- /* There is no caBundle here, so that no upgrade takes away the one that Earmark or cert-manager put in. */}}
{{- define "earmark.webhook" -}}
{{- $root := first . -}}
clientConfig:
  service:
    name: {{ include "earmark.name" $root }}
    namespace: {{ $root.Release.Namespace | quote }}
    port: {{ $root.Values.ports.webhook }}
    path: {{ last . }}
admissionReviewVersions: [v1]
failurePolicy: Ignore
sideEffects: None
reinvocationPolicy: IfNeeded
timeoutSeconds: 2
{{- end }}

{{- $on := include "earmark.features" . | fromYaml }}
{{- if $on.webhooks }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "earmark.clusterMetadata" (list .) | nindent 2 }}
  {{- /* Without this annotation AKS edits the webhooks, and Helm 4 then meets a conflict at every upgrade. */}}
  {{- $annotations := dict "admissions.enforcer/disabled" "true" }}
  {{- if $on.certManager }}
  {{- $_ := set $annotations "cert-manager.io/inject-ca-from" (print .Release.Namespace "/" (include "earmark.name" .)) }}
  {{- end }}
  annotations:
    {{- mergeOverwrite $annotations (.Values.webhookAnnotations | default dict) | toYaml | nindent 4 }}
webhooks:
  {{- if $on.ownersWebhook }}
  {{- $admitted := list }}
  {{- range include "earmark.kinds" . | fromJsonArray }}
  {{- /* A workload that is excluded later may still have labels in its template, which an update must not lose. */}}
  {{- $isWanted := or (not .excluded) (and .labelled .workload) }}
  {{- $isRefused := or (and $.Values.platform (eq .resource "persistentvolumes")) (and $on.autopilot (eq .resource "*")) }}
  {{- if and $isWanted (not $isRefused) }}
  {{- $admitted = append $admitted . }}
  {{- end }}
  {{- end }}
  {{- if not $admitted }}
  {{- fail "the webhook would see no kind: widen apiGroups, name a group in config.owners.customResources, or set webhook.enabled=false" }}
  {{- end }}
  - name: owners.earmark.dev
    {{- include "earmark.webhook" (list . "/mutate-generic") | nindent 4 }}
    rules:
      {{- range $group, $resources := include "earmark.byGroup" $admitted | fromJson }}
      - operations: [CREATE, UPDATE]
        apiGroups: [{{ quote $group }}]
        apiVersions: ["*"]
        resources: {{ toJson $resources }}
        scope: "*"
      {{- end }}
    namespaceSelector:
      matchExpressions:
        {{- include "earmark.namespaces" . | nindent 8 }}
    matchConditions:
      {{- if $on.customResources }}
      {{- /* A wildcard takes in kinds that are never labelled. */}}
      - name: not-excluded
        expression: >-
          !(request.resource.group in ['authentication.k8s.io', 'authorization.k8s.io',
          'coordination.k8s.io', 'discovery.k8s.io', 'events.k8s.io']) &&
          !(request.resource.group == '' && request.resource.resource in
          ['bindings', 'endpoints', 'events', 'nodes'{{ if has "Secret" $on.excludeKinds }}, 'secrets'{{ end }}])
      {{- end }}
      - name: needs-earmark
        expression: |-
          {{- include "earmark.needsEarmark" . | nindent 10 }}
  {{- end }}
  {{- if $on.nodeWebhook }}
  - name: nodes.earmark.dev
    {{- include "earmark.webhook" (list . "/label-v1-nodes") | nindent 4 }}
    rules:
      - operations: [CREATE]
        apiGroups: [""]
        apiVersions: [v1]
        resources: [nodes]
        scope: "*"
  {{- end }}
{{- end }}
