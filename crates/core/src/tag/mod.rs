//! Cloud tags: which resource a volume or node stands for, which tags it should have, and the way there.
//!
//! ```text
//! PersistentVolume ─▶ Holder ─┐
//!            claim ─▶ Claim ──┴▶ Wanted ──(real tags + ledger)──▶ Step
//!             Node ─▶ Holder ──▶
//! ```

mod config;
mod dialect;
mod facts;
mod locate;
mod resource;
mod settings;
mod step;
mod wanted;

pub use config::{Config, Provider};
pub use facts::{Claim, ClaimRef, Holder};
pub use locate::Skip;
pub use resource::{Kind, Resource};
pub use settings::Settings;
pub use step::Step;
pub use wanted::Wanted;

#[cfg(test)]
mod tests;
