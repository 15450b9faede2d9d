//! `backfill` and `remove`, under their own names and their predecessors'.

use serde_json::json;

use crate::{
    objects::{DATASOURCE, GROUP, LEDGER, Object, object},
    scene::{BINARY, SHOP_KINDS, Scene},
};

const HERE: &str = "--cluster-level-apis=false";

#[test]
fn backfill_counts_then_writes_and_remove_takes_back_only_its_own() {
    let scene = Scene::without_server("passes", "");
    scene.install_shop("a");
    scene.create(&object("Secret", "by-hand").labelled(GROUP, "mine"));
    let (pods, audit) = (scene.uids("Pod"), scene.lab.audit());
    let summary = scene.earmark("backfill --summary").args(HERE).run();
    let rows: Vec<Vec<_>> = summary.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(rows[0], ["RESOURCE", "WITHOUT", "LABEL", "TOTAL"]);
    assert!(rows.contains(&vec!["pods", "3", "3"]) && rows.contains(&vec!["secrets", "0", "1"]), "{summary}");
    let dry = scene.earmark("backfill --dry-run -o json").args(HERE).json();
    assert_eq!((&dry["totals"]["added"], &dry["totals"]["changed"]), (&json!(12), &json!(0)), "{dry:#}");
    assert!(scene.writes(&audit).is_empty());

    assert_eq!(scene.earmark("backfill -o json").args(HERE).json()["totals"], dry["totals"]);
    scene.wait_all(&SHOP_KINDS, "a/shop");
    let audit = scene.lab.audit();
    scene.earmark("backfill").args(HERE).run();
    scene.earmark("remove --support-group other").args(HERE).run();
    scene.earmark("remove --namespaced-apis=false").args(HERE).run();
    assert!(scene.writes(&audit).is_empty());

    scene.helm_shop("upgrade --no-hooks --set global.greenhouse.ownedBy=b shop");
    assert_eq!(scene.earmark("backfill --dry-run -o json").args(HERE).json()["totals"]["changed"], 12);
    assert_eq!(scene.earmark("remove --support-group a -o json").args(HERE).json()["totals"]["removed"], 12);
    scene.wait_all(&SHOP_KINDS, "/");
    let deployment = scene.get("Deployment", "shop-web");
    assert_eq!((deployment.annotation(LEDGER), deployment.annotation(DATASOURCE)), ("", ""));
    assert_eq!((scene.get("Secret", "by-hand").owner(), scene.uids("Pod")), ("mine/".into(), pods));
    scene.earmark("remove --all").args(HERE).run();
    assert_eq!(scene.get("Secret", "by-hand").owner(), "/");
}

#[test]
fn remove_says_when_a_server_puts_labels_back_and_leaves_templates_unless_asked() {
    let scene = Scene::start("removal", "podTemplates: true");
    scene.own_app("a");
    scene.create(&scene.of_app("Deployment", "web"));
    scene.wait_all(&["Pod"], "a/app");
    earmark_lab::wait_until("remove notices the server", || {
        scene.earmark("remove").args(HERE).output().stderr.contains("puts the labels back")
    });
    scene.wait_all(&["Deployment", "ReplicaSet", "Pod"], "a/app");

    scene.server().stop();
    assert_eq!(scene.earmark("remove --yes").args(HERE).output().stderr, "");
    scene.wait_all(&["Deployment", "ReplicaSet", "Pod"], "/");
    assert_eq!(
        (scene.get("Deployment", "web")["spec"]["template"].owner(), scene.list("ReplicaSet").len()),
        ("a/app".into(), 1)
    );

    assert!(scene.earmark("remove --templates").args(HERE).output().stderr.contains("restarts its Pods"));
    let deployment = scene.get("Deployment", "web");
    assert_eq!((deployment["spec"]["template"].owner(), deployment.annotation(LEDGER)), ("/".into(), ""));
}

#[test]
fn the_old_program_names_take_go_flags_and_use_the_old_sources() {
    let scene = Scene::without_server("old-names", "");
    scene.label("Namespace", "old-names", GROUP, Some("not-a-source"));
    scene.own_app("a");
    scene.create(&scene.of_app("Widget", "custom"));
    scene.create(&object("Secret", "plain"));
    scene.create(&object("Secret", "by-hand").labelled(GROUP, "a"));
    let links = tempfile::tempdir().unwrap();
    let run = |name: &str, args: &str| {
        let link = links.path().join(name);
        _ = std::os::unix::fs::symlink(BINARY, &link);
        scene.user.command(link, "-namespace old-names -cluster-level-apis=false --zap-devel").args(args).output()
    };
    run("labeller", "-dry-run");
    assert_eq!(scene.get("Widget", "custom").owner(), "/");
    run("labeller", "--dry-run=false");
    assert_eq!(
        (scene.get("Widget", "custom").owner(), scene.get("Secret", "plain").owner()),
        ("a/app".into(), "/".into())
    );
    run("label-remover", "-support-group a");
    assert_eq!(
        (scene.get("Widget", "custom").owner(), scene.get("Secret", "by-hand").owner()),
        ("/".into(), "/".into())
    );
}
