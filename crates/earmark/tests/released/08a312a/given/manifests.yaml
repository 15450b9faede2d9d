{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {example.com/team: sales, cost-center: "4711"}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: wild}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: unowned, namespace: wild}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: by-hand, namespace: wild, labels: {example.com/team: serach}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: model-a, namespace: shop, labels: {tier: training}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web, resources: {requests: {cpu: 100m, memory: 64Mi}}}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: shop, labels: {app: database}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeName: data}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: data}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  csi: {driver: ebs.csi.aws.com, volumeHandle: vol-01}
---
apiVersion: earmark.dev/v1
kind: NodeLabelRule
metadata: {name: gpu}
spec:
  priority: 10
  match:
    names: ['gpu-\d+']
    pools: [training]
    selector:
      matchLabels: {kubernetes.io/os: linux}
      matchExpressions: [{key: example.com/retired, operator: NotIn, values: ["true"]}]
  labels:
    example.com/accelerator: a100
    node-role.kubernetes.io/${pool}: ""
  annotations:
    example.com/description: ${name} runs ${label:kubernetes.io/os}
  taints:
    - {key: example.com/gpu, value: present, effect: NoSchedule}
---
apiVersion: node-labels.openshift.io/v1beta1
kind: Labels
metadata: {name: rack, namespace: default}
spec: {nodeNamePatterns: [.*-1], labels: {racks.example.com/rack: a}}
---
apiVersion: node-labels.openshift.io/v1beta1
kind: OwnedLabels
metadata: {name: racks, namespace: default}
spec: {domain: racks.example.com, namePattern: r.*}
---
apiVersion: labels.banzaicloud.io/v1alpha1
kind: NodePoolLabelSet
metadata: {name: training, namespace: default}
spec: {labels: {example.com/billing: hourly}}
---
apiVersion: v1
kind: Node
metadata: {name: gpu-1, labels: {example.com/pool: training, kubernetes.io/os: linux}}
spec: {providerID: "aws:///eu-west-1a/i-01"}
