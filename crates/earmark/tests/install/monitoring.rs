//! The dashboard, the alerts and their page name what Earmark really exports.

use std::collections::BTreeSet;
use std::time::Duration;

use earmark_engine::controller::notify::Reason;
use earmark_engine::{Component, Metrics};
use xtask::workspace::root;

/// A scrape in which every metric has a series. A running server leaves out those that have counted nothing yet.
fn scrape() -> String {
    let metrics = Metrics::default();
    metrics.admission(Component::Owners, "patched", Duration::ZERO);
    metrics.write(Component::Owners, "written");
    metrics.error(Component::Owners, Reason::WatchFailed);
    metrics.cloud_call("CreateTags", "ok");
    metrics.count_objects([(("Pod".into(), "retail".into()), 1)]);
    metrics.queue_depth(Component::Owners).set(1);
    metrics.unverified(Component::Owners).set(1);
    metrics.encode()
}

fn read(file: &str) -> String {
    std::fs::read_to_string(root().join(file)).unwrap()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn metric_names(text: &str) -> BTreeSet<&str> {
    words(text).filter(|word| word.starts_with("earmark_")).collect()
}

#[test]
fn every_query_names_real_series_and_groups_them_by_real_labels() {
    let scrape = scrape();
    for file in ["charts/earmark/files/dashboard.json", "charts/earmark/files/alerts.yaml"] {
        let text = read(file);
        assert!(!metric_names(&text).is_empty());
        for line in text.lines() {
            for name in metric_names(line) {
                let series =
                    scrape.lines().find(|series| !series.starts_with('#') && words(series).next() == Some(name));
                let series = series.unwrap_or_else(|| panic!("{file} names {name}, which is not exported"));
                let groupings = line.split(" by (").skip(1).filter_map(|rest| rest.split(')').next());
                for label in groupings.flat_map(words) {
                    assert!(series.contains(&format!("{label}=")), "{file} groups {series} by {label}");
                }
            }
        }
    }
}

#[test]
fn the_page_on_monitoring_lists_every_metric_and_every_alert() {
    let (scrape, page) = (scrape(), read("docs/monitoring.md"));
    let families = scrape.lines().filter(|line| line.starts_with("# TYPE")).flat_map(metric_names);
    let listed: BTreeSet<_> = metric_names(&page).iter().map(|name| name.trim_end_matches("_total")).collect();
    assert_eq!(listed, families.collect());
    for alert in
        read("charts/earmark/files/alerts.yaml").split("- alert: ").skip(1).filter_map(|rest| words(rest).next())
    {
        assert!(page.contains(&format!("| `{alert}` |")), "{alert}");
    }
}
