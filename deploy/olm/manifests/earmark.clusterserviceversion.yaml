# Written by `cargo xtask generate`. Do not edit.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  annotations:
    alm-examples: |
      [
        {
          "apiVersion": "earmark.dev/v1",
          "kind": "NodeLabelRule",
          "metadata": {
            "name": "pool-as-role"
          },
          "spec": {
            "labels": {
              "node-role.kubernetes.io/${pool}": ""
            }
          }
        },
        {
          "apiVersion": "labels.banzaicloud.io/v1alpha1",
          "kind": "NodePoolLabelSet",
          "metadata": {
            "name": "web",
            "namespace": "default"
          },
          "spec": {
            "labels": {
              "example.com/team": "storefront"
            }
          }
        },
        {
          "apiVersion": "node-labels.openshift.io/v1beta1",
          "kind": "Labels",
          "metadata": {
            "name": "rack-a",
            "namespace": "default"
          },
          "spec": {
            "labels": {
              "racks.example.com/rack": "a"
            },
            "nodeNamePatterns": [
              "web-\\d+"
            ]
          }
        },
        {
          "apiVersion": "node-labels.openshift.io/v1beta1",
          "kind": "OwnedLabels",
          "metadata": {
            "name": "racks",
            "namespace": "default"
          },
          "spec": {
            "domain": "racks.example.com"
          }
        },
        {
          "apiVersion": "earmark.dev/v1",
          "kind": "Team",
          "metadata": {
            "name": "commerce"
          },
          "spec": {
            "contacts": [
              {
                "type": "email",
                "value": "commerce@example.com"
              }
            ],
            "displayName": "Commerce",
            "labels": {
              "cost-center": "4000"
            }
          }
        }
      ]
    capabilities: Seamless Upgrades
    containerImage: earmark:0.2.0
    description: Keeps the right labels on Kubernetes objects, nodes and cloud disks
    olm.skipRange: <0.2.0
    operatorframework.io/suggested-namespace: earmark-system
  labels:
    operatorframework.io/arch.amd64: supported
    operatorframework.io/arch.arm64: supported
    operatorframework.io/os.linux: supported
  name: earmark.v0.2.0
spec:
  customresourcedefinitions:
    owned:
    - description: >-
        Sets labels, annotations and taints on the nodes that it matches, and takes
        them back when it no longer does.
      displayName: NodeLabelRule
      kind: NodeLabelRule
      name: nodelabelrules.earmark.dev
      version: v1
    - description: Labels for the nodes of the pool that has this object's name.
      displayName: NodePoolLabelSet
      kind: NodePoolLabelSet
      name: nodepoollabelsets.labels.banzaicloud.io
      version: v1alpha1
    - description: Labels for the nodes whose names match.
      displayName: Labels
      kind: Labels
      name: labels.node-labels.openshift.io
      version: v1beta1
    - description: Node labels that are removed when no rule wants them, whoever set them.
      displayName: OwnedLabels
      kind: OwnedLabels
      name: ownedlabels.node-labels.openshift.io
      version: v1beta1
    - description: "A team: what it is called, how to reach it, the labels that follow it, and what it owns."
      displayName: Team
      kind: Team
      name: teams.earmark.dev
      version: v1
  description: |-
    Earmark puts owner labels on Kubernetes objects, labels nodes, and copies labels to the cloud resources behind them. It honours the Labels and OwnedLabels of node-label-operator in its own namespace.

    It may read every object and patch workloads, so install it in a namespace that only administrators can use.
  displayName: Earmark
  install:
    spec:
      clusterPermissions:
      - rules:
        - apiGroups:
          - ""
          resources:
          - events
          verbs:
          - create
        - apiGroups:
          - ""
          resources:
          - configmaps
          - limitranges
          - namespaces
          - nodes
          - persistentvolumeclaims
          - persistentvolumes
          - pods
          - podtemplates
          - replicationcontrollers
          - resourcequotas
          - secrets
          - serviceaccounts
          - services
          verbs:
          - patch
        - apiGroups:
          - apiextensions.k8s.io
          resources:
          - customresourcedefinitions
          verbs:
          - patch
        - apiGroups:
          - apiregistration.k8s.io
          resources:
          - apiservices
          verbs:
          - patch
        - apiGroups:
          - apps
          resources:
          - controllerrevisions
          - daemonsets
          - deployments
          - replicasets
          - statefulsets
          verbs:
          - patch
        - apiGroups:
          - autoscaling
          resources:
          - horizontalpodautoscalers
          verbs:
          - patch
        - apiGroups:
          - autoscaling.k8s.io
          resources:
          - verticalpodautoscalercheckpoints
          - verticalpodautoscalers
          verbs:
          - patch
        - apiGroups:
          - batch
          resources:
          - cronjobs
          - jobs
          verbs:
          - patch
        - apiGroups:
          - networking.k8s.io
          resources:
          - ingressclasses
          - ingresses
          - networkpolicies
          verbs:
          - patch
        - apiGroups:
          - node-labels.openshift.io
          resources:
          - labels
          verbs:
          - patch
        - apiGroups:
          - node.k8s.io
          resources:
          - runtimeclasses
          verbs:
          - patch
        - apiGroups:
          - policy
          resources:
          - poddisruptionbudgets
          verbs:
          - patch
        - apiGroups:
          - resource.k8s.io
          resources:
          - deviceclasses
          - resourceclaims
          - resourceclaimtemplates
          verbs:
          - patch
        - apiGroups:
          - scheduling.k8s.io
          resources:
          - priorityclasses
          verbs:
          - patch
        - apiGroups:
          - snapshot.storage.k8s.io
          resources:
          - volumesnapshotcontents
          - volumesnapshots
          verbs:
          - patch
        - apiGroups:
          - storage.k8s.io
          resources:
          - csidrivers
          - storageclasses
          - volumeattributesclasses
          verbs:
          - patch
        - apiGroups:
          - ""
          resources:
          - configmaps
          - limitranges
          - namespaces
          - persistentvolumeclaims
          - persistentvolumes
          - pods
          - podtemplates
          - replicationcontrollers
          - resourcequotas
          - secrets
          - serviceaccounts
          - services
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - apiextensions.k8s.io
          resources:
          - customresourcedefinitions
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - apiregistration.k8s.io
          resources:
          - apiservices
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - apps
          resources:
          - controllerrevisions
          - daemonsets
          - deployments
          - replicasets
          - statefulsets
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - autoscaling
          resources:
          - horizontalpodautoscalers
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - autoscaling.k8s.io
          resources:
          - verticalpodautoscalercheckpoints
          - verticalpodautoscalers
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - batch
          resources:
          - cronjobs
          - jobs
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - networking.k8s.io
          resources:
          - ingressclasses
          - ingresses
          - networkpolicies
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - node.k8s.io
          resources:
          - runtimeclasses
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - policy
          resources:
          - poddisruptionbudgets
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - resource.k8s.io
          resources:
          - deviceclasses
          - resourceclaims
          - resourceclaimtemplates
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - scheduling.k8s.io
          resources:
          - priorityclasses
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - snapshot.storage.k8s.io
          resources:
          - volumesnapshotcontents
          - volumesnapshots
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - storage.k8s.io
          resources:
          - csidrivers
          - storageclasses
          - volumeattributesclasses
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - "*"
          resources:
          - "*"
          verbs:
          - list
          - watch
        - apiGroups:
          - earmark.dev
          resources:
          - teams
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - apiextensions.k8s.io
          resourceNames:
          - teams.earmark.dev
          resources:
          - customresourcedefinitions
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - earmark.dev
          resources:
          - teams/status
          verbs:
          - patch
        - apiGroups:
          - ""
          resources:
          - nodes
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - earmark.dev
          resources:
          - nodelabelrules
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - earmark.dev
          resources:
          - nodelabelrules/status
          verbs:
          - patch
        - apiGroups:
          - node-labels.openshift.io
          resources:
          - labels
          - ownedlabels
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - labels.banzaicloud.io
          resources:
          - nodepoollabelsets
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - apiextensions.k8s.io
          resourceNames:
          - labels.node-labels.openshift.io
          - nodelabelrules.earmark.dev
          - nodepoollabelsets.labels.banzaicloud.io
          - ownedlabels.node-labels.openshift.io
          resources:
          - customresourcedefinitions
          verbs:
          - get
          - list
          - watch
        serviceAccountName: earmark
      deployments:
      - label:
          app.kubernetes.io/instance: earmark
          app.kubernetes.io/name: earmark
          app.kubernetes.io/version: "0.2.0"
        name: earmark
        spec:
          replicas: 2
          selector:
            matchLabels:
              app.kubernetes.io/component: server
              app.kubernetes.io/instance: earmark
              app.kubernetes.io/name: earmark
          template:
            metadata:
              labels:
                app.kubernetes.io/component: server
                app.kubernetes.io/instance: earmark
                app.kubernetes.io/name: earmark
            spec:
              containers:
              - args:
                - serve
                - --leader-elect
                - --log-format=json
                - --metrics-bind-address=:8080
                - --health-probe-bind-address=:8081
                - --webhook-bind-address=:9443
                - --cert-dir=/tmp/k8s-webhook-server/serving-certs
                env:
                - name: POD_NAME
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.name
                - name: POD_NAMESPACE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.namespace
                - name: EARMARK_RULES_NAMESPACE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.namespace
                image: earmark:0.2.0
                imagePullPolicy: IfNotPresent
                lifecycle:
                  preStop:
                    sleep:
                      seconds: 5
                livenessProbe:
                  failureThreshold: 6
                  httpGet:
                    path: /healthz
                    port: health
                  timeoutSeconds: 5
                name: earmark
                ports:
                - containerPort: 9443
                  name: webhook
                - containerPort: 8080
                  name: metrics
                - containerPort: 8081
                  name: health
                readinessProbe:
                  httpGet:
                    path: /readyz
                    port: health
                  periodSeconds: 5
                resources:
                  limits:
                    memory: 256Mi
                  requests:
                    cpu: 50m
                    memory: 64Mi
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop:
                    - ALL
                  readOnlyRootFilesystem: true
                terminationMessagePolicy: FallbackToLogsOnError
              enableServiceLinks: false
              nodeSelector:
                kubernetes.io/os: linux
              securityContext:
                runAsNonRoot: true
                seccompProfile:
                  type: RuntimeDefault
              serviceAccountName: earmark
              topologySpreadConstraints:
              - labelSelector:
                  matchLabels:
                    app.kubernetes.io/component: server
                    app.kubernetes.io/instance: earmark
                    app.kubernetes.io/name: earmark
                maxSkew: 1
                topologyKey: kubernetes.io/hostname
                whenUnsatisfiable: ScheduleAnyway
              - labelSelector:
                  matchLabels:
                    app.kubernetes.io/component: server
                    app.kubernetes.io/instance: earmark
                    app.kubernetes.io/name: earmark
                maxSkew: 1
                topologyKey: topology.kubernetes.io/zone
                whenUnsatisfiable: ScheduleAnyway
      permissions:
      - rules:
        - apiGroups:
          - coordination.k8s.io
          resources:
          - leases
          verbs:
          - create
        - apiGroups:
          - coordination.k8s.io
          resourceNames:
          - earmark
          resources:
          - leases
          verbs:
          - get
          - update
        serviceAccountName: earmark
    strategy: deployment
  installModes:
  - supported: false
    type: OwnNamespace
  - supported: false
    type: SingleNamespace
  - supported: false
    type: MultiNamespace
  - supported: true
    type: AllNamespaces
  keywords:
  - labels
  - ownership
  - cost-allocation
  - admission-webhook
  minKubeVersion: "1.30.0"
  relatedImages:
  - image: earmark:0.2.0
    name: earmark
  version: "0.2.0"
  webhookdefinitions:
  - admissionReviewVersions:
    - v1
    containerPort: 9443
    deploymentName: earmark
    failurePolicy: Ignore
    generateName: owners.earmark.dev
    reinvocationPolicy: IfNeeded
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - configmaps
      - limitranges
      - namespaces
      - persistentvolumeclaims
      - persistentvolumes
      - pods
      - podtemplates
      - replicationcontrollers
      - resourcequotas
      - secrets
      - serviceaccounts
      - services
      scope: "*"
    - apiGroups:
      - apiextensions.k8s.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - customresourcedefinitions
      scope: "*"
    - apiGroups:
      - apiregistration.k8s.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - apiservices
      scope: "*"
    - apiGroups:
      - apps
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - controllerrevisions
      - daemonsets
      - deployments
      - replicasets
      - statefulsets
      scope: "*"
    - apiGroups:
      - apps.kruise.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - clonesets
      - daemonsets
      - statefulsets
      scope: "*"
    - apiGroups:
      - apps.openshift.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - deploymentconfigs
      scope: "*"
    - apiGroups:
      - argoproj.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - cronworkflows
      - rollouts
      - workflows
      scope: "*"
    - apiGroups:
      - autoscaling
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - horizontalpodautoscalers
      scope: "*"
    - apiGroups:
      - autoscaling.k8s.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - verticalpodautoscalercheckpoints
      - verticalpodautoscalers
      scope: "*"
    - apiGroups:
      - batch
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - cronjobs
      - jobs
      scope: "*"
    - apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - jobsets
      scope: "*"
    - apiGroups:
      - keda.sh
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - scaledjobs
      scope: "*"
    - apiGroups:
      - kubevirt.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - virtualmachines
      scope: "*"
    - apiGroups:
      - leaderworkerset.x-k8s.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - leaderworkersets
      scope: "*"
    - apiGroups:
      - networking.k8s.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - ingressclasses
      - ingresses
      - networkpolicies
      scope: "*"
    - apiGroups:
      - node.k8s.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - runtimeclasses
      scope: "*"
    - apiGroups:
      - policy
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - poddisruptionbudgets
      scope: "*"
    - apiGroups:
      - ray.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - rayclusters
      - rayjobs
      - rayservices
      scope: "*"
    - apiGroups:
      - resource.k8s.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - deviceclasses
      - resourceclaims
      - resourceclaimtemplates
      scope: "*"
    - apiGroups:
      - scheduling.k8s.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - priorityclasses
      scope: "*"
    - apiGroups:
      - serving.knative.dev
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - services
      scope: "*"
    - apiGroups:
      - snapshot.storage.k8s.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - volumesnapshotcontents
      - volumesnapshots
      scope: "*"
    - apiGroups:
      - sparkoperator.k8s.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - sparkapplications
      scope: "*"
    - apiGroups:
      - storage.k8s.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - csidrivers
      - storageclasses
      - volumeattributesclasses
      scope: "*"
    sideEffects: None
    targetPort: 9443
    timeoutSeconds: 2
    type: MutatingAdmissionWebhook
    webhookPath: /mutate-generic
  - admissionReviewVersions:
    - v1
    containerPort: 9443
    deploymentName: earmark
    failurePolicy: Ignore
    generateName: nodes.earmark.dev
    reinvocationPolicy: IfNeeded
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - nodes
      scope: "*"
    sideEffects: None
    targetPort: 9443
    timeoutSeconds: 2
    type: MutatingAdmissionWebhook
    webhookPath: /label-v1-nodes
