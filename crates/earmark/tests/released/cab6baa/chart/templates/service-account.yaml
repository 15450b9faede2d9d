{{- $provider := (include "earmark.features" . | fromYaml).provider }}
{{- $ack := .Values.aws.controllersKubernetes }}
{{- $identity := dict }}
{{- if and (eq $provider "aws") $ack.enabled }}
{{- $identity = dict "eks.amazonaws.com/role-arn" (printf "arn:%s:iam::%s:role/%s" $ack.partition (include "earmark.awsAccount" .) $ack.roleName) }}
{{- else if and (eq $provider "aws") .Values.aws.roleArn }}
{{- $identity = dict "eks.amazonaws.com/role-arn" .Values.aws.roleArn }}
{{- else if and (eq $provider "gcp") .Values.gcp.projectId }}
{{- $identity = dict "iam.gke.io/gcp-service-account" (printf "%s@%s.iam.gserviceaccount.com" .Values.gcp.serviceAccount .Values.gcp.projectId) }}
{{- else if and (eq $provider "azure") .Values.azure.clientId }}
{{- $identity = dict "azure.workload.identity/client-id" .Values.azure.clientId }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "earmark.metadata" (list .) | nindent 2 }}
    {{- with .Values.serviceAccount.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- with merge (dict) .Values.serviceAccount.annotations $identity }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
