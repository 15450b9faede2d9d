nodes: {enabled: true, namespaces: ["*"], forbiddenDomains: [k8s.io], poolLabels: [a/b]}
---
cloud:
  provider: gcp
  resync: 5m
  gcp: {project: p}
  nodes: {include: ["a*"]}
