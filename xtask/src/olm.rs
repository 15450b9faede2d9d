//! The bundle for the Operator Lifecycle Manager (OLM), made from what the chart renders.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::Context;
use serde_json::{Value, json};

use crate::chart::Chart;
use crate::generate::Files;
use crate::workspace::files_in;

/// OLM mounts the certificate that it issues here.
const CERTIFICATES: &str = "/tmp/k8s-webhook-server/serving-certs";

/// The bundle's annotations, which its image repeats as labels.
const ANNOTATIONS: [(&str, &str); 6] = [
    ("channel.default", "stable"),
    ("channels", "stable"),
    ("manifests", "manifests/"),
    ("mediatype", "registry+v1"),
    ("metadata", "metadata/"),
    ("package", "earmark"),
];

const DESCRIPTION: &str = "Earmark puts owner labels on Kubernetes objects, labels nodes, and copies labels to the cloud \
    resources behind them. It honours the Labels and OwnedLabels of node-label-operator in its own namespace.\n\n\
    It may read every object and patch workloads, so install it in a namespace that only administrators can use.";

/// The files of the bundle, by their path inside it.
pub fn bundle(chart: &Chart) -> anyhow::Result<Files> {
    // As with cert-manager, someone else provides the certificate, so Earmark needs no rights to manage one.
    let objects = chart.objects("--set certManager.enabled=true")?;
    let definitions = chart.definitions()?;
    let mut files = vec![(
        "manifests/earmark.clusterserviceversion.yaml".to_owned(),
        yaml(cluster_service_version(chart, &objects, &definitions)?)?,
    )];
    for mut definition in definitions {
        // These annotations are for Helm and Argo CD.
        definition["metadata"] = json!({"name": definition["metadata"]["name"]});
        files.push((format!("manifests/{}.crd.yaml", text(&definition["metadata"]["name"])), yaml(definition)?));
    }

    // OLM makes a Service of its own for the webhooks, so this one is for the metrics alone.
    let mut service = first(&objects, "Service")?.clone();
    service["spec"]["ports"] =
        items(&service["spec"]["ports"]).filter(|port| port["name"] != "webhook").cloned().collect();
    for mut object in [service, first(&objects, "PodDisruptionBudget")?.clone()] {
        remove(&mut object["metadata"], &["namespace"]);
        files.push((format!("manifests/earmark.{}.yaml", text(&object["kind"]).to_lowercase()), yaml(object)?));
    }

    let (mut annotations, mut dockerfile) = (json!({}), String::from("FROM scratch\n"));
    for (name, value) in ANNOTATIONS {
        let key = format!("operators.operatorframework.io.bundle.{name}.v1");
        writeln!(dockerfile, "LABEL {key}={value}")?;
        annotations[key] = value.into();
    }
    dockerfile.push_str("COPY manifests /manifests/\nCOPY metadata /metadata/\n");
    files.push(("metadata/annotations.yaml".into(), yaml(json!({"annotations": annotations}))?));
    files.push(("Dockerfile".into(), dockerfile));
    Ok(files)
}

fn cluster_service_version(chart: &Chart, objects: &[Value], definitions: &[Value]) -> anyhow::Result<Value> {
    let metadata = chart.metadata()?;
    let version = text(&metadata["appVersion"]);
    let deployment = deployment(first(objects, "Deployment")?);
    let pod = &deployment["spec"]["template"]["spec"];
    let image = &pod["containers"][0]["image"];
    let permissions = |kind| json!([{"serviceAccountName": pod["serviceAccountName"], "rules": rules(objects, kind)}]);
    // Earmark reconciles the whole cluster, so it cannot be confined to the namespaces of an OperatorGroup.
    let modes = ["OwnNamespace", "SingleNamespace", "MultiNamespace", "AllNamespaces"]
        .map(|mode| json!({"type": mode, "supported": mode == "AllNamespaces"}));
    let mut csv = json!({
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "ClusterServiceVersion",
        "metadata": {
            "name": format!("earmark.v{version}"),
            "labels": {
                "operatorframework.io/arch.amd64": "supported",
                "operatorframework.io/arch.arm64": "supported",
                "operatorframework.io/os.linux": "supported",
            },
            "annotations": {
                "alm-examples": examples(chart.checkout, definitions)?,
                "capabilities": metadata["annotations"]["artifacthub.io/operatorCapabilities"],
                "containerImage": image,
                "description": metadata["description"],
                // Any earlier version upgrades straight to this one.
                "olm.skipRange": format!("<{version}"),
                "operatorframework.io/suggested-namespace": "earmark-system",
            },
        },
        "spec": {
            "displayName": "Earmark",
            "description": DESCRIPTION,
            "keywords": metadata["keywords"],
            "version": version,
            "minKubeVersion": text(&metadata["kubeVersion"]).trim_start_matches(">=").trim_end_matches("-0"),
            "installModes": modes,
            "customresourcedefinitions": {"owned": definitions.iter().map(Chart::describe).collect::<Value>()},
            "install": {
                "strategy": "deployment",
                "spec": {
                    "clusterPermissions": permissions("ClusterRole"),
                    "permissions": permissions("Role"),
                    "deployments": [deployment],
                },
            },
            "webhookdefinitions": webhooks(objects, &deployment["name"])?,
            "relatedImages": [{"name": "earmark", "image": image}],
        },
    });
    // Only a released chart knows where it comes from.
    if let Some(home) = metadata["home"].as_str() {
        csv["metadata"]["annotations"]["repository"] = home.into();
        csv["spec"]["links"] = json!([{"name": "Source", "url": home}]);
        if let Some((url, name)) = home.rsplit_once('/').and_then(|(url, _)| Some((url, url.rsplit_once('/')?.1))) {
            csv["spec"]["provider"] = json!({"name": name, "url": url});
        }
    }
    Ok(csv)
}

/// The chart's Deployment without its volumes. OLM mounts the certificate. A configuration comes from the Subscription,
/// because every upgrade would overwrite a ConfigMap of the bundle.
fn deployment(from_chart: &Value) -> Value {
    let mut spec = from_chart["spec"].clone();
    let pod = &mut spec["template"]["spec"];
    remove(pod, &["volumes"]);
    let container = &mut pod["containers"][0];
    remove(container, &["volumeMounts"]);
    let is_path = |argument: &str| argument.starts_with("--config=") || argument.starts_with("--cert-dir=");
    let arguments = items(&container["args"]).filter(|argument| !is_path(text(argument))).cloned();
    container["args"] = arguments.chain([format!("--cert-dir={CERTIFICATES}").into()]).collect();
    // OLM gives the rules' kinds to whoever has `edit` in a namespace, and a rule can label every node.
    let own =
        json!({"name": "EARMARK_RULES_NAMESPACE", "valueFrom": {"fieldRef": {"fieldPath": "metadata.namespace"}}});
    container["env"] = items(&container["env"]).cloned().chain([own]).collect();
    json!({"name": from_chart["metadata"]["name"], "label": from_chart["metadata"]["labels"], "spec": spec})
}

/// The rules of the roles of this kind that the chart binds.
fn rules(objects: &[Value], kind: &str) -> Value {
    let is_bound = |role: &&Value| {
        let names_it = |reference: &Value| reference["kind"] == kind && reference["name"] == role["metadata"]["name"];
        role["kind"] == kind && objects.iter().any(|binding| names_it(&binding["roleRef"]))
    };
    objects.iter().filter(is_bound).flat_map(|role| items(&role["rules"])).cloned().collect()
}

/// The chart's webhooks, without the namespace selector and the match conditions, which OLM has no place for.
fn webhooks(objects: &[Value], deployment: &Value) -> anyhow::Result<Value> {
    let describe = |webhook: &Value| {
        let service = &webhook["clientConfig"]["service"];
        let mut description = webhook.clone();
        remove(&mut description, &["name", "clientConfig", "namespaceSelector", "matchConditions"]);
        description["type"] = "MutatingAdmissionWebhook".into();
        description["generateName"] = webhook["name"].clone();
        description["deploymentName"] = deployment.clone();
        description["containerPort"] = service["port"].clone();
        description["targetPort"] = service["port"].clone();
        description["webhookPath"] = service["path"].clone();
        description
    };
    Ok(items(&first(objects, "MutatingWebhookConfiguration")?["webhooks"]).map(describe).collect())
}

/// The first object of each of these kinds in examples/. The console offers it as a starting point.
fn examples(checkout: &Path, definitions: &[Value]) -> anyhow::Result<String> {
    let mut objects = vec![];
    for path in files_in(checkout, "examples", "yaml")?.iter().filter(|path| !path.contains("/templates/")) {
        let text = fs::read_to_string(checkout.join(path))?;
        objects.extend(serde_saphyr::from_multiple::<Value>(&text).with_context(|| format!("could not read {path}"))?);
    }
    let example = |definition: &Value| first(&objects, text(&definition["spec"]["names"]["kind"])).ok().cloned();
    let mut examples: Value = definitions.iter().filter_map(example).collect();
    examples.sort_all_objects();
    Ok(format!("{examples:#}\n"))
}

fn first<'a>(objects: &'a [Value], kind: &str) -> anyhow::Result<&'a Value> {
    objects.iter().find(|object| object["kind"] == kind).with_context(|| format!("the chart renders no {kind}"))
}

fn remove(object: &mut Value, keys: &[&str]) {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|key, _| !keys.contains(&key.as_str()));
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn yaml(mut value: Value) -> anyhow::Result<String> {
    value.sort_all_objects();
    Ok(serde_saphyr::to_string(&value)?)
}
