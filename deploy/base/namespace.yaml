apiVersion: v1
kind: Namespace
metadata:
  name: earmark-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
