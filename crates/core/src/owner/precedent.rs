//! Answers a burst of siblings, such as the Pods of one ReplicaSet, with one resolution.
//!
//! An answer is a function of the settings, the object's record and the facts that were read. So nothing has to
//! invalidate an earlier answer: it stands exactly while all three are the same, and each use checks that they are.

use std::{cell::RefCell, collections::VecDeque, sync::Arc};

use super::{
    Admission, Certainty, Fact, Facts, Need, ObjectId, Projection, Record, Release, ReleaseId, Settings, Wanted,
};
use crate::Text;

/// The ReplicaSet and Job controllers each work on five objects at a time.
const MOST_PRECEDENTS: usize = 10;

/// The latest answers to creations.
#[derive(Default)]
pub struct Precedents(VecDeque<Precedent>);

struct Precedent {
    settings: Arc<Settings>,
    object: Projection,
    api_version: Text,
    reads: Vec<(Certainty, Read)>,
    admission: Admission,
}

enum Read {
    Object(Wanted, Fact<Record>),
    Release(ReleaseId, Fact<Arc<Release>>),
    Hook(ObjectId, Fact<ReleaseId>),
}

impl Precedents {
    /// Gives what [`Settings::admit_create`] would.
    pub fn admit_create(
        &mut self,
        settings: &Arc<Settings>,
        facts: &impl Facts,
        new: &Projection,
        api_version: &str,
    ) -> Result<Admission, Box<Need>> {
        let is_alike = |earlier: &Precedent| {
            earlier.object == *new && earlier.api_version == api_version && Arc::ptr_eq(&earlier.settings, settings)
        };
        if let Some(at) = self.0.iter().position(is_alike) {
            if self.0[at].stands(facts) {
                return Ok(self.0[at].admission.clone());
            }
            self.0.remove(at);
        }
        let witness = Witness { facts, reads: RefCell::new(Vec::with_capacity(4)) };
        let admission = settings.admit_create(&witness, new, api_version)?;
        self.0.truncate(MOST_PRECEDENTS - 1);
        self.0.push_front(Precedent {
            settings: Arc::clone(settings),
            object: new.clone(),
            api_version: api_version.into(),
            reads: witness.reads.into_inner(),
            admission: admission.clone(),
        });
        Ok(admission)
    }
}

impl Precedent {
    /// An unchanged fact is the very same allocation, so comparing it is cheap.
    fn stands(&self, facts: &impl Facts) -> bool {
        self.reads.iter().all(|(certainty, read)| match read {
            Read::Object(wanted, fact) => facts.object(wanted, *certainty) == *fact,
            Read::Release(id, fact) => facts.release(id, *certainty) == *fact,
            Read::Hook(object, fact) => facts.hook(object, *certainty) == *fact,
        })
    }
}

/// Notes each fact that is read through it.
struct Witness<'a, F> {
    facts: &'a F,
    reads: RefCell<Vec<(Certainty, Read)>>,
}

impl<F: Facts> Facts for Witness<'_, F> {
    fn object(&self, wanted: &Wanted, certainty: Certainty) -> Fact<Record> {
        let fact = self.facts.object(wanted, certainty);
        self.reads.borrow_mut().push((certainty, Read::Object(wanted.clone(), fact.clone())));
        fact
    }

    fn release(&self, id: &ReleaseId, certainty: Certainty) -> Fact<Arc<Release>> {
        let fact = self.facts.release(id, certainty);
        self.reads.borrow_mut().push((certainty, Read::Release(id.clone(), fact.clone())));
        fact
    }

    fn hook(&self, object: &ObjectId, certainty: Certainty) -> Fact<ReleaseId> {
        let fact = self.facts.hook(object, certainty);
        self.reads.borrow_mut().push((certainty, Read::Hook(object.clone(), fact.clone())));
        fact
    }
}
