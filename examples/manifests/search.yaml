# A namespace's own labels are the last resort for everything in it.
apiVersion: v1
kind: Namespace
metadata:
  name: search
  labels:
    ccloud/support-group: discovery
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: reindex
  namespace: search
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          containers:
            - {name: reindex, image: example.com/search/reindex:1.0}
