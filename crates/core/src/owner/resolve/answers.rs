//! Asks the sources about one object, in their order and no further than needed.

use super::{Resolving, readable};
use crate::{
    ledger::{Entries, Entry},
    owner::{
        Settings,
        source::{self, Answer, Depth, Lookup, OWN_KEY, PARENT, SOURCES, Scope, Source, Subject},
        well_known,
    },
};

pub struct Answers<'a> {
    pub subject: &'a Subject<'a>,
    pub depth: Depth,
    /// A source could not be read, so no later one is asked.
    pub is_incomplete: bool,
    /// The next to ask is the last.
    unasked: Vec<&'static Source>,
    given: Vec<Answer>,
}

/// The first offer of some sort.
pub struct First {
    pub offer: Option<Entries>,
    /// What else the sources have said up to there.
    pub silences: Vec<Answer>,
}

impl<'a> Answers<'a> {
    /// `inherited` is the team that the object has through its parent.
    pub fn new(subject: &'a Subject<'a>, depth: Depth, inherited: Option<&Entry>, settings: &Settings) -> Self {
        let object = subject.object;
        let mut unasked: Vec<_> = SOURCES.iter().rev().copied().collect();
        if depth == Depth::Application {
            unasked.retain(|source| source.scope == Scope::Application);
        }
        // Helm's marks and the instance label on a child are copies, so it asks its parent first.
        if !source::is_installed_by_helm(settings, object) {
            unasked.sort_by_key(|source| **source == PARENT);
            // The keys of a Pod or a claim are copies too, from a template that may be outdated. They yield to what the
            // parent says of itself, and come before all else.
            let has_copies = object.has_controller() || object.id.kind == well_known::CLAIM;
            match inherited.map(source::source_of) {
                Some(Some(source)) if has_copies && source.rank <= OWN_KEY.rank => {
                    unasked.retain(|source| **source != OWN_KEY)
                }
                Some(_) => unasked.sort_by_key(|source| **source == OWN_KEY),
                None => {}
            }
        }
        Self { subject, depth, is_incomplete: false, unasked, given: Vec::new() }
    }

    pub fn first(&mut self, lookup: &mut Lookup<'_>, fits: impl Fn(&Entries) -> bool) -> Resolving<First> {
        let (mut silences, mut place) = (Vec::new(), 0);
        loop {
            for answer in &self.given[place..] {
                match answer {
                    Answer::Offer(values) if fits(values) => {
                        return Ok(First { offer: Some(values.clone()), silences });
                    }
                    Answer::Offer(_) => {}
                    silence => silences.push(silence.clone()),
                }
            }
            place = self.given.len();
            let Some(source) = self.unasked.pop() else { return Ok(First { offer: None, silences }) };
            if let Some(answers) = readable((source.ask)(self.subject, lookup))? {
                self.given.extend(answers);
            } else {
                lookup.say(|| format!("the source {} could not be read, so no later one counts", source.id));
                (self.is_incomplete, self.unasked) = (true, Vec::new());
            }
        }
    }
}
