//! Mistakes in `owners:`.

use earmark_core::owner::Config;
use serde_json::json;

use crate::world::{World, group, namespace, object};

#[test]
fn each_mistake_names_its_key() {
    for (yaml, key, problem) in [
        ("labels: {group: 'a b'}", "labels.group", "not a valid label key"),
        ("labels: {service: ''}", "labels.service", "is empty"),
        ("labels: {group: a, service: a}", "labels", "named twice"),
        ("labels: {datasource: A/b}", "labels.datasource", "lower-case"),
        ("labels: {datasource: earmark.dev/applied}", "labels.datasource", "the ledger's"),
        ("inherit: [a, '-']", "inherit[1]", "not a valid label key"),
        ("inherit: [ccloud/service]", "inherit", "named twice"),
        ("groups: [a, '']", "groups[1]", "must not be empty"),
        ("namespaces: [Shop]", "namespaces[0]", "not a valid name"),
        ("excludeNamespaces: ['*']", "excludeNamespaces[0]", "not a valid name"),
        ("excludeKinds: [secrets]", "excludeKinds[0]", "not a kind"),
        ("customResources: ['*.io']", "customResources[0]", "not a valid name"),
        ("ingressAnnotation: ''", "ingressAnnotation", "is empty"),
        ("argocd: {namespace: ''}", "argocd.namespace", "not a valid name"),
        ("argocd: {instanceLabel: a/b/c}", "argocd.instanceLabel", "not a valid label key"),
        ("helm: {groupValue: a..b}", "helm.groupValue", "not a path"),
        ("helm: {serviceValue: ''}", "helm.serviceValue", "not a path"),
        ("helm: {configMapPrefix: ''}", "helm.configMapPrefix", "cannot start"),
        ("helm: {fallbackConfigMapPrefix: _}", "helm.fallbackConfigMapPrefix", "cannot start"),
        ("aliases: {a: 'b c'}", "aliases.a", "not a valid label value"),
        ("aliases: {a: ''}", "aliases.a", "must not be empty"),
        ("aliases: {a: b, b: a}", "aliases.a", "circle"),
        ("aliases: {a: z, b: c, c: d, d: c}", "aliases.b", "circle"),
        ("rules: [{supportGroup: a}, {supportGroup: ''}]", "rules[1].supportGroup", "empty"),
        ("rules: [{supportGroup: a, service: '!'}]", "rules[0].service", "not a valid label"),
        ("rules: [{supportGroup: a, name: 'a)|(b'}]", "rules[0].name", "regular expression"),
        ("rules: [{supportGroup: a, helmReleaseName: '*'}]", "rules[0].helmReleaseName", "regular"),
        ("rules: [{supportGroup: a, labels: {b: c}}]", "rules[0].labels.b", "owners.inherit"),
        (
            "rules: [{supportGroup: a, selector: {matchExpressions: [{key: b, operator: In}]}}]",
            "rules[0].selector",
            "at least one value",
        ),
    ] {
        let error = serde_saphyr::from_str::<Config>(yaml).unwrap().compile().expect_err(yaml);
        assert_eq!(error.key, format!("owners.{key}"), "{yaml}");
        assert!(error.problem.contains(problem), "{yaml}: {error}");
    }
}

#[test]
fn aliases_are_followed_to_the_last_name() {
    let long_chain = (0..20_000).map(|link| (format!("t{link}"), format!("t{}", link + 1)));
    for (aliases, expected) in [
        (json!({"a": "a"}), "a"),
        (json!({"a": "b", "b": "c", "c": "d"}), "d"),
        (json!({"a": "b", "b": "b", "z": "a"}), "b"),
        (long_chain.chain([("a".to_owned(), "t0".to_owned())]).collect(), "t20000"),
    ] {
        let world = World::new(json!({"aliases": aliases}), &[&namespace("a")]);
        assert_eq!(group(&world.created(&object("Secret", "a"))), expected, "{aliases}");
    }
}

#[test]
fn pod_templates_is_a_boolean_or_always() {
    let read = |value| serde_json::from_value::<Config>(json!({"podTemplates": value}));
    for (written, shown) in
        [(json!(true), json!(true)), (json!("Off"), json!(false)), (json!("always"), json!("always"))]
    {
        assert_eq!(json!(read(written).unwrap())["podTemplates"], shown);
    }
    assert!(read(json!("never")).unwrap_err().to_string().contains("expected true, false or always"));
}
