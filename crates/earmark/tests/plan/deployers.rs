//! Marks as Argo CD, Flux and Helm really leave them.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, json};

use crate::plan;

const GROUP: &str = "ccloud/support-group";

/// The group that each of `objects` gets, beside `sources`.
fn groups(sources: &[Value], objects: &[Value]) -> Vec<String> {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": ([sources, objects].concat())});
    let planned = plan("-f - -o json").stdin(list.to_string()).json();
    let group = |item: &Value| item["metadata"]["labels"][GROUP].as_str().unwrap_or_default().to_owned();
    planned["items"].as_array().unwrap()[sources.len()..].iter().map(group).collect()
}

fn account(name: &str, annotations: &Value, labels: &Value) -> Value {
    let metadata = json!({"name": name, "namespace": "billing", "annotations": annotations, "labels": labels});
    json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata})
}

/// The release `ledger`, installed into `billing`, as Helm stores it in an object of this kind.
fn stored(kind: &str, namespace: &str, values: &Value) -> Value {
    let hook = |name, manifest| json!({"kind": "ServiceAccount", "name": name, "manifest": manifest});
    let hooks =
        [hook("unplaced", "metadata:\n  name: unplaced\n"), hook("placed", "metadata:\n  namespace: billing\n")];
    let release = STANDARD.encode(json!({"namespace": "billing", "config": values, "hooks": hooks}).to_string());
    let metadata = json!({"name": "sh.helm.release.v1.ledger.v1", "namespace": namespace, "labels": {"owner": "helm"}});
    let data = if kind == "Secret" { STANDARD.encode(release) } else { release };
    json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, "data": {"release": data}})
}

/// An ordinary object of that release, and its two hooks.
fn members(labels: &Value) -> [Value; 3] {
    let marks = json!({"meta.helm.sh/release-name": "ledger", "meta.helm.sh/release-namespace": "billing"});
    let mut ordinary = account("ordinary", &marks, labels);
    ordinary["metadata"]["labels"]["app.kubernetes.io/managed-by"] = "Helm".into();
    let hook = |name| account(name, &json!({"helm.sh/hook": "pre-upgrade"}), labels);
    [ordinary, hook("unplaced"), hook("placed")]
}

fn owned_by(team: &str) -> Value {
    json!({"global": {"greenhouse": {"ownedBy": team}}})
}

#[test]
fn a_hook_whose_name_argo_cd_generated_belongs_to_its_application() {
    let metadata = json!({"name": "ledger", "namespace": "argocd", "labels": {GROUP: "finance"}});
    let application = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": metadata});
    let tracked = ["ledger:/ServiceAccount:billing/", "ledger:batch/Job:billing/", "ledger:/ServiceAccount:other/"]
        .map(|id| {
            account("check-9f2c1d0-postsync-1700000000", &json!({"argocd.argoproj.io/tracking-id": id}), &json!({}))
        });
    assert_eq!(groups(&[application], &tracked), ["finance", "", ""]);
}

#[test]
fn a_release_that_flux_stores_elsewhere_has_its_hooks_and_owner_config_maps_in_its_target_namespace() {
    let flux = json!({"helm.toolkit.fluxcd.io/name": "ledger", "helm.toolkit.fluxcd.io/namespace": "gitops"});
    assert_eq!(groups(&[stored("Secret", "gitops", &owned_by("finance"))], &members(&flux)), ["finance"; 3]);
    for name in ["owner-of-ledger", "early-owner-of-ledger"] {
        let metadata = json!({"name": name, "namespace": "billing"});
        let owner = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"support-group": "finance"}});
        assert_eq!(groups(&[stored("Secret", "gitops", &json!({})), owner], &members(&flux)), ["finance"; 3]);
    }
}

#[test]
fn a_release_in_a_config_map_gives_its_owner_and_gets_no_label() {
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "billing", "labels": {GROUP: "landlord"}}});
    let objects = [&[stored("ConfigMap", "billing", &owned_by("finance"))][..], &members(&json!({}))].concat();
    assert_eq!(groups(&[namespace], &objects), ["", "finance", "finance", "finance"]);
}

#[test]
fn a_team_passes_through_flux_an_application_set_and_a_resource_set() {
    let manifests = r#"
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: all, namespace: flux, labels: {ccloud/support-group: a}}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: chart, labels: {kustomize.toolkit.fluxcd.io/name: all, kustomize.toolkit.fluxcd.io/namespace: flux}}
---
{apiVersion: v1, kind: Secret, metadata: {name: one, labels: {helm.toolkit.fluxcd.io/name: chart, helm.toolkit.fluxcd.io/namespace: default}}}
---
{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: set, namespace: argocd, labels: {ccloud/support-group: b}}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: made, namespace: argocd, ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, name: set, controller: true}]}
---
{apiVersion: v1, kind: Secret, metadata: {name: two, annotations: {argocd.argoproj.io/tracking-id: "made:/Secret:default/two"}}}
---
{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, metadata: {name: some, labels: {ccloud/support-group: c}}}
---
apiVersion: v1
kind: Secret
metadata: {name: three, labels: {resourceset.fluxcd.controlplane.io/name: some, resourceset.fluxcd.controlplane.io/namespace: default}}
"#;
    let planned = crate::plan("-o json -f -").stdin(manifests).json();
    let secrets = planned["items"].as_array().unwrap().iter().filter(|item| item["kind"] == "Secret");
    let teams: Vec<_> = secrets.map(|secret| secret["metadata"]["labels"]["ccloud/support-group"].clone()).collect();
    assert_eq!(teams, ["a", "b", "c"]);
}
