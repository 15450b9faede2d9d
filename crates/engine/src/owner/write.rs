//! The one or two patches that change a stored object.

use earmark_cluster::{Error, Form, Resource};
use earmark_core::owner::{self, Projection, ReadAs, Settings, Writes};

use super::{
    kinds::form_of,
    restart_guard::{HeldBack, RestartGuard},
};
use crate::{Component, Context};

#[derive(Clone, Copy)]
pub(super) struct Writer<'a> {
    pub context: &'a Context,
    /// Sends the second patch.
    pub follow_up: &'a Context,
    pub guard: &'a RestartGuard,
    pub settings: &'a Settings,
    pub resource: &'a Resource,
}

pub(super) enum Written {
    /// The object as it now is.
    Object(Projection),
    /// It is a dry run, or the object has gone.
    Nothing,
    HeldBack(HeldBack),
}

impl Writer<'_> {
    /// Makes `writes`, and then gives up the fields that this made Earmark the manager of. The object
    /// itself shows that the second patch is due, so a crash between the two loses nothing.
    pub async fn write(self, object: &Projection, writes: &Writes) -> Result<Written, Error> {
        let (record, form) = (&object.record, form_of(&self.resource.kind));
        let path = self.resource.object(&record.id.namespace, &record.id.name);
        // Without writes this patch changes nothing, and shows what the webhooks would make of the second.
        let patch = writes.merge_patch(record, &object.resource_version, &self.resource.api_version());
        if let Some(held_back) = self.guard.check(self.context, (self.resource, object), writes, &patch).await? {
            return Ok(Written::HeldBack(held_back));
        }
        let reply = if writes.is_empty() {
            self.context.api.get(&path, form).await?
        } else {
            self.context.patch(Component::Owners, &path, &patch, form).await?
        };
        let Some(reply) = reply else { return Ok(Written::Nothing) };
        let written = self.read(&reply, form)?;
        let release = written.record.holds_fields().then(|| owner::release_fields(self.settings, record, &reply));
        let Some(patch) = release.flatten() else { return Ok(Written::Object(written)) };
        match self.follow_up.patch(Component::Owners, &path, &patch, form).await? {
            Some(reply) => self.read(&reply, form).map(Written::Object),
            None => Ok(Written::Nothing),
        }
    }

    fn read(self, reply: &[u8], form: Form) -> Result<Projection, Error> {
        let read_as = ReadAs { kind: &self.resource.kind, namespace: None, whole: form == Form::Whole };
        Ok(Projection::parse(self.settings, read_as, &String::from_utf8_lossy(reply))?)
    }
}

/// The API server refuses any change of a role or binding to someone who lacks what it grants.
pub(super) fn is_escalation(error: &Error) -> bool {
    let message = error.to_string();
    error.is_forbidden()
        && message.contains("rbac.authorization.k8s.io")
        && (message.contains("attempting to grant") || message.contains("aggregationRule"))
}

/// The cause of a refusal in a sentence. An escalation's own message lists every missing right.
pub(super) fn describe_refusal(error: &Error) -> String {
    if is_escalation(error) {
        "not permitted: a role or binding can be patched only by an account that holds what it grants".into()
    } else if error.is_forbidden() {
        format!("not permitted: {error}")
    } else {
        error.to_string()
    }
}
