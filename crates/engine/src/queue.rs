//! The reconcilers' work queue.
//!
//! A key waits in it at most once, so it never holds more than the cluster has objects, and is never
//! worked on twice at a time. A key that is backed off waits its time out, however often it is pushed.

use std::{
    collections::{BTreeMap, HashMap, VecDeque, hash_map::Entry},
    convert::Infallible,
    hash::Hash,
    time::Duration,
};

use futures::{StreamExt, stream::FuturesUnordered};
use parking_lot::Mutex;
use prometheus_client::metrics::gauge::Gauge;
use tokio::{sync::Notify, time::Instant};

use crate::{Component, Metrics};

const FIRST_RETRY: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_mins(5);

/// What to do with a key that has been worked on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// Nothing, until it is pushed again.
    Done,
    /// Try again after a delay that doubles with each failure in a row, or sooner if it is pushed.
    Retry,
    /// Look again after this long, or sooner if it is pushed.
    After(Duration),
    /// Look again after this long, and no sooner.
    BackOff(Duration),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Ready,
    Working { pushed: bool },
    Delayed { slot: Slot, firm: bool },
}

/// When a delay ends, and a serial number that tells apart those that end together.
type Slot = (Instant, u64);

struct Inner<K> {
    states: HashMap<K, State>,
    ready: VecDeque<K>,
    delayed: BTreeMap<Slot, K>,
    failures: HashMap<K, u32>,
    serial: u64,
}

pub struct Queue<K> {
    inner: Mutex<Inner<K>>,
    wake: Notify,
    depth: Gauge,
}

impl<K: Clone + Eq + Hash> Queue<K> {
    pub fn new(metrics: &Metrics, of: Component) -> Self {
        let inner = Inner {
            states: HashMap::new(),
            ready: VecDeque::new(),
            delayed: BTreeMap::new(),
            failures: HashMap::new(),
            serial: 0,
        };
        Self { inner: Mutex::new(inner), wake: Notify::new(), depth: metrics.queue_depth(of) }
    }

    pub fn push(&self, key: K) {
        let mut guard = self.inner.lock();
        let inner = &mut *guard;
        match inner.states.entry(key.clone()) {
            Entry::Vacant(vacant) => drop(vacant.insert(State::Ready)),
            Entry::Occupied(mut occupied) => match *occupied.get() {
                State::Ready | State::Delayed { firm: true, .. } => return,
                State::Working { .. } => {
                    return *occupied.get_mut() = State::Working { pushed: true };
                }
                State::Delayed { slot, firm: false } => {
                    inner.delayed.remove(&slot);
                    occupied.insert(State::Ready);
                }
            },
        }
        inner.ready.push_back(key);
        self.depth.set(inner.ready.len().try_into().unwrap_or(i64::MAX));
        self.wake.notify_one();
    }

    /// Works on keys, `concurrency` at a time, all within this future: dropping it ends the work.
    /// Keys that were being worked on then are taken up again by the next call.
    pub async fn run<F: Future<Output = Next>>(&self, concurrency: usize, work: impl Fn(K) -> F) -> Infallible {
        self.take_up_abandoned();
        let mut working = FuturesUnordered::new();
        loop {
            while working.len() < concurrency
                && let Some(key) = self.pop()
            {
                let next = work(key.clone());
                working.push(async move { (key, next.await) });
            }
            let has_room = working.len() < concurrency;
            let due = self.inner.lock().delayed.first_key_value().map(|((due, _), _)| *due);
            tokio::select! {
                Some((key, next)) = working.next() => self.finish(key, next),
                () = self.wake.notified(), if has_room => {}
                () = tokio::time::sleep_until(due.unwrap_or_else(Instant::now)), if has_room && due.is_some() => {}
            }
            // Work that needs no write never waits, and must not keep the thread from admission.
            tokio::task::coop::consume_budget().await;
        }
    }

    fn take_up_abandoned(&self) {
        let inner = &mut *self.inner.lock();
        for (key, state) in inner.states.iter_mut().filter(|(_, state)| matches!(state, State::Working { .. })) {
            *state = State::Ready;
            inner.ready.push_back(key.clone());
        }
    }

    fn pop(&self) -> Option<K> {
        let inner = &mut *self.inner.lock();
        let now = Instant::now();
        while let Some(due) = inner.delayed.first_entry().filter(|first| first.key().0 <= now) {
            let key = due.remove();
            inner.states.insert(key.clone(), State::Ready);
            inner.ready.push_back(key);
        }
        let key = inner.ready.pop_front();
        self.depth.set(inner.ready.len().try_into().unwrap_or(i64::MAX));
        if let Some(key) = &key {
            inner.states.insert(key.clone(), State::Working { pushed: false });
        } else if inner.states.capacity() > 1024.max(inner.states.len() * 8) {
            // The first list queues every object; that memory is not needed again.
            inner.states.shrink_to_fit();
            inner.ready.shrink_to_fit();
        }
        key
    }

    fn finish(&self, key: K, next: Next) {
        let mut inner = self.inner.lock();
        let pushed = inner.states.remove(&key) == Some(State::Working { pushed: true });
        let failures = inner.failures.remove(&key).unwrap_or(0);
        let delay = match next {
            Next::Done => None,
            Next::After(delay) | Next::BackOff(delay) => Some(delay),
            Next::Retry => {
                inner.failures.insert(key.clone(), failures + 1);
                let delay = FIRST_RETRY.saturating_mul(1 << failures.min(16)).min(LONGEST_RETRY);
                Some(delay.mul_f64(0.75 + fastrand::f64() / 2.0))
            }
        };
        if let Some(delay) = delay {
            inner.serial += 1;
            let slot = (Instant::now() + delay, inner.serial);
            inner.delayed.insert(slot, key.clone());
            inner.states.insert(key.clone(), State::Delayed { slot, firm: matches!(next, Next::BackOff(_)) });
        }
        drop(inner);
        if pushed {
            self.push(key);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: Duration = Duration::from_hours(1);

    fn holding(keys: &[u8]) -> Queue<u8> {
        let queue = Queue::new(&Metrics::default(), Component::Owners);
        for key in keys {
            queue.push(*key);
        }
        queue
    }

    #[test]
    fn a_key_waits_once_and_is_not_handed_out_while_it_is_worked_on() {
        let queue = holding(&[1, 2, 1]);
        assert_eq!([queue.pop(), queue.pop(), queue.pop()], [Some(1), Some(2), None]);
        queue.push(1);
        assert_eq!(queue.pop(), None);
        queue.finish(1, Next::Done);
        queue.finish(2, Next::Done);
        assert_eq!([queue.pop(), queue.pop()], [Some(1), None]);
    }

    #[test]
    fn a_push_ends_a_delay_but_not_a_back_off() {
        let queue = holding(&[1, 2]);
        while queue.pop().is_some() {}
        queue.finish(1, Next::BackOff(HOUR));
        queue.finish(2, Next::After(HOUR));
        queue.push(1);
        queue.push(2);
        assert_eq!([queue.pop(), queue.pop()], [Some(2), None]);
    }

    #[test]
    fn work_that_was_dropped_is_taken_up_again() {
        let queue = holding(&[1]);
        queue.pop();
        queue.take_up_abandoned();
        assert_eq!(queue.pop(), Some(1));
    }
}
