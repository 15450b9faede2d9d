//! The census and its formats, on objects that no cluster has to hold.

use std::sync::Arc;

use earmark_core::{
    Text,
    owner::{Config, ObjectId, well_known},
    team::{Team, Teams},
};

use earmark_survey::{
    Amounts, Cost, Money, State,
    bill::{Bill, Period, Terms},
    report::{Census, Directory, Entry, Question, Report, Share},
};

use serde_json::json;

use super::{Summary, page, percent, shortfall, spreadsheet};

/// The Deployment `top`, or one of its Pods if there is a request.
fn entry(top: &str, state: State, cpu_millis: u64) -> Entry {
    let top = Arc::new(ObjectId::new(well_known::DEPLOYMENT, "shop", top));
    let pod = || Arc::new(ObjectId::new(well_known::POD, "shop", "pod"));
    Entry {
        id: if cpu_millis == 0 { Arc::clone(&top) } else { pod() },
        top,
        state,
        group: if state == State::Unowned { "" } else { "payments" }.into(),
        service: Text::default(),
        value: Text::default(),
        apart: None,
        is_workload: cpu_millis == 0,
        is_labelled: true,
        amounts: Amounts {
            cpu_millis,
            monthly_cost: Cost { cpu: Money(cpu_millis), ..Cost::default() },
            ..Amounts::one_object()
        },
    }
}

fn report(entries: impl IntoIterator<Item = Entry>) -> Report {
    let mut census = Census::new(Directory::new(&Config::default().compile().unwrap(), &[]), Question::default());
    entries.into_iter().for_each(|entry| census.count(&Text::default(), entry));
    census.finish()
}

fn page(report: &Report, out: &mut Vec<u8>) {
    let bill = Bill::new(&Period::of(&report.snapshot()), &Terms::default(), None).unwrap();
    page::write(Summary { bill: &bill, report: Some(report) }, out).unwrap();
}

fn families(report: &Report) -> Vec<(&str, State, u64, u64)> {
    let families = report.families.iter();
    families.map(|of| (&*of.top.name, of.state, of.amounts.objects, of.amounts.cpu_millis)).collect()
}

#[test]
fn an_orphan_has_its_pods_whichever_comes_first_and_pending_pods_stand_apart() {
    let parts = [(State::Owned, 100), (State::Orphaned, 0), (State::Owned, 100), (State::Pending, 50)];
    for first in 0..parts.len() {
        let rotated = parts.iter().cycle().skip(first).take(parts.len());
        let report = report(rotated.map(|(state, cpu)| entry("web", *state, *cpu)));
        assert_eq!(families(&report), [("web", State::Orphaned, 3, 200), ("web", State::Pending, 1, 50)]);
        assert_eq!(report.figures.objects, Share { total: 4, owned: 3, pending: 1, unowned: 0 });
    }
}

#[test]
fn a_large_disk_ranks_above_a_small_pod() {
    let mut disk = entry("disk", State::Unowned, 0);
    disk.amounts.monthly_cost.storage = Money(1000);
    let others = [("idle", 0), ("small", 10), ("large", 900)];
    let others = others.map(|(name, cpu)| entry(name, State::Unowned, cpu));
    let report = report(others.into_iter().chain([disk]));
    let names: Vec<_> = families(&report).iter().map(|family| family.0).collect();
    assert_eq!(names, ["disk", "large", "small", "idle"]);
}

#[test]
fn teams_that_clusters_describe_differently_are_named_whatever_they_claim() {
    let cluster = |name: &str| {
        let specs = [("same", json!({"owns": [{"namespace": name}]})), ("twin", json!({"displayName": name}))];
        let teams = specs.map(|(name, spec)| Team { name: name.into(), spec: serde_json::from_value(spec).unwrap() });
        Config::default().compile().unwrap().with_teams(Teams::new(teams).into())
    };
    let report = Census::new(Directory::new(&cluster("east"), &[&cluster("west")]), Question::default()).finish();
    assert!(report.notes[0].cause.ends_with("the first context counts: twin"), "{}", report.notes[0]);
}

#[test]
fn absurd_requests_saturate_in_every_format() {
    let report = report([State::Owned, State::Owned, State::Unowned].map(|s| entry("a", s, u64::MAX)));
    assert_eq!(serde_json::to_value(&report).unwrap()["cpuMillis"]["total"], u64::MAX);
    page(&report, &mut Vec::new());
}

#[test]
fn a_hundred_thousand_objects_are_text_and_not_elements_in_the_page() {
    let report = report((0..100_000).map(|n| entry(&format!("app-{n}"), State::Unowned, n % 9)));
    let (mut html, mut csv) = (Vec::new(), Vec::new());
    page(&report, &mut html);
    spreadsheet::objects(&report, &mut csv).unwrap();
    let [html, csv] = [html, csv].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!((html.matches("\tunowned\t").count(), csv.lines().count()), (100_000, 100_001));
    assert!(html.matches('<').count() < 1000);
}

#[test]
fn coverage_is_compared_unrounded_and_nothing_never_passes() {
    let falls_short =
        |owned, total, least| shortfall(Share { total, owned, ..Share::default() }, percent(least).unwrap()).is_some();
    assert!(!falls_short(29, 100, "29") && !falls_short(999, 1000, "99.9%"));
    assert!(falls_short(9_999_999, 10_000_000, "100") && falls_short(0, 0, "0"));
    assert!(["", "101", "-1", "NaN", "most"].iter().all(|text| percent(text).is_err()));
}
