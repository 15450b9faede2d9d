# Written by `cargo xtask generate`. Do not edit.
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: earmark
  namespace: "earmark-system"
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
spec:
  secretName: earmark-tls
  dnsNames:
    - earmark.earmark-system.svc
  privateKey:
    algorithm: ECDSA
  issuerRef:
    name: earmark
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: earmark-authority
  namespace: "earmark-system"
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
spec:
  secretName: earmark-authority
  commonName: earmark-authority
  isCA: true
  duration: 87600h
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Never
  issuerRef:
    name: earmark-self-signed
---
# With an authority of its own, the caBundle stays valid while a renewed certificate makes its way into the Pods.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: earmark
  namespace: "earmark-system"
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
spec:
  ca:
    secretName: earmark-authority
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: earmark-self-signed
  namespace: "earmark-system"
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
spec:
  selfSigned: {}
