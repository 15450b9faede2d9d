//! What a Team's status says.

use earmark_lab::{wait_eq, wait_until};
use serde_json::json;

use crate::{
    TEAMS,
    scene::{COST, Scene},
};

#[test]
fn both_teams_report_a_tie_until_it_ends_and_a_restart_writes_nothing() {
    let scene = Scene::new("tied", "");
    let (web, node) = (scene.deployment(&json!({"name": "web"})), scene.node("tied"));
    // Only an object shows that two different patterns overlap.
    scene.team("ads", &json!({"owns": [{"namespace": "ti.*"}]}));
    scene.team("search", &json!({"owns": [{"namespace": ".*ed"}]}));
    scene.team("games", &json!({"owns": [{"nodePool": "ti.*"}]}));
    scene.team("video", &json!({"owns": [{"nodePool": ".*ed"}]}));
    let user = scene.lab.superuser("tied");
    let server = scene.server().user(&user).start();
    for name in ["ads", "search"] {
        scene.wait_status(name, "Conflict: ads wins Deployment tied/web from search only by its name");
    }
    for name in ["games", "video"] {
        scene.wait_status(name, "Conflict: Team games and Team video claim the same node pool");
    }
    scene.wait_owner(&node, "games/");
    let count = |name: &str| scene.lab.get(&format!("{TEAMS}/{name}"))["status"]["workloads"].take();
    wait_eq("the counts", [1, 0, 0, 0], || ["ads", "search", "games", "video"].map(count));
    let events = "/api/v1/namespaces/default/events?fieldSelector=involvedObject.name=search,reason=Conflict";
    let told = || scene.lab.list(events).len();
    wait_until("the Team has an Event", || told() > 0);

    let (audit, told_before) = (scene.lab.audit(), told());
    server.restart();
    wait_until("the new leader has found the tie", || told() > told_before);
    scene.settle(&server);
    let mut writes = audit.writes(user.name());
    writes.retain(|call| call.resource != "events" && !call.name.starts_with("child-"));
    assert!(writes.is_empty(), "{writes:#?}");

    scene.team("search", &json!({"owns": [{"namespace": ".*ed", "kind": "Deployment"}]}));
    scene.lab.delete(&format!("{TEAMS}/games"));
    scene.wait_owner(&web, "search/");
    scene.wait_owner(&node, "video/");
    scene.wait_status("video", "Valid");
    scene.wait_status("ads", "Valid");
    wait_eq("the counts", [0, 1], || ["ads", "search"].map(count));
}

#[test]
fn an_invalid_team_keeps_its_last_valid_version_and_a_circle_its_labels() {
    let scene = Scene::new("sick", "");
    let (web, node) = (scene.deployment(&json!({"name": "web"})), scene.node("sick"));
    let owns = json!([{"namespace": "sick"}, {"nodePool": "sick"}]);
    let valid = json!({"parent": "commerce", "owns": owns});
    scene.team("payments", &valid);
    let server = scene.server().start();
    scene.wait_status("payments", "UnknownParent");
    scene.team("commerce", &json!({"labels": {COST: "4000"}}));
    scene.wait_status("payments", "Valid");
    let expect = |owner: &str| [&web, &node].into_iter().for_each(|path| scene.wait_owner(path, owner));
    expect("payments/4000");

    // The API server takes this pattern, as Go's regular expressions do.
    scene.team("payments", &json!({"labels": {COST: "9"}, "owns": [{"namespace": r"\Qother\E"}]}));
    let status = scene.wait_status("payments", "Invalid: owns[0].namespace");
    assert!(status.ends_with("its last valid version stays in force"), "{status}");
    server.restart();
    assert_eq!(scene.owner(&scene.deployment(&json!({"name": "later"}))), "payments/4000");
    assert_eq!(scene.command("backfill --dry-run -o json --cluster-level-apis=false").json()["totals"]["removed"], 0);
    scene.team("commerce", &json!({"labels": {COST: "4001"}}));
    expect("payments/4001");

    scene.team("payments", &valid);
    scene.team("commerce", &json!({"parent": "payments"}));
    scene.wait_status("payments", "Circle: its parents form a circle: payments, commerce, payments");
    scene.wait_status("commerce", "Circle");
    scene.settle(&server);
    assert_eq!([scene.owner(&web), scene.owner(&node)], ["payments/4001"; 2]);

    scene.lab.delete(&format!("{TEAMS}/payments"));
    expect("/");
}

#[test]
fn a_claim_that_is_outranked_or_matches_nothing_shows_in_diff_the_status_and_explain() {
    const OUTRANKED: &str = "owns[0] is outranked: Deployment split/web has the team payments from own-key";
    let scene = Scene::new("split", "from: [{label: team}]");
    scene.team("payments", &json!({}));
    let web = scene.deployment(&json!({"name": "web", "labels": {"team": "payments"}}));
    let _server = scene.server().start();
    scene.wait_owner(&web, "payments/");

    let spec = json!({"owns": [{"namespace": "split"}, {"namespace": "spilt"}]});
    let config = scene.lab.file("split.yaml", "owners: {namespaces: [split], from: [{label: team}]}");
    let diff = scene.lab.earmark_command(crate::BINARY, "diff -o json -f - --config").arg(config);
    let warnings = diff.stdin(crate::scene::team("cards", &spec).to_string()).json()["warnings"].to_string();
    assert!(warnings.contains(OUTRANKED) && warnings.contains("owns[1] matches nothing"), "{warnings}");

    scene.team("cards", &spec);
    assert_eq!(
        scene.wait_status("cards", "nothing"),
        format!("Valid: {OUTRANKED}; owns[1] matches nothing that gets a label")
    );
    let explained = scene.command("explain deployment/web").run();
    assert!(explained.contains("owns[0] of Team cards matches, and is outranked by own-key"), "{explained}");
    assert!(scene.command("explain team/cards").run().contains("owns[1] matches nothing"));

    scene.lab.patch(&web, &json!({"metadata": {"labels": {"team": null}}}));
    scene.wait_status("cards", "Valid: owns[1] matches nothing");
}
