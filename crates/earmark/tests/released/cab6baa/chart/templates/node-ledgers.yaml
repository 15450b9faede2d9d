{{- $on := include "earmark.features" . | fromYaml }}
{{- if and .Values.protectNodeLedgers (not $on.autopilot) (or $on.nodes $on.instances) }}
# A kubelet that forged a ledger could have Earmark remove a label or a taint for it. Registration is not checked here,
# as it must never fail: the webhook discards a ledger that a new node brings.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "earmark.clusterMetadata" (list . "-node-ledgers") | nindent 2 }}
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - operations: [UPDATE]
        apiGroups: [""]
        apiVersions: [v1]
        # An update of the status can change annotations too.
        resources: [nodes, nodes/status]
  matchConditions:
    - name: kubelet
      expression: "'system:nodes' in request.userInfo.groups"
  validations:
    - expression: >-
        ['earmark.dev/applied-node', 'earmark.dev/applied-tags', '{{ $on.poolLedger }}'].all(key,
        object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key])
      reason: Forbidden
      message: a kubelet may not change the annotations in which Earmark records what it wrote
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "earmark.clusterMetadata" (list . "-node-ledgers") | nindent 2 }}
spec:
  policyName: {{ include "earmark.name" . }}-node-ledgers
  validationActions: [Deny]
{{- end }}
