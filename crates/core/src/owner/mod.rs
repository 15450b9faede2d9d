//! Owner labels.
//!
//! ```text
//! JSON ──object──▶ Record ──resolve──▶ Decision ──write──▶ Writes ──▶ JSON patch or merge patch
//!                    Facts ──source──┘
//! ```
//!
//! The steps are [`Projection::parse`], [`resolve()`] and [`plan`], and each reads the [`Settings`].
//! Admission, the reconciler and the commands differ only in where their [`Facts`] come from, and
//! in the [`Occasion`] that they plan for.

mod claims;
mod facts;
mod fix;
mod helm;
mod labelled;
mod manifests;
mod object;
mod ownership;
mod problem;
mod resolve;
mod settings;
mod source;
mod template;
pub mod well_known;
mod write;

pub use claims::{ClaimMatch, ClaimReview};
pub use facts::{Certainty, Fact, Facts, Need, Wanted};
pub use fix::{fix_for_team, smallest_fix};
pub use helm::{Corrupt, Release, ReleaseId, Revision};
pub use labelled::LABELLED;
pub use manifests::Manifests;
pub use object::{
    pool::Pools,
    project::{Projection, ReadAs},
    record::{Link, Marks, ObjectId, Record, Spec, Uid},
    wire::Object,
};
pub use ownership::{Authorship, Kept, Ownership, Unseen};
pub use problem::{Problem, Reason};
pub use resolve::{Decision, ResolveOptions, resolve};
pub use settings::{
    Settings,
    config::{ArgoCdConfig, Config, FromConfig, HelmConfig, KeysConfig, PodTemplates, RuleConfig},
    lint::lint,
    scope::Skip,
    workloads::{CUSTOM_WORKLOADS, Workloads},
};
pub use template::adoption::{Adopter, OrphanedRevision};
pub use write::{
    Occasion, Writes,
    admission::{Admission, admit_create, admit_update},
    managed_fields::release_fields,
    plan,
    removal::{Removal, plan_copy_removal},
};
