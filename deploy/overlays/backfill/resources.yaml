# Written by `cargo xtask generate`. Do not edit.
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: earmark-backfill
  namespace: "earmark-system"
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
spec:
  schedule: "17 3 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # The next run is the retry.
      backoffLimit: 0
      template:
        metadata:
          labels:
            app.kubernetes.io/component: backfill
            app.kubernetes.io/instance: earmark
            app.kubernetes.io/name: earmark
        spec:
          restartPolicy: Never
          containers:
            - args:
                - backfill
                - --config=/etc/earmark/config.yaml
              name: earmark
              image: "earmark:0.2.0"
              imagePullPolicy: IfNotPresent
              terminationMessagePolicy: FallbackToLogsOnError
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              resources:
                limits:
                  memory: 256Mi
                requests:
                  cpu: 50m
                  memory: 64Mi
              env:
                - name: POD_NAME
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.name
                - name: POD_NAMESPACE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.namespace
              volumeMounts:
                - name: config
                  mountPath: /etc/earmark
                  readOnly: true
          serviceAccountName: earmark
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          nodeSelector:
            kubernetes.io/os: linux
          volumes:
            - name: config
              configMap:
                name: earmark
