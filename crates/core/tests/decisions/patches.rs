//! Each form of patch gives what was planned, whatever map it meets.

use std::collections::BTreeMap;

use earmark_core::{
    map,
    patch::{JsonPatch, change_manifest, guarded_merge},
    plan::{Change, apply},
};
use proptest::{collection::btree_map, prelude::*};
use serde_json::{Value, json};

use crate::world::{labels, patched};

/// Keys with what a JSON pointer or a JSON string has to escape, and keys that look like list indices.
fn pairs() -> impl Strategy<Value = BTreeMap<String, String>> {
    btree_map("[a01~/\"-]{1,3}", "[x\"\\\\é\n]{0,2}", 0..4)
}

/// An object whose labels are a map, null or missing, and the changes that lead to any other labels.
fn cases() -> impl Strategy<Value = (Value, Vec<Change>)> {
    let metadata = prop_oneof![
        1 => Just(json!({})),
        1 => Just(json!({"labels": null})),
        4 => pairs().prop_map(|labels| json!({"labels": labels})),
    ];
    (metadata, pairs(), any::<bool>()).prop_map(|(metadata, wanted, removes)| {
        let object = json!({"metadata": metadata, "spec": {"labels": 1}});
        let (current, wanted) = (labels(&object), map(wanted));
        let dropped = current.keys().filter(|key| removes && !wanted.contains_key(*key));
        let between = |key: &earmark_core::Text| Change::between(key, current.get(key), wanted.get(key));
        let changes = wanted.keys().chain(dropped).filter_map(between).collect();
        (object, changes)
    })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_json_patch_applies_and_gives_the_plan((object, changes) in cases()) {
        let mut patch = JsonPatch::default();
        patch.change_map("/metadata/labels", object["metadata"]["labels"].is_object(), &changes);
        let patch = patch.finish();
        prop_assert_eq!(patch.is_none(), changes.is_empty());
        let after = patched(&object, patch);
        prop_assert_eq!(labels(&after), apply(&labels(&object), &changes));
        prop_assert_eq!(&after["spec"], &object["spec"]);
    }

    #[test]
    fn a_merge_patch_is_guarded_and_gives_the_plan((object, changes) in cases()) {
        let mut after = object.clone();
        json_patch::merge(&mut after, &guarded_merge("7", &changes, &[]));
        prop_assert_eq!(labels(&after), apply(&labels(&object), &changes));
        prop_assert_eq!(&after["metadata"]["resourceVersion"], "7");
        prop_assert!(after["metadata"].get("annotations").is_none());
    }

    #[test]
    fn a_changed_manifest_has_the_plan((object, changes) in cases()) {
        let mut after = object.clone();
        change_manifest(&mut after, &["metadata", "labels"], &changes);
        prop_assert_eq!(labels(&after), apply(&labels(&object), &changes));
        prop_assert_eq!(after == object, changes.is_empty());
    }
}
