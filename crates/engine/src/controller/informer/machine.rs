//! What an informer does next, given what its last call brought. It makes no call itself, and has no clock.
//!
//! ```text
//! Unlisted ─▶ Listing ─▶ Listed ─▶ Watching ◀─▶ Lapsed
//!                                     └─▶ Cut ───▲
//!
//! a failure ─▶ Unlisted         a refused watch ─▶ Refused ─▶ Unlisted
//! ```
//!
//! A watch that breaks is never resumed. The API server may have come back with an etcd that was restored from a
//! snapshot, where the same resourceVersion stands for another past, and a watch from there would be wrong in silence.

use std::{sync::Arc, time::Duration};

use earmark_cluster::Error;
use tokio::time::Instant;

use crate::controller::{
    queue::Backoff,
    store::{Event, Status, is_older},
};

const AFTER_FAILURE: Backoff = Backoff { first: Duration::from_millis(200), longest: Duration::from_secs(8) };
/// Every refusal is a line in the audit log, and rights seldom change.
const AFTER_REFUSAL: Duration = Duration::from_secs(30);
/// A watch that has lasted this long ends a run of failures.
const HEALTHY: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum State {
    #[default]
    Unlisted,
    Listing,
    /// The list has ended, and a watch has to follow on from it.
    Listed,
    Watching {
        since: Instant,
    },
    /// The watch has run its time, and the next goes on from there.
    Lapsed,
    /// The watch was ended early, so the server that answers now may have gone back in time.
    Cut,
    /// The watch is forbidden. Listing again would be of no use before that changes.
    Refused,
}

/// What a call brought.
pub(super) enum Input<T> {
    ListBegun,
    Page(Vec<T>),
    ListEnded {
        version: String,
    },
    WatchOpened,
    /// A bookmark has no event.
    Changed {
        event: Option<Event<T>>,
        version: String,
    },
    WatchEnded {
        is_early: bool,
    },
    /// The resourceVersion that a list would have now.
    Latest {
        version: String,
    },
    Failed(Error),
}

#[derive(Default)]
pub(super) struct Machine {
    pub state: State,
    /// The resourceVersion up to which every change has been seen.
    pub position: String,
    /// Whether changes may be going unseen. A kind that is gone or forbidden has no view that could be out of date.
    pub is_stale: bool,
    /// In a row.
    failures: u32,
}

impl Machine {
    /// Returns what to tell the subscriber, and how long to wait before the next call.
    pub fn step<T>(&mut self, input: Input<T>, now: Instant) -> (Vec<Event<T>>, Duration) {
        if matches!(self.state, State::Watching { since } if now - since > HEALTHY) {
            self.failures = 0;
        }
        let (mut events, mut pause) = (Vec::new(), Duration::ZERO);
        self.state = match input {
            Input::ListBegun => {
                events.push(Event::ListStarted);
                State::Listing
            }
            Input::Page(objects) => {
                events.extend(objects.into_iter().map(Event::Applied));
                State::Listing
            }
            Input::ListEnded { version } => {
                self.position = version;
                events.push(Event::Listed);
                State::Listed
            }
            Input::WatchOpened => {
                self.is_stale = false;
                if self.state == State::Listed {
                    events.push(Event::Watching);
                }
                if self.state == State::Refused { State::Unlisted } else { State::Watching { since: now } }
            }
            Input::Changed { event, version } => {
                events.extend(event);
                if !version.is_empty() {
                    self.position = version;
                }
                self.state
            }
            Input::WatchEnded { is_early: true } => {
                // A server that ends every watch at once must not cause a busy loop.
                pause = AFTER_FAILURE.first;
                State::Cut
            }
            Input::Latest { version } if is_older(&version, &self.position) => return self.fail(Error::Restored),
            Input::Latest { .. } | Input::WatchEnded { is_early: false } => State::Lapsed,
            Input::Failed(error) => return self.fail(error),
        };
        (events, pause)
    }

    fn fail<T>(&mut self, error: Error) -> (Vec<Event<T>>, Duration) {
        let is_refused = Status::after(&error) == Status::Refused;
        self.state = match self.state {
            // On a server that is this busy, a long list that began again would never end.
            State::Listing if error.is_throttled() => State::Listing,
            State::Unlisted | State::Listing => State::Unlisted,
            _ if is_refused => State::Refused,
            _ => State::Unlisted,
        };
        self.is_stale = !is_refused && !error.is_not_found();
        self.failures = self.failures.saturating_add(1);
        let pause = if is_refused { AFTER_REFUSAL } else { AFTER_FAILURE.jittered(self.failures) };
        let pause = pause.max(error.retry_after().unwrap_or_default());
        (vec![Event::Failed(Arc::new(error))], pause)
    }
}

#[cfg(test)]
mod tests {
    use super::{Input::*, *};

    fn status(code: u16) -> Input<u8> {
        Failed(Error::Status { code, message: String::new(), retry_after: None, go_on_with: None })
    }

    /// The events in words, and the last pause.
    fn feed(machine: &mut Machine, now: Instant, inputs: impl IntoIterator<Item = Input<u8>>) -> (String, Duration) {
        let (mut told, mut last_pause) = (Vec::new(), Duration::ZERO);
        for input in inputs {
            let (events, pause) = machine.step(input, now);
            told.extend(events.iter().map(|event| match event {
                Event::Failed(_) => "Failed".to_owned(),
                other => format!("{other:?}"),
            }));
            last_pause = pause;
        }
        (told.join(" "), last_pause)
    }

    fn list() -> [Input<u8>; 4] {
        [ListBegun, Page(vec![1]), ListEnded { version: "10".into() }, WatchOpened]
    }

    fn watching() -> (Machine, Instant) {
        let (mut machine, now) = (Machine::default(), Instant::now());
        assert_eq!(feed(&mut machine, now, list()).0, "ListStarted Applied(1) Listed Watching");
        (machine, now)
    }

    #[test]
    fn a_watch_that_has_run_its_time_goes_on_from_its_last_bookmark_in_silence() {
        let (mut machine, now) = watching();
        let deleted = Changed { event: Some(Event::Deleted(1)), version: "11".into() };
        let bookmark = Changed { event: None, version: "20".into() };
        let (told, _) = feed(&mut machine, now, [deleted, bookmark, WatchEnded { is_early: false }, WatchOpened]);
        assert_eq!((&*told, &*machine.position, machine.state), ("Deleted(1)", "20", State::Watching { since: now }));
    }

    #[test]
    fn a_watch_that_is_cut_goes_on_unless_the_server_has_gone_back_in_time() {
        for (latest, told, state) in [("10", "", State::Lapsed), ("9", "Failed", State::Unlisted)] {
            let (mut machine, now) = watching();
            assert_ne!(feed(&mut machine, now, [WatchEnded { is_early: true }]).1, Duration::ZERO);
            assert_eq!(machine.state, State::Cut);
            assert_eq!(feed(&mut machine, now, [Latest { version: latest.into() }]).0, told);
            assert_eq!(machine.state, state);
        }
    }

    #[test]
    fn a_broken_watch_is_stale_until_a_new_list_has_its_watch() {
        let (mut machine, now) = watching();
        feed(&mut machine, now, [status(500)]);
        assert_eq!(machine.state, State::Unlisted);
        feed(&mut machine, now, list().into_iter().take(3));
        assert!(machine.is_stale);
        assert_eq!((&*feed(&mut machine, now, [WatchOpened]).0, machine.is_stale), ("Watching", false));
    }

    #[test]
    fn only_a_throttled_list_goes_on_where_it_was() {
        for (code, state) in [(429, State::Listing), (500, State::Unlisted), (403, State::Unlisted)] {
            let mut machine = Machine::default();
            feed(&mut machine, Instant::now(), [ListBegun, status(code)]);
            assert_eq!(machine.state, state, "{code}");
        }
    }

    #[test]
    fn a_forbidden_watch_is_asked_for_seldom_and_lists_again_only_once_it_is_allowed() {
        let (mut machine, now) = watching();
        assert_eq!(feed(&mut machine, now, [status(403), status(403)]).1, AFTER_REFUSAL);
        assert_eq!((machine.state, machine.is_stale), (State::Refused, false));
        assert_eq!((&*feed(&mut machine, now, [WatchOpened]).0, machine.state), ("", State::Unlisted));
    }

    #[test]
    fn pauses_grow_until_a_watch_has_lasted() {
        let (mut machine, now) = watching();
        let rounds = (0..8).flat_map(|_| list().into_iter().chain([status(500)]));
        assert!(feed(&mut machine, now, rounds).1 > AFTER_FAILURE.longest / 2);
        feed(&mut machine, now, list());
        assert!(feed(&mut machine, now + 2 * HEALTHY, [status(500)]).1 <= AFTER_FAILURE.first);
    }
}
