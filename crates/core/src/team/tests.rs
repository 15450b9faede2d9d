//! The limits on Teams, and the index of their claims.

use proptest::{collection::vec, option, prelude::*, sample::select};
use serde_json::{Value, json};

use super::*;

fn team(name: &str, spec: Value) -> Team {
    Team { name: name.into(), spec: serde_json::from_value(spec).unwrap() }
}

fn claiming(name: &str, patterns: impl Iterator<Item = String>) -> Team {
    team(name, json!({"owns": patterns.map(|pattern| json!({"namespace": pattern})).collect::<Vec<_>>()}))
}

fn in_namespace<'a>(namespace: &'a str, name: &'a str, labels: Map) -> Candidate<'a> {
    let (namespace, kind) = (Some(namespace), "Pod");
    Candidate { release: None, release_namespace: None, namespace, kind, name, application: None, labels }
}

#[test]
fn a_team_may_fill_its_list_with_ordinary_patterns_and_not_with_huge_ones() {
    let owns = (0..MOST_CLAIMS).map(|n| json!({"namespace": format!("payments-{n}-(dev|prod)-.*"), "name": "web-.+"}));
    assert!(team("a", json!({"owns": owns.collect::<Vec<_>>()})).check().is_ok());
    let huge = claiming("a", (0..MOST_CLAIMS).map(|n| format!("{n}[a-z]{{300}}")));
    assert!(huge.check().unwrap_err()[0].message.ends_with("compile to more than a Team's 2 MiB"));
    let listing = json!({"matchExpressions": [{"key": "id", "operator": "In", "values": vec!["a"; 30_000]}]});
    assert!(team("a", json!({"owns": [{"selector": listing}]})).check().is_err());
}

#[test]
fn past_the_limit_for_all_teams_the_largest_are_invalid() {
    let large = CheckedTeam::new(claiming("large", (0..30).map(|n| format!(r"{n}\p{{Ogham}}"))), None);
    let copy = |n| CheckedTeam::new(Team { name: format!("large-{n:02}").into(), ..large.team.clone() }, Some(&large));
    let modest = CheckedTeam::new(claiming("modest", ["m-.*".to_owned()].into_iter()), None);
    let teams = Teams::of_checked((0..36).map(copy).chain([modest]).map(Arc::new));
    let invalid: Vec<_> = teams.iter().map(|team| &team.name).filter(|name| !teams.knows_claims_of(name)).collect();
    assert_eq!(invalid, ["large-34", "large-35"]);
}

#[test]
fn a_team_with_too_many_ancestors_is_invalid() {
    let teams = Teams::new((1..200).map(|n| team(&format!("t{n}"), json!({"parent": format!("t{}", n - 1)}))));
    assert!(teams.knows_labels_of("t65") && teams.ancestors("t65").len() == MOST_ANCESTORS);
    assert_eq!(teams.problems("t66")[0].message, "parent: a Team may have 64 ancestors");
}

#[test]
fn an_object_meets_only_the_claims_that_could_match_it() {
    let claims = |n| {
        let by_label = json!({"namespace": "shared", "selector": {"matchLabels": {"id": format!("app-{n}")}}});
        json!({"owns": [{"namespace": format!("company-(dev|prod)-{n}-.*")}, {"name": format!(".*-of-{n}x")}, by_label]})
    };
    let teams = Teams::new((0..300).map(|n| team(&format!("t{n}"), claims(n))));
    let met = |namespace, name| teams.index.candidates(&in_namespace(namespace, name, crate::map([("id", "app-7")])));
    assert_eq!([met("shared", "web").len(), met("company-dev-12-eu", "web-of-120x").len()], [1, 3]);
}

proptest! {
    #[test]
    fn the_index_finds_what_trying_every_claim_would(
        claims in vec((option::of(patterns()), option::of(patterns()), option::of(selectors())), 0..12),
        (namespace, name) in ("[ab-]{1,4}", "[ab-]{1,4}"),
        labels in proptest::collection::btree_map("[kl]", "[xy]", 0..3),
    ) {
        let teams = Teams::new(claims.iter().enumerate().map(|(n, (namespace, name, selector))| {
            team(&format!("t{n}"), json!({"owns": [{"namespace": namespace, "name": name, "selector": selector}]}))
        }));
        let object = in_namespace(&namespace, &name, crate::map(labels));
        let expected = teams.claims().iter().filter(|claim| claim.matcher().unwrap().matches(&object));
        prop_assert_eq!(teams.claims_matching(&object), expected.collect::<Vec<_>>());
    }
}

fn patterns() -> impl Strategy<Value = &'static str> {
    select(&["a", "ab", ".*", "a.*", ".*b", ".*-.*", "a|b-", "(ab|-)+.?", "a?b*", "(?i)A.*", ".*(a-|b).*"][..])
}

fn selectors() -> impl Strategy<Value = Value> {
    let on = |operator: &str, values: &[&str]| json!({"matchExpressions": [{"key": "k", "operator": operator, "values": values}]});
    let exact = json!({"matchLabels": {"l": "x"}});
    select(vec![exact, on("In", &["x", "y"]), on("NotIn", &["x"]), on("Exists", &[]), on("DoesNotExist", &[])])
}
