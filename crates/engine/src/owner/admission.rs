//! `/mutate-generic`.

use std::sync::Arc;

use earmark_core::{
    FIELD_MANAGER,
    kind::Kind,
    owner::{Admission, Object, Origin, known},
};
use earmark_webhook::{Handler, Operation, Request, Verdict};
use tokio::time::Instant;

use super::{Owners, driver::Patience, world::World};
use crate::Component;

/// Bounds the memory that a caller can have kept beyond its request.
const LARGEST_PRECEDENT: usize = 64 << 10;

impl Handler for Owners {
    type Object<'a> = Object<'a>;

    async fn review<'a>(&self, request: &Request<'a, Self::Object<'a>>, deadline: Instant) -> Verdict {
        let world = Arc::clone(&self.world.borrow());
        let Admission { patch, warnings, problems } = world.admit(request, deadline).await.unwrap_or_default();
        world.report(&problems);
        Verdict { patch, warnings }
    }
}

impl World {
    async fn admit(self: &Arc<Self>, request: &Request<'_, Object<'_>>, deadline: Instant) -> Option<Admission> {
        let settings = self.settings.load_full();
        let kind = Kind::new(&request.kind.group, &request.kind.kind);
        if !request.sub_resource.is_empty() || settings.skips_kind(&kind).is_some() {
            return None;
        }
        // A request about a namespace has that namespace as its own.
        let namespace = if kind == known::NAMESPACE { "" } else { &request.namespace };
        let origin = Origin { kind: &kind, namespace: Some(namespace), whole: true };
        let Some(object) = &request.object else {
            if request.operation != Operation::Other {
                self.context.report(Component::Owners, "UnreadableObject", "an object was admitted unread");
            }
            return None;
        };
        let patience = Patience::Until(deadline);
        let driven = match request.operation {
            Operation::Create => {
                let new = settings.project_object(origin, object, None);
                let (group, version) = (&request.kind.group, &request.kind.version);
                let api_version = if group.is_empty() { version.clone() } else { format!("{group}/{version}").into() };
                // Only objects whose names are yet to be generated can be alike.
                let may_have_siblings = request.name.is_empty() && request.size <= LARGEST_PRECEDENT;
                self.drive(patience, |view| {
                    if may_have_siblings {
                        self.precedents.lock().admit_create(&settings, view, &new, &api_version)
                    } else {
                        settings.admit_create(view, &new, &api_version)
                    }
                })
                .await
            }
            // Earmark's own patches are meant as they are.
            Operation::Update if request.field_manager() != FIELD_MANAGER => {
                let old = settings.project_object(origin, request.old_object.as_ref()?, None).record;
                let new = settings.project_object(origin, object, Some(&old));
                self.drive(patience, |view| settings.admit_update(view, &old, &new)).await
            }
            _ => return None,
        };
        Some(driven.value)
    }
}
