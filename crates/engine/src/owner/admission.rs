//! `/mutate-generic`.

use std::sync::Arc;

use earmark_core::{
    FIELD_MANAGER,
    kind::Kind,
    owner::{self, Admission, Object, Projection, ReadAs, Skip, well_known},
};
use earmark_webhook::{Handler, Operation, Request, Verdict};
use tokio::time::Instant;

use super::{
    cache::Cache,
    controller::OwnerController,
    view::{self, Purpose},
};
use crate::{
    Component,
    controller::notify::{Notice, Reason},
};

impl Handler for OwnerController {
    type Object<'a> = Object<'a>;

    async fn review<'a>(&self, request: &Request<'a, Self::Object<'a>>, deadline: Instant) -> Verdict {
        let cache = self.cache();
        let Admission { patch, warnings, problems } = admit(&cache, request, deadline).await.unwrap_or_default();
        cache.log(&problems);
        Verdict { patch, warnings }
    }
}

async fn admit(cache: &Arc<Cache>, request: &Request<'_, Object<'_>>, deadline: Instant) -> Option<Admission> {
    let settings = cache.settings.load_full();
    let kind = Kind::new(&request.kind.group, &request.kind.kind);
    if !request.sub_resource.is_empty() || Skip::of_kind(&settings, &kind).is_some() {
        return None;
    }
    // A request about a namespace has that namespace as its own.
    let namespace = if kind == well_known::NAMESPACE { "" } else { &request.namespace };
    let read_as = ReadAs { kind: &kind, namespace: Some(namespace), whole: true };
    let Some(object) = &request.object else {
        if request.operation != Operation::Other {
            let notice = Notice::new(Component::Owners, Reason::UnreadableObject, "an object was admitted unread");
            cache.context.notifier.log(&notice);
        }
        return None;
    };
    let purpose = Purpose::Admission { deadline };
    let resolved = match request.operation {
        Operation::Create => {
            let new = Projection::new(&settings, read_as, object, None);
            let (group, version) = (&request.kind.group, &request.kind.version);
            let api_version = if group.is_empty() { version.clone() } else { format!("{group}/{version}").into() };
            view::resolve(cache, purpose, |view| owner::admit_create(&settings, view, &new, &api_version)).await
        }
        // Earmark's own patches are meant as they are.
        Operation::Update if request.field_manager() != FIELD_MANAGER => {
            let old = Projection::new(&settings, read_as, request.old_object.as_ref()?, None).record;
            let new = Projection::new(&settings, read_as, object, Some(&old));
            view::resolve(cache, purpose, |view| owner::admit_update(&settings, view, &old, &new)).await
        }
        _ => return None,
    };
    Some(resolved.value)
}
