//! `owners.from`: the labels and annotations by which a cluster already names teams.

use crate::{
    ConfigError, Text, label,
    owner::{
        FromConfig,
        object::wire::{self, Metadata},
    },
    pattern::Pattern,
    shorten,
};

/// A longer value names no team, and is not worth matching.
const LONGEST_VALUE: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FromKey {
    /// Tells the entry from any other.
    pub id: Text,
    key: Text,
    is_annotation: bool,
    pattern: Option<Pattern>,
}

impl FromKey {
    /// `is_written` says whether Earmark itself writes a key.
    pub fn compile(place: &str, entry: &FromConfig, is_written: impl Fn(&str) -> bool) -> Result<Self, ConfigError> {
        let (field, key) = match (&entry.label, &entry.annotation) {
            (Some(key), None) => ("label", key),
            (None, Some(key)) => ("annotation", key),
            _ => return Err(ConfigError::new(format!("owners.{place}"), "give either label or annotation")),
        };
        let refuse = |field: &str, problem: String| ConfigError::new(format!("owners.{place}.{field}"), problem);
        let key = label::Key::parse(key).map_err(|invalid| refuse(field, invalid.to_string()))?.text();
        let is_annotation = entry.annotation.is_some();
        if !is_annotation && is_written(&key) {
            return Err(refuse(field, format!("Earmark writes {key:?}, and already reads it where it is set by hand")));
        }
        let pattern = entry.pattern.as_deref().map(Pattern::whole).transpose();
        Ok(Self {
            id: smol_str::format_smolstr!("{field} {key} {}", entry.pattern.as_deref().unwrap_or_default()),
            pattern: pattern.map_err(|invalid| refuse("pattern", invalid.to_string()))?,
            key,
            is_annotation,
        })
    }

    /// The team that the key names on an object, as it is spelled there.
    pub fn read(&self, metadata: &Metadata<'_>) -> Option<Text> {
        let pairs = if self.is_annotation { &metadata.annotations } else { &metadata.labels };
        let value = pairs.as_ref()?.get(&self.key).filter(|raw| raw.get().len() <= LONGEST_VALUE).map(wire::text)?;
        let value = value.trim();
        let team = self.pattern.as_ref().map_or(Some(value), |pattern| pattern.extract(value))?;
        (!team.is_empty()).then(|| shorten(team))
    }
}

impl std::fmt::Display for FromKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", if self.is_annotation { "annotation" } else { "label" }, self.key)
    }
}
