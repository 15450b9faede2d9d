{{- $on := include "earmark.features" . | fromYaml }}
{{- $gcp := .Values.gcp }}
{{- if and (eq $on.provider "gcp") $gcp.configConnector.enabled }}
{{- $name := include "earmark.name" . }}
{{- $project := required "gcp.projectId is required" $gcp.projectId }}
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMServiceAccount
metadata:
  {{- include "earmark.metadata" (list .) | nindent 2 }}
  annotations:
    cnrm.cloud.google.com/project-id: {{ $project }}
spec:
  resourceID: {{ $gcp.serviceAccount }}
  displayName: Earmark
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMCustomRole
metadata:
  {{- include "earmark.metadata" (list .) | nindent 2 }}
  annotations:
    cnrm.cloud.google.com/project-id: {{ $project }}
spec:
  resourceID: {{ $gcp.configConnector.customRoleName }}
  title: Earmark
  description: Lets Earmark copy Kubernetes labels to Compute Engine
  permissions:
    - compute.disks.get
    - compute.disks.setLabels
    {{- if $on.instances }}
    - compute.instances.get
    - compute.instances.setLabels
    {{- end }}
    {{- if $on.snapshots }}
    - compute.images.get
    - compute.images.setLabels
    - compute.snapshots.get
    - compute.snapshots.setLabels
    {{- end }}
    {{- if $on.loadBalancers }}
    - compute.forwardingRules.get
    - compute.forwardingRules.list
    - compute.forwardingRules.setLabels
    - compute.globalForwardingRules.get
    - compute.globalForwardingRules.list
    - compute.globalForwardingRules.setLabels
    {{- end }}
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata:
  {{- include "earmark.metadata" (list . "-labels") | nindent 2 }}
spec:
  memberFrom:
    serviceAccountRef:
      name: {{ $name }}
  role: projects/{{ $project }}/roles/{{ $gcp.configConnector.customRoleName }}
  resourceRef:
    kind: Project
    external: projects/{{ $project }}
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata:
  {{- include "earmark.metadata" (list . "-identity") | nindent 2 }}
spec:
  member: serviceAccount:{{ $project }}.svc.id.goog[{{ .Release.Namespace }}/{{ $name }}]
  role: roles/iam.workloadIdentityUser
  resourceRef:
    kind: IAMServiceAccount
    name: {{ $name }}
{{- end }}
