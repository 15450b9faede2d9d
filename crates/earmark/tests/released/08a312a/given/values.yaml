# Every value that the release's chart has, but for `config`, which is config.yaml.
enabled: true
global: {region: north}
dryRun: false
apiGroups: ["", apps, widgets.example.com]
enforce: deny
enforceNamespaceSelector:
  matchLabels: {example.com/enforced: strictly}
  matchExpressions: [{key: example.com/exempt, operator: DoesNotExist}]
protectNodeLedgers: true
crds: {native: true, compatible: true}
image: {repository: example.com/mirror/earmark, tag: pinned-tag, digest: "", pullPolicy: Always}
imagePullSecrets: [{name: mirror-login}]
replicas: 17
logFormat: text
resources: {requests: {cpu: 123m, memory: 77Mi}, limits: {memory: 777Mi}}
ports: {webhook: 19443, metrics: 18080, health: 18081}
hostNetwork: true
env: [{name: EXTRA_VARIABLE, value: extra-value}]
extraVolumes: [{name: extra-volume, emptyDir: {}}]
extraVolumeMounts: [{name: extra-volume, mountPath: /extra-mount}]
podAnnotations: {example.com/a: pod-annotation}
podLabels: {example.com/a: pod-label}
priorityClassName: very-important
nodeSelector: {example.com/a: chosen-node}
tolerations: [{key: tolerated-taint, operator: Exists}]
affinity:
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: example.com/rack}]
serviceAccount: {annotations: {example.com/a: account-annotation}, labels: {example.com/a: account-label}}
certManager: {enabled: true, issuerRef: {group: issuers.example.com, kind: ClusterIssuer, name: company-issuer}}
serviceMonitor: {enabled: true, interval: 45s, labels: {example.com/a: monitor-label}}
prometheusRule: {enabled: true, labels: {example.com/a: rule-label}}
dashboard: {enabled: true, labels: {example.com/a: dashboard-label}}
networkPolicy:
  enabled: true
  webhookFrom: [{ipBlock: {cidr: 192.0.2.0/24}}]
  metricsFrom: [{ipBlock: {cidr: 198.51.100.0/24}}]
  egress: [{to: [{ipBlock: {cidr: 203.0.113.0/24}}]}]
backfill: {enabled: true, schedule: 5 4 * * *, args: [--custom-resources]}
aws:
  roleArn: ""
  controllersKubernetes:
    {enabled: true, accountId: "123456789012", partition: aws-cn, roleName: disk-tagger, oidcIssuerUrl: "https://aws.example.com/id"}
gcp:
  projectId: shop-project
  serviceAccount: disk-account
  configConnector: {enabled: true, customRoleName: diskTagger}
azure:
  clientId: ""
  serviceOperator:
    enabled: true
    subscriptionId: 00000000-0000-4000-8000-000000000001
    resourceGroup: identity-group
    location: westeurope
    oidcIssuerUrl: https://azure.example.com/id
    taggedResourceGroups: [disk-group]
