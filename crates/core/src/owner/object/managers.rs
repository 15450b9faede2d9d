//! What an object's field managers show of who set its labels.

use super::wire::{self, FieldsEntry, Metadata, Pairs};
use crate::{FIELD_MANAGER, Map, Text, ledger, owner::well_known, shorten};

/// Who has set some keys of one map.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Setters {
    /// The keys that someone's applied manifest states. They are theirs, whoever wrote them first.
    declared: Vec<Text>,
    /// The keys that anyone but the object's controller has written, and which so are no copies.
    foreign: Vec<Text>,
    /// A person's tool has set some together with the ownerReferences, as `kubectl create job --from` does.
    pub is_made_by_hand: bool,
    /// The manager that applies them back together with the ledger.
    pub echo: Option<Text>,
}

impl Setters {
    /// Looks up `keys`, each with its current value, in the map at `path`.
    pub fn of<'a>(metadata: &Metadata<'_>, path: &[&str], keys: impl Iterator<Item = (&'a Text, &'a Text)>) -> Self {
        let (keys, mut setters) = (keys.collect::<Vec<_>>(), Self::default());
        if keys.is_empty() {
            return setters;
        }
        for entry in metadata.managed_fields.iter().filter(|entry| &*entry.manager != FIELD_MANAGER) {
            let Some(fields) = managed(entry, path) else { continue };
            let held = keys.iter().filter(|(key, _)| has_field(&fields, key)).map(|(key, _)| (*key).clone());
            let held: Vec<_> = held.collect();
            if held.is_empty() {
                continue;
            }
            if is_controller(entry) {
                setters.is_made_by_hand |= well_known::is_deployment_tool(&entry.manager);
                continue;
            }
            if applies(entry) && is_echo(entry) {
                setters.echo = Some(shorten(&entry.manager));
            } else if applies(entry) {
                setters.declared.extend(held.iter().cloned());
            }
            setters.foreign.extend(held);
        }
        let applied = last_applied(metadata, path, &keys.iter().map(|(key, _)| key.as_str()).collect::<Vec<_>>());
        let stated = keys.iter().filter(|(key, value)| applied.get(*key) == Some(value));
        setters.declared.extend(stated.map(|(key, _)| (*key).clone()));
        // Any number of managers can hold one key.
        for keys in [&mut setters.declared, &mut setters.foreign] {
            keys.sort_unstable();
            keys.dedup();
        }
        setters
    }

    pub fn declares(&self, key: &str) -> bool {
        self.declared.iter().any(|declared| declared == key)
    }

    pub fn may_be_copy(&self, key: &str) -> bool {
        !self.declares(key) && !self.foreign.iter().any(|foreign| foreign == key)
    }
}

/// Whether a tool or a controller applies this very ledger, from an export or as a copy, and would undo any change of it.
pub fn applies_ledger(metadata: &Metadata<'_>, key: &str, ledger: &Text) -> bool {
    const PATH: &[&str] = &["metadata", "annotations"];
    let holds_it = |entry: &FieldsEntry<'_>| {
        applies(entry) && manages(entry, PATH, key) && (!is_echo(entry) || is_controller(entry))
    };
    metadata.managed_fields.iter().any(holds_it) || last_applied(metadata, PATH, &[key]).get(key) == Some(ledger)
}

/// Some keys of a map in `kubectl apply`'s copy of the manifest.
fn last_applied(metadata: &Metadata<'_>, path: &[&str], keys: &[&str]) -> Map {
    let Some(manifest) = metadata.whole_annotation(well_known::LAST_APPLIED) else { return Map::new() };
    let stated = serde_json::from_str::<Pairs<'_>>(&manifest).ok().and_then(|all| all.descend(path));
    let stated = stated.unwrap_or_default();
    keys.iter().filter_map(|&key| Some((key.into(), wire::text(stated.get(key)?)))).collect()
}

/// Helm 3 writes only what a chart renders, as if it applied that.
fn applies(entry: &FieldsEntry<'_>) -> bool {
    &*entry.operation == "Apply" || well_known::is_helm(&entry.manager)
}

/// A controller is known by having set the object's ownerReferences.
fn is_controller(entry: &FieldsEntry<'_>) -> bool {
    let is_tool = well_known::is_deployment_tool(&entry.manager) || &*entry.manager == well_known::TERRAFORM;
    !(is_tool && applies(entry)) && manages(entry, &["metadata"], "ownerReferences")
}

/// Terraform applies the labels and annotations that it finds on an object back to it, and so declares nothing by that.
/// Under another name it is known by holding the ledger. A tool that applies files would hold an exported one.
fn is_echo(entry: &FieldsEntry<'_>) -> bool {
    let is_terraform = &*entry.manager == well_known::TERRAFORM;
    !well_known::is_deployment_tool(&entry.manager)
        && (is_terraform || manages(entry, &["metadata", "annotations"], ledger::OWNERS))
}

/// Whether the entry has the field `key` of the map at `path`.
fn manages(entry: &FieldsEntry<'_>, path: &[&str], key: &str) -> bool {
    managed(entry, path).is_some_and(|fields| has_field(&fields, key))
}

fn managed<'a>(entry: &FieldsEntry<'a>, path: &[&str]) -> Option<Pairs<'a>> {
    Pairs::of(entry.fields_v1)?.descend(path.iter().map(|field| format!("f:{field}")))
}

fn has_field(fields: &Pairs<'_>, key: &str) -> bool {
    fields.iter().any(|(field, _)| field.strip_prefix("f:") == Some(key))
}
