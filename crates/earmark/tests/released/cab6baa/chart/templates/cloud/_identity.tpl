{{/* The client ID may come from places that the chart cannot see, so the label is set unless podLabels says otherwise. */}}
{{- define "earmark.identityLabels" -}}
{{- if eq (include "earmark.features" . | fromYaml).provider "azure" }}
azure.workload.identity/use: "true"
{{- end }}
{{- end }}

{{/* Helm reads a number in a values file as a float, which would print as 1.23456789012e+11. */}}
{{- define "earmark.awsAccount" -}}
{{- $id := required "aws.controllersKubernetes.accountId is required" .Values.aws.controllersKubernetes.accountId }}
{{- ternary $id (int64 $id) (kindIs "string" $id) }}
{{- end }}

{{/* The IDs of the resource groups in which Azure Service Operator gives the identity its roles, as JSON. */}}
{{- define "earmark.azureGroups" -}}
{{- $operator := .Values.azure.serviceOperator }}
{{- $ids := list }}
{{- range $operator.taggedResourceGroups | default (list $operator.resourceGroup) }}
{{- $ids = append $ids (printf "/subscriptions/%s/resourceGroups/%s" $operator.subscriptionId .) }}
{{- end }}
{{- toJson $ids }}
{{- end }}
