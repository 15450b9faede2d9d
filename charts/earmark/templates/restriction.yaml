{{- $on := include "earmark.features" . | fromYaml }}
{{- if $on.restricted }}
{{- $patched := include "earmark.patched" . | fromJson }}
{{- if has "*" $on.readGroups }}
{{- fail "profile=restricted cannot have * in readGroups, which would include Secrets: name the API groups" }}
{{- end }}
{{- if dig "owners" "helm" "readSecrets" false (.Values.config | default dict) }}
{{- fail "profile=restricted reads no Secrets, so config.owners.helm.readSecrets cannot be true" }}
{{- end }}
{{- range $on.customResources }}
{{- if has . (list "*" "admissionregistration.k8s.io") }}
{{- fail (printf "profile=restricted cannot have %s in config.owners.customResources: no policy guards the admission policies, so the right to patch them would undo the profile" .) }}
{{- end }}
{{- end }}
{{- $core := get $patched "" | default list }}
{{- if and $on.autopilot (or (has "nodes" $core) (has "persistentvolumes" $core) $on.customResources) }}
{{- fail "Autopilot lets no policy guard nodes, PersistentVolumes or a whole API group, so with profile=restricted Earmark must leave them alone: set config.nodes.enabled=false and config.owners.excludeKinds={PersistentVolume}, and neither config.cloud.provider nor config.owners.customResources" }}
{{- end }}
{{- if $patched }}
{{- $name := include "earmark.name" . }}
{{- $ledgers := (.Files.Get "files/kinds.yaml" | fromYaml).ledgers }}
# RBAC can grant only the patch of a whole object. This holds Earmark's account to the part that Earmark writes.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "earmark.clusterMetadata" (list . "-restricted") | nindent 2 }}
spec:
  # An error refuses the write. So that this can only ever be Earmark's, there is no selector and no parameter, every
  # version matches without a conversion, and the one match condition cannot fail.
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      {{- range $group, $resources := $patched }}
      - operations: [UPDATE]
        apiGroups: [{{ quote $group }}]
        apiVersions: ["*"]
        {{- /* In RBAC a wildcard includes the subresources, and here it does not. */}}
        resources: {{ ternary (list "*/*") $resources (has "*" $resources) | toJson }}
      {{- end }}
  matchConditions:
    - name: earmark
      expression: request.?userInfo.?username.orValue('') == 'system:serviceaccount:{{ .Release.Namespace }}:{{ $name }}'
  variables:
    - name: new
      expression: dyn(object)
    - name: old
      expression: dyn(oldObject)
    - name: resource
      expression: request.resource.group + '/' + request.resource.resource
    - name: isNode
      expression: variables.resource == '/nodes'
    - name: hasNodeRules
      expression: {{ ternary "variables.isNode" "false" $on.nodes | quote }}
    - name: place
      expression: "variables.resource == '/namespaces' ? request.name : request.?namespace.orValue('')"
    {{- /* Each of these lists the keys of a map that the write adds, changes or removes. */}}
    {{- range $variable, $path := dict "fields" "" "metadata" ".metadata" "labels" ".metadata.?labels.orValue({})" "annotations" ".metadata.?annotations.orValue({})" "spec" ".?spec.orValue({})" }}
    - name: {{ $variable }}
      expression: >-
        variables.new{{ $path }}.filter(key, !(key in variables.old{{ $path }})) +
        variables.old{{ $path }}.filter(key, !(key in variables.new{{ $path }}) ||
        variables.new{{ $path }}[key] != variables.old{{ $path }}[key])
    {{- end }}
    - name: foreign
      expression: >-
        variables.fields.filter(key, key != 'metadata' && !(key == 'spec' && variables.hasNodeRules)) +
        (variables.hasNodeRules ? variables.spec.filter(key, key != 'taints').map(key, 'spec.' + key) : []) +
        variables.metadata.filter(key,
        !(key in ['labels', 'annotations', 'finalizers', 'generation', 'managedFields', 'resourceVersion'])).map(key, 'metadata.' + key) +
        (variables.hasNodeRules ? [] :
        variables.labels.filter(key, !(key in {{ toJson $on.ownerKeys }})).map(key, 'the label ' + key) +
        variables.annotations.filter(key, !(key in {{ append $ledgers $on.datasource | toJson }})).map(key, 'the annotation ' + key))
  validations:
    - expression: size(variables.foreign) == 0
      reason: Forbidden
      messageExpression: "'Earmark may not change ' + variables.foreign[0]"
    # The one finalizer that Earmark clears is that of node-label-operator, on a rule.
    - expression: >-
        !('finalizers' in variables.metadata) || variables.resource == 'node-labels.openshift.io/labels' &&
        variables.new.metadata.?finalizers.orValue([]) ==
        variables.old.metadata.?finalizers.orValue([]).filter(name, name != 'node-label-operator.openshift.io/finalizer')
      reason: Forbidden
      message: Earmark may not change metadata.finalizers
    # Which namespaces hold node rules is not up to the owners' scope.
    - expression: >-
        variables.place == '' ||
        variables.resource == 'node-labels.openshift.io/labels' && size(variables.labels + variables.annotations) == 0 ||
        !(variables.place in {{ toJson $on.excludeNamespaces }})
        {{- with $on.namespaces }} && variables.place in {{ toJson . }}{{ end }}
      reason: Forbidden
      messageExpression: "'Earmark must leave the namespace ' + variables.place + ' alone'"
    {{- if not $on.allowNoExecute }}
    - expression: >-
        !variables.isNode || variables.new.?spec.?taints.orValue([]).all(taint, taint.effect != 'NoExecute' ||
        variables.old.?spec.?taints.orValue([]).exists(old,
        old.effect == taint.effect && old.key == taint.key && old.?value == taint.?value))
      reason: Forbidden
      message: Earmark may not add a NoExecute taint
    {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "earmark.clusterMetadata" (list . "-restricted") | nindent 2 }}
spec:
  policyName: {{ $name }}-restricted
  validationActions: [Deny]
{{- end }}
{{- end }}
