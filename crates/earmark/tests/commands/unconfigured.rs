//! A command that lacks the server's configuration takes back nothing on that account.

use earmark_lab::Scratch;
use serde_json::{Value, json};

use crate::{BINARY, scene::Scene};

const GROUP: &str = "ccloud/support-group";

#[test]
fn backfill_and_labeller_without_the_servers_configuration_keep_its_labels() {
    let (scene, files) = (Scene::new("unconfigured"), Scratch::create());
    let create = |name: &str, mut metadata: Value| {
        metadata["name"] = name.into();
        scene.lab.create("/api/v1/namespaces/unconfigured/configmaps", &json!({"metadata": metadata}))
    };
    let parent = create("by-rule", json!({}));
    let owner = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "by-rule", "uid": parent["metadata"]["uid"]});
    create("by-key", json!({"labels": {"team": "e"}}));
    create("child", json!({"ownerReferences": [owner]}));
    for name in ["by-helm-rule", "by-other-prefix"] {
        let release = json!({"meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": "unconfigured"});
        create(name, json!({"annotations": release, "labels": {"app.kubernetes.io/managed-by": "Helm"}}));
        // Helm's record of a release without values, whose base64 a Secret encodes once more.
        let secret = format!("secret generic sh.helm.release.v1.{name}.v1 --type helm.sh/release.v1");
        scene.lab.kubectl(&format!("-n unconfigured create {secret} --from-literal release=e30=")).run();
    }
    scene.lab.kubectl("-n unconfigured create configmap team-of-by-other-prefix --from-literal=support-group=c").run();
    scene.lab.kubectl(&format!("label namespace unconfigured {GROUP}=d")).run();
    let rules = json!([
        {"name": "by-rule", "supportGroup": "a", "service": "shop"},
        {"helmReleaseName": "by-helm-rule", "supportGroup": "b"},
    ]);
    let config = json!({"owners": {"rules": rules, "helm": {"configMapPrefix": "team-of-"}, "from": [{"label": "team"}], "default": "f"}});
    scene.earmark("backfill --config").arg(files.write("server.yaml", config.to_string())).run();
    let teams = || {
        let names = ["by-rule", "child", "by-helm-rule", "by-other-prefix", "app", "by-key"];
        names.map(|name| scene.labels(name)[GROUP].as_str().unwrap_or("-").to_owned()).concat()
    };
    assert_eq!(teams(), "aabcde");

    let link = files.path().join("labeller");
    std::os::unix::fs::symlink(BINARY, &link).unwrap();
    let labeller = || scene.lab.earmark_command(&link, "-namespace unconfigured -cluster-level-apis=false");
    let audit = scene.lab.audit();
    for command in [
        scene.earmark("backfill"),
        scene.earmark("backfill --config").arg(files.write("blank.yaml", "# Nothing yet.\n")),
        scene.earmark("backfill").env("CONFIG_PATH", files.write("tagger.yaml", "cloudProvider: mock")),
        scene.earmark("backfill").env("LABEL_PREFIX", "ccloud"),
        labeller(),
        labeller().env("STATIC_RULES", rules.to_string()),
    ] {
        command.run();
        assert_eq!(teams(), "aabcde", "after {command}");
    }
    scene.earmark("backfill").env("EARMARK_CONFIG", files.path().join("missing.yaml")).fails();
    assert_eq!(audit.writes("earmark"), []);

    // A configuration that is given does take back what it no longer says.
    labeller().env("STATIC_RULES", json!([rules[0]]).to_string()).run();
    assert_eq!(teams(), "aa-cde");
    scene.earmark("backfill --config -").stdin("{}").run();
    assert_eq!(teams(), "dddddd");
}
