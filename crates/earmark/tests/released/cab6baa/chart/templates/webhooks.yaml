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

{{- /* The part of each owners' webhook that says which requests it is called for, after its rules. Takes the root and its name. */}}
{{- define "earmark.ownersMatch" -}}
{{- $on := include "earmark.features" (first .) | fromYaml -}}
namespaceSelector:
  {{- include "earmark.namespaceSelector" . | nindent 2 }}
matchConditions:
  - name: not-excluded
    expression: >-
      !(request.resource.group in ['authentication.k8s.io', 'authorization.k8s.io',
      'coordination.k8s.io', 'discovery.k8s.io', 'events.k8s.io']) &&
      !(request.resource.group == '' && request.resource.resource in ['bindings', 'endpoints', 'events', 'nodes'])
  {{- if has "Secret" $on.excludeKinds }}
  - name: not-a-secret
    expression: "!(request.resource.group == '' && request.resource.resource == 'secrets')"
  {{- end }}
  - name: needs-earmark
    expression: |-
      {{- include "earmark.needsEarmark" (first .) | nindent 6 }}
{{- end }}

{{- $on := include "earmark.features" . | fromYaml }}
{{- $groups := .Values.apiGroups }}
{{- $byLabels := and $on.reconcile (not .Values.checkEveryUpdate) }}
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
  {{- if $on.owners }}
  - name: owners.earmark.dev
    {{- include "earmark.webhook" (list . "/mutate-generic") | nindent 4 }}
    rules:
      {{- include "earmark.ownersRules" (list . (ternary "[CREATE]" "[CREATE, UPDATE]" $byLabels)) | trim | nindent 6 }}
      {{- /* No selector can see a pod template, so every update of a workload is checked. */}}
      {{- range $group, $resources := dict "apps" (list "daemonsets" "deployments" "statefulsets") "batch" (list "cronjobs" "jobs") }}
      {{- if and $byLabels (or (has "*" $groups) (has $group $groups)) }}
      - operations: [UPDATE]
        apiGroups: [{{ $group }}]
        apiVersions: ["*"]
        resources: {{ toJson $resources }}
        scope: "*"
      {{- end }}
      {{- end }}
      {{- /* Nor can one see that a custom workload has moved to a team that is not valid. */}}
      {{- if and $byLabels $on.groups }}
      {{- $custom := include "earmark.workloads" (list . (include "earmark.customWorkloads" . | fromYaml)) | fromYaml }}
      {{- range $group, $resources := $custom.resources }}
      - operations: [UPDATE]
        apiGroups: [{{ quote $group }}]
        apiVersions: ["*"]
        resources: {{ toJson $resources }}
        scope: "*"
      {{- end }}
      {{- end }}
    {{- include "earmark.ownersMatch" (list . "owners.earmark.dev") | nindent 4 }}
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
  {{- /*
  A selector costs the API server nothing, and holds if it fits the old or the new object. It cannot say "lacks any of
  these keys", so there is one webhook for each key, for the objects on which that is the first one missing.
  */}}
  {{- range $place, $key := ternary $on.ownerKeys list $byLabels }}
  {{- $name := printf "updates-%d.owners.earmark.dev" (add1 $place) }}
  - name: {{ $name }}
    {{- include "earmark.webhook" (list $ "/mutate-generic") | nindent 4 }}
    rules:
      {{- include "earmark.ownersRules" (list $ "[UPDATE]") | trim | nindent 6 }}
    objectSelector:
      matchExpressions:
        {{- range slice $on.ownerKeys 0 $place }}
        - {key: {{ quote . }}, operator: Exists}
        {{- end }}
        - {key: {{ quote $key }}, operator: DoesNotExist}
    {{- include "earmark.ownersMatch" (list $ $name) | nindent 4 }}
  {{- end }}
{{- end }}
