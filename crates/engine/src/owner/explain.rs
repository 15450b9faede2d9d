//! `explain`: one resolution with its trace, on facts that are read as they are needed.

use std::sync::Arc;

use earmark_cluster::{Error, Form};
use earmark_core::{
    owner::{self, Occasion, Reason, ResolveOptions, Settings, Skip},
    team,
};
use serde_json::Value;

use super::{
    cache::{Cache, Watched},
    fetch, obstacle,
    restart_guard::RestartGuard,
    view::{self, Purpose},
};
use crate::{
    Context,
    controller::{
        job::{Explanation, Question},
        obstacle::Obstacle,
    },
};

const READS_PER_SECOND: u32 = 100;

pub(super) async fn explain(
    context: &Context,
    settings: &Settings,
    question: &Question,
    explanation: &mut Explanation,
) -> Result<(), Error> {
    let Question { resource, id, .. } = question;
    let Some(object) = fetch::read(&context.api, settings, resource, id, Form::Whole).await? else { return Ok(()) };
    let cache = Cache::new(context.clone(), Arc::new(settings.clone()), Watched::Nowhere, READS_PER_SECOND);
    let (record, options) =
        (object.record.clone(), ResolveOptions { is_new: false, with_trace: true, with_claims: true });
    let decision =
        view::resolve(&cache, Purpose::Survey, |view| owner::resolve(settings, view, &record, options)).await.value;
    let pending = owner::plan(settings, &record, &decision, Occasion::Reconcile);

    let ownership = &decision.ownership;
    let (group, service) = (ownership.group(settings).cloned(), ownership.value(&settings.service).cloned());
    let source = ownership.source(settings);
    let is_unowned =
        group.is_none() && !ownership.incomplete && matches!(decision.skip, None | Some(Skip::KindNotLabelled));
    let fix = if is_unowned {
        Some(owner::smallest_fix(settings, ownership.top.as_ref().unwrap_or(&record)))
    } else {
        owner::fix_for_team(settings, &record, ownership)
    };

    let mut trace = ownership.trace.clone().unwrap_or_default();
    trace.text = match (&group, &source) {
        (Some(group), Some(source)) => {
            let service = service.as_ref().map(|service| format!(", service {service}")).unwrap_or_default();
            format!(
                "{id} belongs to {group}{service} ({source}{})",
                if ownership.is_orphaned() { ", orphaned" } else { "" }
            )
        }
        _ if ownership.incomplete => format!("{id} has no owner that could be found"),
        _ => format!("{id} has no owner"),
    };
    if let Some(skip) = decision.skip {
        trace.say(format!("Earmark leaves it as it is: {skip}"));
    }
    if decision.skip == Some(Skip::KindNotLabelled) && !ownership.labels.ours.is_empty() {
        trace.say(
            "nothing keeps true the labels that Earmark once wrote on it: `earmark remove --stale` takes them off",
        );
    }
    if id.kind == team::KIND {
        let stored: Value = context.api.get_as(&resource.object("", &id.name)).await?.unwrap_or_default();
        if let Some(message) = stored["status"]["conditions"][0]["message"].as_str().filter(|text| !text.is_empty()) {
            trace.say(format!("its status says: {message}"));
        }
    }
    let problems = decision.problems.iter().chain(&pending.problems);
    for problem in problems.filter(|problem| problem.reason != Reason::NotLabelled) {
        trace.say(format!("problem: {}", problem.message));
    }
    for change in &pending.labels {
        trace.say(format!("pending: {change}"));
    }
    if pending.are_a_loss(settings, &object.record, &decision) && !settings.grace.is_zero() {
        trace.say(format!("the server waits {} before it writes this, as owners.grace says", settings.config.grace));
    }
    if !pending.is_empty() {
        let patch = pending.merge_patch(&object.record, &object.resource_version, &resource.api_version());
        let held_back = RestartGuard::default().check(context, (resource, &object), &pending, &patch).await?;
        trace.is_pending = !pending.labels.is_empty() || held_back.is_some();
        explanation.obstacle = match held_back {
            Some(held_back) => Some(Obstacle::new(
                format!("it is {held_back}"),
                "roll it out when a restart suits you, or exempt the field manager `earmark` from that policy",
            )),
            None if trace.is_pending => obstacle::find(context, settings, question).await,
            None => None,
        };
    }
    if let Some(fix) = &fix {
        let place =
            ownership.top.as_ref().filter(|_| is_unowned).map(|top| format!(" for {}", top.id)).unwrap_or_default();
        trace.say(format!("fix{place}: {fix}"));
    }
    (explanation.group, explanation.service, explanation.source, explanation.fix) = (group, service, source, fix);
    (explanation.orphaned, explanation.pending) = (ownership.is_orphaned(), pending.preview(&record).writes);
    explanation.trace.push(trace);
    Ok(())
}
