//! Node labels, annotations and taints.
//!
//! ```text
//! NodeLabelRule ────┐
//! NodePoolLabelSet ─┤ format               resolve                 decide
//! Labels ───────────┼───────▶ Rule ─▶ Rules ──────▶ wanted keys ──────────▶ Decision ─▶ patch
//! OwnedLabels ──────┤                  Node ──┘          its ledger ──┘
//! a Team's claim ───┘
//! ```
//!
//! A node is always planned from all rules at once. `format`, `kind` and `pool_annotation` hold what is particular to
//! the formats of the replaced tools, and `removal_guard` says when a key that no rule wants has to stay. `grace`
//! says what waits when a node is about to lose its team.

mod admission;
mod config;
mod decide;
mod decision;
mod explain;
mod format;
mod grace;
mod id;
mod keys;
mod kind;
mod pattern;
mod pool_annotation;
mod pool_claim;
mod record;
mod removal_guard;
mod resolve;
mod rule;
mod rules;
mod state;
mod template;
#[cfg(test)]
mod tests;

pub use admission::admit;
pub use config::{Config, Settings};
pub use decide::{decide, decide_without, withdraw};
pub use decision::{Decision, Entry};
pub use explain::explain;
pub use id::RuleId;
pub use kind::RuleKind;
pub use record::Node;
pub use rule::{Fault, Finding, Rule};
pub use rules::{Crds, Listing, Rules};
