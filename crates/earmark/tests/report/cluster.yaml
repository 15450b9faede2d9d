{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {ccloud/support-group: payments}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: wild}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: hostile}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: recipes}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner, namespace: wild}}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: sandbox}, handler: sandbox, overhead: {podFixed: {cpu: 50m, memory: 64Mi}}}
---
# Owned through its namespace.
apiVersion: apps/v1
kind: Deployment
metadata: {name: checkout, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: checkout}}
  template:
    metadata: {labels: {app: checkout}}
    spec:
      containers: [{name: main, image: example.com/a, resources: {requests: {cpu: 250m, memory: 256Mi}}}]
---
# Unowned. Starting takes the most CPU, and running the most memory.
apiVersion: apps/v1
kind: Deployment
metadata: {name: crawler, namespace: wild}
spec:
  replicas: 2
  selector: {matchLabels: {app: crawler}}
  template:
    metadata: {labels: {app: crawler}}
    spec:
      runtimeClassName: sandbox
      initContainers:
        - {name: proxy, image: example.com/a, restartPolicy: Always, resources: {requests: {cpu: 100m, memory: 64Mi}}}
        - {name: migrate, image: example.com/a, resources: {requests: {cpu: 2, memory: 128Mi}}}
        - {name: logs, image: example.com/a, restartPolicy: Always, resources: {requests: {cpu: 10m, memory: 128Mi}}}
      containers: [{name: main, image: example.com/a, resources: {limits: {cpu: 0.5, memory: 1.5Gi}}}]
---
# Unowned, with a claim that has no ownerReference.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: index, namespace: wild}
spec:
  selector: {matchLabels: {app: index}}
  template:
    metadata: {labels: {app: index}}
    spec:
      containers: [{name: main, image: example.com/a, resources: {requests: {cpu: 300m}}}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 20Gi}}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: bound}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: fast
  capacity: {storage: 30Gi}
  hostPath: {path: /data/bound}
  claimRef: {namespace: wild, name: data-index-0}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: released}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 7Gi}
  hostPath: {path: /data/released}
  claimRef: {namespace: wild, name: gone, uid: 6f1c1f0e-0000-4000-8000-000000000000}
---
# Owned by hand, by a group that is misspelt.
apiVersion: v1
kind: Pod
metadata: {name: pod-level, namespace: wild, labels: {ccloud/support-group: serach}}
spec:
  serviceAccountName: runner
  resources: {requests: {cpu: 1, memory: 512Mi}}
  containers: [{name: main, image: example.com/a, resources: {requests: {cpu: 100m}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: done, namespace: wild}
spec:
  serviceAccountName: runner
  restartPolicy: Never
  containers: [{name: main, image: example.com/a, resources: {requests: {cpu: 64, memory: 1Ti}}}]
---
# Owned by hand, and its Pod pending.
apiVersion: batch/v1
kind: Job
metadata: {name: reindex, namespace: wild, labels: {ccloud/support-group: search}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/a, resources: {requests: {cpu: 700m, memory: 1Gi}}}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: ignored, namespace: wild, annotations: {earmark.dev/ignore: "true"}}}
