{{/* The custom workloads that Earmark knows without being told, by API group. The resource of each is its name and an "s". */}}
{{- define "earmark.customWorkloads" -}}
apps.kruise.io: [CloneSet, DaemonSet, StatefulSet]
apps.openshift.io: [DeploymentConfig]
argoproj.io: [CronWorkflow, Rollout, Workflow]
jobset.x-k8s.io: [JobSet]
keda.sh: [ScaledJob]
kubevirt.io: [VirtualMachine]
leaderworkerset.x-k8s.io: [LeaderWorkerSet]
ray.io: [RayCluster, RayJob, RayService]
serving.knative.dev: [Service]
sparkoperator.k8s.io: [SparkApplication]
{{- end }}

{{- define "earmark.builtInWorkloads" -}}
"": [Pod, ReplicationController]
apps: [DaemonSet, Deployment, ReplicaSet, StatefulSet]
batch: [CronJob, Job]
{{- end }}

{{/*
What matches some workloads, as YAML. It takes the root, and kinds by API group, and adds config.owners.workloads.
What Earmark may not label is left out, and on Autopilot that is every custom kind.
- resources: for each API group, the resources for a rule. Only its CRD knows a listed kind's resource, so that is "*".
- kinds: each as "Kind.group", for a condition that narrows those rules again.
*/}}
{{- define "earmark.workloads" -}}
{{- $root := first . }}
{{- $on := include "earmark.features" $root | fromYaml }}
{{- $known := list }}
{{- range $group, $names := merge (include "earmark.builtInWorkloads" . | fromYaml) (include "earmark.customWorkloads" . | fromYaml) }}
{{- range $names }}
{{- $known = append $known (print . "." $group) }}
{{- end }}
{{- end }}
{{- $wanted := list }}
{{- range $group, $names := last . }}
{{- range $names }}
{{- $wanted = append $wanted (print . "." $group) }}
{{- end }}
{{- end }}
{{- $resources := dict }}
{{- $kinds := list }}
{{- range $kind := concat $wanted $on.workloads | uniq }}
{{- $name := (splitn "." 2 $kind)._0 }}
{{- $group := (splitn "." 2 $kind)._1 }}
{{- $isExcluded := or (has $name $on.excludeKinds) (has $kind $on.excludeKinds) (and $on.autopilot (contains "." $group)) }}
{{- if and (not $isExcluded) (or (has "*" $root.Values.apiGroups) (has $group $root.Values.apiGroups)) }}
{{- $kinds = append $kinds $kind }}
{{- $all := append (get $resources $group | default list) (ternary (print (lower $name) "s") "*" (has $kind $known)) }}
{{- $_ := set $resources $group (ternary (list "*") $all (has "*" $all)) }}
{{- end }}
{{- end }}
{{- toJson (dict "resources" $resources "kinds" $kinds) }}
{{- end }}
