# Earmark's own configuration, as in a file for --config. The webhooks and the rights follow from it.
config: {}
  # owners:
  #   warnUnowned: true
  # cloud:
  #   provider: aws

# The team that owns Earmark itself. It becomes the owner label of the chart's objects and Pods.
team: ""

# With restricted, whoever steals Earmark's token can do nothing but relabel. Earmark then has no webhook, reads no Secret, and
# is held to its own keys by an admission policy.
profile: default

# Set gke-autopilot or aks-automatic to stay within that platform's rules, and out of its namespaces.
platform: ""

# Change no label and no tag, and log what would be changed. For the first day.
dryRun: false

# Narrows the kinds that get owner labels to these API groups; "" is the core group. The webhook and the rights follow.
# To label custom resources, add their groups to config.owners.customResources.
apiGroups: ["*"]

# The API groups of the operators and deployers whose resources Earmark may read, so that they pass on their team. Without
# any it reads every group, unless the profile is restricted or apiGroups is narrowed.
readGroups: []

webhook:
  # Without it the reconcilers work alone, and an object or a node gets its labels a moment after it is created.
  enabled: true

# Annotations for the MutatingWebhookConfiguration. The chart adds the one that keeps AKS from editing it.
webhookAnnotations: {}

# What the API server does about a new top-level workload without an owner: off, audit, warn or deny.
# With deny it also refuses unlabelled workloads while Earmark is down.
enforce: "off"
# The namespaces in which that holds, as a label selector. Those that Earmark does not label are always left out.
enforceNamespaceSelector: {}

# Who may read the Teams and the configuration, as `earmark explain` and `earmark report` need to. Subjects as in a
# RoleBinding, such as {kind: Group, name: developers}.
readers: []

# Stop kubelets from editing the annotations that record what Earmark wrote on their nodes.
protectNodeLedgers: true

# The CustomResourceDefinitions. One that another tool installed is left to that tool, and an uninstall deletes none.
crds:
  # Team and NodeLabelRule.
  native: true
  # Labels, OwnedLabels and NodePoolLabelSet, the kinds of node-label-operator and nodepool-labels-operator.
  compatible: true

image:
  # A released chart names the released image here.
  repository: earmark
  # The chart's appVersion by default.
  tag: ""
  # Wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2
# text or json.
logFormat: json
resources:
  requests:
    cpu: 50m
    memory: 64Mi
  limits:
    memory: 256Mi

ports:
  # The API server must be able to reach this port on the Pods.
  webhook: 9443
  metrics: 8080
  health: 8081
# For clusters whose API server cannot reach the Pod network. The restricted Pod Security profile forbids it.
hostNetwork: false

env: []
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}

serviceAccount:
  annotations: {}
  labels: {}

# Take the webhook's certificate from cert-manager. Otherwise Earmark makes and renews its own.
certManager:
  enabled: false
  # An Issuer or ClusterIssuer that fills in ca.crt. Without one the chart makes a certificate authority.
  issuerRef: {}

# These two need the Prometheus Operator. The labels are for its selectors.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

networkPolicy:
  enabled: false
  # NetworkPolicy peers that may call the webhook, and that may read the metrics. Empty means anyone.
  webhookFrom: []
  metricsFrom: []
  # NetworkPolicy egress rules. Empty means no limit.
  egress: []

# A CronJob for `earmark backfill`, for when config.owners.reconcile is false.
backfill:
  enabled: false
  schedule: "17 3 * * *"
  args: []

# Cloud identity. Only the section of config.cloud.provider counts.
aws:
  # An existing role for IRSA. EKS Pod Identity needs no setting here.
  roleArn: ""
  # Or let AWS Controllers for Kubernetes make the role.
  controllersKubernetes:
    enabled: false
    # In quotes if it starts with 0.
    accountId: ""
    partition: aws
    roleName: earmark
    oidcIssuerUrl: ""

gcp:
  # With a project, Earmark acts as this Google service account in it, through Workload Identity.
  projectId: ""
  serviceAccount: earmark
  # Let Config Connector make that account, a role and the bindings.
  configConnector:
    enabled: false
    customRoleName: earmark

azure:
  # The client ID of an existing managed identity, for Workload Identity. To use one of the machine's own identities
  # instead, set AZURE_CLIENT_ID in env, and azure.workload.identity/use: "false" in podLabels.
  clientId: ""
  # Or let Azure Service Operator make the identity, its credential and its role assignments.
  serviceOperator:
    enabled: false
    subscriptionId: ""
    # Where the identity is made.
    resourceGroup: ""
    location: ""
    oidcIssuerUrl: ""
    # Where the disks, machines and public IP addresses are, such as AKS's node resource group. resourceGroup by default.
    taggedResourceGroups: []
