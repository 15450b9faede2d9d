//! `diff`: what the reconciler would do with one object, and what it would have to leave as it is.

use earmark_core::{
    Text,
    owner::{self, Kept, Occasion, Ownership, Projection, Reason, Settings, Skip, Writes},
    plan::{self, Change},
};

use super::{
    restart_guard::RestartGuard,
    scan::{OwnerScan, Visit},
};

#[derive(Default)]
pub struct Forecast {
    /// The changes of the object's labels that would be made.
    pub changes: Vec<Change>,
    /// The first label that would not follow its sources. The team comes before the labels that go with it.
    pub stay: Option<Stay>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stay {
    pub key: Text,
    pub value: Option<Text>,
    /// What it would be otherwise.
    pub wanted: Option<Text>,
    pub reason: StayReason,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error, strum::IntoStaticStr)]
pub enum StayReason {
    #[error("set by hand")]
    SetByHand,
    #[error("owners.sticky keeps it")]
    Sticky,
    #[error("it outlives its source, and only one that is as narrow replaces it")]
    Orphaned,
    #[error("its API group is not in owners.customResources, so nothing keeps its label true")]
    CustomResource,
    /// Only a patch as Earmark's own account would show whether the API server allows it.
    #[error("a role or binding, which changes only if Earmark holds all that it grants")]
    Role,
    #[error(transparent)]
    Unseen(owner::Unseen),
    #[error("held back: {0}")]
    HeldBack(String),
}

impl StayReason {
    /// The word in JSON.
    pub fn name(&self) -> &'static str {
        self.into()
    }
}

/// Makes the forecasts of one scan.
pub struct Forecaster<'a> {
    scan: &'a OwnerScan,
    guard: RestartGuard,
}

impl<'a> Forecaster<'a> {
    pub fn new(scan: &'a OwnerScan) -> Self {
        Self { scan, guard: RestartGuard::default() }
    }

    pub async fn forecast(&self, visit: &Visit<'_>) -> Forecast {
        let settings = &self.scan.cache.settings.load_full();
        let (record, ownership) = (&visit.object.record, &visit.decision.ownership);
        // A kind that is not labelled has nothing to change, and nothing to stay behind unless it was labelled once.
        let has_no_labels = visit.decision.skip == Some(Skip::KindNotLabelled)
            && !settings.managed().any(|key| record.marks.labels.contains_key(key));
        if !settings.config.enabled || visit.decision.skip == Some(Skip::Unsure) || has_no_labels {
            return Forecast::default();
        }
        let writes = owner::plan(settings, record, &visit.decision, Occasion::Reconcile);
        let refusal = self.refusal(settings, visit, &writes).await;
        let is_selected = writes.problems.iter().any(|problem| problem.reason == Reason::SelectorConflict);
        let changes = if refusal.is_some() { Vec::new() } else { writes.labels };
        let held_back =
            refusal.or(is_selected.then(|| StayReason::HeldBack("a selector would no longer match".into())));

        let labels = plan::apply(&record.marks.labels, &changes);
        let is_kept = ownership.kept.is_some() || !ownership.labels.by_hand.is_empty();
        let afresh = if is_kept { Some(self.afresh(settings, &visit.object).await) } else { None };
        let stay = settings.managed().find_map(|key| {
            let value = labels.get(key).filter(|value| !value.is_empty());
            let offered =
                afresh.as_ref().and_then(|afresh| afresh.value(key)).filter(|offered| Some(*offered) != value);
            let (wanted, reason) = if ownership.labels.by_hand.contains_key(key) {
                (instead_of_hand_set(settings, key, value, offered)?, StayReason::SetByHand)
            } else if ownership.value(key) != value {
                (ownership.value(key).cloned(), held_back.clone()?)
            } else if *key == settings.group {
                match ownership.kept? {
                    Kept::Orphaned => (Some(offered?.clone()), StayReason::Orphaned),
                    Kept::Sticky => (Some(offered?.clone()), StayReason::Sticky),
                    Kept::Unseen(cause) => (offered.cloned(), StayReason::Unseen(cause)),
                }
            } else {
                return None;
            };
            Some(Stay { key: key.clone(), value: value.cloned(), wanted, reason })
        });
        Forecast { changes, stay }
    }

    /// Why the reconciler would not send the patch at all, or might be refused.
    async fn refusal(&self, settings: &Settings, visit: &Visit<'_>, writes: &Writes) -> Option<StayReason> {
        let Visit { resource, object, decision, .. } = visit;
        let kind = &resource.kind;
        if decision.skip == Some(Skip::KindNotLabelled) {
            Some(StayReason::CustomResource)
        } else if let Some(skip) = decision.skip {
            Some(StayReason::HeldBack(skip.to_string()))
        } else if writes.labels.is_empty() {
            None
        } else if !settings.config.reconcile {
            Some(StayReason::HeldBack("owners.reconcile is false, so it waits for earmark backfill".into()))
        } else if kind.group == "rbac.authorization.k8s.io" {
            Some(StayReason::Role)
        } else {
            let patch = writes.merge_patch(&object.record, &object.resource_version, &resource.api_version());
            let held_back = self.guard.check(&self.scan.cache.context, (resource, object), writes, &patch).await;
            Some(StayReason::HeldBack(held_back.ok()??.cause()))
        }
    }

    /// What its sources would give the object if it had no labels and no ledger. The default speaks for no object.
    async fn afresh(&self, settings: &Settings, object: &Projection) -> Ownership {
        let mut bare = object.clone();
        bare.record = object.record.without_owner(settings);
        let ownership = self.scan.resolve(settings, &bare).await.ownership;
        if ownership.is_by_default(settings) { Ownership::default() } else { ownership }
    }
}

/// What would take the place of a label that someone set, if it is out of date. That is nothing for a dissolved team.
#[expect(clippy::option_option, reason = "a label that is up to date differs from one that nothing replaces")]
fn instead_of_hand_set(
    settings: &Settings,
    key: &Text,
    value: Option<&Text>,
    offered: Option<&Text>,
) -> Option<Option<Text>> {
    match (offered, value.filter(|_| *key == settings.group)) {
        (Some(offered), _) => Some(Some(offered.clone())),
        (None, Some(team)) if settings.team_name(team) != *team => Some(Some(settings.team_name(team))),
        (None, Some(team)) if !settings.is_valid_group(team) => Some(None),
        _ => None,
    }
}
