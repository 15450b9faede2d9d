//! Which cloud resource an object stands for, and its tags. It needs no cloud credentials.

use earmark_cluster::{Api, Error, Form};
use earmark_core::ledger::Ledger;
use earmark_core::owner::ObjectId;
use earmark_core::plan::PUT_BACK;
use earmark_core::preview::Outline;
use earmark_core::tag::{Claimant, ClaimantRef, Provider, Settings, TagPlan};

use super::load_balancer;
use super::plan::plan_from_ledger;
use super::subject::Subject;

/// Gives `None` for a kind that has no tags.
pub(super) async fn explain(api: &Api, settings: &Settings, id: &ObjectId) -> Result<Option<Outline>, Error> {
    if let Some(kind) = load_balancer::exposure(&id.kind).filter(|_| settings.provider() != Provider::None) {
        return load_balancer::explain(api, settings, kind, id).await;
    }
    let Some(subject) = Subject::of(&id.kind) else { return Ok(None) };
    if settings.provider() == Provider::None {
        return Ok(Some(none("cloud.provider is none")));
    }
    match look_up(api, settings, subject, id).await {
        // Tenants may read their claims, and seldom the volumes. The rest of the explanation is still of use to them.
        Err(error) if error.is_forbidden() => Ok(Some(Outline::new(format!("Cloud tags are unknown: {error}")))),
        outline => outline.map(Some),
    }
}

async fn look_up(api: &Api, settings: &Settings, subject: Subject, id: &ObjectId) -> Result<Outline, Error> {
    let get_claimant = async |namespace: &str, name: &str| -> Result<Option<Claimant>, Error> {
        let Some(resource) = subject.claimants() else { return Ok(None) };
        let json = api.get(&resource.object(namespace, name), Form::Whole).await?;
        Ok(json.map(|json| subject.claimant(&mut serde_json::Deserializer::from_slice(&json), settings)).transpose()?)
    };
    let asked = if subject.is_claimed_by(&id.kind) { get_claimant(&id.namespace, &id.name).await? } else { None };
    if let Some(Err(skip)) = asked.as_ref().map(Claimant::check_bound) {
        return Ok(none(skip));
    }
    let name = asked.as_ref().map_or(&id.name, |asked| &asked.target);
    let Some(object) = subject.get(api, name, settings).await? else {
        return Ok(none(format!("the {} does not exist", subject.resource().kind.name)));
    };

    let peers = match object.identity() {
        Some(own) => subject.list(api, settings, |peer| peer.identity().as_ref() == Some(&own)).await?,
        None => Vec::new(),
    };
    let others = peers.iter().filter(|peer| peer.name != object.name && subject == Subject::Snapshot);
    let mut claimants = Vec::new();
    for named in others.chain(asked.is_none().then_some(&object)).filter_map(|object| object.claimant()) {
        claimants.extend(get_claimant(&named.namespace, &named.name).await?);
    }
    // The claimant that was asked about stands in for the one that the object names, so that a false claim shows as such.
    let find = |named: &ClaimantRef| match &asked {
        Some(asked) if object.claimant() == Some(named) => Some(asked),
        _ => {
            claimants.iter().find(|claimant| claimant.id.namespace == named.namespace && claimant.id.name == named.name)
        }
    };
    Ok(match object.resolve(find, &peers, settings) {
        Err(skip) => none(skip),
        Ok((resource, wanted)) => match plan_from_ledger(&object, &resource, &wanted, settings) {
            Err(newer) => none(newer),
            Ok((plan, ledger)) => {
                let heading = format!(
                    "Cloud tags of {resource}, by the ledger on {} {}",
                    subject.resource().kind.name,
                    object.name
                );
                tags(Outline::new(heading), plan, &ledger)
            }
        },
    })
}

pub(super) fn none(why: impl std::fmt::Display) -> Outline {
    Outline::new(format!("No cloud tags: {why}"))
}

fn tags(mut outline: Outline, plan: TagPlan, ledger: &Ledger) -> Outline {
    for (key, entry) in ledger.wrote.tags.iter() {
        let afterwards = entry.replaced.as_ref().map(|theirs| format!("; without that it is {theirs:?} again"));
        outline.say(format!("{key}={}, from {}{}", entry.value, entry.source, afterwards.unwrap_or_default()));
    }
    outline.is_pending = !plan.changes.is_empty();
    for change in &plan.changes {
        let (key, source) = (&change.key, &change.source);
        outline.say(match &change.to {
            None => format!("pending: remove {key}, which came from {source}"),
            Some(value) if source == PUT_BACK => format!("pending: put back {key}={value}"),
            Some(value) if change.from.is_some() || ledger.wrote.pending.contains_key(key) => {
                format!("pending: {key}={value}, from {source}")
            }
            Some(value) => format!(
                "wanted: {key}={value}, from {source} (not written yet, or someone else's tag, or there is no room: see the Events)"
            ),
        });
    }
    outline.children.extend(plan.notes.into_iter().map(Outline::new));
    outline
}
