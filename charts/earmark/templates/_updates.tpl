{{/*
A CEL expression for the requests that the owners' webhook has anything to do with: every creation, and an update that
- is of an object which Earmark has written to, and drops a label, drops one from the pod template, or changes a record;
- is of a workload, and may earn a warning;
- or lacks a label that no reconciler will add.
*/}}
{{- define "earmark.needsEarmark" -}}
{{- $on := include "earmark.features" . | fromYaml }}
{{- $records := list "earmark.dev/applied" "earmark.dev/applied-replicaset" $on.datasource }}
{{- $workloads := list }}
{{- range include "earmark.kinds" . | fromJsonArray }}
{{- if and .workload (not .excluded) }}
{{- $workloads = append $workloads .name }}
{{- end }}
{{- end }}
{{- $team := printf "object.metadata.?labels[?%q]" $on.groupLabel -}}
request.operation == 'CREATE' || request.?options.?fieldManager.orValue('') != 'earmark' && (
  {{ toJson $records }}.exists(key, oldObject.metadata.?annotations[?key].hasValue()) && (
    {{ concat $records (list "meta.helm.sh/release-name" "meta.helm.sh/release-namespace") | toJson }}
      .exists(key, oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key])
    || oldObject.metadata.?labels.orValue({}).exists(key, !object.metadata.?labels[?key].hasValue())
    || request.resource.group in ['apps', 'batch'] && (
      {{- range $place, $path := list "?spec.?template" "?spec.?jobTemplate.?spec.?template" }}
      {{ if $place }}|| {{ end }}oldObject.{{ $path }}.?metadata.?labels.orValue({})
        .exists(key, !object.{{ $path }}.?metadata.?labels[?key].hasValue())
      {{- end }}))
  || !has(object.metadata.ownerReferences) && (
    {{ $team }} != oldObject.metadata.?labels[?{{ quote $on.groupLabel }}]
    {{- if $on.warnUnowned }}
    || {{ $team }}.orValue('') == ''
    {{- end }}
    {{- if $on.groups }}
    || {{ $team }}.hasValue() && !({{ $team }}.value() in {{ toJson $on.groups }})
    {{- end }})
    && request.kind.kind + '.' + request.kind.group in {{ toJson $workloads }}
  {{- if not $on.reconcile }}
  || {{ toJson $on.ownerKeys }}.exists(key, !object.metadata.?labels[?key].hasValue())
  {{- end }})
{{- end }}
