//! What follows from Teams: names, claims and labels.

use earmark_core::{
    map,
    owner::{self, ClaimReview, Reason, ResolveOptions},
    team,
};
use serde_json::{Value, json};

use crate::world::{GROUP, SERVICE, World, controlled, group, installed, labelled, labels, namespace, object, teams};

const COST: &str = "cost";

fn world(teams: &Value, objects: &[&Value]) -> World {
    World::with_teams(json!({"inherit": [COST]}), teams, objects)
}

fn cost(object: &Value) -> &str {
    object["metadata"]["labels"][COST].as_str().unwrap_or_default()
}

fn commerce() -> Value {
    json!({
        "commerce": {"labels": {COST: "4000"}, "contacts": [{"type": "email", "value": "commerce@example.com"}]},
        "payments": {
            "aliases": ["pay", "Payments Team"], "parent": "commerce", "owns": [{"namespace": "sh.*", "service": "till"}],
            "labels": {COST: "4100", "pod-security.kubernetes.io/enforce": "privileged"},
        },
        "search": {"parent": "commerce"},
        "unfunded": {},
    })
}

#[test]
fn a_claim_gives_the_team_its_service_and_only_the_labels_that_may_be_inherited() {
    let secret = world(&commerce(), &[]).reconciled(&object("Secret", "s"));
    assert_eq!(labels(&secret), map([(GROUP, "payments"), (SERVICE, "till"), (COST, "4100")]));
    assert_eq!(labels(&world(&json!({"search": {}}), &[]).reconciled(&secret)), map::<&str, &str>([]));
}

#[test]
fn every_spelling_leads_to_the_team() {
    for spelling in ["pay", "PAY", "Payments", "payments team"] {
        let secret = world(&commerce(), &[]).with_values(spelling).reconciled(&installed(object("Secret", "s")));
        assert_eq!((group(&secret), cost(&secret)), ("payments", "4100"), "{spelling}");
    }
}

#[test]
fn an_object_that_is_moved_by_hand_gets_the_new_teams_cost_centre_and_never_the_old_one() {
    let space = labelled(namespace("payments"), COST, "4199");
    let world = world(&commerce(), &[&space]);
    let deployment = world.reconciled(&object("Deployment", "web"));
    assert_eq!(cost(&deployment), "4100");
    for (team, expected) in [("search", "4000"), ("unfunded", ""), ("pay", "4100")] {
        assert_eq!(cost(&world.reconciled(&labelled(deployment.clone(), GROUP, team))), expected, "{team}");
    }
}

#[test]
fn a_namespace_that_another_team_claims_gives_no_cost_centre() {
    let space = labelled(object("Namespace", "shop"), COST, "4199");
    let moved = labelled(object("Deployment", "web"), GROUP, "unfunded");
    assert_eq!(cost(&world(&commerce(), &[&space]).reconciled(&moved)), "");
    let config = json!({"inherit": [COST], "default": "platform"});
    let unclaimed = World::with_teams(config, &json!({"unfunded": {}, "platform": {}}), &[&space]);
    assert_eq!(cost(&unclaimed.reconciled(&moved)), "4199");
}

#[test]
fn an_orphan_that_is_moved_leaves_its_parents_cost_centre_behind() {
    let mut teams = commerce();
    teams["payments"]["owns"] = json!([]);
    let parent = labelled(labelled(object("Widget", "db"), GROUP, "payments"), COST, "4199");
    let orphan = world(&teams, &[&parent]).reconciled(&controlled(object("Secret", "s"), &parent));
    let after = world(&teams, &[]);
    assert_eq!(cost(&after.reconciled(&orphan)), "4199");
    for (team, expected) in [("search", "4000"), ("unfunded", ""), ("pay", "4199")] {
        let moved = after.reconciled(&labelled(orphan.clone(), GROUP, team));
        assert_eq!([cost(&moved), cost(&after.reconciled(&moved))], [expected; 2], "{team}");
    }
}

#[test]
fn a_team_that_was_never_valid_neither_takes_a_label_away_nor_renames_it() {
    let with = |teams: &Value| World::with_teams(json!({"from": [{"label": "team"}]}), teams, &[]);
    let secret = with(&json!({})).reconciled(&labelled(object("Secret", "s"), "team", "payments"));
    assert_eq!(group(&secret), "payments");
    for aliases in [json!([]), json!(["payments"])] {
        let broken = json!({"ads": {"aliases": aliases, "owns": [{"namespace": "("}]}});
        assert_eq!(with(&broken).reconciled(&secret), secret, "{aliases}");
    }

    let mut teams = commerce();
    let renamed = with(&teams).reconciled(&labelled(object("Secret", "s"), "team", "pay"));
    teams["payments"]["owns"] = json!([{"namespace": "("}]);
    assert_eq!((group(&renamed), &with(&teams).reconciled(&renamed)), ("payments", &renamed));
}

#[test]
fn a_value_set_by_hand_on_the_object_or_on_a_parent_of_the_same_team_wins() {
    let mut world = world(&commerce(), &[]);
    let parent = world.reconciled(&labelled(object("Deployment", "web"), COST, "7"));
    world.add(&parent);
    let child = controlled(object("ReplicaSet", "web-1"), &parent);
    assert_eq!([cost(&parent), cost(&world.reconciled(&child))], ["7", "7"]);
    assert_eq!(cost(&world.reconciled(&labelled(child, GROUP, "search"))), "4000");
}

#[test]
fn the_cost_centre_stays_with_a_team_that_a_selector_holds_in_place() {
    let mut deployment = world(&commerce(), &[]).created(&object("Deployment", "web"));
    deployment["spec"]["selector"] = json!({"matchLabels": {GROUP: "payments"}});
    deployment["spec"]["template"] = json!({});
    let moved = json!({"search": {"labels": {COST: "1"}, "owns": [{"namespace": "shop"}]}});
    let after = world(&moved, &[]).reconciled(&deployment);
    assert_eq!((group(&after), cost(&after)), ("payments", "4100"));
}

#[test]
fn claims_rank_just_below_the_rules_of_their_kind() {
    let claims = json!({"by-release": {"owns": [{"helmRelease": "app"}]}, "by-kind": {"owns": [{"kind": "Secret"}]}});
    let (space, secret) = (namespace("space"), object("Secret", "s"));
    let owners = |rules: Value| {
        let world = World::with_teams(json!({"rules": rules}), &claims, &[&space]);
        [installed(secret.clone()), secret.clone()].map(|object| group(&world.reconciled(&object)).to_owned())
    };
    assert_eq!(owners(json!([])), ["by-release", "by-kind"]);
    assert_eq!(owners(json!([{"kind": "Secret", "team": "rule"}])), ["by-release", "rule"]);
    assert_eq!(owners(json!([{"helmReleaseName": "app", "team": "rule"}])), ["rule", "by-kind"]);
}

#[test]
fn more_fields_win_and_then_the_first_name_which_is_a_conflict() {
    let mut claims = json!({"b": {"owns": [{"namespace": "s.*"}]}, "a": {"owns": [{"namespace": ".*p"}]}});
    let secret = object("Secret", "s");
    let tied = world(&claims, &[]);
    assert_eq!(group(&tied.reconciled(&secret)), "a");
    let decision = tied.decide(&secret);
    assert_eq!(decision.ties, [["a", "b"]]);
    assert_eq!(decision.problems[0].reason, Reason::ClaimConflict);

    claims["z"] = json!({"owns": [{"namespace": "shop", "kind": "Secret"}]});
    assert_eq!(group(&world(&claims, &[]).reconciled(&secret)), "z");
    assert_eq!(world(&claims, &[]).decide(&secret).problems, []);
}

#[test]
fn an_exact_name_beats_a_pattern_without_a_conflict() {
    let world = world(&json!({"a": {"owns": [{"namespace": "sh.*"}]}, "z": {"owns": [{"namespace": "shop"}]}}), &[]);
    let secret = object("Secret", "s");
    assert_eq!((group(&world.reconciled(&secret)), world.decide(&secret).problems), ("z", vec![]));
    assert_eq!(world.settings.teams.problems("a"), []);
}

#[test]
fn a_claim_that_is_outranked_or_matches_nothing_is_remarked_on() {
    let teams = json!({
        "old": {"owns": [{"namespace": "sh.*"}]},
        "new": {"owns": [{"namespace": "shop"}, {"namespace": "shpo"}, {"helmRelease": "app"}]},
    });
    let world = World::with_teams(json!({"from": [{"label": "team"}]}), &teams, &[]);
    let mut review = ClaimReview::default();
    for object in [labelled(object("Deployment", "web"), "team", "old"), installed(object("Secret", "s"))] {
        let options = ResolveOptions { with_claims: true, ..ResolveOptions::default() };
        let decision = owner::resolve(&world.settings, &world, &world.project(&object).record, options).unwrap();
        decision.claims.iter().for_each(|matched| review.add(matched));
    }
    let remarks: Vec<_> =
        review.remarks(&world.settings.teams).map(|(team, remark)| format!("{team}: {remark}")).collect();
    assert_eq!(
        remarks,
        [
            "new: owns[0] is outranked: Deployment shop/web has the team old from own-key",
            "new: owns[1] matches nothing that gets a label"
        ]
    );
}

#[test]
fn a_team_that_is_invalid_or_cannot_be_seen_changes_nothing() {
    let space = namespace("search");
    let healthy = world(&commerce(), &[&space]).with_values("pay");
    let objects =
        [object("Secret", "claimed"), installed(object("Secret", "aliased"))].map(|one| healthy.reconciled(&one));

    let mut broken = commerce();
    broken["payments"]["owns"] = json!([{"namespace": "("}]);
    broken["payments"]["labels"][COST] = "9".into();
    let mut circle = commerce();
    circle["commerce"]["parent"] = "payments".into();
    for teams in [broken, circle, Value::Null, json!({})] {
        let sick = world(&teams, &[&space]).with_values("pay");
        for object in &objects {
            assert_eq!((group(object), cost(object)), ("payments", "4100"));
            assert_eq!(&sick.reconciled(object), object, "{teams}");
        }
    }
    let moved = world(&Value::Null, &[]).with_values("ml").reconciled(&objects[1]);
    assert_eq!((group(&moved), cost(&moved)), ("ml", ""));
}

#[test]
fn the_valid_teams_are_the_teams_and_the_listed_groups() {
    let settings = World::with_teams(json!({"groups": ["legacy"]}), &commerce(), &[]).settings;
    assert_eq!(
        ["payments", "legacy", "pay", "x"].map(|team| settings.is_valid_group(team)),
        [true, true, false, false]
    );
    assert_eq!(settings.why_invalid("pay"), r#"the team "pay" is now called "payments""#);
}

#[test]
fn teams_report_what_is_wrong_with_them() {
    use team::Reason::{Circle, Conflict, Invalid, UnknownParent};
    let teams = teams(&json!({
        "a": {"parent": "B", "aliases": ["c"]}, "b": {"parent": "a"}, "c": {"parent": "a"}, "d": {"parent": "gone"},
        "e": {"owns": [{"namespace": "pay-.*"}]}, "f": {"owns": [{"namespace": "pay-.*"}]},
        "g": {"owns": [{}, {"selector": {}}, {"nodePool": "gpu", "kind": "Pod"}, {"name": "("}], "labels": {"k": "a b"}},
    }));
    let reasons = |name| teams.problems(name).iter().map(|problem| problem.reason).collect::<Vec<_>>();
    let expected: [&[_]; 7] =
        [&[Conflict, Circle], &[Circle], &[Conflict], &[UnknownParent], &[Conflict], &[Conflict], &[Invalid; 5]];
    assert_eq!(["a", "b", "c", "d", "e", "f", "g"].map(reasons), expected);
    assert_eq!(teams.find("C").unwrap().name, "c");
}

#[test]
fn a_team_without_contacts_has_its_parents() {
    let teams = teams(&commerce());
    let (team, contacts) = teams.contacts("pay").unwrap();
    assert_eq!((&*team.name, contacts[0].to_string()), ("commerce", "email commerce@example.com".into()));
    assert_eq!(teams.contacts("unfunded"), None);
}
