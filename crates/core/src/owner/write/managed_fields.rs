//! Keeps Earmark out of the way of server-side apply.
//!
//! A patch makes Earmark the manager of the labels that it sets, and whoever later applies another
//! value gets a conflict. With no entry at all, the first apply finds every field taken by
//! `before-first-apply`. So Earmark leaves an entry that owns the map of annotations, and no key of it.

use serde_json::{Value, json};

use crate::{
    FIELD_MANAGER,
    owner::{Record, Settings, Writes, object::record::Fields, well_known},
    patch::{self, JsonPatch},
};

fn entry(api_version: &str) -> Value {
    json!({
        "manager": FIELD_MANAGER,
        "operation": "Update",
        "apiVersion": api_version,
        "fieldsType": "FieldsV1",
        "fieldsV1": {"f:metadata": {"f:annotations": {}}},
    })
}

/// What a webhook adds has no manager, so only the entry is missing.
pub(crate) fn ledger_entry(object: &Record, api_version: &str) -> Option<Value> {
    let has_none = matches!(object.marks.fields, Fields::Untracked | Fields::Foreign);
    (has_none && !object.has_controller()).then(|| entry(api_version))
}

/// The manager that tells the chart's `enforce` policy of an owner that is not written as a label.
pub(crate) const OWNED: &str = "earmark-owned";

/// It holds no field, so no operator copies it, and the API server drops it at the next update.
pub(crate) fn owned_entry(api_version: &str) -> Value {
    json!({"manager": OWNED, "operation": "Update", "apiVersion": api_version, "fieldsType": "FieldsV1", "fieldsV1": {}})
}

pub(crate) fn enter(patch: &mut JsonPatch, object: &Record, entries: &[Value]) {
    if object.marks.fields != Fields::Untracked {
        for entry in entries {
            patch.add("/metadata/managedFields/-", entry);
        }
    } else if !entries.is_empty() {
        patch.add("/metadata/managedFields", entries);
    }
}

impl Writes {
    /// The merge patch for a stored object, which must still be at `resource_version`.
    pub fn merge_patch(&self, object: &Record, resource_version: &str, api_version: &str) -> Value {
        let mut merge = patch::guarded_merge(resource_version, &self.labels, &self.annotations);
        // An entry turns tracking on, and so the object itself shows that the second patch is due.
        if object.marks.fields == Fields::Untracked && !object.has_controller() && !self.labels.is_empty() {
            merge["metadata"]["managedFields"] = json!([entry(api_version)]);
        }
        if let Some(path) = well_known::template_path(&object.id.kind).filter(|_| !self.template.is_empty()) {
            let labels = path.iter().fold(&mut merge, |value, field| &mut value[field]);
            labels["metadata"]["labels"] =
                self.template.iter().map(|change| (change.key.as_str(), json!(change.to))).collect();
        }
        merge
    }
}

impl Record {
    /// Whether the second patch is due. Nobody applies to an object that has a controller.
    pub fn holds_fields(&self) -> bool {
        self.marks.fields == Fields::Holding && !self.has_controller()
    }
}

/// The second patch, made from the object's JSON as the API server last gave it. `before` is the object without the first.
pub fn release_fields(settings: &Settings, before: &Record, json: &[u8]) -> Option<Value> {
    let mut stored: Value = serde_json::from_slice(json).ok()?;
    let metadata = stored.get_mut("metadata")?;
    let mut entries = metadata.get_mut("managedFields")?.take();
    let ledger = format!("f:{}", before.marks.ledger_key);
    for entry in entries.as_array_mut()? {
        let is_ours = entry["manager"] == FIELD_MANAGER;
        let is_echo = before.marks.setters.echo.as_ref().is_some_and(|echo| entry["manager"] == echo.as_str());
        let owned = entry.pointer_mut("/fieldsV1/f:metadata").and_then(Value::as_object_mut);
        let Some(owned) = owned.filter(|_| is_ours || is_echo) else { continue };
        let annotations = owned.entry("f:annotations").or_insert_with(|| json!({})).as_object_mut()?;
        if is_ours {
            annotations.retain(|key, _| *key != ledger && key.strip_prefix("f:") != Some(&settings.datasource));
            owned.remove("f:labels");
        } else {
            // The first patch took the ledger from it, without which its labels would look declared.
            annotations.insert(ledger.clone(), json!({}));
        }
    }
    Some(json!({"metadata": {"resourceVersion": metadata.get("resourceVersion")?, "managedFields": entries}}))
}
