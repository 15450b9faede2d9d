{{- $config := .Values.config | default dict | deepCopy }}
{{- $on := include "earmark.features" . | fromYaml }}
{{- if not (has "*" .Values.apiGroups) }}
{{- /* Earmark may read these whatever apiGroups says, and would otherwise try to label them. */}}
{{- $readOnly := dict
  "" (list "ConfigMap" "Namespace" "PersistentVolume" "PersistentVolumeClaim" "Secret")
  "apiextensions.k8s.io" (list "CustomResourceDefinition.apiextensions.k8s.io")
  "apiregistration.k8s.io" (list "APIService.apiregistration.k8s.io") }}
{{- if $on.snapshots }}
{{- $_ := set $readOnly "snapshot.storage.k8s.io" (list "VolumeSnapshot.snapshot.storage.k8s.io" "VolumeSnapshotContent.snapshot.storage.k8s.io") }}
{{- end }}
{{- if $on.loadBalancers }}
{{- $_ := set $readOnly "" (append (get $readOnly "") "Service") }}
{{- end }}
{{- if $on.ingresses }}
{{- $_ := set $readOnly "networking.k8s.io" (list "Ingress.networking.k8s.io") }}
{{- end }}
{{- $excluded := dig "owners" "excludeKinds" list $config }}
{{- range $group, $kinds := $readOnly }}
{{- if not (has $group $.Values.apiGroups) }}
{{- $excluded = concat $excluded $kinds }}
{{- end }}
{{- end }}
{{- $config = mergeOverwrite $config (dict "owners" (dict "excludeKinds" $excluded)) }}
{{- end }}
{{- /* Load balancers are looked for where the identity has its rights, unless the configuration says where. */}}
{{- if and $on.loadBalancers (eq $on.provider "gcp") .Values.gcp.projectId }}
{{- $config = merge $config (dict "cloud" (dict "gcp" (dict "project" .Values.gcp.projectId))) }}
{{- end }}
{{- if and $on.loadBalancers (eq $on.provider "azure") .Values.azure.serviceOperator.enabled }}
{{- $config = merge $config (dict "cloud" (dict "azure" (dict "resourceGroups" (include "earmark.azureGroups" . | fromJsonArray)))) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "earmark.metadata" (list .) | nindent 2 }}
data:
  config.yaml: |
    {{- toYaml $config | nindent 4 }}
    {{- with include "earmark.variables" . | fromJsonArray }}
    ---
    {{- dict "env" . | toYaml | nindent 4 }}
    {{- end }}
