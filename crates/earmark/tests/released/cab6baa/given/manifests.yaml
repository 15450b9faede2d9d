# Applied after those of 08a312a.
{apiVersion: v1, kind: Namespace, metadata: {name: books}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: gitops}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: moved, labels: {example.com/team: search}}}
---
{apiVersion: earmark.dev/v1, kind: Team, metadata: {name: commerce}, spec: {labels: {cost-center: "4100"}}}
---
apiVersion: earmark.dev/v1
kind: Team
metadata: {name: finance}
spec:
  displayName: Finance
  aliases: [fin]
  parent: commerce
  contacts: [{type: slack, value: "#finance"}]
  owns:
    - {namespace: books, service: ledger}
    - {namespace: moved, selector: {matchLabels: {audited: "true"}}}
    - {nodePool: batch}
---
{apiVersion: earmark.dev/v1, kind: Team, metadata: {name: ads}, spec: {owns: [{namespace: wild, name: banner}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: banner, namespace: wild}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: claimed, namespace: books}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: keyed, namespace: wild, labels: {squad: Fin}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: displaced, namespace: moved}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: stranded, namespace: moved}
spec:
  selector: {matchLabels: {app: stranded}}
  template:
    metadata: {labels: {app: stranded}}
    spec: {containers: [{name: main, image: example.com/stranded}]}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: site, namespace: gitops, labels: {example.com/team: platform}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: blog, namespace: gitops, labels: {example.com/team: platform}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: site, namespace: shop, annotations: {argocd.argoproj.io/tracking-id: "site:/ConfigMap:shop/site"}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: blog, namespace: shop, annotations: {argocd.argoproj.io/tracking-id: "blog:/ConfigMap:shop/blog"}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: kept-current, namespace: shop}}
---
{apiVersion: operator.example/v1, kind: Gadget, metadata: {name: operated, namespace: shop}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader, namespace: shop}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: shop, labels: {example.com/team: ml}}
spec:
  replicas: 2
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: main, image: example.com/db}]}
  volumeClaimTemplates:
    - metadata: {name: store}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: store-0}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 2Gi}
  claimRef: {namespace: shop, name: store-db-0}
  csi: {driver: ebs.csi.aws.com, volumeHandle: vol-02}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: store-1}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 2Gi}
  claimRef: {namespace: shop, name: store-db-1}
  csi: {driver: ebs.csi.aws.com, volumeHandle: vol-03}
---
apiVersion: v1
kind: Node
metadata: {name: batch-2, labels: {example.com/pool: batch}}
spec: {providerID: "aws:///eu-west-1a/i-02"}
