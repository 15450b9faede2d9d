use earmark_lab::{Lab, wait_until};
use serde_json::json;

use crate::scene::{CLAIMS, LEDGER, Scene, VOLUMES, bind_with, csi, volume};

const COUNT: usize = 1000;
const THREADS: usize = 4;

fn id(n: usize) -> String {
    format!("vol-{n:017x}")
}

fn bind_tagged(lab: &Lab, n: usize) {
    let name = format!("data-{n}");
    let ledger = json!({"v": 1, "wrote": {"resource": id(n), "tags": {"app": {"source": "label app", "value": "db"}}}});
    bind_with(lab, &name, &json!({"app": "db"}), |claim| {
        let mut volume = volume(&name, &csi("ebs.csi.aws.com", &id(n)), claim);
        volume["metadata"]["annotations"] = json!({LEDGER: ledger.to_string()});
        volume
    });
}

#[test]
fn a_thousand_unchanged_claims_cause_no_writes_and_no_reads_between_resyncs() {
    let scene = Scene::on("aws");
    let (lab, cloud): (&Lab, _) = (&scene.lab, &scene.cloud);
    std::thread::scope(|scope| {
        for first in 0..THREADS {
            scope.spawn(move || (first..COUNT).step_by(THREADS).for_each(|n| bind_tagged(lab, n)));
        }
    });
    (0..COUNT).for_each(|n| cloud.put(&id(n), &json!({"app": "db"})));

    let audit = lab.audit();
    let earmark = scene.server(json!({"volumes": {"exclude": ["noise"]}})).start();
    wait_until("each is read", || (0..COUNT).all(|n| cloud.reads(&id(n)) > 0));
    let batches = cloud.calls("DescribeVolumes");
    assert!(batches < COUNT / 10, "{batches} calls");
    assert_eq!(audit.writes("earmark"), []);

    // Changes that do not matter, and then one that does, which shows that they have been seen.
    for n in 1..20 {
        let noise = json!({"metadata": {"labels": {"noise": "1"}, "annotations": {"noise": "1"}}});
        lab.patch(&format!("{CLAIMS}/data-{n}"), &noise);
        lab.patch(&format!("{VOLUMES}/data-{n}"), &noise);
    }
    scene.label("data-0", &json!({"app": "cache"}));
    scene.wait_event("data-0", "app=cache");
    assert!((1..COUNT).all(|n| cloud.reads(&id(n)) == 1));
    assert_eq!(cloud.calls("DescribeVolumes"), batches + 2, "one read before the write, and one after");

    let audit = lab.audit();
    earmark.write_config(&scene.config(json!({"volumes": {"exclude": ["noise"]}, "resync": "1s"})));
    wait_until("each is read again and again", || (0..COUNT).all(|n| cloud.reads(&id(n)) > 2));
    assert_eq!((cloud.calls("CreateTags"), cloud.calls("DeleteTags")), (1, 0));
    assert_eq!(audit.writes("earmark"), []);
}
