mod locating;
mod planning;
mod properties;
mod resolving;

use serde_json::{Value, json};

use super::*;
use crate::ledger::Ledger;
use crate::{ConfigError, Map, plan};

const TEAM: &str = "ccloud/support-group";

fn compile(config: Value) -> Result<Settings, ConfigError> {
    serde_json::from_value::<Config>(config).unwrap().compile(&[TEAM])
}

fn settings(config: Value) -> Settings {
    compile(config).unwrap()
}

fn on(provider: &str) -> Settings {
    settings(json!({"provider": provider}))
}

/// A disk, with the ledger that its volume holds.
#[derive(Debug, Clone, Default, PartialEq)]
struct Disk {
    tags: Map,
    ledger: Option<crate::Text>,
}

impl Disk {
    fn with(tags: &[(&str, &str)]) -> Self {
        Self { tags: crate::map(tags.iter().copied()), ledger: None }
    }

    fn step(&self, labels: &Value, settings: &Settings) -> Step {
        let wanted = Claim::of(&json!({"metadata": {"labels": labels}}), settings).wanted(settings).unwrap();
        let ledger = Resource::parse("vol-1").unwrap().own(Ledger::parse(self.ledger.as_deref()).unwrap());
        Step::new(&wanted, &self.tags, ledger, settings)
    }

    /// Reconciles, and returns the notes.
    fn follow(&mut self, labels: &Value, settings: &Settings) -> Vec<String> {
        let step = self.step(labels, settings);
        self.tags = plan::apply(&self.tags, &step.changes);
        self.ledger = step.ledger(&self.tags).encode();
        step.notes
    }

    fn json(&self) -> Value {
        json!(self.tags)
    }
}
