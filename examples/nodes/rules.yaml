# Every node gets its pool as its role, which `kubectl get nodes` shows.
apiVersion: earmark.dev/v1
kind: NodeLabelRule
metadata:
  name: pool-as-role
spec:
  labels:
    node-role.kubernetes.io/${pool}: ""
---
# Only Pods that tolerate the taint run on the GPU nodes.
apiVersion: earmark.dev/v1
kind: NodeLabelRule
metadata:
  name: gpu
spec:
  match:
    pools: [training]
  labels:
    example.com/team: ml
  taints:
    - {key: nvidia.com/gpu, value: present, effect: NoSchedule}
