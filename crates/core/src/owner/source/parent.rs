//! The parent's owner, whether or not it is written there.

use super::{Answer, Lookup, PARENT, Reading, Scope, Stop, Subject, inherit, scope_of};
use crate::owner::{Ownership, Record};

pub enum Parent {
    None,
    /// It is named and cannot be followed, for this reason.
    Gone(String),
    /// Earmark is set not to read its kind.
    PassedOver,
    Unknown(String),
    Found(Record, Box<Ownership>),
}

impl Parent {
    pub fn ownership(&self) -> Option<&Ownership> {
        if let Self::Found(_, ownership) = self { Some(ownership) } else { None }
    }
}

/// Its values keep the source that the parent has them from. A child does not inherit the default, so that each of its own
/// sources comes first.
pub(super) fn ask(subject: &Subject<'_>, lookup: &mut Lookup<'_>) -> Reading<Vec<Answer>> {
    let parent = match subject.parent {
        Parent::None => return Ok(lookup.nothing(|| "no parent".into())),
        Parent::PassedOver => return Ok(Vec::new()),
        Parent::Gone(why) => {
            lookup.say(|| format!("parent: {why}"));
            return Ok(vec![Answer::Gone(PARENT.speaking_for(None))]);
        }
        Parent::Unknown(why) => {
            lookup.say(|| format!("parent: {why}"));
            return Err(Stop::Unreadable);
        }
        Parent::Found(_, parent) => parent,
    };
    lookup.quote("parent", parent);
    if parent.incomplete && !parent.owner.contains_key(&lookup.settings.group) {
        return Err(Stop::Unreadable);
    }
    let inherited = parent.owner.iter().filter(|(_, entry)| scope_of(entry) != Scope::Anything);
    let offer = Answer::Offer(inherited.map(|(key, entry)| (key.clone(), inherit(entry))).collect());
    Ok(parent.silences.iter().cloned().chain([offer]).collect())
}
