//! EC2's Query API.

use std::collections::HashMap;

use earmark_core::{Map, tag::kind::Ec2Describe};
use serde::Deserialize;

use super::query::{ErrorBody, QueryApi, xml};
use super::session::Service;
use super::{Aws, error_kind};
use crate::transport::{MOST_PAGES, Operation, Refusal, Reply};
use crate::{Edit, Error, ErrorKind};

/// The most values that a filter takes.
pub(super) const MOST_IDS: usize = 200;

const EC2: QueryApi =
    QueryApi { service: Service { name: "ec2", variable: "AWS_ENDPOINT_URL_EC2", refusal }, version: "2016-11-15" };
const CREATE: Operation = Operation { name: "CreateTags", permission: "ec2:CreateTags", writes: true };
const DELETE: Operation = Operation { name: "DeleteTags", permission: "ec2:DeleteTags", writes: true };

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Page {
    volume_set: Set<Tagged>,
    snapshot_set: Set<Snapshot>,
    reservation_set: Set<Reservation>,
    next_token: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Set<T: Default> {
    item: Vec<T>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reservation {
    instances_set: Set<Tagged>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Tagged {
    #[serde(rename = "volumeId", alias = "instanceId")]
    id: String,
    tag_set: Set<Tag>,
}

/// A snapshot also names its volume, and a volume its snapshot.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Snapshot {
    #[serde(rename = "snapshotId")]
    id: String,
    tag_set: Set<Tag>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tag {
    key: String,
    value: String,
}

impl Aws {
    pub(super) async fn describe(
        &self,
        call: &Ec2Describe,
        mut ids: Vec<String>,
    ) -> Result<HashMap<String, Map>, Error> {
        let mut found = self.list(call, &ids, false).await?;
        ids.retain(|id| !found.contains_key(id));
        // An account may hide what EKS Auto Mode manages. Asking for it is recent, and an endpoint that
        // does not know the parameter must not fail the others, so it is a call of its own. Snapshots lack it.
        if !ids.is_empty() && !call.has_public {
            match self.list(call, &ids, true).await {
                Err(error) if error.kind == ErrorKind::Rejected => {}
                managed => found.extend(managed?),
            }
        }
        Ok(found)
    }

    /// Asks with a filter, because in a list of IDs one that is missing fails them all.
    async fn list(&self, call: &Ec2Describe, ids: &[String], managed: bool) -> Result<HashMap<String, Map>, Error> {
        let operation = Operation { name: call.action, permission: call.permission, writes: false };
        let mut found = HashMap::new();
        let mut token = None;
        for _ in 0..MOST_PAGES {
            let fixed = [("Filter.1.Name".into(), call.filter), ("MaxResults".into(), "500")];
            let managed = managed.then(|| ("IncludeManagedResources".into(), "true"));
            let own = call.has_public.then(|| ("Owner.1".into(), "self"));
            let values = ids.iter().zip(1..).map(|(id, n)| (format!("Filter.1.Value.{n}"), id.as_str()));
            let next = token.as_deref().map(|token| ("NextToken".into(), token));
            let parameters = fixed.into_iter().chain(managed).chain(own).chain(values).chain(next).collect();
            let page: Page = xml(&EC2.call(self, operation, parameters).await?)?;
            let instances =
                page.reservation_set.item.into_iter().flat_map(|reservation| reservation.instances_set.item);
            let snapshots = page.snapshot_set.item.into_iter().map(|Snapshot { id, tag_set }| Tagged { id, tag_set });
            for Tagged { id, tag_set } in page.volume_set.item.into_iter().chain(instances).chain(snapshots) {
                found.insert(id, earmark_core::map(tag_set.item.iter().map(|tag| (&tag.key, &tag.value))));
            }
            if page.next_token.is_empty() {
                return Ok(found);
            }
            token = Some(page.next_token);
        }
        Err(operation.endless())
    }

    /// A removal gives the value too, even an empty one: without it the tag goes whatever its value.
    pub(super) async fn edit_ec2_tags(&self, id: &str, edit: Edit<'_>) -> Result<(), Error> {
        let (operation, tags) = match edit {
            Edit::Set(tags) => (CREATE, tags),
            Edit::Remove(tags) => (DELETE, tags),
        };
        let mut parameters = vec![("ResourceId.1".into(), id)];
        for ((key, value), n) in tags.iter().zip(1..) {
            parameters.extend([(format!("Tag.{n}.Key"), key.as_str()), (format!("Tag.{n}.Value"), value.as_str())]);
        }
        EC2.call(self, operation, parameters).await.map(drop)
    }
}

fn refusal(reply: &Reply) -> Refusal {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "PascalCase")]
    struct Response {
        errors: Errors,
    }
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "PascalCase")]
    struct Errors {
        error: Vec<ErrorBody>,
    }
    let response: Response = xml(reply).unwrap_or_default();
    let ErrorBody { code, mut message } = response.errors.error.into_iter().next().unwrap_or_default();
    // What follows is a long blob that only an administrator can decode.
    message.truncate(message.find(" Encoded authorization failure message").unwrap_or(message.len()));
    Refusal { kind: error_kind(reply.status.as_u16(), &code), code, message }
}
