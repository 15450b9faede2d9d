# Written by `cargo xtask generate`. Do not edit.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    app.kubernetes.io/instance: earmark
    app.kubernetes.io/name: earmark
    app.kubernetes.io/version: "0.2.0"
  name: earmark
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/component: server
      app.kubernetes.io/instance: earmark
      app.kubernetes.io/name: earmark
  unhealthyPodEvictionPolicy: AlwaysAllow
