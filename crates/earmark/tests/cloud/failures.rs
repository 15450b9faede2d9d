use earmark_lab::wait_until;
use earmark_standin::{Identity, TOKEN};
use serde_json::{Value, json};

use crate::scene::{AZURE_DISK, GCE_DISK, Scene, bind, csi};

#[test]
fn a_refused_delete_holds_back_no_add_and_is_made_up_for_later() {
    let scene = Scene::on("aws");
    scene.cloud.allow("DeleteTags", false);
    scene.disk("data", "vol-01", &json!({}), &json!({"old": "1"}));
    let _earmark = scene.server(json!({"resync": "1s"})).start();
    scene.wait_tags("vol-01", json!({"old": "1"}));
    scene.label("data", &json!({"old": null, "new": "1"}));
    scene.wait_tags("vol-01", json!({"old": "1", "new": "1"}));
    let warning = scene.wait_event("data", "Warning TagFailed");
    assert!(
        warning.contains("the permission ec2:DeleteTags is missing: DeleteTags: UnauthorizedOperation"),
        "{warning}"
    );

    // The audit log has the Event a moment after it can be read.
    scene.wait_resyncs("vol-01");
    let audit = scene.lab.audit();
    scene.wait_resyncs("vol-01");
    assert_eq!(audit.writes("earmark"), [], "trying again costs no Event and no write of the ledger");
    scene.cloud.allow("DeleteTags", true);
    scene.wait_tags("vol-01", json!({"new": "1"}));
}

#[test]
fn a_tag_that_the_cloud_refuses_holds_back_no_other_and_is_named() {
    for (provider, id) in [("aws", "vol-01"), ("gcp", GCE_DISK), ("azure", AZURE_DISK)] {
        let scene = Scene::on(provider);
        scene.cloud.freeze(&["backup"]);
        scene.disk("data", id, &json!({"theirs": "x"}), &json!({"app": "db", "backup": "no", "tier": "gold"}));
        let _earmark = scene.server(json!({"resync": "1s"})).start();
        scene.wait_event("data", "(refused tags: backup)");
        assert_eq!(scene.cloud.tags(id), json!({"theirs": "x", "app": "db", "tier": "gold"}));
        assert_eq!(scene.ledger("data")["tags"]["tier"]["value"], "gold");

        // The same holds for removals, and what was refused is made up for once it is allowed.
        scene.cloud.freeze(&["app"]);
        scene.label("data", &json!({"app": null, "tier": null}));
        scene.wait_tags(id, json!({"theirs": "x", "app": "db", "backup": "no"}));
        scene.cloud.freeze(&[]);
        scene.wait_tags(id, json!({"theirs": "x", "backup": "no"}));
    }
}

#[test]
fn at_the_tag_limit_the_owner_goes_first_and_nobody_is_pushed_out() {
    for (provider, id, limit) in [("aws", "vol-01", 50), ("gcp", GCE_DISK, 64), ("azure", AZURE_DISK, 50)] {
        let scene = Scene::on(provider);
        let mut tags: Value = (1..limit).map(|n| (format!("other-{n}"), "x")).collect();
        scene.disk("data", id, &tags, &json!({"zone": "a"}));
        let _earmark = scene.serve();
        scene.wait_event("data", "zone=a");
        scene.label("data", &json!({"ccloud/support-group": "payments"}));
        tags["ccloud-support-group"] = "payments".into();
        scene.wait_tags(id, tags);
        scene.wait_event("data", "tag zone is not written: there is no room for it");
    }
}

#[test]
fn an_unknown_driver_and_a_malformed_handle_are_each_reported_once() {
    let scene = Scene::on("aws");
    for name in ["ceph-1", "ceph-2"] {
        bind(&scene.lab, name, &csi("rbd.csi.ceph.com", name), &json!({"app": "db"}));
    }
    bind(&scene.lab, "malformed", &csi("ebs.csi.aws.com", "vol-01/../x"), &json!({"app": "db"}));
    scene.disk("good", "vol-01", &json!({}), &json!({}));
    let earmark = scene.server(json!({"resync": "1s"})).start();
    scene.wait_event("malformed", "Warning");
    scene.label("malformed", &json!({"app": "other"}));
    scene.wait_resyncs("vol-01");

    assert_eq!(
        scene.events("malformed"),
        [r#"Warning InvalidResource: not tagged: "vol-01/../x" is not a valid EBS volume ID"#]
    );
    assert_eq!(earmark.metrics().count("earmark_errors_total", &[("component", "cloud")]), 1);
    assert_eq!(scene.events("ceph-1").len(), 0);
    assert_eq!(earmark.logs().matches("rbd.csi.ceph.com").count(), 1);
}

#[test]
fn a_volume_that_is_too_new_to_be_found_is_tagged_when_it_appears() {
    let scene = Scene::on("aws");
    for (name, id) in [("new", "vol-01"), ("gone", "vol-02")] {
        bind(&scene.lab, name, &csi("ebs.csi.aws.com", id), &json!({"app": "db"}));
    }
    let _earmark = scene.serve();
    wait_until("it has been looked for", || scene.cloud.calls("DescribeVolumes") > 0);
    scene.cloud.put("vol-01", &json!({}));
    scene.wait_tags("vol-01", json!({"app": "db"}));
    scene.wait_event("gone", "vol-02 is not found in this account and region");
}

#[test]
fn without_an_identity_the_server_is_ready_says_why_and_recovers() {
    let scene = Scene::on("gcp");
    scene.cloud.allow(TOKEN, false);
    scene.disk("data", GCE_DISK, &json!({}), &json!({"app": "db"}));
    let _earmark = scene.serve();
    scene.wait_event("data", "no Google credentials");
    scene.cloud.allow(TOKEN, true);
    scene.wait_tags(GCE_DISK, json!({"app": "db"}));
}

#[test]
fn no_tag_is_written_that_the_ledger_cannot_record() {
    let scene = Scene::on("aws");
    scene.lab.kubectl("create clusterrole reader --verb=get,list,watch --resource=pv,pvc").run();
    scene.lab.kubectl("create clusterrole reporter --verb=create --resource=events").run();
    for role in ["reader", "reporter"] {
        scene.lab.kubectl(&format!("create clusterrolebinding {role} --clusterrole={role} --user=tagger")).run();
    }
    let tagger = scene.lab.user("tagger");
    wait_until("the roles hold", || tagger.kubectl("auth can-i create events").output().code == Some(0));
    scene.disk("data", "vol-01", &json!({}), &json!({"app": "db"}));
    let _earmark = scene.server(json!({"resync": "1s"})).user(&tagger).start();
    scene.wait_event("data", "its ledger cannot be written");
    assert_eq!(scene.cloud.calls("CreateTags"), 0);

    // With this it has all the rights that the docs ask for.
    scene.lab.kubectl("create clusterrole writer --verb=patch --resource=pv").run();
    scene.lab.kubectl("create clusterrolebinding writer --clusterrole=writer --user=tagger").run();
    scene.wait_tags("vol-01", json!({"app": "db"}));
}

#[test]
fn no_token_or_key_reaches_the_log_even_at_the_trace_level() {
    for (provider, id, identity) in [
        ("aws", "vol-01", Identity::AwsWebIdentity),
        ("aws", "vol-01", Identity::AwsPodIdentity),
        ("gcp", GCE_DISK, Identity::GkeWorkload),
        ("azure", AZURE_DISK, Identity::AzureWorkload),
    ] {
        let mut scene = Scene::on(provider);
        scene.identity = identity;
        scene.disk("data", id, &json!({}), &json!({"app": "db"}));
        let earmark = scene.server(json!({})).env("RUST_LOG", "trace").start();
        scene.wait_event("data", "Normal Tagged");
        let logs = earmark.logs();
        let secret =
            |line: &&str| ["secret-token-", "secret-of-", "workload-x"].iter().any(|secret| line.contains(secret));
        assert_eq!(logs.lines().find(secret), None, "{identity:?}");
    }
}

#[test]
fn each_missing_permission_is_named_in_its_turn() {
    let scene = Scene::on("aws");
    scene.cloud.allow("DescribeVolumes", false);
    scene.cloud.allow("CreateTags", false);
    scene.disk("data", "vol-01", &json!({}), &json!({"app": "db"}));
    let _earmark = scene.serve();
    scene.wait_event("data", "ec2:DescribeVolumes is missing");
    scene.cloud.allow("DescribeVolumes", true);
    scene.wait_event("data", "ec2:CreateTags is missing");
}
