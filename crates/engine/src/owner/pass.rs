//! `backfill` and `remove`: a scan that writes.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use earmark_cluster::{Error, Resource};
use earmark_core::{
    Text,
    owner::{
        self, Decision, Kept, ObjectId, Occasion, Projection, Reason, Record, Removal, Settings, Skip, Unseen, Writes,
    },
};
use serde::Serialize;
use tokio::time::Instant;

use super::{
    fetch,
    kinds::form_of,
    restart_guard::{HeldBack, RestartGuard},
    scan::{Gap, OwnerScan, Visit},
    write::{Writer, Written, describe_refusal, is_escalation},
};
use crate::controller::scan;

/// Lists in the outcome stop here, so that memory does not grow with the cluster.
const MOST_LISTED: usize = 1000;
const SAMPLES: usize = 8;

#[derive(Clone, Debug)]
pub enum Task {
    /// Only counts the objects without a group.
    Count,
    Backfill,
    Remove(Removal),
}

/// Objects of one resource. The three kinds of write count objects, not labels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    pub total: u64,
    /// Without a group label before the pass.
    pub without_label: u64,
    pub added: u64,
    pub changed: u64,
    pub removed: u64,
    /// Whose labels were right, and whose ledger or field managers were not.
    pub recorded: u64,
    /// Roles and bindings that grant more than the caller has. Every run meets them, so they fail none.
    pub not_permitted: u64,
    pub failed: u64,
    /// Which another webhook would have changed in the same patch, and so restarted. They fail no run either.
    pub held_back: u64,
}

#[derive(Debug, Default, Serialize)]
pub struct Outcome {
    pub resources: BTreeMap<String, Tally>,
    pub failures: Vec<Gap>,
    /// Sources that were passed over, and labels that were left alone.
    pub notes: BTreeSet<String>,
    /// The first objects that lost their group.
    #[serde(skip)]
    stripped: Vec<(Resource, Arc<ObjectId>)>,
}

/// How far a pass has come.
pub trait Progress {
    fn begin(&self, resource: &Resource, of: usize);
    fn visited(&self);
}

/// One task, on every object of a scan.
pub struct Pass {
    scan: OwnerScan,
    settings: Arc<Settings>,
    task: Task,
    guard: RestartGuard,
}

/// What became of one object.
#[derive(Default)]
struct Visited {
    /// The first plan. After a conflict on the second patch there is less to do than there was.
    writes: Option<Writes>,
    notes: Vec<String>,
    /// The source that could not be read, if that left the object undecided.
    undecided: Option<String>,
    held_back: Option<HeldBack>,
}

impl Pass {
    pub fn new(scan: OwnerScan, task: Task) -> Self {
        Self { settings: scan.cache.settings.load_full(), scan, task, guard: RestartGuard::default() }
    }

    pub async fn run(&self, progress: &dyn Progress) -> Result<Outcome, Error> {
        let (outcome, with_copies) = (RefCell::new(Outcome::default()), RefCell::new(Vec::new()));
        let visit = async |Visit { resource, object, decision, .. }: Visit<'_>| {
            let (id, visited) = (Arc::clone(&object.record.id), RefCell::default());
            let is_unlabelled = object.record.marks.labels.get(&self.settings.group).is_none_or(Text::is_empty);
            if self.may_leave_copies(&object.record) {
                with_copies.borrow_mut().push((resource.clone(), Arc::clone(&id)));
            }
            let read_again = async || {
                let Some(object) = self.read(resource, &id).await? else { return Ok(None) };
                let decision = self.scan.resolve(&self.settings, &object).await;
                Ok(Some((object, decision)))
            };
            let write = async |(object, decision)| self.write(resource, &object, &decision, &visited).await;
            let result = scan::write((object, decision), read_again, write).await;
            let visited = if matches!(result, Ok(None)) { Visited::default() } else { visited.take() };
            self.count(&mut outcome.borrow_mut(), (resource, id), is_unlabelled, visited, result.as_ref().err());
            progress.visited();
        };
        let mut gaps = self.scan.run(|_| false, |resource, of| progress.begin(resource, of), visit).await?;
        for (resource, id) in with_copies.into_inner() {
            if let Err(error) = self.remove_copies(&resource, &id).await
                && gaps.len() < MOST_LISTED
            {
                gaps.push(Gap { subject: id.to_string(), cause: describe_refusal(&error) });
            }
        }
        let mut outcome = outcome.into_inner();
        gaps.append(&mut outcome.failures);
        outcome.failures = gaps;
        Ok(outcome)
    }

    async fn write(
        &self,
        resource: &Resource,
        object: &Projection,
        decision: &Decision,
        visited: &RefCell<Visited>,
    ) -> Result<(), Error> {
        let (settings, is_backfill) = (&*self.settings, matches!(self.task, Task::Backfill));
        let writes = match &self.task {
            Task::Count => return Ok(()),
            Task::Backfill => owner::plan(settings, &object.record, decision, Occasion::Reconcile),
            Task::Remove(removal) => removal.plan(settings, &object.record, decision),
        };
        let is_due = !writes.is_empty() || (is_backfill && decision.skip.is_none() && object.record.holds_fields());
        {
            let mut visited = visited.borrow_mut();
            let (unread, passed_over): (Vec<_>, Vec<_>) =
                decision.problems.iter().partition(|problem| problem.reason == Reason::UnreadableSource);
            let noted = passed_over.into_iter().filter(|_| is_backfill).chain(&writes.problems);
            visited.notes.extend(noted.map(|problem| problem.message.clone()));
            if let Some(Kept::Unseen(cause)) = decision.ownership.kept.filter(|_| is_backfill)
                && cause != Unseen::Unreadable
            {
                visited.notes.push(format!("at least one object keeps its owner, since {cause}"));
            }
            let is_undecided = decision.skip == Some(Skip::Unsure) || (is_backfill && decision.ownership.incomplete);
            visited.undecided = unread.first().filter(|_| is_undecided).map(|problem| problem.message.clone());
            if !is_due {
                return Ok(());
            }
            visited.writes.get_or_insert_with(|| writes.clone());
        }
        let context = &self.scan.cache.context;
        let writer =
            Writer { context, follow_up: &context.without_write_limit(), guard: &self.guard, settings, resource };
        if let Written::HeldBack(why) = writer.write(object, &writes).await? {
            visited.borrow_mut().held_back = Some(why);
        }
        Ok(())
    }

    fn may_leave_copies(&self, object: &Record) -> bool {
        let Task::Remove(removal) = &self.task else { return false };
        let is_of_group = |group| object.marks.labels.get(&self.settings.group) == Some(group);
        object.has_copied_annotations()
            && removal.group.as_ref().is_none_or(is_of_group)
            && !self.scan.cache.context.dry_run
    }

    /// A ReplicaSet's turn comes before its Deployment's, and until then the controller would put the copies back.
    async fn remove_copies(&self, resource: &Resource, id: &ObjectId) -> Result<(), Error> {
        const DEPLOYMENTS: Resource = Resource::namespaced("apps", "v1", "Deployment", "deployments");
        let (settings, context) = (&*self.settings, &self.scan.cache.context);
        let write = async |set: Projection| {
            let Some(controller) = set.record.controller().filter(|controller| controller.kind == DEPLOYMENTS.kind)
            else {
                return Ok(());
            };
            let deployment = self.read(&DEPLOYMENTS, controller).await?;
            let writes =
                deployment.map(|deployment| owner::plan_copy_removal(settings, &set.record, &deployment.record));
            let Some(writes) = writes.filter(|writes| !writes.is_empty()) else { return Ok(()) };
            Writer { context, follow_up: context, guard: &self.guard, settings, resource }
                .write(&set, &writes)
                .await
                .map(drop)
        };
        let Some(set) = self.read(resource, id).await? else { return Ok(()) };
        scan::write(set, async || self.read(resource, id).await, write).await.map(drop)
    }

    fn count(
        &self,
        outcome: &mut Outcome,
        (resource, id): (&Resource, Arc<ObjectId>),
        is_unlabelled: bool,
        Visited { writes, mut notes, undecided, held_back }: Visited,
        error: Option<&Error>,
    ) {
        let mut tally = Tally { total: 1, without_label: is_unlabelled.into(), ..Tally::default() };
        match (error.map(describe_refusal).or(undecided), writes) {
            (Some(cause), _) if error.is_some_and(is_escalation) => {
                tally.not_permitted = 1;
                notes.push(format!("{id}: {cause}"));
            }
            (Some(cause), _) => {
                tally.failed = 1;
                if outcome.failures.len() < MOST_LISTED {
                    outcome.failures.push(Gap { subject: id.to_string(), cause });
                }
            }
            (None, _) if let Some(why) = held_back => {
                tally.held_back = 1;
                notes.push(format!("{id}: {why}"));
            }
            (None, Some(writes)) => {
                tally.count(&writes);
                let loses_group =
                    writes.labels.iter().any(|change| change.key == self.settings.group && change.to.is_none());
                if loses_group && outcome.stripped.len() < SAMPLES {
                    outcome.stripped.push((resource.clone(), id));
                }
            }
            (None, None) => {}
        }
        let room = MOST_LISTED.saturating_sub(outcome.notes.len());
        outcome.notes.extend(notes.into_iter().take(room));
        *outcome.resources.entry(resource.to_string()).or_default() += tally;
    }

    async fn read(&self, resource: &Resource, id: &ObjectId) -> Result<Option<Projection>, Error> {
        fetch::read(&self.scan.cache.context.api, &self.settings, resource, id, form_of(&resource.kind)).await
    }

    /// An object that lost its group in this pass and gets one again `within` a while, which means
    /// that a server is running.
    pub(super) async fn relabelled(&self, outcome: &Outcome, within: Duration) -> Option<Arc<ObjectId>> {
        let deadline = Instant::now() + within;
        while !outcome.stripped.is_empty() && Instant::now() < deadline {
            tokio::time::sleep(within / 8).await;
            for (resource, id) in &outcome.stripped {
                let object = self.read(resource, id).await.ok().flatten();
                if object.is_some_and(|object| object.record.marks.labels.contains_key(&self.settings.group)) {
                    return Some(Arc::clone(id));
                }
            }
        }
        None
    }
}

impl Tally {
    fn count(&mut self, writes: &Writes) {
        let changes = || writes.labels.iter().chain(&writes.template);
        self.added = changes().any(|change| change.from.is_none()).into();
        self.changed = changes().any(|change| change.from.is_some() && change.to.is_some()).into();
        self.removed = changes().any(|change| change.to.is_none()).into();
        self.recorded = changes().next().is_none().into();
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.total += other.total;
        self.without_label += other.without_label;
        self.added += other.added;
        self.changed += other.changed;
        self.removed += other.removed;
        self.recorded += other.recorded;
        self.not_permitted += other.not_permitted;
        self.failed += other.failed;
        self.held_back += other.held_back;
    }
}
