apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "earmark.metadata" (list .) | nindent 2 }}
spec:
  maxUnavailable: 1
  # A broken Earmark must not hold up the draining of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "earmark.selector" . | nindent 6 }}
