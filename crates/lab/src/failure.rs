//! Turns errors into test failures, and adds the logs that explain them.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::thread::{self, ThreadId};

const TAIL_LINES: usize = 40;

static WATCHED: Mutex<Vec<(ThreadId, PathBuf)>> = Mutex::new(Vec::new());

pub(crate) trait Must<T> {
    fn must(self, doing: impl Display) -> T;
}

impl<T, E: Into<anyhow::Error>> Must<T> for Result<T, E> {
    #[track_caller]
    fn must(self, doing: impl Display) -> T {
        match self {
            Ok(value) => value,
            Err(error) => panic!("could not {doing}: {:#}", error.into()),
        }
    }
}

/// One failed test must not fail the others that share its lab.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn read_log(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
}

pub(crate) fn tail(path: &Path) -> String {
    let log = read_log(path);
    let lines: Vec<_> = log.lines().collect();
    lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n")
}

/// Prints the end of a log when a thread panics. A hook rather than a destructor, as a `static` is never dropped.
pub(crate) fn show_on_panic(log: &Path) {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let previous = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |info| {
            previous(info);
            show_logs();
        }));
    });
    lock(&WATCHED).push((thread::current().id(), log.to_owned()));
}

/// A test that started servers sees only those. One that started none uses a shared one, and sees them all.
fn show_logs() {
    let mut watched = lock(&WATCHED);
    watched.retain(|(_, log)| log.exists());
    let this = thread::current().id();
    let has_own = watched.iter().any(|(starter, _)| *starter == this);
    for (_, log) in watched.iter().filter(|(starter, _)| !has_own || *starter == this) {
        eprintln!("--- the end of {} ---\n{}", log.display(), tail(log));
    }
}
