//! The wait before something loses its team, so that a source that is missing for seconds causes no write.

use std::{collections::HashMap, hash::Hash, time::Duration};

use parking_lot::Mutex;
use tokio::time::Instant;

/// Since when each key has been waiting. It is not stored, so a new leader begins every wait again.
pub struct Grace<K> {
    since: Mutex<HashMap<K, Instant>>,
}

impl<K> Default for Grace<K> {
    fn default() -> Self {
        Self { since: Mutex::default() }
    }
}

impl<K: Clone + Eq + Hash> Grace<K> {
    /// How much longer `key` has to wait, counted from the first call. It is `None` from then until [`Self::forget`].
    pub fn remaining(&self, key: &K, grace: Duration) -> Option<Duration> {
        self.remaining_at(key, grace, Instant::now())
    }

    /// Ends the wait, as the source is back, the write is made, or the object is gone.
    pub fn forget(&self, key: &K) {
        let mut since = self.since.lock();
        // A deleted Team makes all its objects wait at once, and that memory is not needed again.
        if since.remove(key).is_some() && since.is_empty() {
            since.shrink_to_fit();
        }
    }

    fn remaining_at(&self, key: &K, grace: Duration, now: Instant) -> Option<Duration> {
        let waited = now - *self.since.lock().entry(key.clone()).or_insert(now);
        (waited < grace).then(|| grace.saturating_sub(waited))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_runs_from_the_first_question_and_begins_again_once_it_is_forgotten() {
        let (grace, start) = (Grace::default(), Instant::now());
        let left_at = |second| {
            let left = grace.remaining_at(&"node", Duration::from_secs(30), start + Duration::from_secs(second));
            left.map(|left| left.as_secs())
        };
        assert_eq!([5, 15, 35, 90].map(left_at), [Some(30), Some(20), None, None]);
        grace.forget(&"node");
        assert_eq!(left_at(90), Some(30));
        assert_eq!(grace.remaining(&"other", Duration::ZERO), None);
    }
}
