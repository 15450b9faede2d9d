use earmark_lab::{wait_eq, wait_until};
use earmark_standin::Fault;
use serde_json::{Value, json};

use crate::scene::{AZURE_DISK, GCE_DISK, Scene};

#[test]
fn a_label_removed_while_earmark_is_down_goes_from_the_disk_afterwards() {
    let scene = Scene::on("aws");
    scene.disk("data", "vol-01", &json!({"backup": "daily"}), &json!({"app": "db", "tier": "gold", "edited": "no"}));
    let earmark = scene.serve();
    scene.wait_event("data", "Normal Tagged");
    earmark.stop();
    scene.label("data", &json!({"tier": null, "edited": null}));
    scene.cloud.put("vol-01", &json!({"backup": "daily", "app": "db", "tier": "gold", "edited": "by hand"}));
    earmark.restart();
    scene.wait_tags("vol-01", json!({"backup": "daily", "app": "db", "edited": "by hand"}));
}

#[test]
fn kill_9_after_the_cloud_took_a_tag_and_before_the_ledger_knew_orphans_nothing() {
    for (provider, id, set) in
        [("aws", "vol-01", "CreateTags"), ("gcp", GCE_DISK, "compute.disks.setLabels"), ("azure", AZURE_DISK, "Merge")]
    {
        let scene = Scene::on(provider);
        scene.cloud.fault(set, Fault::WriteAndHang);
        scene.disk("data", id, &json!({"backup": "daily"}), &json!({"tier": "gold"}));
        let earmark = scene.serve();
        scene.wait_tags(id, json!({"backup": "daily", "tier": "gold"}));
        earmark.kill();
        assert_eq!(scene.ledger("data")["pending"]["tier"]["value"], "gold");

        scene.label("data", &Value::Null);
        earmark.restart();
        scene.wait_tags(id, json!({"backup": "daily"}));
        wait_eq("the ledger", Value::Null, || scene.ledger("data"));
    }
}

#[test]
fn kill_9_between_the_ledger_and_the_cloud_orphans_nothing_even_if_the_call_lands_late() {
    let scene = Scene::on("aws");
    scene.cloud.fault("CreateTags", Fault::Hang);
    scene.disk("data", "vol-01", &json!({}), &json!({"app": "db", "tier": "gold"}));
    let earmark = scene.server(json!({"resync": "1s"})).start();
    wait_until("the call is on its way", || scene.cloud.calls("CreateTags") == 1);
    earmark.kill();
    assert_eq!(scene.cloud.tags("vol-01"), json!({}));

    scene.label("data", &json!({"tier": null}));
    earmark.restart();
    scene.wait_event("data", "Normal Tagged");
    assert_eq!(scene.cloud.tags("vol-01"), json!({"app": "db"}));

    scene.cloud.put("vol-01", &json!({"app": "db", "tier": "gold"}));
    scene.wait_tags("vol-01", json!({"app": "db"}));
    wait_eq("what is pending", Value::Null, || scene.ledger("data")["pending"].clone());
}

#[test]
fn a_tag_that_the_team_overwrote_is_put_back_after_kill_9_and_by_remove() {
    let (scene, team) = (Scene::on("aws"), json!({"ccloud/support-group": "mistake"}));
    let (theirs, ours) = (json!({"ccloud-support-group": "terraform"}), json!({"ccloud-support-group": "mistake"}));
    scene.cloud.fault("CreateTags", Fault::WriteAndHang);
    scene.disk("data", "vol-01", &theirs, &team);
    let earmark = scene.serve();
    scene.wait_tags("vol-01", ours.clone());
    earmark.kill();

    scene.label("data", &Value::Null);
    earmark.restart();
    scene.wait_tags("vol-01", theirs.clone());
    assert!(scene.wait_event("data", "Normal Tagged").ends_with("put back the earlier value of ccloud-support-group"));
    wait_eq("the ledger", Value::Null, || scene.ledger("data"));

    scene.label("data", &team);
    scene.wait_tags("vol-01", ours);
    earmark.stop();
    scene.command("remove --cloud --yes").run();
    assert_eq!((scene.cloud.tags("vol-01"), scene.ledger("data")), (theirs, Value::Null));
}
