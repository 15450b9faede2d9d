use earmark_lab::{Lab, wait_until};
use serde_json::json;

use crate::load_balancers::{self, Maker, SERVICES};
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
    // A volume whose turn came just as the lists ended is read once more.
    wait_until("the queue is empty", || earmark.metrics().count("earmark_queue_depth", &[]) == 0);
    let reads = || (1..COUNT).map(|n| cloud.reads(&id(n))).collect::<Vec<_>>();
    let (at_start, batches) = (reads(), cloud.calls("DescribeVolumes"));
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
    assert_eq!(reads(), at_start);
    assert_eq!(cloud.calls("DescribeVolumes"), batches + 2, "one read before the write, and one after");

    let audit = lab.audit();
    earmark.write_config(&scene.config(json!({"volumes": {"exclude": ["noise"]}, "resync": "1s"})));
    wait_until("each is read again and again", || (0..COUNT).all(|n| cloud.reads(&id(n)) > 2));
    assert_eq!((cloud.calls("CreateTags"), cloud.calls("DeleteTags")), (1, 0));
    assert_eq!(audit.writes("earmark"), []);
}

/// The same Services serve for all clouds, each of which is given a load balancer for every one.
#[test]
fn a_thousand_unchanged_services_are_listed_in_pages_and_cause_no_call_between_resyncs() {
    let mut scene = Scene::on("aws");
    let lab: &Lab = &scene.lab;
    let address = |n: usize| format!("10.1.{}.{}", n / 256, n % 256);
    let create = |n: usize| {
        let (name, rule) = (format!("web-{n}"), "service.kubernetes.io/tcp-forwarding-rule");
        load_balancers::create(
            lab,
            SERVICES,
            &json!({"name": name, "labels": {"tier": "gold"}, "annotations": {rule: name}}),
        );
        load_balancers::set_address(lab, &format!("{SERVICES}/{name}"), &address(n));
    };
    std::thread::scope(|scope| {
        for first in 0..THREADS {
            scope.spawn(move || (first..COUNT).step_by(THREADS).for_each(create));
        }
    });

    // Each cloud's list, its calls for one listing, and its call that sets tags.
    for (maker, list, pages, set) in [
        (Maker::ControllerNetwork, "DescribeLoadBalancers", 1 + 3, "AddTags"),
        (Maker::GkeService, "compute.forwardingRules.aggregatedList", 3, "compute.forwardingRules.setLabels"),
        (Maker::Azure, "PublicIPAddresses_List", 3, "Merge"),
    ] {
        scene.switch_to(maker.provider());
        let cloud = &scene.cloud;
        cloud.set_page_size(400);
        // The last in the list is the last in the queue too, and it alone lacks its tag.
        let all: Vec<_> = (0..COUNT).map(|n| maker.make(cloud, &format!("web-{n}"), "", address(n))).collect();
        let (last, others) = all.split_last().unwrap();
        for one in others {
            cloud.put(&one.id, &one.with(&json!({"tier": "gold"})));
        }
        let earmark = scene.server(load_balancers::on()).start();
        let settle = |tier: &str| {
            last.label(&scene.lab, &json!({"tier": tier}));
            scene.wait_event("web-999", &format!("{}: tier={tier}", last.id));
        };
        settle("gold");
        if maker.provider() == "aws" {
            wait_until("each is read", || all.iter().all(|one| cloud.reads(&one.id) > 0));
        }
        let calls = cloud.all_calls();
        assert_eq!(cloud.calls(list), pages, "{maker:?}");
        assert!(calls < COUNT / 10, "{calls} calls for {maker:?}");

        // Changes that do not matter, and then one that does, which shows that they have been seen.
        for one in &others[..20] {
            one.label(&scene.lab, &json!({"noise": maker.provider()}));
        }
        settle("silver");
        assert_eq!(cloud.all_calls(), calls + 3, "a read, a write and a read for {maker:?}");

        earmark.write_config(&scene.config(load_balancers::resyncing()));
        wait_until("they are listed again and again", || cloud.calls(list) >= 3 * pages);
        assert_eq!(cloud.calls(set), 2, "{maker:?}");
        earmark.stop();
        last.label(&scene.lab, &json!({"tier": "gold"}));
    }
}
