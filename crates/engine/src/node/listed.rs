//! A cluster's rule objects, as a command reads them once.

use std::collections::BTreeMap;

use earmark_cluster::{Error, Form, Query, Resource, crd};
use earmark_core::node::{Crds, Listing, RuleId, RuleKind};

use super::object::{RuleObject, Spec};
use crate::{
    Context,
    controller::{
        crd::{Crd, CrdState},
        roster::Deletable,
        scan,
    },
};

pub(super) struct Listed {
    pub specs: BTreeMap<RuleId, Spec>,
    /// By [`RuleKind`].
    pub listings: [Listing; RuleKind::ALL.len()],
    pub crds: Crds,
    /// Why each kind that is unfinished could not be listed.
    pub failures: Vec<(Resource, Error)>,
}

pub(super) async fn list(context: &Context) -> Result<Listed, Error> {
    let mut listed = Listed {
        specs: BTreeMap::new(),
        listings: RuleKind::ALL.map(|_| Listing::Absent),
        crds: Crds::default(),
        failures: Vec::new(),
    };
    for kind in RuleKind::OBJECTS {
        let resource = crd::resource(kind);
        let CrdState::Installed(uid) = Crd::of(context, &resource).state().await? else { continue };
        listed.crds.uids.insert(kind, uid);
        let query = Query::all(resource.clone(), Form::Whole);
        let objects = scan::collect(&context.api, &query, |json| RuleObject::parse(kind, json).map(Some)).await;
        listed.listings[kind as usize] = match objects {
            Ok(objects) => {
                let live = objects.into_iter().filter(|object| !object.is_being_deleted());
                listed.specs.extend(live.map(|object| (object.id.clone(), object.spec.clone())));
                Listing::Complete
            }
            Err(error) => {
                listed.failures.push((resource, error));
                Listing::Unfinished
            }
        };
    }
    Ok(listed)
}
