//! The rules that Teams' claims become.

use super::*;
use crate::{
    owner,
    team::{Team, Teams},
};

/// `teams` has each Team's spec under its name, and is null where they cannot be seen.
fn with_teams(objects: &[Object], teams: &Value) -> Rules {
    let team = |(name, spec): (&String, &Value)| Team {
        name: name.into(),
        spec: serde_json::from_value(spec.clone()).unwrap(),
    };
    let teams = teams.as_object().map_or_else(Teams::default, |teams| Teams::new(teams.iter().map(team)));
    let owners = json!({"labels": {"group": "team", "service": "service"}, "inherit": ["cost"]});
    let owners = serde_json::from_value::<owner::Config>(owners).unwrap().compile().unwrap();
    let settings = Arc::new(Config::default().compile().unwrap().with_teams(&owners.with_teams(teams.into())));
    let rules = objects.iter().map(|(id, spec)| Arc::new(Rule::read(id.clone(), spec, &settings)));
    Rules::new(settings.clone(), "earmark", rules, |_| Listing::Complete, BTreeSet::new())
}

fn claiming(pool: &str, labels: &Value) -> Value {
    json!({"owns": [{"nodePool": pool}], "labels": labels})
}

#[test]
fn a_pool_gets_the_team_its_service_and_the_inherited_keys_and_no_other() {
    let teams = json!({
        "ads": {"parent": "sales", "owns": [{"nodePool": "gpu", "service": "training"}], "labels": {"tier": "gold"}},
        "sales": {"labels": {"cost": "7", "team": "other"}},
    });
    let mut node = node("n", json!({"agent": "gpu"}));
    settle(&with_teams(&[], &teams), &mut node);
    assert_eq!(*labels(&node), json!({"agent": "gpu", "team": "ads", "service": "training", "cost": "7"}));
}

#[test]
fn of_two_teams_that_claim_a_pool_the_first_gives_all_the_labels_and_both_are_told() {
    let teams = json!({"search": claiming("g.*", &json!({"cost": "2"})), "ads": claiming("gp.*", &json!({}))});
    let mut node = node("n", json!({"agent": "gpu"}));
    let decision = settle(&with_teams(&[], &teams), &mut node);
    assert_eq!(*labels(&node), json!({"agent": "gpu", "team": "ads"}));
    let conflict = "Team ads and Team search claim the same node pool, and the first wins";
    assert_eq!(told(&decision), [format!("Team ads: {conflict}"), format!("Team search: {conflict}")]);
}

#[test]
fn any_other_rule_outranks_a_claim() {
    let weakest = [native("weakest", json!({"priority": i32::MIN, "labels": {"cost": "1"}}))];
    let mut node = node("n", json!({"agent": "gpu"}));
    settle(&with_teams(&weakest, &json!({"ads": claiming("gpu", &json!({"cost": "2"}))})), &mut node);
    assert_eq!(*labels(&node), json!({"agent": "gpu", "cost": "1", "team": "ads"}));
}

#[test]
fn a_claims_labels_go_only_when_its_team_is_known_to_have_given_them_up() {
    let (kept, gone) = (json!({"agent": "gpu", "team": "ads", "cost": "2"}), json!({"agent": "gpu"}));
    let circle = json!({"ads": {"parent": "sales", "owns": [{"nodePool": "gpu"}]}, "sales": {"parent": "ads"}});
    for (teams, expected) in [
        (Value::Null, &kept),
        (json!({"ads": claiming("gpu(", &json!({}))}), &kept),
        (circle, &kept),
        (json!({"ads": {}}), &gone),
        (json!({"search": {}}), &gone),
        (json!({}), &kept),
    ] {
        let mut node = node("n", json!({"agent": "gpu"}));
        settle(&with_teams(&[], &json!({"ads": claiming("gpu", &json!({"cost": "2"}))})), &mut node);
        settle(&with_teams(&[], &teams), &mut node);
        assert_eq!(labels(&node), expected, "{teams}");
    }
}

#[test]
fn a_node_waits_before_it_loses_its_team_or_what_a_missing_team_gave() {
    let ads = json!({"parent": "sales", "owns": [{"nodePool": "gpu"}]});
    let (sales, search) = (json!({"labels": {"cost": "2"}}), claiming("g.*", &json!({})));
    let renamed = json!({"aliases": ["ads"], "owns": [{"nodePool": "gpu"}]});
    for (teams, waits) in [
        (json!({"sales": sales}), true),
        (json!({"ads": ads}), true),
        (json!({"search": search}), true),
        (json!({"ads": {}, "sales": sales}), true),
        (json!({"ads": {}, "search": search}), false),
        (json!({"ads": ads, "sales": {}}), false),
        (json!({"adverts": renamed}), false),
        (json!({}), false),
    ] {
        let mut node = node("n", json!({"agent": "gpu"}));
        settle(&with_teams(&[], &json!({"ads": ads, "sales": sales})), &mut node);
        let rules = with_teams(&[native("other", json!({"labels": {"other": "1"}}))], &teams);
        assert_eq!(decide(&rules, &record(&node)).needs_grace, waits, "{teams}");
        settle(&rules.during_grace(), &mut node);
        assert_eq!(*labels(&node), json!({"agent": "gpu", "team": "ads", "cost": "2", "other": "1"}), "{teams}");
    }
}

#[test]
fn without_any_team_a_node_is_not_written_and_says_why() {
    let mut node = node("n", json!({"agent": "gpu"}));
    settle(&with_teams(&[], &json!({"ads": claiming("gpu", &json!({}))})), &mut node);
    let decision = decide(&with_teams(&[], &json!({})), &record(&node));
    assert!(decision.is_empty());
    assert_eq!(Vec::from_iter(decision.unverified), ["there is no Team at all, or the Teams cannot be listed"]);
}
