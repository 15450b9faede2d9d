//! One copy of each value that records have in common.

use std::{collections::HashSet, hash::Hash, sync::Arc};

use crate::owner::{Link, Marks, Record, Spec};

#[derive(Default)]
pub struct Pools {
    marks: Pool<Marks>,
    links: Pool<Vec<Link>>,
    specs: Pool<Spec>,
}

impl Pools {
    pub fn share(&mut self, record: &mut Record) {
        self.marks.share(&mut record.marks);
        self.links.share(&mut record.links);
        if let Some(spec) = &mut record.spec {
            self.specs.share(spec);
        }
    }
}

struct Pool<T> {
    values: HashSet<Arc<T>>,
    /// The size at which values that no record uses are dropped.
    sweep_at: usize,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { values: HashSet::new(), sweep_at: 0 }
    }
}

impl<T: Clone + Eq + Hash> Pool<T> {
    fn share(&mut self, value: &mut Arc<T>) {
        if let Some(shared) = self.values.get(value) {
            *value = Arc::clone(shared);
            return;
        }
        if self.values.len() >= self.sweep_at {
            self.values.retain(|value| Arc::strong_count(value) > 1);
            self.sweep_at = 64 + self.values.len() * 5 / 4;
        }
        // Parsing leaves spare capacity in every list and map, and a copy has none.
        *value = Arc::new(T::clone(value));
        self.values.insert(Arc::clone(value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_values_are_one_and_unused_ones_do_not_pile_up() {
        let mut pool = Pool::default();
        let (mut first, mut second) = (Arc::new(0), Arc::new(0));
        pool.share(&mut first);
        for passing in 1..10_000 {
            pool.share(&mut Arc::new(passing));
        }
        pool.share(&mut second);
        assert!(Arc::ptr_eq(&first, &second));
        assert!(pool.values.len() < 100);
    }
}
