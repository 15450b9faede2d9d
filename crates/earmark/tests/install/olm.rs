//! The OLM bundle. OLM itself does not run here: these tests make of the bundle what OLM would.

use std::collections::BTreeSet;
use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use earmark_lab::{Lab, NAMESPACE, Tool, wait_eq, wait_until};
use serde_json::{Value, json};
use xtask::workspace::root;

use crate::cluster::{ACCOUNT, Cluster, deployment};
use crate::jobs::{NODE, forbidden, populate, work};
use crate::options::render;
use crate::{BINARY, GROUP, documents};

const SERVICE: &str = "earmark-service";

/// The `ClusterServiceVersion`'s spec, and the other manifests.
fn bundle() -> (Value, Vec<Value>) {
    let files = fs::read_dir(root().join("deploy/olm/manifests")).unwrap();
    let manifests = files.flat_map(|file| documents(&fs::read_to_string(file.unwrap().path()).unwrap()));
    let (versions, others): (Vec<_>, _) = manifests.partition(|object| object["kind"] == "ClusterServiceVersion");
    let [mut csv] = versions.try_into().unwrap();
    (csv["spec"].take(), others)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[test]
fn the_bundle_has_the_charts_crds_and_only_what_olm_accepts() {
    let (csv, others) = bundle();
    let definitions = |objects: &[Value]| -> BTreeSet<_> {
        let definitions = objects.iter().filter(|object| object["kind"] == "CustomResourceDefinition");
        definitions
            .map(|definition| (definition["metadata"]["name"].to_string(), definition["spec"].to_string()))
            .collect()
    };
    assert_eq!(definitions(&others), definitions(&render("{}")));
    let owned = items(&csv["customresourcedefinitions"]["owned"]).map(|definition| definition["name"].to_string());
    assert_eq!(owned.collect::<BTreeSet<_>>(), definitions(&others).into_iter().map(|(name, _)| name).collect());

    let accepted = ["CustomResourceDefinition", "PodDisruptionBudget", "Service"];
    for object in &others {
        assert!(accepted.contains(&object["kind"].as_str().unwrap()), "{object}");
        assert_eq!(object["metadata"]["namespace"], Value::Null);
    }
    let fields = "admissionReviewVersions containerPort deploymentName failurePolicy generateName objectSelector \
        reinvocationPolicy rules sideEffects targetPort timeoutSeconds type webhookPath";
    for webhook in items(&csv["webhookdefinitions"]) {
        for field in webhook.as_object().unwrap().keys() {
            assert!(fields.split(' ').any(|known| known == field), "{field}");
        }
        assert_eq!(webhook["failurePolicy"], "Ignore");
        for group in items(&webhook["rules"]).flat_map(|rule| items(&rule["apiGroups"])) {
            let refused = ["*", "operators.coreos.com", "admissionregistration.k8s.io"];
            assert!(!refused.contains(&group.as_str().unwrap()), "{group}");
        }
    }
}

/// Creates what OLM creates for the bundle. `config` is the Subscription's.
fn install(cluster: &Cluster, config: &Value) {
    let lab = &cluster.lab;
    let (mut csv, mut objects) = bundle();
    cluster.use_free_ports(&mut csv);
    let strategy = &csv["install"]["spec"];
    let object = |api_version: &str, kind: &str, name: &Value, mut fields: Value| {
        fields["apiVersion"] = api_version.into();
        fields["kind"] = kind.into();
        fields["metadata"] =
            json!({"name": name, "labels": {"olm.owner": concat!("earmark.v", env!("CARGO_PKG_VERSION"))}});
        fields
    };

    for (kind, key) in [("ClusterRole", "clusterPermissions"), ("Role", "permissions")] {
        let (account, rules) = (&strategy[key][0]["serviceAccountName"], &strategy[key][0]["rules"]);
        let binding = json!({
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": kind, "name": account},
            "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": NAMESPACE}],
        });
        objects.push(object("rbac.authorization.k8s.io/v1", kind, account, json!({"rules": rules})));
        objects.push(object("rbac.authorization.k8s.io/v1", &format!("{kind}Binding"), account, binding));
    }
    // OLM adds each owned kind to Kubernetes' own roles for a namespace's users.
    for definition in items(&csv["customresourcedefinitions"]["owned"]) {
        let name = definition["name"].as_str().unwrap();
        let (resource, group) = name.split_once('.').unwrap();
        let (edit, view) = (json!(["create", "update", "patch", "delete"]), json!(["get", "list", "watch"]));
        for (role, verbs) in [("admin", json!(["*"])), ("edit", edit), ("view", view)] {
            let rules = json!({"rules": [{"apiGroups": [group], "resources": [resource], "verbs": verbs}]});
            let mut part =
                object("rbac.authorization.k8s.io/v1", "ClusterRole", &format!("{name}-{role}").into(), rules);
            part["metadata"]["labels"][format!("rbac.authorization.k8s.io/aggregate-to-{role}")] = "true".into();
            objects.push(part);
        }
    }
    objects.push(object("v1", "ServiceAccount", &strategy["permissions"][0]["serviceAccountName"], json!({})));

    let (pair, secret) = (lab.certificate_for(&format!("{SERVICE}.{NAMESPACE}.svc")), json!("earmark-service-cert"));
    objects.push(object(
        "v1",
        "Secret",
        &secret,
        json!({"stringData": {"tls.crt": pair.certificate, "tls.key": pair.key}}),
    ));
    let route = json!({"spec": {"type": "ExternalName", "externalName": "127.0.0.1"}});
    objects.push(object("v1", "Service", &SERVICE.into(), route));

    let mut spec = strategy["deployments"][0]["spec"].clone();
    let pod = &mut spec["template"]["spec"];
    let add = |list: &mut Value, more: &Value| *list = items(list).chain(items(more)).cloned().collect();
    add(&mut pod["volumes"], &json!([{"name": "webhook-cert", "secret": {"secretName": secret}}]));
    add(&mut pod["volumes"], &config["volumes"]);
    let container = &mut pod["containers"][0];
    let mount = json!([{"name": "webhook-cert", "mountPath": "/tmp/k8s-webhook-server/serving-certs"}]);
    add(&mut container["volumeMounts"], &mount);
    add(&mut container["volumeMounts"], &config["volumeMounts"]);
    add(&mut container["env"], &config["env"]);
    objects.push(object("apps/v1", "Deployment", &strategy["deployments"][0]["name"], json!({"spec": spec})));

    for description in items(&csv["webhookdefinitions"]) {
        let mut webhook = description.clone();
        let mut take = |key| webhook.as_object_mut().unwrap().remove(key).unwrap();
        let [name, deployment, port, target, path, _] =
            ["generateName", "deploymentName", "containerPort", "targetPort", "webhookPath", "type"].map(&mut take);
        // The lab's Service cannot forward to another port.
        assert_eq!(port, target);
        let service = format!("{}-service", deployment.as_str().unwrap());
        webhook["name"] = name.clone();
        webhook["clientConfig"] = json!({
            "service": {"name": service, "namespace": NAMESPACE, "port": port, "path": path},
            "caBundle": BASE64_STANDARD.encode(lab.authority()),
        });
        let webhooks = json!({"webhooks": [webhook]});
        objects.push(object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", &name, webhooks));
    }
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    lab.kubectl("create -n earmark-system -f -").stdin(list.to_string()).run();
    lab.wait_for_crds();
}

/// The `spec.config` that the docs give for the Subscription.
fn documented_config() -> Value {
    let page = fs::read_to_string(root().join("docs/platforms.md")).unwrap();
    let blocks = page.split("```yaml\n").skip(1).flat_map(|rest| documents(rest.split("```").next().unwrap()));
    blocks.map(|mut block| block["spec"]["config"].take()).find(Value::is_object).unwrap()
}

#[test]
fn run_as_the_bundle_says_it_does_all_three_jobs_and_is_refused_nothing() {
    let cluster = Cluster::start(Lab::builder());
    let lab = &cluster.lab;
    populate(lab);
    install(&cluster, &documented_config());
    let config = json!({"metadata": {"name": "earmark"}, "data": {"config.yaml": "cloud: {provider: mock}"}});
    lab.create("/api/v1/namespaces/earmark-system/configmaps", &config);
    let question = lab.kubectl(&format!("auth can-i create leases -n earmark-system --as {ACCOUNT}"));
    wait_eq("the answer to can-i", Some(0), || question.output().code);
    let audit = lab.audit();
    let _pod = cluster.serve();
    work(&cluster, Tool::HELM_4);

    only_rules_in_its_own_namespace_count(lab);

    let settings = json!({"metadata": {"name": "settings"}});
    lab.create("/api/v1/namespaces/shop/configmaps", &settings);
    let replaced = lab.replace("/api/v1/namespaces/shop/configmaps/settings?dryRun=All", &settings);
    assert_eq!(replaced["metadata"]["labels"][GROUP], "landlord");

    // With no namespace selector, it is Earmark that has to leave kube-system alone.
    lab.patch("/api/v1/namespaces/kube-system", &json!({"metadata": {"labels": {GROUP: "platform"}}}));
    let system = lab.create("/apis/apps/v1/namespaces/kube-system/deployments?dryRun=All", &deployment("dns"));
    assert_eq!(system["metadata"]["labels"], Value::Null);

    wait_eq("the Pods that the restricted profile admits", 2, || {
        lab.list("/api/v1/namespaces/earmark-system/pods").len()
    });
    assert_eq!(forbidden(&audit), []);

    let said = lab.earmark_command(BINARY, "explain ns/shop").output().stderr;
    assert!(said.contains("from ConfigMap earmark-system/earmark (config.yaml)"), "{said}");
}

fn only_rules_in_its_own_namespace_count(lab: &Lab) {
    let rule = |key: &str| {
        let spec = json!({"nodeNamePatterns": [".*"], "labels": {key: "a"}});
        json!({"apiVersion": "node-labels.openshift.io/v1beta1", "kind": "Labels", "metadata": {"name": "rack"}, "spec": spec})
    };
    let rules = |namespace: &str| format!("/apis/node-labels.openshift.io/v1beta1/namespaces/{namespace}/labels");
    lab.kubectl("-n default create rolebinding tenant --clusterrole edit --user tenant").run();
    let tenant = lab.user("tenant");
    wait_eq("the answer to a tenant's rule", 201, || {
        tenant.request("POST", &rules("default"), &rule("example.com/tenant")).status
    });
    let native =
        json!({"apiVersion": "earmark.dev/v1", "kind": "NodeLabelRule", "metadata": {"name": "a"}, "spec": {}});
    assert_eq!(tenant.request("POST", "/apis/earmark.dev/v1/nodelabelrules", &native).status, 403);

    // One watch brings both rules, in this order.
    lab.create(&rules(NAMESPACE), &rule("example.com/rack"));
    let joining =
        || lab.create("/api/v1/nodes?dryRun=All", &json!({"metadata": {"name": "joining"}}))["metadata"].take();
    wait_until("a node joins with the administrator's label", || joining()["labels"]["example.com/rack"] == "a");
    assert_eq!(joining()["labels"]["example.com/tenant"], Value::Null);
    wait_eq("the node's rack", "a", || lab.get(NODE)["metadata"]["labels"]["example.com/rack"].take());
    assert_eq!(lab.get(NODE)["metadata"]["labels"]["example.com/tenant"], Value::Null);
    let explained = lab.earmark_command(BINARY, "explain node/worker -o json").run();
    assert!(explained.contains("not in nodes.namespaces"), "{explained}");
}
