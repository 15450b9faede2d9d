{{/*
The kinds that the values leave to Earmark, as a JSON list. Each is an entry of files/kinds.yaml, with two more fields:
- name: as "Kind.group";
- excluded: whether config.owners.excludeKinds has it.
Only its CRD knows the resource of a kind in config.owners.workloads, so that is "*". A group in
config.owners.customResources is one entry, whose kind and resource are "*".
*/}}
{{- define "earmark.kinds" -}}
{{- $on := include "earmark.features" . | fromYaml }}
{{- $groups := .Values.apiGroups }}
{{- $all := dict }}
{{- range (.Files.Get "files/kinds.yaml" | fromYaml).kinds }}
{{- $_ := set $all (print .kind "." .group) . }}
{{- end }}
{{- range $on.workloads }}
{{- $parts := splitn "." 2 . }}
{{- $_ := set $all . (get $all . | default (dict "group" $parts._1 "kind" $parts._0 "resource" "*" "workload" true)) }}
{{- end }}
{{- /* The core group has no custom resources, and a wildcard there would include pods/exec and nodes/proxy. */}}
{{- $custom := ternary (without $groups "") $on.customResources (has "*" $on.customResources) }}
{{- range $custom }}
{{- $_ := set $all (print "*." .) (dict "group" . "kind" "*" "resource" "*" "labelled" true) }}
{{- end }}
{{- $kinds := list }}
{{- range $name, $kind := $all }}
{{- if or (has "*" $groups) (has .group $groups) (has .group $custom) }}
{{- $excluded := or (has .kind $on.excludeKinds) (has $name $on.excludeKinds) }}
{{- $kinds = append $kinds (merge (dict "name" $name "excluded" $excluded) $kind) }}
{{- end }}
{{- end }}
{{- toJson $kinds }}
{{- end }}

{{/* Takes a list of kinds, and gives their resources by API group, as JSON. A wildcard stands in for all that it covers. */}}
{{- define "earmark.byGroup" -}}
{{- $groups := dict }}
{{- range . }}
{{- $resources := append (get $groups .group | default list) .resource | uniq | sortAlpha }}
{{- $_ := set $groups .group (ternary (list "*") $resources (has "*" $resources)) }}
{{- end }}
{{- ternary (pick $groups "*") $groups (hasKey $groups "*") | toJson }}
{{- end }}

{{/* All that Earmark patches but its own statuses, by API group. The role grants this, and the restricted profile's policy guards it. */}}
{{- define "earmark.patched" -}}
{{- $on := include "earmark.features" . | fromYaml }}
{{- $patched := list }}
{{- if or $on.reconcile .Values.backfill.enabled }}
{{- range include "earmark.kinds" . | fromJsonArray }}
{{- if and .labelled (not .excluded) }}
{{- $patched = append $patched . }}
{{- end }}
{{- end }}
{{- end }}
{{- if or $on.nodes $on.instances }}
{{- $patched = append $patched (dict "group" "" "resource" "nodes") }}
{{- end }}
{{- /* To clear the finalizer of node-label-operator. */}}
{{- if $on.nodes }}
{{- $patched = append $patched (dict "group" "node-labels.openshift.io" "resource" "labels") }}
{{- end }}
{{- /* These two hold the ledger of a disk's or a snapshot's tags. */}}
{{- if $on.volumes }}
{{- $patched = append $patched (dict "group" "" "resource" "persistentvolumes") }}
{{- end }}
{{- if $on.snapshots }}
{{- $patched = append $patched (dict "group" "snapshot.storage.k8s.io" "resource" "volumesnapshotcontents") }}
{{- end }}
{{- include "earmark.byGroup" $patched }}
{{- end }}

{{/* RBAC rules for what owner labelling reads. */}}
{{- define "earmark.ownersReads" -}}
{{- $on := include "earmark.features" . | fromYaml }}
{{- $known := .Files.Get "files/kinds.yaml" | fromYaml }}
{{- $isNarrowed := not (has "*" .Values.apiGroups) }}
{{- $read := list (dict "group" "" "resource" "configmaps") (dict "group" "" "resource" "namespaces") }}
{{- if $on.releases }}
{{- $read = append $read (dict "group" "" "resource" "secrets") }}
{{- end }}
{{- /* An excluded kind is still a parent. Only a Secret is worth more than that. */}}
{{- range include "earmark.kinds" . | fromJsonArray }}
{{- if and .labelled (not (and .excluded (eq .resource "secrets"))) }}
{{- $read = append $read . }}
{{- end }}
{{- end }}
{{- $parents := concat $on.readGroups (ternary .Values.apiGroups $known.builtInGroups $isNarrowed) }}
{{- if not $on.restricted }}
{{- if $isNarrowed }}
{{- $parents = concat $parents (ternary $known.deployerGroups list $on.deployers) }}
{{- else if not $on.readGroups }}
{{- $parents = list "*" }}
{{- end }}
{{- end }}
{{- /* A labelled kind is read with `get`, also where only readGroups names its group. */}}
{{- range $known.kinds }}
{{- if and .labelled .group (or (has .group $parents) (has "*" $parents)) }}
{{- $read = append $read . }}
{{- end }}
{{- end }}
# The objects that get owner labels, and the sources of owners.
{{- range $group, $resources := include "earmark.byGroup" $read | fromJson }}
- apiGroups: [{{ quote $group }}]
  resources: {{ toJson $resources }}
  verbs: [get, list, watch]
{{- end }}
# Other parents, and deployers. There is no `get`, which on a wildcard would include pods/exec and nodes/proxy.
{{- with ternary (list "*") (without $parents "" | uniq | sortAlpha) (has "*" $parents) }}
- apiGroups: {{ toJson . }}
  resources: ["*"]
  verbs: [list, watch]
{{- end }}
{{- if not (has "*" $parents) }}
{{- if has "" $parents }}
- apiGroups: [""]
  resources: [endpoints, nodes]
  verbs: [list, watch]
{{- end }}
# Kinds that come and go.
- apiGroups: [apiextensions.k8s.io, apiregistration.k8s.io]
  resources: [customresourcedefinitions, apiservices]
  verbs: [list, watch]
{{- end }}
{{- end }}
