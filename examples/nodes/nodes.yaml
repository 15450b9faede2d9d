# Nodes as their kubelets register them, for `earmark plan -f examples/nodes`.
apiVersion: v1
kind: Node
metadata:
  name: web-1
  labels:
    karpenter.sh/nodepool: web
    racks.example.com/row: "4"
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  labels:
    karpenter.sh/nodepool: training
