# Every key that the release has.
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
  inherit: [cost-center]
  aliases: {sales: retail}
  groups: [billing, ml, payments, platform, retail, search]
  fromNamespace: true
  fromDeployer: no
  reconcile: true
  sticky: false
  podTemplates: true
  warnUnowned: true
  namespaces: [shop, wild]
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
