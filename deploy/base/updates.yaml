# Written by `cargo xtask generate`. Do not edit.
- op: replace
  path: /webhooks/0/matchConditions/0/expression
  value: |-
    !object.metadata.?labels[?'ccloud/support-group'].hasValue() ||
    request.operation == 'CREATE' || request.?options.?fieldManager.orValue('') != 'earmark' && (
      ["earmark.dev/applied","earmark.dev/applied-replicaset","ccloud/support-group-datasource"].exists(key, oldObject.metadata.?annotations[?key].hasValue()) && (
        ["earmark.dev/applied","earmark.dev/applied-replicaset","ccloud/support-group-datasource","meta.helm.sh/release-name","meta.helm.sh/release-namespace"]
          .exists(key, oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key])
        || oldObject.metadata.?labels.orValue({}).exists(key, !object.metadata.?labels[?key].hasValue())
        || request.resource.group in ['apps', 'batch'] && (
          oldObject.?spec.?template.?metadata.?labels.orValue({})
            .exists(key, !object.?spec.?template.?metadata.?labels[?key].hasValue())
          || oldObject.?spec.?jobTemplate.?spec.?template.?metadata.?labels.orValue({})
            .exists(key, !object.?spec.?jobTemplate.?spec.?template.?metadata.?labels[?key].hasValue())))
      || !has(object.metadata.ownerReferences) && (
        object.metadata.?labels[?"ccloud/support-group"] != oldObject.metadata.?labels[?"ccloud/support-group"])
        && request.kind.kind + '.' + request.kind.group in ["CloneSet.apps.kruise.io","CronJob.batch","CronWorkflow.argoproj.io","DaemonSet.apps","DaemonSet.apps.kruise.io","Deployment.apps","DeploymentConfig.apps.openshift.io","Job.batch","JobSet.jobset.x-k8s.io","LeaderWorkerSet.leaderworkerset.x-k8s.io","Pod.","RayCluster.ray.io","RayJob.ray.io","RayService.ray.io","ReplicaSet.apps","ReplicationController.","Rollout.argoproj.io","ScaledJob.keda.sh","Service.serving.knative.dev","SparkApplication.sparkoperator.k8s.io","StatefulSet.apps","StatefulSet.apps.kruise.io","VirtualMachine.kubevirt.io","Workflow.argoproj.io"])
