# node-label-operator's resources: a label by name, and a domain that is kept clean.
apiVersion: node-labels.openshift.io/v1beta1
kind: Labels
metadata:
  name: rack-a
  namespace: default
spec:
  nodeNamePatterns: ['web-\d+']
  labels:
    racks.example.com/rack: a
---
apiVersion: node-labels.openshift.io/v1beta1
kind: OwnedLabels
metadata:
  name: racks
  namespace: default
spec:
  domain: racks.example.com
---
# nodepool-labels-operator's resource, which is named for its pool.
apiVersion: labels.banzaicloud.io/v1alpha1
kind: NodePoolLabelSet
metadata:
  name: web
  namespace: default
spec:
  labels:
    example.com/team: storefront
