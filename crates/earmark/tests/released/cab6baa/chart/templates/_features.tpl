{{/* What the values turn on, as YAML. The fallbacks are Earmark's own defaults. */}}
{{- define "earmark.features" -}}
{{- $config := .Values.config | default dict }}
{{- $owners := dig "owners" "enabled" true $config }}
{{- $autopilot := eq (.Values.platform | default "") "gke-autopilot" }}
{{- $nodes := dig "nodes" "enabled" true $config }}
{{- $nodeWebhook := and $nodes (not $autopilot) }}
{{- $provider := dig "cloud" "provider" "none" $config }}
autopilot: {{ $autopilot }}
owners: {{ $owners }}
reconcile: {{ and $owners (dig "owners" "reconcile" true $config) }}
deployers: {{ dig "owners" "fromDeployer" true $config }}
releases: {{ dig "owners" "helm" "readSecrets" true $config }}
{{- $group := dig "owners" "labels" "group" "ccloud/support-group" $config }}
{{- $service := dig "owners" "labels" "service" "ccloud/service" $config }}
groupLabel: {{ quote $group }}
ownerKeys: {{ concat (list $group $service) (dig "owners" "inherit" list $config | default list) | toJson }}
datasource: {{ dig "owners" "labels" "datasource" "ccloud/support-group-datasource" $config | quote }}
groups: {{ dig "owners" "groups" list $config | default list | toStrings | toJson }}
warnUnowned: {{ dig "owners" "warnUnowned" false $config }}
workloads: {{ dig "owners" "workloads" list $config | default list | toJson }}
namespaces: {{ dig "owners" "namespaces" list $config | toJson }}
excludeNamespaces: {{ dig "owners" "excludeNamespaces" list $config | toJson }}
excludeKinds: {{ dig "owners" "excludeKinds" list $config | toJson }}
nodes: {{ $nodes }}
teams: {{ or $owners $nodes }}
nodeWebhook: {{ $nodeWebhook }}
poolLedger: {{ dig "nodes" "managedLabelsAnnotation" "" $config | default "nodepool.banzaicloud.io/managed-labels" | quote }}
provider: {{ $provider | quote }}
volumes: {{ ne $provider "none" }}
instances: {{ and (ne $provider "none") (not (empty (dig "cloud" "nodes" "include" list $config))) }}
snapshots: {{ and (ne $provider "none") (not (empty (dig "cloud" "snapshots" "include" list $config))) }}
{{- $loadBalancers := and (ne $provider "none") (not (empty (dig "cloud" "loadBalancers" "include" list $config))) }}
loadBalancers: {{ $loadBalancers }}
ingresses: {{ and $loadBalancers (ne $provider "azure") }}
webhooks: {{ or $owners $nodeWebhook }}
ownCertificate: {{ and (or $owners $nodeWebhook) (not .Values.certManager.enabled) }}
certManager: {{ and (or $owners $nodeWebhook) .Values.certManager.enabled }}
{{- end }}

{{/* Selector expressions for the namespaces that are labelled at admission. Earmark's own is not, so it can always start. */}}
{{- define "earmark.namespaces" -}}
{{- $on := include "earmark.features" . | fromYaml -}}
- key: kubernetes.io/metadata.name
  operator: NotIn
  values: {{ concat (list "kube-system" "kube-node-lease" .Release.Namespace) $on.excludeNamespaces | uniq | toJson }}
{{- if and $on.namespaces (not (has "*" $on.namespaces)) }}
- key: kubernetes.io/metadata.name
  operator: In
  values: {{ toJson $on.namespaces }}
{{- end }}
{{- end }}
