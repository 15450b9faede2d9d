//! Takes back every tag that a ledger records, and those that are claimed on load balancers.

use earmark_core::preview::{Preview, Target};
use earmark_core::tag::{BackedObject, Settings, Wanted};
use earmark_core::{IGNORE_ANNOTATION, Text};
use futures::{StreamExt, stream};

use super::reconcile::AT_ONCE;
use super::subject::Subject;
use super::write::{Tagging, Writer};
use crate::{Context, controller::reconcile::WriteFailure};

pub(super) const ATTEMPTS: usize = 4;

/// Removes Earmark's tags and their ledgers: from the resources of objects in `namespaces`, or, if there
/// are none, from all. Each failure is in its preview, and the rest is done.
pub(super) async fn remove(context: &Context, settings: &Settings, namespaces: &[Text]) -> Vec<Preview> {
    let writer = super::connect(context, settings).map(|cloud| Writer { context, settings, cloud });
    let chosen = |object: &BackedObject| {
        object.ledger.is_some()
            && (namespaces.is_empty() || object.claimant().is_some_and(|claim| namespaces.contains(&claim.namespace)))
    };
    let mut previews = Vec::new();
    for subject in Subject::ALL.into_iter().filter(|subject| namespaces.is_empty() || subject.claimants().is_some()) {
        match subject.list(&context.api, settings, chosen).await {
            Ok(objects) => {
                let removals = stream::iter(objects).map(|object| clear(writer.as_ref(), subject, object));
                previews.extend(removals.buffered(AT_ONCE).collect::<Vec<_>>().await);
            }
            // A role that was never meant to tag these need not list them.
            Err(error) if error.is_forbidden() && !subject.is_on(settings) => {}
            // The cluster has no CRDs for snapshots.
            Err(error) if error.is_not_found() => {}
            Err(error) => {
                let resource = subject.resource();
                let error = Some(format!("cannot list {resource}: {error}"));
                previews.push(Preview { error, ..Preview::new(&resource.kind.name, "", "") });
            }
        }
    }
    if let Some(writer) = &writer {
        previews.extend(super::load_balancer::remove(writer, namespaces).await);
    }
    previews
}

async fn clear(writer: Option<&Writer<'_>>, subject: Subject, object: BackedObject) -> Preview {
    let mut preview = Preview::new(&subject.resource().kind.name, "", &object.name);
    match (writer, object.resource.clone()) {
        _ if object.ignored => preview.notes.push(format!("its tags stay, as it has {IGNORE_ANNOTATION}")),
        (None, _) => preview.error = Some("it has tags, and cloud.provider is none: pass the server's --config".into()),
        (_, Err(skip)) => preview.error = Some(format!("its tags cannot be removed: {skip}")),
        (Some(writer), Ok(resource)) => {
            let nothing = Wanted::nothing(writer.settings).for_resource(&resource);
            let wanted = if subject == Subject::Node { nothing.on_node() } else { nothing };
            let mut tagging = Tagging { subject, object, resource, wanted, expects_stragglers: false };
            for _ in 0..ATTEMPTS {
                let outcome = writer.run(&mut tagging).await;
                preview.record(Target::Tag, &outcome.changes);
                preview.notes = outcome.notes.unwrap_or_default();
                preview.error = outcome.error.as_ref().map(|error| format!("{}: {error}", tagging.resource));
                if outcome.error.as_ref().map(WriteFailure::from) != Some(WriteFailure::Conflict) {
                    break;
                }
            }
        }
    }
    preview
}
