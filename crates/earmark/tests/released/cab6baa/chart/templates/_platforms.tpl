{{/* The built-in resources that teams create, by API group, for where a webhook may not use a wildcard. */}}
{{- define "earmark.namedResources" -}}
"":
  - configmaps
  - limitranges
  - namespaces
  - persistentvolumeclaims
  - pods
  - podtemplates
  - replicationcontrollers
  - resourcequotas
  - secrets
  - serviceaccounts
  - services
apps: [controllerrevisions, daemonsets, deployments, replicasets, statefulsets]
autoscaling: [horizontalpodautoscalers]
batch: [cronjobs, jobs]
networking.k8s.io: [ingresses, networkpolicies]
policy: [poddisruptionbudgets]
rbac.authorization.k8s.io: [clusterrolebindings, clusterroles, rolebindings, roles]
{{- end }}

{{/* Webhook rules for all that gets owner labels. Takes the root and the operations. */}}
{{- define "earmark.ownersRules" -}}
{{- $values := (first .).Values }}
{{- $operations := last . }}
{{- $all := has "*" $values.apiGroups }}
{{- $rules := list (list (ternary (list "*") $values.apiGroups $all) (list "*")) }}
{{- if (include "earmark.features" (first .) | fromYaml).autopilot }}
{{- $rules = list }}
{{- range $group, $resources := include "earmark.namedResources" . | fromYaml }}
{{- if or $all (has $group $values.apiGroups) }}
{{- $rules = append $rules (list (list $group) $resources) }}
{{- end }}
{{- end }}
{{- if not $rules }}
{{- fail "platform=gke-autopilot labels only built-in kinds at admission, and apiGroups names none of their groups" }}
{{- end }}
{{- end }}
{{- range $rules }}
- operations: {{ $operations }}
  apiGroups: {{ first . | toJson }}
  apiVersions: ["*"]
  resources: {{ last . | toJson }}
  scope: "*"
{{- end }}
{{- end }}

{{/*
A webhook's namespace selector. Takes the root and the webhook's name.

AKS adds exclusions to the selectors of a configuration that has not opted out, and from then on owns them. Helm 4 may apply
such a selector only as it is, so it is kept for as long as the chart's part of it is the same.
*/}}
{{- define "earmark.namespaceSelector" -}}
{{- $root := first . }}
{{- $name := last . }}
{{- $wanted := include "earmark.namespaces" $root | fromYamlArray }}
{{- $selector := dict "matchExpressions" $wanted }}
{{- $live := lookup "admissionregistration.k8s.io/v1" "MutatingWebhookConfiguration" "" (include "earmark.name" $root) }}
{{- range dig "metadata" "managedFields" list $live }}
{{- if eq .manager "admissionsenforcer" }}
{{- range $webhook := $live.webhooks }}
{{- $ours := list }}
{{- range dig "namespaceSelector" "matchExpressions" list $webhook }}
{{- if or (has . $wanted) (eq .operator "In") }}
{{- $ours = append $ours . }}
{{- end }}
{{- end }}
{{- if and (eq $webhook.name $name) (deepEqual $ours $wanted) }}
{{- $selector = $webhook.namespaceSelector }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- toYaml $selector }}
{{- end }}
