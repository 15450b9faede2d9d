//! Random changes to a cluster and to Earmark, after which the labels must be what a model expects, as must
//! those of the same cluster labelled afresh.
//! `docs/fuzzing.md` says how to run other seeds, and for longer.
#![cfg(test)]

mod cluster;
mod model;
mod steps;

use std::time::{Duration, Instant};

use crate::steps::Churn;

const STEPS: u64 = 80;
const SAMPLING: Duration = Duration::from_secs(15);

fn number(variable: &str) -> Option<u64> {
    let text = std::env::var(variable).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{variable} must be a number, not {text:?}")))
}

#[test]
fn after_random_changes_the_labels_converge_and_nothing_was_refused_or_restarted() {
    let seed = number("EARMARK_CHURN_SEED").unwrap_or(1);
    println!("seed {seed}");
    let mut churn = Churn::start(seed);
    if let Some(seconds) = number("EARMARK_CHURN_SECONDS") {
        watch_memory(&mut churn, Duration::from_secs(seconds));
    } else {
        for _ in 0..STEPS {
            churn.disturb_earmark();
            churn.change_something();
        }
    }
    churn.settle();
    churn.install_all();
    churn.settle();

    let cluster = &churn.cluster;
    cluster.wait_until_backfill_wants_nothing(&churn.model);
    cluster.assert_no_pod_was_replaced();
    cluster.assert_nothing_was_refused();
    for replica in [&cluster.earmark, &cluster.second] {
        assert!(!replica.logs().contains("keeps reverting"));
        replica.stop();
    }
    cluster.label_afresh(&churn.model);
    cluster.wait_for_labels(&churn.model);
}

/// One process lives through the whole run, so that a leak would show.
fn watch_memory(churn: &mut Churn, length: Duration) {
    let (start, mut next_sample, mut steps) = (Instant::now(), Duration::ZERO, 0);
    while start.elapsed() < length {
        churn.change_something();
        steps += 1;
        if start.elapsed() >= next_sample {
            next_sample += SAMPLING;
            let (seconds, rss) = (start.elapsed().as_secs(), churn.cluster.earmark.process().rss());
            println!("RSS {} KiB after {seconds} s and {steps} steps", rss >> 10);
        }
    }
}
