//! The reconcilers' work queue, which shares the workers fairly.
//!
//! A key waits in it at most once, so it never holds more than the cluster has objects, and is never worked on twice at
//! a time. Say that one tenant's webhook makes every patch in its namespace hang. Three rules keep the others going:
//!
//! - Keys wait in lanes, such as one for each namespace and kind, and the lanes take turns.
//! - Work that is slow gives its worker back, but still counts against its own lane.
//! - Keys whose last attempt was slow and failed all share one lane.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    convert::Infallible,
    hash::Hash,
    time::Duration,
};

use futures::{StreamExt, stream::FuturesUnordered};
use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

use super::Context;
use crate::Component;

/// A patch takes milliseconds. Work that has taken this long is waiting for something that is sick.
const SLOW: Duration = Duration::from_millis(200);
const MOST_SLOW: usize = 256;
const LANE_OF_SLOW_FAILURES: u64 = 0;

/// A pause that doubles with each failure in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backoff {
    pub first: Duration,
    pub longest: Duration,
}

impl Backoff {
    /// The pause after this many failures, counting from one.
    pub fn after(self, failures: u32) -> Duration {
        self.first.saturating_mul(1 << failures.saturating_sub(1).min(16)).min(self.longest)
    }

    /// Up to a quarter shorter, so that what failed together is not tried again together.
    pub fn jittered(self, failures: u32) -> Duration {
        self.after(failures).mul_f64(1.0 - fastrand::f64() / 4.0)
    }
}

/// What to do with a key that has been worked on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// Nothing, until it is pushed again.
    Done,
    /// Look again after this long, or sooner if it is pushed.
    After(Duration),
    /// It failed. Try again after a pause that grows, or sooner if it is pushed.
    Retry(Backoff),
    /// It failed. Try again after this long, or sooner if it is pushed.
    RetryAfter(Duration),
    /// The server asked for a pause. Try again after this long, and no sooner.
    Throttled(Duration),
}

impl Next {
    /// For a failure that may pass at any moment.
    pub const RETRY: Self = Self::Retry(Backoff { first: Duration::from_millis(250), longest: Duration::from_mins(5) });
}

/// The first list gives every object in the cluster one of these, so it is kept small.
#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Ready,
    Working { pushed: bool },
    Delayed { firm: bool },
}

/// When a delay ends, and a serial number that tells apart those that end together.
type Slot = (Instant, u32);

#[derive(Clone, Copy, Default)]
struct Failures {
    in_a_row: u32,
    last_was_slow: bool,
}

struct Lane<K> {
    ready: VecDeque<K>,
    working: usize,
}

/// A key that is being worked on.
struct Started {
    at: Instant,
    lane: u64,
}

pub struct Queue<K> {
    schedule: Mutex<Schedule<K>>,
    wake: Notify,
    context: Context,
    component: Component,
}

impl<K: Clone + Eq + Hash> Queue<K> {
    /// Keys for which `lane_of` gives the same number are likely to be slow together.
    pub fn new(context: &Context, component: Component, workers: usize, lane_of: fn(&K) -> u64) -> Self {
        let schedule = Mutex::new(Schedule::new(workers, lane_of));
        Self { schedule, wake: Notify::new(), context: context.clone(), component }
    }

    pub fn push(&self, keys: impl IntoIterator<Item = K>) {
        let mut schedule = self.schedule.lock();
        for key in keys {
            schedule.push(key);
        }
        self.wake.notify_one();
    }

    /// How many keys wait for a worker.
    pub fn waiting(&self) -> usize {
        self.schedule.lock().waiting
    }

    /// Works on keys, all within this future, so that dropping it ends the work. `work` is also told how often the key
    /// has failed in a row.
    pub async fn run<F: Future<Output = Next>>(&self, work: impl Fn(K, u32) -> F) -> Infallible {
        let (mut working, depth) = (FuturesUnordered::new(), self.context.metrics.queue_depth(self.component));
        loop {
            let wake_at = {
                let (mut schedule, now) = (self.schedule.lock(), Instant::now());
                // Work that waits for the write limit is slow and not sick. More of it would only let plans grow old.
                while self.context.waiting_writes(self.component) < schedule.workers
                    && let Some((key, failures)) = schedule.pop(now)
                {
                    let work = &work;
                    working.push(async move { (key.clone(), work(key, failures).await) });
                }
                depth.set((schedule.waiting + working.len()).try_into().unwrap_or(i64::MAX));
                schedule.next_look(now)
            };
            tokio::select! {
                Some((key, next)) = working.next() => self.schedule.lock().finish(key, next, Instant::now()),
                () = self.wake.notified() => {}
                () = tokio::time::sleep_until(wake_at.unwrap_or_else(Instant::now)), if wake_at.is_some() => {}
            }
            // Work that needs no write never waits, and must not keep the thread from everything else.
            tokio::task::coop::consume_budget().await;
        }
    }
}

/// A replica that has lost the Lease has nothing waiting.
impl<K> Drop for Queue<K> {
    fn drop(&mut self) {
        self.context.metrics.queue_depth(self.component).set(0);
    }
}

/// The queue's state, free of the clock.
struct Schedule<K> {
    workers: usize,
    lane_of: fn(&K) -> u64,
    states: HashMap<K, State>,
    lanes: HashMap<u64, Lane<K>>,
    /// The lanes that have a key ready, in the order of their turns.
    turns: VecDeque<u64>,
    waiting: usize,
    started: HashMap<K, Started>,
    delayed: BTreeMap<Slot, K>,
    slots: HashMap<K, Slot>,
    failures: HashMap<K, Failures>,
    serial: u32,
}

impl<K: Clone + Eq + Hash> Schedule<K> {
    fn new(workers: usize, lane_of: fn(&K) -> u64) -> Self {
        Self {
            workers,
            lane_of,
            states: HashMap::new(),
            lanes: HashMap::new(),
            turns: VecDeque::new(),
            waiting: 0,
            started: HashMap::new(),
            delayed: BTreeMap::new(),
            slots: HashMap::new(),
            failures: HashMap::new(),
            serial: 0,
        }
    }

    fn push(&mut self, key: K) {
        match self.states.get_mut(&key) {
            Some(State::Ready | State::Delayed { firm: true }) => {}
            Some(State::Working { pushed }) => *pushed = true,
            Some(State::Delayed { firm: false }) | None => self.make_ready(key),
        }
    }

    fn make_ready(&mut self, key: K) {
        if let Some(slot) = self.slots.remove(&key) {
            self.delayed.remove(&slot);
        }
        let failed_slowly = self.failures.get(&key).is_some_and(|failures| failures.last_was_slow);
        let number = if failed_slowly { LANE_OF_SLOW_FAILURES } else { (self.lane_of)(&key) };
        let lane = self.lanes.entry(number).or_insert_with(|| Lane { ready: VecDeque::new(), working: 0 });
        if lane.ready.is_empty() {
            self.turns.push_back(number);
        }
        lane.ready.push_back(key.clone());
        self.states.insert(key, State::Ready);
        self.waiting += 1;
    }

    /// The next key to work on, if there is a worker for it, and how often it has failed in a row.
    fn pop(&mut self, now: Instant) -> Option<(K, u32)> {
        while let Some(due) = self.delayed.first_entry().filter(|first| first.key().0 <= now) {
            let key = due.remove();
            self.make_ready(key);
        }
        if self.waiting == 0 {
            self.release_memory();
            return None;
        }
        let busy = self.started.values().filter(|started| now < started.at + SLOW).count();
        if busy >= self.workers || self.started.len() >= self.workers + MOST_SLOW {
            return None;
        }
        let has_room = |number: &u64| self.lanes.get(number).is_some_and(|lane| lane.working < self.workers);
        let number = self.turns.remove(self.turns.iter().position(has_room)?)?;
        let lane = self.lanes.get_mut(&number)?;
        let key = lane.ready.pop_front()?;
        lane.working += 1;
        if !lane.ready.is_empty() {
            self.turns.push_back(number);
        }
        self.waiting -= 1;
        self.states.insert(key.clone(), State::Working { pushed: false });
        self.started.insert(key.clone(), Started { at: now, lane: number });
        let failures = self.failures.get(&key).map_or(0, |failures| failures.in_a_row);
        Some((key, failures))
    }

    /// When time alone may let more work start: a delay ends, or work turns slow.
    fn next_look(&self, now: Instant) -> Option<Instant> {
        if self.waiting > 0 { Some(now + SLOW / 4) } else { self.delayed.first_key_value().map(|((due, _), _)| *due) }
    }

    fn finish(&mut self, key: K, next: Next, now: Instant) {
        let Some(started) = self.started.remove(&key) else { return };
        if let Some(lane) = self.lanes.get_mut(&started.lane) {
            lane.working -= 1;
            if lane.working == 0 && lane.ready.is_empty() {
                self.lanes.remove(&started.lane);
            }
        }
        let pushed = self.states.remove(&key) == Some(State::Working { pushed: true });
        let in_a_row = self.failures.remove(&key).unwrap_or_default().in_a_row.saturating_add(1);
        if !matches!(next, Next::Done | Next::After(_)) {
            self.failures.insert(key.clone(), Failures { in_a_row, last_was_slow: now >= started.at + SLOW });
        }
        let delay = match next {
            Next::Done => None,
            Next::After(delay) | Next::RetryAfter(delay) | Next::Throttled(delay) => Some(delay),
            Next::Retry(backoff) => Some(backoff.jittered(in_a_row)),
        };
        if let Some(delay) = delay {
            self.serial = self.serial.wrapping_add(1);
            let slot = (now + delay, self.serial);
            self.delayed.insert(slot, key.clone());
            self.slots.insert(key.clone(), slot);
            self.states.insert(key.clone(), State::Delayed { firm: matches!(next, Next::Throttled(_)) });
        }
        if pushed {
            self.push(key);
        }
    }

    /// The first list queues every object, and that memory is not needed again.
    fn release_memory(&mut self) {
        if self.states.capacity() > 1024.max(self.states.len() * 8) {
            self.states.shrink_to_fit();
            self.slots.shrink_to_fit();
            self.lanes.shrink_to_fit();
            self.turns.shrink_to_fit();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: Duration = Duration::from_hours(1);

    /// Two workers. The tens of a key are its lane.
    fn holding(keys: impl IntoIterator<Item = u64>) -> (Schedule<u64>, Instant) {
        let mut schedule = Schedule::new(2, |key: &u64| 1 + key / 10);
        for key in keys {
            schedule.push(key);
        }
        (schedule, Instant::now())
    }

    fn start_all(schedule: &mut Schedule<u64>, now: Instant) -> Vec<u64> {
        std::iter::from_fn(|| schedule.pop(now)).map(|(key, _)| key).collect()
    }

    #[test]
    fn a_key_waits_once_and_is_not_handed_out_while_it_is_worked_on() {
        let (mut schedule, now) = holding([1, 1]);
        assert_eq!(start_all(&mut schedule, now), [1]);
        schedule.push(1);
        assert!(start_all(&mut schedule, now).is_empty());
        schedule.finish(1, Next::Done, now);
        assert_eq!(start_all(&mut schedule, now), [1]);
    }

    #[test]
    fn a_push_ends_a_delay_but_not_a_pause_that_the_server_asked_for() {
        let (mut schedule, now) = holding([1, 2]);
        start_all(&mut schedule, now);
        schedule.finish(1, Next::Throttled(HOUR), now);
        schedule.finish(2, Next::After(HOUR), now);
        schedule.push(1);
        schedule.push(2);
        assert_eq!(start_all(&mut schedule, now), [2]);
        assert_eq!(schedule.pop(now + HOUR), Some((1, 1)));
    }

    #[test]
    fn lanes_take_turns() {
        let (mut schedule, now) = holding([1, 2, 3, 4, 11]);
        assert_eq!(start_all(&mut schedule, now), [1, 11]);
    }

    #[test]
    fn work_that_hangs_holds_its_own_lane_and_no_other() {
        let (mut schedule, now) = holding(1..10);
        assert_eq!(start_all(&mut schedule, now), [1, 2]);
        for key in [11, 12, 13] {
            schedule.push(key);
        }
        assert!(start_all(&mut schedule, now).is_empty());
        assert_eq!(start_all(&mut schedule, now + SLOW), [11, 12]);
    }

    #[test]
    fn slow_failures_of_all_lanes_share_one_and_leave_their_own_free() {
        let (mut schedule, now) = holding([1, 11, 21, 31]);
        let hung = [start_all(&mut schedule, now), start_all(&mut schedule, now + SLOW)].concat();
        let now = now + 2 * SLOW;
        for key in hung {
            schedule.finish(key, Next::RetryAfter(Duration::ZERO), now);
        }
        assert_eq!(start_all(&mut schedule, now), [1, 11]);
        schedule.push(2);
        assert_eq!(start_all(&mut schedule, now + SLOW), [2]);
    }

    #[test]
    fn slow_work_is_bounded() {
        let (mut schedule, now) = holding((0..1000).map(|lane| lane * 10));
        let started = (0..1000).flat_map(|step| start_all(&mut schedule, now + step * SLOW));
        assert_eq!(started.count(), 2 + MOST_SLOW);
    }
}
