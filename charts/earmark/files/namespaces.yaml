# The namespaces that Earmark leaves alone. The chart and the binary both read this file.

# Never seen at admission. With a platform or the restricted profile the reconciler keeps out too, whatever the configuration says.
always: [kube-system, kube-node-lease]

# Each platform's own, in which it refuses other people's writes.
aks-automatic:
  - acstor
  - aks-command
  - aks-istio-egress
  - aks-istio-ingress
  - aks-istio-system
  - aks-periscope
  - aks-static-egress-gateway
  - app-routing-system
  - azappconfig-system
  - azure-extensions-usage-system
  - azureml
  - azuresecuritylinuxagent
  - calico-system
  - dapr-system
  - dataprotection-microsoft
  - fleet-system
  - flux-system
  - gatekeeper-system
  - sc-system
  - tigera-system
gke-autopilot:
  - gke-gmp-system
  - gke-managed-ambient
  - gke-managed-checkpointing
  - gke-managed-cim
  - gke-managed-filestorecsi
  - gke-managed-lustrecsi
  - gke-managed-metrics-server
  - gke-managed-mldiagnostics
  - gke-managed-networking-dra-driver
  - gke-managed-otel
  - gke-managed-parallelstorecsi
  - gke-managed-pod-snapshots
  - gke-managed-slurm
  - gke-managed-system
  - gke-managed-volumepopulator
