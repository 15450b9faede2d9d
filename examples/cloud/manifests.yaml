# earmark plan --config examples/cloud/config.yaml -f examples/cloud/manifests.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: owner-of-orders
  namespace: shop
data:
  support-group: payments
  service: orders
---
# The owner labels that this claim gets from its release go on to its disk.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: orders-data
  namespace: shop
  labels:
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/name: postgres
    helm.sh/chart: orders-1.2.0
    Name: orders # protected on AWS
  annotations:
    meta.helm.sh/release-name: orders
    meta.helm.sh/release-namespace: shop
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 100Gi}}
  volumeName: orders-data
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: orders-data
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 100Gi}
  csi: {driver: ebs.csi.aws.com, volumeHandle: vol-0a1b2c3d4e5f67890}
---
# A whole EFS file system may serve several teams, so it is not tagged.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: uploads
  namespace: shop
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 5Gi}}
  volumeName: uploads
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: uploads
spec:
  accessModes: [ReadWriteMany]
  capacity: {storage: 5Gi}
  csi: {driver: efs.csi.aws.com, volumeHandle: fs-0123456789abcdef0}
---
# The claims of a StatefulSet do not exist yet, but their tags are known.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: queue
  namespace: shop
  labels:
    app.kubernetes.io/managed-by: Helm
  annotations:
    meta.helm.sh/release-name: orders
    meta.helm.sh/release-namespace: shop
spec:
  selector: {matchLabels: {app: queue}}
  template:
    metadata: {labels: {app: queue}}
    spec: {containers: [{name: queue, image: nats}]}
  volumeClaimTemplates:
    - metadata: {name: journal}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
