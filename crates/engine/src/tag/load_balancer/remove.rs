//! Takes the claimed tags off every load balancer that the cloud shows to be an object's own.

use earmark_core::Text;
use earmark_core::preview::{Preview, Target};
use earmark_core::tag::{Attribution, ExposedObject, Wanted};
use futures::{StreamExt, stream};

use super::{inventory::Listing, write::Tagging};
use crate::controller::{reconcile::WriteFailure, scan};
use crate::tag::{reconcile::AT_ONCE, remove::ATTEMPTS, write::Outcome, write::Writer};

/// Works on the objects in `namespaces`, or on all if there are none. Each failure is in its preview.
pub(in crate::tag) async fn remove(writer: &Writer<'_>, namespaces: &[Text]) -> Vec<Preview> {
    let (mut objects, mut previews) = (Vec::new(), Vec::new());
    let failed = |kind: &str, error: String| Preview { error: Some(error), ..Preview::new(kind, "", "") };
    let is_chosen = |object: &ExposedObject| {
        !object.hints.addresses.is_empty() && (namespaces.is_empty() || namespaces.contains(&object.namespace))
    };
    for kind in super::tagged(writer.settings) {
        let read = |json: &str| Ok(Some(super::read(kind, json.as_bytes(), writer.settings)?).filter(is_chosen));
        let query = super::query(kind);
        match scan::collect(&writer.context.api, &query, read).await {
            Ok(chosen) => objects.extend(chosen),
            Err(error) => {
                previews.push(failed(&query.resource.kind.name, format!("cannot list {}: {error}", query.resource)))
            }
        }
    }
    if objects.is_empty() {
        return previews;
    }
    match Listing::fetch(&writer.cloud).await {
        Ok(listing) => {
            let removals = stream::iter(&objects).map(|object| clear(writer, &listing, object)).buffered(AT_ONCE);
            previews.extend(removals.concat().await);
        }
        Err(error) => previews.push(failed("Service", format!("the load balancers cannot be listed: {error}"))),
    }
    previews
}

/// Gives a preview for each of the object's load balancers that there is something to say of.
async fn clear(writer: &Writer<'_>, listing: &Listing, object: &ExposedObject) -> Vec<Preview> {
    let blank = Preview::new(&super::resource(object.kind).kind.name, &object.namespace, &object.name);
    if let Err(skip) = object.wanted(writer.settings) {
        return vec![Preview { notes: vec![format!("its tags stay, as {skip}")], ..blank }];
    }
    let (wanted, mut previews) = (&Wanted::nothing(writer.settings), Vec::new());
    for load_balancer in &listing.candidates(object, writer.settings.provider()) {
        let (resource, mut preview) = (&load_balancer.resource, blank.clone());
        let tagging = Tagging { object, load_balancer, wanted, is_listing_fresh: true, is_paused: false };
        for _ in 0..ATTEMPTS {
            let outcome = match tagging.run(writer).await {
                Ok((Attribution::LeftAlone(why), outcome)) => {
                    preview.notes.push(format!("{resource} is left alone: {why}"));
                    outcome
                }
                Ok((_, outcome)) => outcome,
                Err(error) => Outcome { error: Some(error.into()), ..Outcome::default() },
            };
            preview.record(Target::Tag, &outcome.changes);
            preview.error = outcome.error.as_ref().map(|error| format!("{resource}: {error}"));
            if outcome.error.as_ref().map(WriteFailure::from) != Some(WriteFailure::Conflict) {
                break;
            }
        }
        if preview != blank {
            previews.push(preview);
        }
    }
    previews
}
