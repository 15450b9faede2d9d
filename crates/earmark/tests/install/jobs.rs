//! The installed chart does all three jobs.

use earmark_lab::{Audit, Call, Lab, Tool, wait_eq, wait_until};
use serde_json::{Value, json};

use crate::GROUP;
use crate::cluster::{ACCOUNT, Cluster, DEPLOYMENT, deployment};
use crate::pod::Pod;

pub const NODE: &str = "/api/v1/nodes/worker";
pub const VOLUME: &str = "/api/v1/persistentvolumes/disk";
pub const OLD: &str = "/apis/apps/v1/namespaces/shop/deployments/old";

pub const RULE: &str = "
apiVersion: earmark.dev/v1
kind: NodeLabelRule
metadata: {name: workers}
spec: {labels: {tier: web, node-role.kubernetes.io/web: ''}}
";

pub const STORAGE: &str = "
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /disk}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: shop}
spec: {volumeName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
";

/// A namespace with an owner, and a Deployment from before Earmark.
pub fn populate(lab: &Lab) {
    lab.create("/api/v1/namespaces", &json!({"metadata": {"name": "shop", "labels": {GROUP: "landlord"}}}));
    lab.create("/apis/apps/v1/namespaces/shop/deployments", &deployment("old"));
}

/// Gives each job some work, and waits until it is done.
pub fn work(cluster: &Cluster, helm: Tool) {
    let lab = &cluster.lab;
    let label = |path: &str, key: &str| lab.get(path)["metadata"]["labels"][key].take();
    lab.apply(RULE);
    lab.apply(STORAGE);
    cluster.install_owned_release(helm, "shop");

    let web = lab.create("/apis/apps/v1/namespaces/shop/deployments?dryRun=All", &deployment("admitted"));
    assert_eq!(web["metadata"]["labels"][GROUP], "landlord");
    let web = lab.get("/apis/apps/v1/namespaces/shop/deployments/web");
    assert_eq!(web["metadata"]["labels"][GROUP], "retail");
    assert_eq!(web["metadata"]["labels"]["ccloud/service"], "storefront");
    wait_eq("the older Deployment's group", "landlord", || label(OLD, GROUP));

    lab.kubectl("wait --for=condition=Ready nodelabelrule/workers --timeout=2m").run();
    let joined = lab.kubelet("worker").create("/api/v1/nodes", &json!({"metadata": {"name": "worker"}}));
    assert_eq!(joined["metadata"]["labels"]["tier"], "web");
    wait_eq("the node's role", "", || label(NODE, "node-role.kubernetes.io/web"));

    wait_until("the disk is tagged with the claim's owner", || {
        let events = lab.list("/api/v1/namespaces/shop/events?fieldSelector=reason=Tagged");
        let ledger = lab.get(VOLUME)["metadata"]["annotations"]["earmark.dev/applied-tags"].to_string();
        !events.is_empty() && ledger.contains("landlord")
    });
}

#[test]
fn installed_with_helm_4_it_does_all_three_jobs_in_restricted_pods_and_is_refused_nothing() {
    let cluster = Cluster::start(Lab::builder());
    let lab = &cluster.lab;
    populate(lab);
    let audit = lab.audit();
    cluster.helm(Tool::HELM_4, "{config: {cloud: {provider: mock}}, backfill: {enabled: true}}").run();
    let _pod = cluster.serve();
    work(&cluster, Tool::HELM_4);

    lab.kubectl("-n earmark-system create job once --from=cronjob/earmark-backfill").run();
    let pods = |component| {
        lab.list(&format!(
            "/api/v1/namespaces/earmark-system/pods?labelSelector=app.kubernetes.io/component={component}"
        ))
    };
    wait_eq("the Pods that the restricted profile admits", (2, 1), || (pods("server").len(), pods("backfill").len()));
    assert_eq!(
        lab.get(DEPLOYMENT)["spec"]["template"]["spec"]["containers"][0]["securityContext"]["readOnlyRootFilesystem"],
        true
    );

    assert_eq!(forbidden(&audit), []);
    assert_eq!(audit.refused_writes_except(ACCOUNT), []);
    a_kubelet_cannot_edit_its_ledgers(lab);
    the_webhook_never_sees_what_is_excluded(&cluster);
}

#[test]
fn installed_with_helm_3_and_narrowed_rights_it_does_all_three_jobs_and_reads_no_secret() {
    let cluster = Cluster::start(Lab::builder());
    let lab = &cluster.lab;
    populate(lab);
    let audit = lab.audit();
    let values = "
apiGroups: ['', apps]
config:
  owners: {helm: {readSecrets: false}, excludeKinds: [Secret]}
  cloud: {provider: mock}
";
    cluster.helm(Tool::HELM_3, values).run();
    let _pod = cluster.serve();
    work(&cluster, Tool::HELM_3);

    assert_eq!(lab.get("/apis/batch/v1/namespaces/shop/jobs/migrate")["metadata"]["labels"][GROUP], Value::Null);
    let account = lab.service_account("earmark-system", "earmark");
    for path in ["/api/v1/namespaces/shop/secrets", "/apis/batch/v1/jobs", "/api/v1/nodes/absent/proxy/pods"] {
        assert_eq!(account.request("GET", path, &Value::Null).status, 403, "{path}");
    }
    let refused: Vec<_> = audit.writes(ACCOUNT).into_iter().filter(|call| call.status == 403).collect();
    assert_eq!(refused, []);
}

#[test]
fn without_the_reconciler_the_cron_job_labels_what_admission_missed() {
    let cluster = Cluster::start(Lab::builder().without_controller_manager());
    let lab = &cluster.lab;
    populate(lab);
    cluster.helm(Tool::HELM_4, "{config: {owners: {reconcile: false}}, backfill: {enabled: true}}").run();
    let cron_job = lab.get("/apis/batch/v1/namespaces/earmark-system/cronjobs/earmark-backfill");
    let pod = Pod::start(lab, &cron_job["spec"]["jobTemplate"]["spec"]["template"]);
    assert!(pod.process.wait().success());
    assert_eq!(lab.get(OLD)["metadata"]["labels"][GROUP], "landlord");
}

#[test]
fn each_job_alone_needs_no_right_of_another() {
    let cluster = Cluster::start(Lab::builder());
    let lab = &cluster.lab;
    populate(lab);
    // Rights change while no Pod runs, and the authorizer has seen the change before one starts.
    let install = |config: &str, needed: &str| {
        cluster.helm(Tool::HELM_4, &format!("config: {config}")).run();
        let question = lab.kubectl(&format!("auth can-i {needed} --as {ACCOUNT}"));
        wait_eq("the answer to can-i", Some(0), || question.output().code);
    };
    let audit = lab.audit();

    install("{owners: {enabled: false}}", "patch nodes");
    let pod = cluster.start_pod();
    lab.apply(RULE);
    lab.create("/api/v1/nodes", &json!({"metadata": {"name": "worker"}}));
    let tier = || lab.get(NODE)["metadata"]["labels"]["tier"].take();
    wait_eq("the node's tier", "web", tier);
    lab.delete("/apis/earmark.dev/v1/nodelabelrules/workers");
    wait_eq("the node's tier", Value::Null, tier);
    pod.stop();

    let tags = "cloud: {provider: mock, tags: {cluster: lab}}";
    install(&format!("{{owners: {{enabled: false}}, nodes: {{enabled: false}}, {tags}}}"), "patch pv");
    assert_eq!(lab.find(crate::cluster::WEBHOOKS), None);
    let pod = cluster.start_pod();
    lab.apply(STORAGE);
    wait_until("the disk is tagged", || !lab.list("/api/v1/events?fieldSelector=reason=Tagged").is_empty());
    pod.stop();

    install("{owners: {reconcile: false}, nodes: {enabled: false}}", "list secrets");
    let _pod = cluster.serve();
    let admitted = lab.create("/apis/apps/v1/namespaces/shop/deployments", &deployment("new"));
    assert_eq!(admitted["metadata"]["labels"][GROUP], "landlord");

    assert_eq!(forbidden(&audit), []);
}

#[test]
fn without_the_webhook_the_reconcilers_work_with_no_certificate_and_no_right_over_one() {
    let cluster = Cluster::start(Lab::builder().without_controller_manager());
    let lab = &cluster.lab;
    populate(lab);
    let audit = lab.audit();
    cluster.helm(Tool::HELM_4, "{webhook: {enabled: false}, certManager: {enabled: true}}").run();
    let _pod = cluster.start_pod();
    lab.apply(RULE);
    lab.create("/api/v1/nodes", &json!({"metadata": {"name": "worker"}}));
    wait_eq("the Deployment's team", "landlord", || lab.get(OLD)["metadata"]["labels"][GROUP].take());
    wait_eq("the node's tier", "web", || lab.get(NODE)["metadata"]["labels"]["tier"].take());
    assert_eq!(forbidden(&audit), []);

    assert_eq!(lab.find(crate::cluster::WEBHOOKS), None);
    assert_eq!(lab.find("/api/v1/namespaces/earmark-system/secrets/earmark-certificate"), None);
    let question = format!("auth can-i patch mutatingwebhookconfigurations/earmark --as {ACCOUNT}");
    assert_eq!(lab.kubectl(&question).output().stdout.trim(), "no");
}

pub fn forbidden(audit: &Audit) -> Vec<Call> {
    audit.calls().into_iter().filter(|call| call.user == ACCOUNT && call.status == 403).collect()
}

fn a_kubelet_cannot_edit_its_ledgers(lab: &Lab) {
    let kubelet = lab.kubelet("worker");
    let annotate = |key: &str, value: Value| json!({"metadata": {"annotations": {key: value}}});
    for path in [NODE.to_owned(), format!("{NODE}/status")] {
        for change in [
            annotate("earmark.dev/applied-node", Value::Null),
            annotate("earmark.dev/applied-node", "{}".into()),
            annotate("earmark.dev/applied-tags", "{}".into()),
            annotate("nodepool.banzaicloud.io/managed-labels", "[]".into()),
        ] {
            let reply = kubelet.request("PATCH", &path, &change);
            assert!(reply.body["message"].to_string().contains("a kubelet may not"), "{path} {change}: {reply:?}");
        }
        kubelet.patch(&path, &annotate("example.com/note", path.as_str().into()));
    }
    lab.patch(NODE, &annotate("earmark.dev/applied-tags", "{}".into()));
}

/// With `failurePolicy: Fail` and nothing listening, exactly the requests that would reach the webhook fail.
fn the_webhook_never_sees_what_is_excluded(cluster: &Cluster) {
    let lab = &cluster.lab;
    let broken = json!([
        {"op": "replace", "path": "/webhooks/0/failurePolicy", "value": "Fail"},
        {"op": "replace", "path": "/webhooks/0/clientConfig/service/name", "value": "absent"},
    ]);
    lab.patch(crate::cluster::WEBHOOKS, &broken);
    let is_seen = |collection: &str| {
        let reply = lab.request("POST", &format!("{collection}?dryRun=All"), &json!({"metadata": {"name": "trial"}}));
        reply.body["message"].to_string().contains("owners.earmark.dev")
    };
    wait_until("the broken webhook acts", || is_seen("/api/v1/namespaces/shop/configmaps"));
    for collection in [
        "/api/v1/namespaces/kube-system/configmaps",
        "/api/v1/namespaces/kube-node-lease/configmaps",
        "/api/v1/namespaces/earmark-system/configmaps",
        "/api/v1/namespaces/shop/events",
        "/api/v1/namespaces/shop/endpoints",
        "/api/v1/nodes",
        "/apis/events.k8s.io/v1/namespaces/shop/events",
        "/apis/discovery.k8s.io/v1/namespaces/shop/endpointslices",
        "/apis/coordination.k8s.io/v1/namespaces/shop/leases",
        "/apis/authentication.k8s.io/v1/tokenreviews",
        "/apis/authorization.k8s.io/v1/subjectaccessreviews",
        "/apis/rbac.authorization.k8s.io/v1/namespaces/shop/roles",
    ] {
        assert!(!is_seen(collection), "{collection}");
    }
}
