//! The leader's writes to the rules themselves: statuses, Events, and the end of an old finalizer.

use std::{collections::HashSet, convert::Infallible, sync::Arc, time::Duration};

use earmark_cluster::Form;
use earmark_core::{
    Text,
    node::{Finding, RuleKind},
};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{
    BY,
    catalog::{Catalog, Entry},
    fleet::{Fleet, Tally},
    object::OLD_FINALIZER,
    status::status,
};
use crate::Context;

/// While a fleet scales, each rule's status is written no more often than this.
const PAUSE: Duration = Duration::from_millis(500);
const AFTER_FAILURE: Duration = Duration::from_secs(5);

/// A fault that names its node, such as a refusal, may be a different one on each of thousands.
const MOST_EVENTS: usize = 10;

pub(super) async fn run(context: &Context, catalog: &Catalog, fleet: &Mutex<Fleet>) -> Infallible {
    let mut told = HashSet::new();
    loop {
        let (entries, rules) = catalog.entries();
        let tallies = {
            let fleet = fleet.lock();
            let is_current = fleet.assessed_by.as_ref().is_some_and(|by| Arc::ptr_eq(by, &rules));
            (fleet.is_listed && is_current).then(|| fleet.tally())
        };
        let is_counted = tallies.is_some();
        let mut tallies = tallies.unwrap_or_default();
        let mut is_done = true;
        let mut faults = Vec::new();
        for entry in &entries {
            if entry.object.is_being_deleted() {
                is_done &= clear_finalizer(context, entry).await;
                continue;
            }
            let tally = tallies.remove(&entry.id).unwrap_or_default();
            let findings = findings(entry, &tally);
            if is_counted && entry.id.kind == RuleKind::NodeLabelRule {
                let located: Vec<_> = findings.iter().map(|(_, located)| located.clone()).collect();
                is_done &= write_status(context, entry, tally.matched, &located).await;
            }
            faults.extend(findings.into_iter().take(MOST_EVENTS).map(|finding| (entry, finding)));
        }
        tell(context, faults, &mut told, is_counted).await;

        if is_done {
            tokio::time::sleep(PAUSE).await;
            catalog.touched.notified().await;
        } else {
            tokio::time::sleep(AFTER_FAILURE).await;
        }
    }
}

/// Each finding as it is, and with the nodes that it concerns. The gravest is first.
fn findings(entry: &Entry, tally: &Tally) -> Vec<(Finding, Finding)> {
    let everywhere = entry.findings.iter().map(|finding| (finding.clone(), finding.clone()));
    let somewhere = tally.findings.iter().map(|(finding, (first, count))| {
        let others = if *count > 1 { format!(" and {} more", count - 1) } else { String::new() };
        let message = format!("{} (on node {first}{others})", finding.message);
        (finding.clone(), Finding { fault: finding.fault, message })
    });
    let mut findings: Vec<_> = everywhere.chain(somewhere).collect();
    findings.sort();
    findings
}

/// One Event for each fault, however the nodes that it concerns come and go.
async fn tell(
    context: &Context,
    faults: Vec<(&Entry, (Finding, Finding))>,
    told: &mut HashSet<(Text, Finding)>,
    is_complete: bool,
) {
    let mut present = HashSet::new();
    for (entry, (finding, located)) in faults {
        let fault = (entry.object.metadata.uid.clone(), finding);
        if told.insert(fault.clone()) {
            let involved = entry.object.involved(entry.id.kind);
            context.warn(BY, &involved, located.fault.reason(), &located.message).await;
        }
        present.insert(fault);
    }
    if is_complete {
        *told = present;
    }
}

async fn write_status(context: &Context, entry: &Entry, matched: usize, findings: &[Finding]) -> bool {
    let object = &entry.object;
    let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
    let status = status(&object.status, object.metadata.generation, matched, findings, &now);
    status == object.status || write(context, entry, "/status", json!({"status": status})).await
}

async fn clear_finalizer(context: &Context, entry: &Entry) -> bool {
    let finalizers = &entry.object.metadata.finalizers;
    let others: Vec<_> = finalizers.iter().filter(|name| *name != OLD_FINALIZER).collect();
    others.len() == finalizers.len() || write(context, entry, "", json!({"metadata": {"finalizers": others}})).await
}

/// False if it needs another try. After a conflict the watch brings the newer object, and with it another round.
async fn write(context: &Context, entry: &Entry, subresource: &str, mut patch: Value) -> bool {
    patch["metadata"]["resourceVersion"] = entry.object.metadata.resource_version.as_str().into();
    let path = entry.object.path(entry.id.kind) + subresource;
    match context.patch(BY, &path, &patch, Form::Metadata).await {
        Err(error) if !error.is_conflict() && !error.is_not_found() => {
            context.report(BY, "RuleNotUpdated", &format!("cannot update {}: {error}", entry.id));
            false
        }
        _ => true,
    }
}
