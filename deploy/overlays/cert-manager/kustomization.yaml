apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
  - resources.yaml
patches:
  # The Secret and the rights with which Earmark would manage its own certificate.
  - target: {name: earmark-certificate}
    patch: |
      $patch: delete
      apiVersion: v1
      kind: Any
      metadata: {name: any}
  - target: {kind: MutatingWebhookConfiguration, name: earmark}
    patch: |
      - op: add
        path: /metadata/annotations/cert-manager.io~1inject-ca-from
        value: earmark-system/earmark
  - target: {kind: Deployment, name: earmark}
    patch: |
      - {op: test, path: /spec/template/spec/containers/0/args/7, value: --cert-secret=earmark-certificate}
      - {op: remove, path: /spec/template/spec/containers/0/args/9}
      - {op: remove, path: /spec/template/spec/containers/0/args/8}
      - {op: replace, path: /spec/template/spec/containers/0/args/7, value: --cert-dir=/var/run/earmark}
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: certificate, mountPath: /var/run/earmark, readOnly: true}
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: certificate, secret: {secretName: earmark-tls}}
