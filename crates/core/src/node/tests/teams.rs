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
    let teams = json!({"search": claiming("gpu", &json!({"cost": "2"})), "ads": claiming("gp.*", &json!({}))});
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
