//! Owner labels.

mod config;
mod declared;
mod facts;
pub mod known;
mod project;
mod record;
mod release;
mod rule;
mod scope;
mod settings;
mod wire;

pub use config::{ArgoCdConfig, Config, HelmConfig, KeysConfig, RuleConfig};
pub use facts::{Certainty, Fact, Facts, Need, Wanted};
pub use project::{Origin, Projection};
pub use record::{Detail, Link, Marks, ObjectId, Record, Uid};
pub use release::{Corrupt, Release, ReleaseId, Revision};
pub use scope::Skip;
pub use settings::Settings;
