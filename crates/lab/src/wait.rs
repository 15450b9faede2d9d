//! Waiting on conditions, so that no test depends on the speed of its machine.

use std::fmt::Debug;
use std::thread;
use std::time::{Duration, Instant};

/// Only a failing test waits this long, so it can be generous enough for a machine that is busy with other labs.
pub(crate) const PATIENCE: Duration = Duration::from_mins(2);
const SHORTEST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

/// Polls until `probe` gives `Ok`, and returns that. After two minutes it panics with the last `Err`.
#[track_caller]
pub fn wait_for<T, E: Debug>(what: &str, mut probe: impl FnMut() -> Result<T, E>) -> T {
    let start = Instant::now();
    loop {
        match probe() {
            Ok(value) => return value,
            Err(last) if start.elapsed() > PATIENCE => {
                panic!("gave up waiting until {what}; last seen: {last:#?}")
            }
            Err(_) => thread::sleep((start.elapsed() / 8).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)),
        }
    }
}

/// Polls until `holds` is true.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || if holds() { Ok(()) } else { Err(false) });
}

/// Polls until `probe` gives `expected`. A failure shows the last value.
#[track_caller]
pub fn wait_eq<T: PartialEq<U> + Debug, U: Debug>(what: &str, expected: U, mut probe: impl FnMut() -> T) {
    wait_for(&format!("{what} is {expected:?}"), || {
        let value = probe();
        if value == expected { Ok(()) } else { Err(value) }
    });
}

/// Checks `holds` before, during and after `action`, and returns the result of `action`.
#[track_caller]
pub fn stays_true<T: Send>(what: &str, mut holds: impl FnMut() -> bool, action: impl FnOnce() -> T + Send) -> T {
    assert!(holds(), "not true to begin with: {what}");
    thread::scope(|scope| {
        let action = scope.spawn(action);
        loop {
            let finished = action.is_finished();
            assert!(holds(), "no longer true: {what}");
            if finished {
                return action.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            }
            thread::sleep(LONGEST_PAUSE / 4);
        }
    })
}
