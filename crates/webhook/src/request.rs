//! What the API server asks, borrowed from the body that it sent.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

/// The `request` of an `admission.k8s.io/v1` review.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request<'a, Object> {
    #[serde(borrow)]
    pub(crate) uid: Cow<'a, str>,
    #[serde(borrow)]
    pub kind: Kind<'a>,
    /// Empty unless the request is for a subresource.
    #[serde(borrow, default)]
    pub sub_resource: Cow<'a, str>,
    /// Empty for a cluster-scoped object, but for a Namespace, where it is the name.
    #[serde(borrow, default)]
    pub namespace: Cow<'a, str>,
    /// Empty when the API server is yet to generate it.
    #[serde(borrow, default)]
    pub name: Cow<'a, str>,
    pub operation: Operation,
    /// Both are `None` if either cannot be read as an `Object`.
    pub object: Option<Object>,
    pub old_object: Option<Object>,
    #[serde(borrow, default)]
    user_info: User<'a>,
    #[serde(borrow, default)]
    options: Option<&'a RawValue>,
    /// The length of the whole review, in bytes.
    #[serde(skip)]
    pub size: usize,
}

/// The type of the object under review. The core group is empty.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Kind<'a> {
    #[serde(borrow)]
    pub group: Cow<'a, str>,
    #[serde(borrow)]
    pub version: Cow<'a, str>,
    #[serde(borrow)]
    pub kind: Cow<'a, str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Operation {
    Create,
    Update,
    /// `DELETE`, `CONNECT`, and whatever Kubernetes adds.
    #[serde(other)]
    Other,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct User<'a> {
    #[serde(borrow)]
    groups: Option<&'a RawValue>,
}

impl<'a, Object> Request<'a, Object> {
    pub(crate) fn without_objects<Other>(self) -> Request<'a, Other> {
        let Self { uid, kind, sub_resource, namespace, name, operation, user_info, options, size, .. } = self;
        Request {
            uid,
            kind,
            sub_resource,
            namespace,
            name,
            operation,
            object: None,
            old_object: None,
            user_info,
            options,
            size,
        }
    }

    /// Whether the caller is a member of `group`.
    pub fn user_in_group(&self, group: &str) -> bool {
        #[derive(Deserialize)]
        struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

        self.user_info
            .groups
            .and_then(|groups| serde_json::from_str::<Vec<Name>>(groups.get()).ok())
            .is_some_and(|names| names.iter().any(|name| name.0 == group))
    }

    /// The field manager that the write names; empty if it names none.
    pub fn field_manager(&self) -> Cow<'_, str> {
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Options<'a> {
            #[serde(borrow)]
            field_manager: Cow<'a, str>,
        }

        let options = self.options.and_then(|options| serde_json::from_str::<Options>(options.get()).ok());
        options.unwrap_or_default().field_manager
    }
}
