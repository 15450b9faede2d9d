//! Which objects to decide again when a fact changes.
//!
//! The reconciler keeps this apart from the index, so following a change takes no lock that admission needs, and costs
//! only as much as there are dependents.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use earmark_core::{
    Text,
    owner::{ClaimMatch, ClaimReview, ObjectId, ReleaseId, Unseen},
};

use super::workload_count::COUNTED;
use crate::{controller::fingerprint, team::Conflicts};

/// A short name for a fact. Two facts that share one only cause some needless planning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct FactId(u32);

impl FactId {
    /// Any release may turn out to be a hook's.
    pub const HOOKS: Self = Self(0);

    /// Any `argocd-cm` may turn out to be that of an object's Argo CD.
    pub const ARGO_CD_INSTANCES: Self = Self(1);

    pub fn of_object(id: &ObjectId) -> Self {
        Self::of(id)
    }

    pub fn of_release(id: &ReleaseId) -> Self {
        Self::of(id)
    }

    fn of(name: &impl std::hash::Hash) -> Self {
        let [a, b, c, d, ..] = fingerprint(name).to_le_bytes();
        Self(u32::from_le_bytes([a, b, c, d]))
    }
}

/// What the last decision about an object read, and the group that it found there. Siblings share one.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Dependencies {
    /// Sorted.
    pub facts: Box<[FactId]>,
    /// The name of the object's kind.
    pub kind: Text,
    /// `None` for an object that is out of scope, and empty for one without an owner.
    pub group: Option<Text>,
    /// The pairs of Teams between which only their names decided.
    pub ties: Box<[[Text; 2]]>,
    pub claims: Box<[ClaimMatch]>,
    /// Why the object keeps a label that no source gives today.
    pub unseen: Option<Unseen>,
}

#[derive(Default)]
pub(super) struct Dependents {
    of_object: HashMap<Arc<ObjectId>, Arc<Dependencies>>,
    objects_on: HashMap<Arc<Dependencies>, HashSet<Arc<ObjectId>>>,
    by_fact: BTreeSet<(FactId, Arc<Dependencies>)>,
}

impl Dependents {
    pub fn set(&mut self, id: &Arc<ObjectId>, dependencies: Dependencies) {
        if self.of_object.get(id).is_some_and(|known| **known == dependencies) {
            return;
        }
        self.remove(id);
        let dependencies = if let Some((shared, _)) = self.objects_on.get_key_value(&dependencies) {
            Arc::clone(shared)
        } else {
            let dependencies = Arc::new(dependencies);
            self.by_fact.extend(dependencies.facts.iter().map(|fact| (*fact, Arc::clone(&dependencies))));
            dependencies
        };
        self.objects_on.entry(Arc::clone(&dependencies)).or_default().insert(Arc::clone(id));
        self.of_object.insert(Arc::clone(id), dependencies);
    }

    pub fn remove(&mut self, id: &ObjectId) {
        let Some(dependencies) = self.of_object.remove(id) else { return };
        let Some(objects) = self.objects_on.get_mut(&dependencies) else { return };
        objects.remove(id);
        if objects.is_empty() {
            self.objects_on.remove(&dependencies);
            for fact in &dependencies.facts {
                self.by_fact.remove(&(*fact, Arc::clone(&dependencies)));
            }
        }
    }

    pub fn of(&self, fact: FactId) -> impl Iterator<Item = &Arc<ObjectId>> {
        let sets = self.by_fact.range((fact, Arc::default())..).take_while(move |(other, _)| *other == fact);
        sets.filter_map(|(_, dependencies)| self.objects_on.get(dependencies)).flatten()
    }

    pub fn review_claims(&self) -> ClaimReview {
        let mut review = ClaimReview::default();
        self.objects_on.keys().flat_map(|dependencies| &dependencies.claims).for_each(|matched| review.add(matched));
        review
    }

    /// How many objects keep a label for each cause, with an example that is a workload if it can be.
    pub fn unverified(&self) -> BTreeMap<Unseen, (usize, Arc<ObjectId>)> {
        let order = |id: &Arc<ObjectId>| (!COUNTED.contains(&id.kind), Arc::clone(id));
        let mut causes: BTreeMap<_, (usize, Arc<ObjectId>)> = BTreeMap::new();
        for (dependencies, objects) in &self.objects_on {
            let Some(cause) = dependencies.unseen else { continue };
            let Some(example) = objects.iter().min_by_key(|id| order(id)) else { continue };
            let (count, first) = causes.entry(cause).or_insert_with(|| (0, Arc::clone(example)));
            *count += objects.len();
            if order(example) < order(first) {
                *first = Arc::clone(example);
            }
        }
        causes
    }

    /// Each tie, for both its Teams. The example is a workload if it can be, as those do not come and go.
    pub fn conflicts(&self) -> Conflicts {
        let mut examples = BTreeMap::new();
        for (dependencies, objects) in self.objects_on.iter().filter(|(dependencies, _)| !dependencies.ties.is_empty())
        {
            let Some(example) = objects.iter().map(|id| (!COUNTED.contains(&id.kind), id)).min() else { continue };
            for teams in &dependencies.ties {
                let best = examples.entry(teams).or_insert(example);
                *best = example.min(*best);
            }
        }
        let tell = |(teams @ [winner, loser], (_, id)): (&[Text; 2], (bool, &Arc<ObjectId>))| {
            let message = format!("{winner} wins {id} from {loser} only by its name");
            teams.clone().map(|team| (team, message.clone()))
        };
        examples.into_iter().flat_map(tell).collect()
    }

    /// How many objects in scope each group has, by the name of their kind.
    pub fn count(&self) -> HashMap<Text, HashMap<Text, usize>> {
        let mut counts: HashMap<Text, HashMap<Text, usize>> = HashMap::new();
        for (dependencies, objects) in &self.objects_on {
            if let Some(group) = &dependencies.group {
                *counts.entry(group.clone()).or_default().entry(dependencies.kind.clone()).or_default() +=
                    objects.len();
            }
        }
        counts
    }
}

#[cfg(test)]
mod tests {
    use earmark_core::owner::well_known::POD;

    use super::*;

    fn on(facts: &[u32]) -> Dependencies {
        Dependencies { facts: facts.iter().copied().map(FactId).collect(), ..Dependencies::default() }
    }

    fn names(dependents: &Dependents, fact: u32) -> BTreeSet<&str> {
        dependents.of(FactId(fact)).map(|id| &*id.name).collect()
    }

    #[test]
    fn a_fact_leads_to_those_whose_last_decision_read_it() {
        let [a, b, c] = ["a", "b", "c"].map(|name| Arc::new(ObjectId::new(POD, "shop", name)));
        let mut dependents = Dependents::default();
        dependents.set(&a, on(&[1, 2]));
        dependents.set(&b, on(&[1, 2]));
        dependents.set(&c, on(&[2, 3]));
        assert_eq!([names(&dependents, 1), names(&dependents, 2)], [["a", "b"].into(), ["a", "b", "c"].into()]);

        dependents.set(&a, on(&[3]));
        dependents.remove(&b);
        assert_eq!([names(&dependents, 1), names(&dependents, 3)], [[].into(), ["a", "c"].into()]);

        dependents.remove(&a);
        dependents.remove(&c);
        assert!(dependents.by_fact.is_empty() && dependents.objects_on.is_empty());
    }
}
