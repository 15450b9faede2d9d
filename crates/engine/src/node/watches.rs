//! Feeds the rule store with one kind of rule.

use std::{convert::Infallible, sync::Arc};

use earmark_cluster::{Error, Resource, crd};
use earmark_core::node::{RuleId, RuleKind};

use super::{object::RuleObject, rules::RuleStore};
use crate::{
    Component, Context,
    controller::{
        crd::CrdState,
        custom::{self, CustomStore},
        notify::{Notice, Reason},
        store::Event,
    },
};

pub(super) async fn follow(context: &Context, rules: &RuleStore, kind: RuleKind) -> Infallible {
    custom::follow(context, &crd::resource(kind), &RulesOfKind { rules, kind }).await
}

struct RulesOfKind<'a> {
    rules: &'a RuleStore,
    kind: RuleKind,
}

impl CustomStore for RulesOfKind<'_> {
    type Object = Arc<RuleObject>;
    type Key = RuleId;
    const BY: Component = super::BY;

    fn read(&self, json: &str) -> serde_json::Result<Self::Object> {
        RuleObject::parse(self.kind, json)
    }

    fn unavailable(resource: &Resource, error: &Error) -> Notice {
        let message = format!("nothing is removed from nodes until {resource} can be watched: {error}");
        Notice::new(Self::BY, Reason::RulesUnavailable, message)
    }

    fn set_crd(&self, crd: CrdState) {
        self.rules.set_crd(self.kind, crd);
    }

    fn apply(&self, event: Event<Self::Object>) {
        self.rules.apply(self.kind, event);
    }

    fn departing(&self) -> Vec<RuleId> {
        self.rules.departing(self.kind)
    }

    fn dismiss(&self, departed: &[RuleId]) {
        self.rules.dismiss(self.kind, departed);
    }
}
