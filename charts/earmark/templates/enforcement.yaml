{{- /* YAML reads an unquoted `off` as false. */}}
{{- if has .Values.enforce (list "audit" "warn" "deny") }}
{{- $on := include "earmark.features" . | fromYaml }}
{{- if and .Values.dryRun (eq .Values.enforce "deny") }}
{{- fail "enforce=deny would refuse every workload that dryRun=true leaves unlabelled: use enforce=warn for a dry run" }}
{{- end }}
{{- if and (not $on.owners) (eq .Values.enforce "deny") }}
{{- fail "enforce=deny would refuse every workload that config.owners.enabled=false leaves unlabelled" }}
{{- end }}
{{- if and $on.owners (not $on.ownersWebhook) }}
{{- fail "enforce needs the webhook, as without it no workload has its owner yet when it is created" }}
{{- end }}
{{- /* Of custom workloads only those that are listed, so that no upgrade starts to refuse a write. */}}
{{- $workloads := list }}
{{- $names := list }}
{{- range include "earmark.kinds" . | fromJsonArray }}
{{- if and .workload (not .excluded) (or .labelled (and (has .name $on.workloads) (not $on.autopilot))) }}
{{- $workloads = append $workloads . }}
{{- $names = append $names .name }}
{{- end }}
{{- end }}
{{- $rules := list }}
{{- range $group, $resources := include "earmark.byGroup" $workloads | fromJson }}
{{- $version := ternary "*" "v1" (contains "." $group) }}
{{- $rules = append $rules (dict "operations" (list "CREATE") "apiGroups" (list $group) "apiVersions" (list $version) "resources" $resources) }}
{{- end }}
{{- if not $rules }}
{{- fail "enforce has nothing to check: apiGroups and config.owners.excludeKinds leave out every workload" }}
{{- end }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "earmark.clusterMetadata" (list . "-owner") | nindent 2 }}
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      {{- toYaml $rules | nindent 6 }}
    namespaceSelector:
      matchExpressions:
        {{- include "earmark.namespaces" . | nindent 8 }}
  matchConditions:
    - name: top-level
      expression: "!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false))"
    {{- if $on.workloads }}
    - name: workload
      expression: >-
        request.kind.kind + '.' + request.kind.group in {{ toJson $names }}
    {{- end }}
  validations:
    # Where the webhook knows an owner and writes no label, it says so with an entry that owns no field. No client can
    # send one, as the API server drops such entries before admission.
    - expression: >-
        object.metadata.?labels[?'{{ $on.groupLabel }}'].orValue('') != '' ||
        dyn(object.metadata).?managedFields.orValue([]).exists(entry,
        entry.?manager.orValue('') == 'earmark-owned' && size(entry.?fieldsV1.orValue({})) == 0)
      reason: Forbidden
      message: >-
        this workload has no owner: set the label {{ $on.groupLabel }} on it or on its namespace,
        or give its Helm release an owner
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "earmark.clusterMetadata" (list . "-owner") | nindent 2 }}
spec:
  policyName: {{ include "earmark.name" . }}-owner
  validationActions: [{{ title .Values.enforce }}]
  {{- with .Values.enforceNamespaceSelector }}
  matchResources:
    namespaceSelector:
      {{- toYaml . | nindent 6 }}
  {{- end }}
{{- end }}
