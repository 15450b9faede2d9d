# Written by `cargo xtask generate`. Do not edit.
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/instance: earmark
    app.kubernetes.io/name: earmark
    app.kubernetes.io/version: "0.2.0"
  name: earmark
spec:
  ports:
  - name: metrics
    port: 8080
    targetPort: metrics
  selector:
    app.kubernetes.io/component: server
    app.kubernetes.io/instance: earmark
    app.kubernetes.io/name: earmark
