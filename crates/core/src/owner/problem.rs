//! What resolving and planning report.

/// Something that someone should put right.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    pub reason: Reason,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
pub enum Reason {
    /// A source exists and makes no sense, so it is passed over.
    BrokenSource,
    /// Two Teams have equally strong claims to an object.
    ClaimConflict,
    /// A source could not be read, so no weaker one counts.
    UnreadableSource,
    MissingParent,
    OwnershipCycle,
    /// A label that looks like owner-label-injector's differs from its source.
    NotAdopted,
    NotLabelled,
    SelectorConflict,
    /// Labels stay as they are, since what gave them cannot be seen.
    SourceUnseen,
    UnknownGroup,
    /// A key of `owners.from` names something that is no team.
    NotATeam,
    /// A label would break the controller of its object, so it is not written.
    UnsafeLabel,
}

impl Reason {
    /// The word in metrics, logs and Events.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
