# With other-keys.yaml, every key that the release has.
writesPerSecond: 40
owners:
  enabled: true
  labels: {group: example.com/team, service: example.com/service, datasource: example.com/source}
  rules:
    - {helmReleaseName: ^cert-manager$, helmReleaseNamespace: ^security$, supportGroup: platform, service: certificates}
    - {argoApplication: search-.*, supportGroup: search}
    - namespace: shop
      kind: ConfigMap
      name: model-.*
      selector:
        matchLabels: {tier: training}
        matchExpressions: [{key: stage, operator: NotIn, values: [test]}]
      supportGroup: ml
      labels: {cost-center: 007}
    - {namespace: never, team: platform}
  from:
    - {label: squad}
    - {annotation: example.com/owner, pattern: "group:default/(.+)"}
  inherit: [cost-center]
  aliases: {sales: retail}
  groups: [billing, ml, payments, platform, retail, search]
  fromNamespace: true
  fromDeployer: yes
  reconcile: true
  sticky: false
  podTemplates: true
  podTemplateManagers: [lab]
  warnUnowned: true
  teamMetric: {enabled: true, limit: 1000}
  workloads: [Gadget.operator.example]
  namespaces: [books, moved, shop, wild]
  excludeNamespaces: [kube-system]
  excludeKinds: [LimitRange]
  customResources: [example.com]
  helm:
    readSecrets: true
    groupValue: owner.team
    serviceValue: owner.service
    configMapPrefix: team-of-
    fallbackConfigMapPrefix: early-team-of-
    groupKey: team
    serviceKey: product
  argocd: {namespace: gitops, instanceLabel: example.com/instance}
  ingressAnnotation: example.com/ingress
nodes:
  enabled: true
  poolLabels: [example.com/pool]
  forbiddenDomains: [kubernetes.io]
  namespaces: [default]
  allowNoExecute: true
  managedLabelsAnnotation: example.com/managed-labels
cloud:
  provider: aws
  volumes: {include: ["*"], exclude: [helm.sh/chart]}
  nodes: {include: [example.com/*], exclude: [example.com/pool]}
  tags: {environment: production}
  protected: [backup]
  takeOver: true
  resync: 1s
  aws: {keepSlash: true}
  gcp: {project: shop, endpoint: "http://127.0.0.1:1"}
  azure: {endpoint: "http://127.0.0.1:1"}
prices:
  currency: EUR
  cpuHour: 0.04
  memoryGiBHour: 0.005
  gpuHour: 1.5
  storageGiBMonth: 0.05
  storageClasses: {fast: 0.17}
  loadBalancerHour: 0.03
