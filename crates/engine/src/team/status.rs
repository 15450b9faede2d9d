//! The leader's writes to the Teams: their status, and an Event for each problem.

use std::sync::Arc;

use earmark_cluster::Involved;
use earmark_core::{
    owner::Settings,
    team::{Problem, Reason},
};
use serde_json::{Value, json};

use super::{BY, TEAMS, object::TeamObject, observations::Observed};
use crate::{
    Context,
    controller::{
        notify::{self, Notice},
        ready::{self, Ready},
        status::Round,
    },
};

/// One look at every Team.
pub(super) struct Look<'a> {
    pub context: &'a Context,
    pub settings: &'a Settings,
    pub observed: Observed,
    /// Whether the Teams are still those that this leader began with.
    pub is_unchanged: bool,
}

impl Look<'_> {
    pub async fn run(&self, round: &mut Round<'_>, objects: &[Arc<TeamObject>]) {
        for object in objects {
            self.report(round, object).await;
            if round.was_refused() {
                return;
            }
        }
    }

    async fn report(&self, round: &mut Round<'_>, object: &TeamObject) {
        let (metadata, problems) = (&object.metadata, self.problems(object));
        let status = self.status(object, &problems);
        if status != object.status {
            let (what, path) =
                (format!("the status of Team {}", metadata.name), TEAMS.object("", &metadata.name) + "/status");
            round.write(&what, &path, &metadata.resource_version, json!({"status": status})).await;
        }
        if problems.is_empty() {
            self.context.notifier.resolved(&metadata.uid);
        }
        let involved = Involved::new(&TEAMS, "", &metadata.name, &metadata.uid);
        for Problem { reason, message } in problems.into_iter().take(ready::MOST_MESSAGES) {
            let notice = Notice::new(BY, notify::Reason::Team(reason), message).about(&metadata.uid).lasting();
            self.context.notifier.warn(&involved, &notice).await;
        }
    }

    /// The problems of the gravest kind that the Team has.
    fn problems(&self, object: &TeamObject) -> Vec<Problem> {
        if !object.faults().is_empty() {
            return object.faults().to_vec();
        }
        let name = &object.metadata.name;
        let conflicts = [&self.observed.over_objects, &self.observed.over_nodes].into_iter().flatten().flatten();
        let conflicts = conflicts.filter(|(team, _)| team == name);
        let mut problems = self.settings.teams.problems(name).to_vec();
        problems.extend(conflicts.map(|(_, message)| Problem::new(Reason::Conflict, message)));
        let gravest = problems.iter().map(|problem| problem.reason).min();
        problems.retain(|problem| Some(problem.reason) == gravest);
        problems
    }

    fn status(&self, object: &TeamObject, problems: &[Problem]) -> Value {
        let mut messages: Vec<_> = problems.iter().map(|problem| problem.message.clone()).collect();
        messages.extend(match object.valid() {
            Some(_) if !object.faults().is_empty() => Some("its last valid version stays in force".to_owned()),
            Some(team) if problems.is_empty() => self.settings.unwritten_labels(team),
            _ => None,
        });
        let remarks = self.observed.remarks.iter().flatten().filter(|(team, _)| *team == object.metadata.name);
        if problems.is_empty() {
            messages.extend(remarks.map(|(_, remark)| remark.clone()));
        }
        let fault = problems.first().map(|problem| problem.reason.name());
        let mut status = object.status.clone();
        if !self.may_miss_a_conflict(object) {
            Ready { generation: object.metadata.generation, fault, messages }.write(&mut status, &ready::now());
        }
        if let Some(workloads) = &self.observed.workloads {
            status["workloads"] = workloads.get(&object.metadata.name).copied().unwrap_or(0).into();
        }
        if let Some(team) = object.valid() {
            status["lastValidSpec"] = json!(team.spec).to_string().into();
        }
        status
    }

    /// A new leader has yet to find the conflicts and remarks that the last one reported, and must not call them ended meanwhile.
    fn may_miss_a_conflict(&self, object: &TeamObject) -> bool {
        let Observed { over_objects, over_nodes, .. } = &self.observed;
        let condition = &object.status["conditions"][0];
        (over_objects.is_none() || over_nodes.is_none())
            && self.is_unchanged
            && object.status["observedGeneration"] == object.metadata.generation
            && (condition["reason"] == Reason::Conflict.name()
                || (over_objects.is_none() && condition["status"] == "True" && condition["message"] != ""))
    }
}
