use earmark_standin::{Fault, Identity};
use serde_json::json;

use crate::rig::{AZURE_DISK, with};

#[test]
fn an_accepted_write_is_followed_to_its_result() {
    with(Identity::AzureWorkload, |rig| {
        rig.stand_in.put(AZURE_DISK, &json!({}));
        rig.stand_in.fault("Merge", Fault::Late);
        assert_eq!(rig.set(AZURE_DISK, &json!({"a": "1"})).unwrap(), json!({"a": "1"}));
        assert_eq!(rig.stand_in.calls("Tags_OperationResult"), 2);

        rig.stand_in.fault("Merge", Fault::FailLate);
        let error = rig.set(AZURE_DISK, &json!({"a": "2"})).unwrap_err();
        assert!(error.to_string().ends_with("OperationNotAllowed: The disk is being resized."), "{error}");
    });
}

#[test]
fn a_write_whose_location_is_elsewhere_or_forbidden_is_confirmed_by_reading() {
    with(Identity::AzureWorkload, |rig| {
        rig.stand_in.put(AZURE_DISK, &json!({}));
        rig.stand_in.allow("Tags_OperationResult", false);
        for (fault, value) in [(Fault::ForeignLocation, "1"), (Fault::Late, "2")] {
            rig.stand_in.fault("Merge", fault);
            assert_eq!(rig.set(AZURE_DISK, &json!({"a": value})).unwrap(), json!({"a": value}));
        }
    });
}
