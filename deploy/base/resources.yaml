# Written by `cargo xtask generate`. Do not edit.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: earmark
  namespace: "earmark-system"
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
spec:
  maxUnavailable: 1
  # A broken Earmark must not hold up the draining of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: earmark
      app.kubernetes.io/instance: "earmark"
      app.kubernetes.io/component: server
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: earmark
  namespace: "earmark-system"
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
---
# Earmark fills this in. As the chart makes it, Earmark needs no right to create Secrets, and an uninstall removes it.
apiVersion: v1
kind: Secret
metadata:
  name: earmark-certificate
  namespace: "earmark-system"
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
type: Opaque
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: earmark
  namespace: "earmark-system"
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
data:
  config.yaml: |
    {}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: earmark-certificate
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [earmark]
    verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: earmark
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # What Earmark writes to.
  - apiGroups: [""]
    resources: ["configmaps","limitranges","namespaces","nodes","persistentvolumeclaims","persistentvolumes","pods","podtemplates","replicationcontrollers","resourcequotas","secrets","serviceaccounts","services"]
    verbs: [patch]
  - apiGroups: ["apiextensions.k8s.io"]
    resources: ["customresourcedefinitions"]
    verbs: [patch]
  - apiGroups: ["apiregistration.k8s.io"]
    resources: ["apiservices"]
    verbs: [patch]
  - apiGroups: ["apps"]
    resources: ["controllerrevisions","daemonsets","deployments","replicasets","statefulsets"]
    verbs: [patch]
  - apiGroups: ["autoscaling"]
    resources: ["horizontalpodautoscalers"]
    verbs: [patch]
  - apiGroups: ["autoscaling.k8s.io"]
    resources: ["verticalpodautoscalercheckpoints","verticalpodautoscalers"]
    verbs: [patch]
  - apiGroups: ["batch"]
    resources: ["cronjobs","jobs"]
    verbs: [patch]
  - apiGroups: ["networking.k8s.io"]
    resources: ["ingressclasses","ingresses","networkpolicies"]
    verbs: [patch]
  - apiGroups: ["node-labels.openshift.io"]
    resources: ["labels"]
    verbs: [patch]
  - apiGroups: ["node.k8s.io"]
    resources: ["runtimeclasses"]
    verbs: [patch]
  - apiGroups: ["policy"]
    resources: ["poddisruptionbudgets"]
    verbs: [patch]
  - apiGroups: ["resource.k8s.io"]
    resources: ["deviceclasses","resourceclaims","resourceclaimtemplates"]
    verbs: [patch]
  - apiGroups: ["scheduling.k8s.io"]
    resources: ["priorityclasses"]
    verbs: [patch]
  - apiGroups: ["snapshot.storage.k8s.io"]
    resources: ["volumesnapshotcontents","volumesnapshots"]
    verbs: [patch]
  - apiGroups: ["storage.k8s.io"]
    resources: ["csidrivers","storageclasses","volumeattributesclasses"]
    verbs: [patch]
  # The objects that get owner labels, and the sources of owners.
  - apiGroups: [""]
    resources: ["configmaps","limitranges","namespaces","persistentvolumeclaims","persistentvolumes","pods","podtemplates","replicationcontrollers","resourcequotas","secrets","serviceaccounts","services"]
    verbs: [get, list, watch]
  - apiGroups: ["apiextensions.k8s.io"]
    resources: ["customresourcedefinitions"]
    verbs: [get, list, watch]
  - apiGroups: ["apiregistration.k8s.io"]
    resources: ["apiservices"]
    verbs: [get, list, watch]
  - apiGroups: ["apps"]
    resources: ["controllerrevisions","daemonsets","deployments","replicasets","statefulsets"]
    verbs: [get, list, watch]
  - apiGroups: ["autoscaling"]
    resources: ["horizontalpodautoscalers"]
    verbs: [get, list, watch]
  - apiGroups: ["autoscaling.k8s.io"]
    resources: ["verticalpodautoscalercheckpoints","verticalpodautoscalers"]
    verbs: [get, list, watch]
  - apiGroups: ["batch"]
    resources: ["cronjobs","jobs"]
    verbs: [get, list, watch]
  - apiGroups: ["networking.k8s.io"]
    resources: ["ingressclasses","ingresses","networkpolicies"]
    verbs: [get, list, watch]
  - apiGroups: ["node.k8s.io"]
    resources: ["runtimeclasses"]
    verbs: [get, list, watch]
  - apiGroups: ["policy"]
    resources: ["poddisruptionbudgets"]
    verbs: [get, list, watch]
  - apiGroups: ["resource.k8s.io"]
    resources: ["deviceclasses","resourceclaims","resourceclaimtemplates"]
    verbs: [get, list, watch]
  - apiGroups: ["scheduling.k8s.io"]
    resources: ["priorityclasses"]
    verbs: [get, list, watch]
  - apiGroups: ["snapshot.storage.k8s.io"]
    resources: ["volumesnapshotcontents","volumesnapshots"]
    verbs: [get, list, watch]
  - apiGroups: ["storage.k8s.io"]
    resources: ["csidrivers","storageclasses","volumeattributesclasses"]
    verbs: [get, list, watch]
  # Other parents, and deployers. There is no `get`, which on a wildcard would include pods/exec and nodes/proxy.
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [list, watch]
  # Teams, and their definition: to tell a Team that was deleted from one that went with it.
  - apiGroups: [earmark.dev]
    resources: [teams]
    verbs: ["get","list","watch"]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [teams.earmark.dev]
    verbs: ["get","list","watch"]
  - apiGroups: [earmark.dev]
    resources: [teams/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: ["get","list","watch"]
  # Node rules.
  - apiGroups: [earmark.dev]
    resources: [nodelabelrules]
    verbs: ["get","list","watch"]
  - apiGroups: [earmark.dev]
    resources: [nodelabelrules/status]
    verbs: [patch]
  - apiGroups: [node-labels.openshift.io]
    resources: [labels, ownedlabels]
    verbs: ["get","list","watch"]
  - apiGroups: [labels.banzaicloud.io]
    resources: [nodepoollabelsets]
    verbs: ["get","list","watch"]
  # To tell a rule that was deleted from one that went with its definition.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - labels.node-labels.openshift.io
      - nodelabelrules.earmark.dev
      - nodepoollabelsets.labels.banzaicloud.io
      - ownedlabels.node-labels.openshift.io
    verbs: ["get","list","watch"]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: earmark-certificate
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: earmark-certificate
subjects:
  - kind: ServiceAccount
    name: earmark
    namespace: "earmark-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: earmark
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: earmark
subjects:
  - kind: ServiceAccount
    name: earmark
    namespace: "earmark-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: earmark-certificate
  namespace: "earmark-system"
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [earmark-certificate]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: earmark-lease
  namespace: "earmark-system"
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
rules:
  # RBAC cannot limit a creation to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [earmark]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: earmark-certificate
  namespace: "earmark-system"
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: earmark-certificate
subjects:
  - kind: ServiceAccount
    name: earmark
    namespace: "earmark-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: earmark-lease
  namespace: "earmark-system"
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: earmark-lease
subjects:
  - kind: ServiceAccount
    name: earmark
    namespace: "earmark-system"
---
apiVersion: v1
kind: Service
metadata:
  name: earmark
  namespace: "earmark-system"
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
spec:
  selector:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/component: server
  ports:
    - name: webhook
      port: 9443
      targetPort: webhook
    - name: metrics
      port: 8080
      targetPort: metrics
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: earmark
  namespace: "earmark-system"
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: earmark
      app.kubernetes.io/instance: "earmark"
      app.kubernetes.io/component: server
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
            - --config=/etc/earmark/config.yaml
            - --leader-elect
            - --log-format=json
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
            - --webhook-bind-address=:9443
            - --cert-secret=earmark-certificate
            - --webhook-configuration=earmark
            - --webhook-hostname=earmark.earmark-system.svc
          env:
          - name: POD_NAME
            valueFrom:
              fieldRef:
                fieldPath: metadata.name
          - name: POD_NAMESPACE
            valueFrom:
              fieldRef:
                fieldPath: metadata.namespace
          image: earmark:0.2.0
          imagePullPolicy: IfNotPresent
          name: earmark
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
          volumeMounts:
          - mountPath: /etc/earmark
            name: config
            readOnly: true
          ports:
            - name: webhook
              containerPort: 9443
            - name: metrics
              containerPort: 8080
            - name: health
              containerPort: 8081
          # The Service goes on sending reviews to a Pod that is being deleted, until every kube-proxy has heard of that.
          lifecycle:
            preStop:
              sleep:
                seconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            periodSeconds: 5
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            timeoutSeconds: 5
            failureThreshold: 6
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: earmark
      volumes:
      - configMap:
          name: earmark
        name: config
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: earmark
              app.kubernetes.io/instance: "earmark"
              app.kubernetes.io/component: server
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: earmark
              app.kubernetes.io/instance: "earmark"
              app.kubernetes.io/component: server
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: earmark
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
  annotations:
    admissions.enforcer/disabled: "true"
webhooks:
  - name: owners.earmark.dev
    clientConfig:
      service:
        name: earmark
        namespace: "earmark-system"
        port: 9443
        path: /mutate-generic
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    sideEffects: None
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 2
    rules:
      - operations: [CREATE, UPDATE]
        apiGroups: [""]
        apiVersions: ["*"]
        resources: ["configmaps","limitranges","namespaces","persistentvolumeclaims","persistentvolumes","pods","podtemplates","replicationcontrollers","resourcequotas","secrets","serviceaccounts","services"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["apiextensions.k8s.io"]
        apiVersions: ["*"]
        resources: ["customresourcedefinitions"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["apiregistration.k8s.io"]
        apiVersions: ["*"]
        resources: ["apiservices"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["apps"]
        apiVersions: ["*"]
        resources: ["controllerrevisions","daemonsets","deployments","replicasets","statefulsets"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["apps.kruise.io"]
        apiVersions: ["*"]
        resources: ["clonesets","daemonsets","statefulsets"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["apps.openshift.io"]
        apiVersions: ["*"]
        resources: ["deploymentconfigs"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["argoproj.io"]
        apiVersions: ["*"]
        resources: ["cronworkflows","rollouts","workflows"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["autoscaling"]
        apiVersions: ["*"]
        resources: ["horizontalpodautoscalers"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["autoscaling.k8s.io"]
        apiVersions: ["*"]
        resources: ["verticalpodautoscalercheckpoints","verticalpodautoscalers"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["batch"]
        apiVersions: ["*"]
        resources: ["cronjobs","jobs"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["jobset.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["jobsets"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["keda.sh"]
        apiVersions: ["*"]
        resources: ["scaledjobs"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["kubevirt.io"]
        apiVersions: ["*"]
        resources: ["virtualmachines"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["leaderworkerset.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["leaderworkersets"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["networking.k8s.io"]
        apiVersions: ["*"]
        resources: ["ingressclasses","ingresses","networkpolicies"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["node.k8s.io"]
        apiVersions: ["*"]
        resources: ["runtimeclasses"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["policy"]
        apiVersions: ["*"]
        resources: ["poddisruptionbudgets"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["ray.io"]
        apiVersions: ["*"]
        resources: ["rayclusters","rayjobs","rayservices"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["resource.k8s.io"]
        apiVersions: ["*"]
        resources: ["deviceclasses","resourceclaims","resourceclaimtemplates"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["scheduling.k8s.io"]
        apiVersions: ["*"]
        resources: ["priorityclasses"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["serving.knative.dev"]
        apiVersions: ["*"]
        resources: ["services"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["snapshot.storage.k8s.io"]
        apiVersions: ["*"]
        resources: ["volumesnapshotcontents","volumesnapshots"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["sparkoperator.k8s.io"]
        apiVersions: ["*"]
        resources: ["sparkapplications"]
        scope: "*"
      - operations: [CREATE, UPDATE]
        apiGroups: ["storage.k8s.io"]
        apiVersions: ["*"]
        resources: ["csidrivers","storageclasses","volumeattributesclasses"]
        scope: "*"
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","kube-node-lease","earmark-system"]
    matchConditions:
      - name: needs-earmark
        expression: |-
          request.operation == 'CREATE' || request.?options.?fieldManager.orValue('') != 'earmark' && (
            ["earmark.dev/applied","earmark.dev/applied-replicaset","ccloud/support-group-datasource"].exists(key, oldObject.metadata.?annotations[?key].hasValue()) && (
              ["earmark.dev/applied","earmark.dev/applied-replicaset","ccloud/support-group-datasource","meta.helm.sh/release-name","meta.helm.sh/release-namespace"]
                .exists(key, oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key])
              || oldObject.metadata.?labels.orValue({}).exists(key, !object.metadata.?labels[?key].hasValue())
              || request.resource.group in ['apps', 'batch'] && (
                oldObject.?spec.?template.?metadata.?labels.orValue({})
                  .exists(key, !object.?spec.?template.?metadata.?labels[?key].hasValue())
                || oldObject.?spec.?jobTemplate.?spec.?template.?metadata.?labels.orValue({})
                  .exists(key, !object.?spec.?jobTemplate.?spec.?template.?metadata.?labels[?key].hasValue())))
            || !has(object.metadata.ownerReferences) && (
              object.metadata.?labels[?"ccloud/support-group"] != oldObject.metadata.?labels[?"ccloud/support-group"])
              && request.kind.kind + '.' + request.kind.group in ["CloneSet.apps.kruise.io","CronJob.batch","CronWorkflow.argoproj.io","DaemonSet.apps","DaemonSet.apps.kruise.io","Deployment.apps","DeploymentConfig.apps.openshift.io","Job.batch","JobSet.jobset.x-k8s.io","LeaderWorkerSet.leaderworkerset.x-k8s.io","Pod.","RayCluster.ray.io","RayJob.ray.io","RayService.ray.io","ReplicaSet.apps","ReplicationController.","Rollout.argoproj.io","ScaledJob.keda.sh","Service.serving.knative.dev","SparkApplication.sparkoperator.k8s.io","StatefulSet.apps","StatefulSet.apps.kruise.io","VirtualMachine.kubevirt.io","Workflow.argoproj.io"])
  - name: nodes.earmark.dev
    clientConfig:
      service:
        name: earmark
        namespace: "earmark-system"
        port: 9443
        path: /label-v1-nodes
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    sideEffects: None
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 2
    rules:
      - operations: [CREATE]
        apiGroups: [""]
        apiVersions: [v1]
        resources: [nodes]
        scope: "*"
---
# A kubelet that forged a ledger could have Earmark remove a label or a taint for it. Registration is not checked here,
# as it must never fail: the webhook discards a ledger that a new node brings.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: earmark-node-ledgers
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - operations: [UPDATE]
        apiGroups: [""]
        apiVersions: [v1]
        # An update of the status can change annotations too.
        resources: [nodes, nodes/status]
  matchConditions:
    - name: kubelet
      expression: "'system:nodes' in request.userInfo.groups"
  validations:
    - expression: >-
        ['earmark.dev/applied-node', 'earmark.dev/applied-tags', 'nodepool.banzaicloud.io/managed-labels'].all(key,
        object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key])
      reason: Forbidden
      message: a kubelet may not change the annotations in which Earmark records what it wrote
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: earmark-node-ledgers
  labels:
    app.kubernetes.io/name: earmark
    app.kubernetes.io/instance: "earmark"
    app.kubernetes.io/version: "0.2.0"
spec:
  policyName: earmark-node-ledgers
  validationActions: [Deny]
