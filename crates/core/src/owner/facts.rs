//! What resolution reads of the world.

use std::{fmt, sync::Arc};

use super::{Adopter, ObjectId, OrphanedRevision, Record, Release, ReleaseId, Uid};
use crate::Text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fact<T> {
    Present(T),
    Absent,
    /// It exists and makes no sense. It is reported and passed over.
    Broken(Text),
    /// It could not be read, so no later source counts.
    Unknown(Text),
    /// It must be fetched before resolution can go on.
    Unfetched,
}

impl<T> Fact<T> {
    pub fn present(self) -> Option<T> {
        if let Self::Present(value) = self { Some(value) } else { None }
    }

    pub fn and_then<U>(self, next: impl FnOnce(T) -> Fact<U>) -> Fact<U> {
        match self {
            Self::Present(value) => next(value),
            Self::Absent => Fact::Absent,
            Self::Broken(cause) => Fact::Broken(cause),
            Self::Unknown(cause) => Fact::Unknown(cause),
            Self::Unfetched => Fact::Unfetched,
        }
    }
}

/// The name of a fact.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    Object(Wanted),
    /// The highest revision of a release.
    Release(ReleaseId),
    /// The release of which this object is a hook.
    Hook(ObjectId),
    Revision(Adopter),
    ArgoCdNamespaces,
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Object(wanted) => wanted.id.fmt(f),
            Self::Release(release) => release.fmt(f),
            Self::Hook(hook) => write!(f, "the Helm release of the hook {hook}"),
            Self::Revision(adopter) => write!(f, "the revisions of {}", adopter.id),
            Self::ArgoCdNamespaces => f.write_str("the list of Argo CD's instances"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Wanted {
    /// Its namespace is to be ignored if the kind has none.
    pub id: ObjectId,
    /// If given, an object of that name with another UID is absent.
    pub uid: Option<Uid>,
    /// Whether the record must have its spec.
    pub whole: bool,
}

/// How much an answer of [`Fact::Absent`] has to be worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    /// A watch's word will do.
    Watched,
    /// The fact may be milliseconds old, so a miss must be the API server's word.
    Confirmed,
}

pub trait Facts {
    fn object(&self, wanted: &Wanted, certainty: Certainty) -> Fact<Record>;
    fn release(&self, id: &ReleaseId, certainty: Certainty) -> Fact<Arc<Release>>;
    fn hook(&self, object: &ObjectId, certainty: Certainty) -> Fact<ReleaseId>;
    /// The highest of the revisions that a new workload will adopt.
    fn revision(&self, adopter: &Adopter) -> Fact<OrphanedRevision>;
    /// The namespaces that may have Argo CD's ConfigMap.
    fn argo_cd_namespaces(&self) -> Fact<Vec<Text>>;
}
