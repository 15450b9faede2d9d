{{- /* Templates rather than crds/, which Helm never upgrades. */}}
{{- $on := include "earmark.features" . | fromYaml }}
{{- range regexSplit "(?m)^---$" (.Files.Get "files/crds.yaml") -1 }}
{{- $crd := fromYaml . }}
{{- $isRead := ternary $on.teams $on.nodes (eq (dig "spec" "names" "kind" "" $crd) "Team") }}
{{- if and $crd $isRead (ternary $.Values.crds.native $.Values.crds.compatible (eq (dig "spec" "group" "" $crd) "earmark.dev")) }}
{{- $present := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
{{- $marks := dig "metadata" "annotations" dict $present }}
{{- $ours := and (eq (get $marks "meta.helm.sh/release-name") $.Release.Name) (eq (get $marks "meta.helm.sh/release-namespace") $.Release.Namespace) }}
{{- if or (not $present) $ours }}
{{- /* Deleting a CRD deletes every object of its kind. */}}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
{{- with include "earmark.team" $ }}
{{- $_ := set $crd.metadata "labels" (fromYaml .) }}
{{- end }}
---
{{ merge $crd (dict "metadata" (dict "annotations" $keep)) | toYaml }}
{{- end }}
{{- end }}
{{- end }}
