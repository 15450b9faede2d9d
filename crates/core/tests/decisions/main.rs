//! What the planner, the patches and owner resolution decide, without a cluster.
#![cfg(test)]

mod authorship;
mod configuration;
mod deployers;
mod existing_keys;
mod facts;
mod ledgers;
mod orphans;
mod patches;
mod planner;
mod properties;
mod records;
mod releases;
mod reversal;
mod teams;
mod unseen;
mod upgrades;
mod world;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run, unless `PROPTEST_RNG_SEED` and `PROPTEST_CASES` ask for others.
fn seeded() -> Config {
    let config = Config { failure_persistence: None, ..Config::default() };
    match config.rng_seed {
        RngSeed::Random => Config { rng_seed: RngSeed::Fixed(1), cases: 400, ..config },
        RngSeed::Fixed(_) => config,
    }
}
