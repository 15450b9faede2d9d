//! The replaced tools' files and variables mean what a native file would.

use crate::{Files, effective};

#[track_caller]
fn assert_means(files: &[&str], environment: &[(&str, &str)], native: &str) {
    assert_eq!(effective(files, environment), effective(&[native], &[]));
}

#[test]
fn owner_label_injectors_variables_are_honoured() {
    let environment = [
        ("LABEL_PREFIX", "example.com"),
        ("SUPPORT_GROUP_SUFFIX", "team"),
        ("SERVICE_SUFFIX", "app"),
        ("DATA_SOURCE_ANNOTATION_SUFFIX", "why"),
        ("OWNER_CONFIGMAP_PREFIX", "a-"),
        ("OWNER_CONFIGMAP_FALLBACK_PREFIX", "b-"),
        ("SUPPORT_GROUP_DATA_KEY", "c"),
        ("SERVICE_DATA_KEY", "d"),
        ("VICE_PRESIDENT_ANNOTATION_KEY", "e/f"),
    ];
    let native = "owners:
      labels: {group: example.com/team, service: example.com/app, datasource: example.com/why}
      helm: {configMapPrefix: a-, fallbackConfigMapPrefix: b-, groupKey: c, serviceKey: d}
      ingressAnnotation: e/f";
    assert_means(&[], &environment, native);
    assert_means(&[], &environment.map(|(name, _)| (name, "")), "");
}

#[test]
fn a_variable_replaces_only_its_half_of_a_key_from_a_file() {
    let file = "owners: {labels: {group: team, service: a.io/app}}";
    assert_means(&[file], &[("SERVICE_SUFFIX", "svc")], "owners: {labels: {group: team, service: a.io/svc}}");
    let native = "owners: {labels: {group: b.io/team, service: b.io/app, datasource: b.io/support-group-datasource}}";
    assert_means(&[file], &[("LABEL_PREFIX", "b.io")], native);
}

#[test]
fn static_rules_come_as_a_file_an_object_or_an_array() {
    let rules = r#"[{"helmReleaseName":"^db\\d","supportGroup":1234,"service":""}]"#;
    let (object, native) =
        (format!(r#"{{"rules":{rules}}}"#), r"owners: {rules: [{helmReleaseName: ^db\d, supportGroup: 1234}]}");
    assert_means(&[&object], &[], native);
    assert_means(&[], &[("STATIC_RULES", &object)], native);
    assert_means(&["rules: [{supportGroup: replaced}]"], &[("STATIC_RULES", rules)], native);
    assert_means(&[native], &[("STATIC_RULES", "{}")], native);
}

const NODEPOOL: &str = "
log: {format: json, level: warning, nocolor: true}
healthcheck: {listenAddress: ':8882', endpoint: /alive}
labeler: {managedLabelsAnnotation: a.io/managed, forbiddenLabelDomains: [b.io]}
controller: {namespace: pools, nodepoolNameLabels: [c.io/pool]}
";

#[test]
fn nodepool_labels_operators_file_and_variables_are_honoured() {
    let native = |rest| format!("nodes: {{managedLabelsAnnotation: a.io/managed, forbiddenDomains: [b.io], {rest}}}");
    assert_means(&[NODEPOOL], &[], &native("namespaces: [pools], poolLabels: [c.io/pool]"));
    let environment = [("NPLSO_CONTROLLER_NAMESPACE", "other"), ("NPLSO_CONTROLLER_NODEPOOLNAMELABELS", "x, y")];
    assert_means(&[NODEPOOL], &environment, &native("namespaces: [other], poolLabels: [x, y]"));

    let shown = Files::new(&[NODEPOOL]).command("config show", &[("NPLSO_LOG_LEVEL", "debug")]).run();
    let flags = "RUST_LOG=debug NO_COLOR=1 --log-format=json --health-probe-bind-address=:8882";
    assert_eq!(shown.lines().last().unwrap(), format!("# Set outside this file: {flags}"));
}

#[test]
fn k8s_cloud_taggers_file_implies_taking_over() {
    let file = "cloudProvider: GCP\nrequeue: {success: 5m, notReady: 30s, error: 1m}";
    assert_means(&[file], &[], "cloud: {provider: gcp, resync: 5m, takeOver: true}");
    assert_means(&[file, "cloud: {takeOver: false}"], &[], "cloud: {provider: gcp, resync: 5m}");
}
