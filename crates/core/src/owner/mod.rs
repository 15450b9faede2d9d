//! Owner labels.
//!
//! ```text
//! JSON ──project──▶ Record ──resolve──▶ Decision ──plan──▶ Writes ──▶ JSON patch or merge patch
//!                     Facts ────┘
//! ```
//!
//! The steps are [`Projection::parse`], [`resolve()`] and [`plan`], and each reads the [`Settings`].
//! Admission, the reconciler and the commands differ only in where their [`Facts`] come from, and
//! in the [`Occasion`] that they plan for.

mod admission;
mod adoption;
mod bounded_json;
mod config;
mod config_connector;
mod declared;
mod facts;
mod fix;
mod from_key;
mod labelled;
mod links;
mod lint;
mod managed_fields;
mod manifests;
mod pool;
mod problem;
mod project;
mod record;
mod release;
mod removal;
mod resolve;
mod rule;
mod scope;
mod settings;
mod source;
mod spec;
mod team_change;
mod template;
mod values;
pub mod well_known;
mod wire;
mod workloads;
mod writes;

pub use admission::{Admission, admit_create, admit_update};
pub use adoption::{Adopter, OrphanedRevision};
pub use config::{ArgoCdConfig, Config, FromConfig, HelmConfig, KeysConfig, PodTemplates, RuleConfig};
pub use facts::{Certainty, Fact, Facts, Need, Wanted};
pub use fix::{fix_for_team, smallest_fix};
pub use labelled::{BUILT_IN_GROUPS, LABELLED};
pub use lint::lint;
pub use managed_fields::release_fields;
pub use manifests::Manifests;
pub use pool::Pools;
pub use problem::{Problem, Reason};
pub use project::{Origin, Projection};
pub use record::{Link, Marks, ObjectId, Record, Spec, Uid};
pub use release::{Corrupt, Release, ReleaseId, Revision};
pub use removal::{Removal, plan_copy_removal};
pub use resolve::{Decision, Ownership, ResolveOptions, resolve};
pub use scope::Skip;
pub use settings::{Knowledge, Settings};
pub use team_change::{Claimable, TeamChange, TeamReads};
pub use wire::Object;
pub use workloads::{CUSTOM_WORKLOADS, Workloads};
pub use writes::{Occasion, Writes, plan};
