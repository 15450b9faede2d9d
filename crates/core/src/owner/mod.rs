//! Owner labels.
//!
//! ```text
//! JSON ──project──▶ Record ──resolve──▶ Decision ──plan──▶ Writes ──▶ JSON patch or merge patch
//!                     Facts ────┘
//! ```
//!
//! All are methods of [`Settings`]. Admission, the reconciler and the commands differ only in where
//! their [`Facts`] come from, and in the [`Occasion`] that they plan for.

mod admission;
mod config;
mod declared;
mod detail;
mod facts;
pub mod known;
mod links;
mod managed_fields;
mod manifests;
mod precedent;
mod project;
mod record;
mod release;
mod removal;
mod resolve;
mod rule;
mod scope;
mod settings;
mod values;
mod wire;
mod writes;

pub use admission::Admission;
pub use config::{ArgoCdConfig, Config, HelmConfig, KeysConfig, RuleConfig};
pub use facts::{Certainty, Fact, Facts, Need, Wanted};
pub use manifests::Manifests;
pub use precedent::Precedents;
pub use project::{Origin, Projection};
pub use record::{Detail, Link, Marks, ObjectId, Record, Uid};
pub use release::{Corrupt, Release, ReleaseId, Revision};
pub use removal::Removal;
pub use resolve::{Asking, Decision, Problem, Standing};
pub use scope::Skip;
pub use settings::Settings;
pub use wire::Object;
pub use writes::{Occasion, Writes};
