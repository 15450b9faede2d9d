//! The chart's options.

use base64::prelude::{BASE64_STANDARD, Engine};
use earmark_lab::{Lab, Run, Tool, wait_until};
use serde_json::{Value, json};
use xtask::workspace::root;

use crate::cluster::{Cluster, WEBHOOKS, deployment};
use crate::crds::definition;
use crate::jobs::{OLD, populate};
use crate::{GROUP, assert_same_objects, by_name, documents};

pub const EVERYTHING: &str = "
enforce: audit
certManager: {enabled: true}
serviceMonitor: {enabled: true, labels: {release: prometheus}}
prometheusRule: {enabled: true, labels: {release: prometheus}}
dashboard: {enabled: true}
networkPolicy: {enabled: true, metricsFrom: [{podSelector: {}}], egress: [{ports: [{port: 443}]}]}
backfill: {enabled: true, args: [--custom-resources]}
imagePullSecrets: [{name: registry}]
env: [{name: RUST_LOG, value: info}]
podAnnotations: {note: kept}
podLabels: {team: platform}
priorityClassName: system-cluster-critical
nodeSelector: {pool: system}
tolerations: [{operator: Exists}]
affinity: {podAntiAffinity: {}}
serviceAccount: {annotations: {note: kept}, labels: {team: platform}}
";

const AWS: &str = "
config: {cloud: {provider: aws, nodes: {include: [team]}}}
aws: {controllersKubernetes: {enabled: true, accountId: '012345678901', oidcIssuerUrl: 'https://issuer.example/id/1'}}
";
const GCP: &str = "
config: {cloud: {provider: gcp}}
gcp: {projectId: some-project, configConnector: {enabled: true}}
";
const AZURE: &str = "
config: {cloud: {provider: azure}}
azure:
  serviceOperator:
    enabled: true
    subscriptionId: 00000000-0000-0000-0000-000000000000
    resourceGroup: identities
    location: westeurope
    oidcIssuerUrl: https://issuer.example/
    taggedResourceGroups: [MC_nodes, disks]
";

pub fn template(helm: Tool, values: &str) -> Run {
    let run = Run::new(helm.path())
        .args("template earmark charts/earmark -n earmark-system --kube-version 1.34.0 --values -");
    run.current_dir(root()).stdin(values)
}

pub fn render(values: &str) -> Vec<Value> {
    documents(&template(Tool::HELM_4, values).run())
}

/// What the server makes of the chart's `ConfigMap`.
pub fn configuration(objects: &[Value]) -> Value {
    let file = only(objects, "ConfigMap")["data"]["config.yaml"].as_str().unwrap();
    Run::new(crate::BINARY).args("config show -o json --config -").stdin(file).json()
}

pub fn only<'a>(objects: &'a [Value], kind: &str) -> &'a Value {
    objects.iter().find(|object| object["kind"] == kind).unwrap_or_else(|| panic!("there is no {kind}"))
}

#[test]
fn with_every_option_on_it_installs_and_serves_the_certificate_of_cert_manager() {
    let cluster = Cluster::start(Lab::builder().without_controller_manager());
    let lab = &cluster.lab;
    for (group, kind) in [
        ("cert-manager.io", "Certificate"),
        ("cert-manager.io", "Issuer"),
        ("monitoring.coreos.com", "ServiceMonitor"),
        ("monitoring.coreos.com", "PrometheusRule"),
    ] {
        lab.apply(&definition(group, "v1", kind, &format!("{}s", kind.to_lowercase())).to_string());
    }
    populate(lab);
    cluster.helm(Tool::HELM_4, &format!("{EVERYTHING}dryRun: true")).run();
    let dashboard = lab.get("/api/v1/namespaces/earmark-system/configmaps/earmark-dashboard");
    let dashboard: Value = serde_json::from_str(dashboard["data"]["earmark.json"].as_str().unwrap()).unwrap();
    assert_eq!(dashboard["title"], "Earmark");

    // What cert-manager would do: issue the Certificate that the annotation names, and inject its authority.
    assert_eq!(
        lab.get(WEBHOOKS)["metadata"]["annotations"]["cert-manager.io/inject-ca-from"],
        "earmark-system/earmark"
    );
    let wanted = lab.get("/apis/cert-manager.io/v1/namespaces/earmark-system/certificates/earmark")["spec"].take();
    let pair = lab.certificate_for(wanted["dnsNames"][0].as_str().unwrap());
    let secret = json!({"metadata": {"name": wanted["secretName"]}, "stringData": {"tls.crt": pair.certificate, "tls.key": pair.key}});
    lab.create("/api/v1/namespaces/earmark-system/secrets", &secret);
    let bundle = BASE64_STANDARD.encode(lab.authority());
    lab.patch(WEBHOOKS, &json!([{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": bundle}]));

    let pod = cluster.serve();
    let admitted = lab.create("/apis/apps/v1/namespaces/shop/deployments", &deployment("new"));
    wait_until("the dry run names the older Deployment", || pod.process.stderr().contains(OLD));
    assert_eq!(
        (&admitted["metadata"]["labels"][GROUP], &lab.get(OLD)["metadata"]["labels"][GROUP]),
        (&Value::Null, &Value::Null)
    );
}

#[test]
fn both_helms_render_the_same_objects() {
    for cloud in [AWS, GCP, AZURE] {
        let values = format!("{EVERYTHING}{cloud}");
        let [three, four] = [Tool::HELM_3, Tool::HELM_4].map(|helm| by_name(&template(helm, &values).run()));
        assert_same_objects(&three, &four);
    }
}

#[test]
fn the_aws_role_trusts_only_the_service_account_and_tags_only_volumes_instances_and_access_points() {
    let objects = render(AWS);
    let role = &objects.iter().find(|object| object["apiVersion"] == "iam.services.k8s.aws/v1alpha1").unwrap()["spec"];
    let statements =
        |policy: &Value| serde_json::from_str::<Value>(policy.as_str().unwrap()).unwrap()["Statement"].take();
    let trusted = &statements(&role["assumeRolePolicyDocument"])[0]["Condition"]["StringEquals"];
    assert_eq!(trusted["issuer.example/id/1:sub"], crate::cluster::ACCOUNT);
    let tagged = json!(["arn:aws:ec2:*:012345678901:instance/*", "arn:aws:ec2:*:012345678901:volume/*"]);
    assert_eq!(statements(&role["inlinePolicies"]["tags"])[1]["Resource"], tagged);
    let annotations = &only(&objects, "ServiceAccount")["metadata"]["annotations"];
    assert_eq!(annotations["eks.amazonaws.com/role-arn"], "arn:aws:iam::012345678901:role/earmark");
}

#[test]
fn a_numeric_aws_account_is_the_same_as_one_in_quotes_unless_yaml_has_lost_its_zeros() {
    let values = |account: &str| AWS.replace("'012345678901'", account);
    for helm in [Tool::HELM_3, Tool::HELM_4] {
        let quoted = template(helm, &values("'123456789012'")).run();
        assert_eq!(template(helm, &values("123456789012")).run(), quoted);
        let set = template(helm, AWS).args("--set aws.controllersKubernetes.accountId=123456789012");
        assert_eq!(set.run(), quoted);
        // YAML reads this as an octal number, which would be another account.
        assert!(template(helm, &values("012345670123")).fails().contains("accountId"));
    }
}

#[test]
fn the_google_account_is_bound_to_the_service_account_and_may_label_only_disks() {
    let objects = render(GCP);
    let annotations = &only(&objects, "ServiceAccount")["metadata"]["annotations"];
    assert_eq!(annotations["iam.gke.io/gcp-service-account"], "earmark@some-project.iam.gserviceaccount.com");
    assert_eq!(
        only(&objects, "IAMCustomRole")["spec"]["permissions"],
        json!(["compute.disks.get", "compute.disks.setLabels"])
    );
    let member = "serviceAccount:some-project.svc.id.goog[earmark-system/earmark]";
    assert!(objects.iter().any(|object| object["spec"]["member"] == member));
}

#[test]
fn the_azure_identity_reaches_the_pod_and_may_tag_only_the_named_resource_groups() {
    let objects = render(AZURE);
    let pod = &only(&objects, "Deployment")["spec"]["template"];
    assert_eq!(pod["metadata"]["labels"]["azure.workload.identity/use"], "true");
    let published = &only(&objects, "UserAssignedIdentity")["spec"]["operatorSpec"]["configMaps"]["clientId"];
    assert_eq!(&pod["spec"]["containers"][0]["env"][2]["valueFrom"]["configMapKeyRef"], published);
    let assignments = objects.iter().filter(|object| object["kind"] == "RoleAssignment");
    let scopes =
        assignments.filter_map(|object| object["spec"]["owner"]["armId"].as_str()?.split("/resourceGroups/").nth(1));
    assert_eq!(scopes.collect::<Vec<_>>(), ["MC_nodes", "disks"]);
}

#[test]
fn the_clouds_roles_gain_snapshots_and_load_balancers_when_they_are_on_and_earmark_knows_where_to_look() {
    let on = "{cloud: {snapshots: {include: ['*']}, loadBalancers: {include: [team]}, ";
    for (values, rights, place) in [
        (
            AWS,
            &["ec2:DescribeSnapshots", "ec2:*::snapshot/*", "elasticloadbalancing:AddTags", "901:loadbalancer/*"][..],
            "",
        ),
        (
            GCP,
            &["compute.snapshots.setLabels", "compute.forwardingRules.list", "globalForwardingRules.get"],
            r#""project":"some-project""#,
        ),
        (AZURE, &["Microsoft.Network/publicIPAddresses/read"], "-000000000000/resourceGroups/MC_nodes"),
    ] {
        let objects = render(&format!("apiGroups: [apps]{}", values.replace("{cloud: {", on)));
        let (with, without) = (json!(objects).to_string(), json!(render(values)).to_string());
        for right in rights {
            assert!(with.contains(right) && !without.contains(right), "{right}");
        }
        for policy in objects.iter().filter_map(|object| object["spec"]["inlinePolicies"]["tags"].as_str()) {
            serde_json::from_str::<Value>(policy).unwrap();
        }
        let config = configuration(&objects);
        assert!(config["cloud"].to_string().contains(place), "{config}");
        assert!(config["owners"]["excludeKinds"].as_array().unwrap().contains(&json!("Service")), "{config}");
    }
}

#[test]
fn a_pod_on_azure_asks_for_a_federated_token_unless_its_labels_say_otherwise() {
    for (values, expected) in [
        // The ServiceAccount may be annotated outside the chart.
        ("", Some("true")),
        ("env: [{name: AZURE_CLIENT_ID, value: of-the-workload}]", Some("true")),
        ("azure: {clientId: 22222222-2222-2222-2222-222222222222}", Some("true")),
        ("podLabels: {azure.workload.identity/use: 'false'}", Some("false")),
    ] {
        let objects = render(&format!("config: {{cloud: {{provider: azure}}}}\n{values}"));
        let labels = &only(&objects, "Deployment")["spec"]["template"]["metadata"]["labels"];
        assert_eq!(labels["azure.workload.identity/use"].as_str(), expected, "{values}");
    }
}

#[test]
fn a_mistake_in_the_values_is_named_before_anything_is_installed() {
    for (values, named) in [
        ("replicaCount: 3", "replicaCount"),
        ("enforce: block", "enforce"),
        ("apiGroups: []", "apiGroups"),
        ("platform: autopilot", "gke-autopilot"),
        ("{platform: gke-autopilot, hostNetwork: true}", "hostNetwork"),
        ("{platform: gke-autopilot, apiGroups: [example.com]}", "apiGroups"),
        ("profile: strict", "restricted"),
        ("readGroups: ['']", "readGroups"),
        ("{profile: restricted, readGroups: ['*']}", "would include Secrets"),
        ("{profile: restricted, config: {owners: {helm: {readSecrets: true}}}}", "reads no Secrets"),
        ("{profile: restricted, config: {owners: {customResources: ['*']}}}", "would undo the profile"),
        ("{profile: restricted, config: {owners: {customResources: [admissionregistration.k8s.io]}}}", "would undo"),
        ("{profile: restricted, platform: gke-autopilot}", "config.nodes.enabled=false"),
        ("{profile: restricted, enforce: warn}", "enforce needs the webhook"),
        ("{webhook: {enabled: false}, config: {owners: {reconcile: false}}}", "nothing that writes"),
        ("team: two words", "team"),
        ("webhookAnnotations: {admissions.enforcer/disabled: true}", "webhookAnnotations"),
        ("config: {owners: {warnUnowed: true}}", "warnUnowed"),
        ("config: {cloud: {provider: amazon}}", "provider"),
        ("config: {owners: {rules: [{service: web}]}}", "supportGroup"),
        ("{enforce: deny, dryRun: true}", "use enforce=warn"),
        ("{enforce: deny, config: {owners: {enabled: false}}}", "leaves unlabelled"),
        ("{enforce: warn, apiGroups: [networking.k8s.io]}", "nothing to check"),
        ("{config: {cloud: {provider: gcp}}, gcp: {configConnector: {enabled: true}}}", "gcp.projectId"),
    ] {
        for helm in [Tool::HELM_3, Tool::HELM_4] {
            let error = template(helm, values).fails();
            assert!(error.contains(named), "{values}: {error}");
        }
    }
}

#[test]
fn owner_info_publishes_the_owner_twice_and_needs_a_group_that_can_be_a_label() {
    let template = |values| {
        Run::new(Tool::HELM_4.path())
            .args("template shop charts/owner-info --values -")
            .current_dir(root())
            .stdin(values)
    };
    let objects = documents(&template("{support-group: '1234', maintainers: [first, second]}").run());
    assert_eq!(objects[0]["metadata"]["name"], "owner-of-shop");
    assert_eq!(objects[0]["data"], json!({"support-group": "1234", "maintainers": "first, second"}));
    assert_eq!(objects[1]["metadata"]["name"], "early-owner-of-shop");
    assert_eq!(objects[1]["metadata"]["annotations"]["helm.sh/hook"], "pre-install,pre-upgrade");
    assert_eq!(objects[1]["data"], json!({"support-group": "1234"}));
    for values in ["{}", "support-group: two words"] {
        assert!(template(values).fails().contains("support-group"));
    }
}

#[test]
fn the_team_is_the_owner_label_of_every_object_and_pod() {
    for (cloud, key) in
        [(AWS, GROUP), (GCP, GROUP), (AZURE, GROUP), ("config: {owners: {labels: {group: a.b/c}}}", "a.b/c")]
    {
        for object in render(&format!("{EVERYTHING}team: '1234'\n{cloud}")) {
            for place in ["/metadata", "/spec/template/metadata", "/spec/jobTemplate/spec/template/metadata"] {
                let team = object.pointer(place).map(|metadata| &metadata["labels"][key]);
                assert!(team.is_none_or(|team| team == "1234"), "{place} of {object}");
            }
            // A selector cannot be changed, and a team can.
            assert!(!object["spec"]["selector"].to_string().contains(key), "{object}");
        }
    }
}

#[test]
fn the_webhooks_annotations_are_added_to_the_charts_own() {
    let objects = render("{certManager: {enabled: true}, webhookAnnotations: {note: 'a: b'}}");
    let expected = json!({
        "admissions.enforcer/disabled": "true",
        "cert-manager.io/inject-ca-from": "earmark-system/earmark",
        "note": "a: b",
    });
    assert_eq!(only(&objects, "MutatingWebhookConfiguration")["metadata"]["annotations"], expected);
}

#[test]
fn excluded_secrets_are_not_sent_to_the_webhook() {
    let webhook = |owners: &str| {
        let objects = render(&format!("config: {{owners: {{{owners}}}}}"));
        only(&objects, "MutatingWebhookConfiguration")["webhooks"][0].to_string()
    };
    assert!(webhook("").contains(r#""secrets""#));
    assert!(!webhook("excludeKinds: [Secret]").contains("secrets"));
    assert!(!webhook("customResources: ['*']").contains("secrets"));
    assert!(webhook("customResources: ['*'], excludeKinds: [Secret]").contains("'nodes', 'secrets']"));
}
