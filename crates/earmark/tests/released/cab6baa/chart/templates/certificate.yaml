{{- if (include "earmark.features" . | fromYaml).ownCertificate }}
{{- $name := include "earmark.name" . }}
# Earmark fills this in. As the chart makes it, Earmark needs no right to create Secrets, and an uninstall removes it.
apiVersion: v1
kind: Secret
metadata:
  {{- include "earmark.metadata" (list . "-certificate") | nindent 2 }}
type: Opaque
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "earmark.metadata" (list . "-certificate") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ $name }}-certificate]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "earmark.metadata" (list . "-certificate") | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}-certificate
subjects:
  {{- include "earmark.subjects" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "earmark.clusterMetadata" (list . "-certificate") | nindent 2 }}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "earmark.clusterMetadata" (list . "-certificate") | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}-certificate
subjects:
  {{- include "earmark.subjects" . | nindent 2 }}
{{- end }}
