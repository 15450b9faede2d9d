# A Helm release can state its owner in a ConfigMap.
apiVersion: v1
kind: ConfigMap
metadata:
  name: owner-of-invoices
  namespace: billing
data:
  support-group: payments
  service: invoices
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: invoices
  namespace: billing
  labels:
    app.kubernetes.io/managed-by: Helm
  annotations:
    meta.helm.sh/release-name: invoices
    meta.helm.sh/release-namespace: billing
spec:
  selector:
    matchLabels: {app: invoices}
  template:
    metadata:
      labels: {app: invoices}
    spec:
      containers:
        - {name: invoices, image: example.com/billing/invoices:1.0}
---
# Nothing says whose this is.
apiVersion: v1
kind: Pod
metadata:
  name: debug
  namespace: billing
spec:
  containers:
    - {name: shell, image: example.com/shell:1.0}
