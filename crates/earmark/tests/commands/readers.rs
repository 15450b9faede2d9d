//! The chart's `readers`. No server runs in these tests.

use std::collections::BTreeSet;

use earmark_lab::{Run, User};
use serde_json::{Value, json};
use xtask::workspace::root;

use crate::{
    BINARY, assert_says,
    scene::{Scene, render, wait_readable},
};

const TEAMS: &str = "/apis/earmark.dev/v1/teams";

/// What a user may do in a namespace, one rule a line.
fn rights(user: &User, namespace: &str) -> BTreeSet<String> {
    let review = json!({"spec": {"namespace": namespace}});
    let status = user.create("/apis/authorization.k8s.io/v1/selfsubjectrulesreviews", &review)["status"].take();
    let line =
        |rule: &Value| format!("{} {} {}", rule["verbs"], rule["resources"], rule["resourceNames"]).replace('"', "");
    status["resourceRules"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_reader_gets_the_administrators_answer_and_may_read_nothing_else() {
    let scene = Scene::new("reading");
    let (lab, reader) = (&scene.lab, scene.tenant());
    lab.apply(&Run::new(BINARY).args("crds").run());
    let spec = json!({"owns": [{"namespace": "reading"}], "contacts": [{"type": "slack", "value": "#retail"}]});
    lab.create(
        TEAMS,
        &json!({"apiVersion": "earmark.dev/v1", "kind": "Team", "metadata": {"name": "retail"}, "spec": spec}),
    );
    let before = rights(&reader, "default");

    for (release, name) in [("earmark", "earmark"), ("who", "who-earmark")] {
        scene.uninstall();
        let namespace = format!("of-{release}");
        lab.namespace(&namespace);
        let values = json!({
            "readers": [{"kind": "User", "name": "reading"}, {"kind": "ServiceAccount", "name": "ci", "namespace": "reading"}],
            "config": {"prices": {"currency": "EUR"}},
            "env": [{"name": "LABEL_PREFIX", "value": "acme.io"}, {"name": "HTTPS_PROXY", "value": "password"}],
        });
        lab.apply(&render(lab, release, &namespace, &values));
        let config_map = format!("/api/v1/namespaces/{namespace}/configmaps/{name}");
        wait_readable(&reader, &config_map);
        wait_readable(&reader, TEAMS);
        let gained: Vec<_> = rights(&reader, &namespace).difference(&before).cloned().collect();
        let of_config_map = format!("[get] [configmaps] [{name}]");
        assert_eq!(gained, ["[get,list,watch] [teams] null", &of_config_map, "[list] [clusterrolebindings] [earmark]"]);
        assert!(!reader.get(&config_map).to_string().contains("password"));

        // What the tenant plants counts neither for the tenant nor for the administrator.
        let planted =
            render(lab, release, "reading", &json!({"config": scene.config("acme.io/support-group", "thief")}));
        reader.kubectl("apply -f -").stdin(planted).fails();
        for user in [&reader, lab.earmark_user()] {
            let explained = scene.as_user(user, "explain cm/app").run();
            assert_says(&explained, &["acme.io/support-group=retail", "#retail"]);
            assert_eq!(scene.as_user(user, "report -o json").json()["currency"], "EUR");
        }
        assert_says(&scene.as_user(&reader, "explain cm/app").run(), &["you may not see whether that is running"]);

        // The server would reload this.
        lab.patch(&config_map, &json!({"data": {"config.yaml": "prices: {currency: CHF}"}}));
        assert_eq!(scene.as_user(&reader, "report -o json").json()["currency"], "CHF");
    }
    lab.delete(&format!("{TEAMS}/retail"));
}

#[test]
fn the_chart_refuses_a_setting_that_readers_could_not_see() {
    let variable = json!({"name": "STATIC_RULES", "valueFrom": {"secretKeyRef": {"name": "rules", "key": "all"}}});
    let template = |readers: Value| {
        let helm = Run::new(earmark_lab::Tool::HELM_4.path()).args("template earmark charts/earmark --values -");
        helm.current_dir(root()).stdin(json!({"readers": readers, "env": [variable]}).to_string())
    };
    template(json!([])).run();
    let error = template(json!([{"kind": "Group", "name": "all"}])).fails();
    assert_says(&error, &["readers could not know the value of STATIC_RULES"]);
}
