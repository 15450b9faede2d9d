//! What can be wrong with a Team.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    pub reason: Reason,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr)]
pub enum Reason {
    /// A bad pattern, name or label. Nothing follows from the Team until it is put right.
    Invalid,
    /// It is among its own ancestors.
    Circle,
    /// Another Team has the same alias, or an equally exact claim to the same objects.
    Conflict,
    UnknownParent,
}

impl Problem {
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self { reason, message: message.into() }
    }
}

impl Reason {
    /// The word in a Team's status.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
