{{- if (include "earmark.features" . | fromYaml).certManager }}
{{- $name := include "earmark.name" . }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "earmark.metadata" (list .) | nindent 2 }}
spec:
  secretName: {{ $name }}-tls
  dnsNames:
    - {{ include "earmark.hostname" . }}
  privateKey:
    algorithm: ECDSA
  issuerRef:
    {{- .Values.certManager.issuerRef | default (dict "name" $name) | toYaml | nindent 4 }}
{{- if not .Values.certManager.issuerRef }}
---
# With an authority of its own, the caBundle stays valid while a renewed certificate makes its way into the Pods.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "earmark.metadata" (list .) | nindent 2 }}
spec:
  ca:
    secretName: {{ $name }}-authority
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "earmark.metadata" (list . "-authority") | nindent 2 }}
spec:
  secretName: {{ $name }}-authority
  commonName: {{ $name }}-authority
  isCA: true
  duration: 87600h
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Never
  issuerRef:
    name: {{ $name }}-self-signed
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "earmark.metadata" (list . "-self-signed") | nindent 2 }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
