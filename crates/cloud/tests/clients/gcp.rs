use earmark_cloud::Failure;
use earmark_standin::{Fault, Identity};
use serde_json::json;

use crate::rig::{GCE_DISK, with};

const SET_LABELS: &str = "compute.disks.setLabels";

#[test]
fn a_label_that_came_since_the_read_is_a_conflict_and_survives() {
    with(Identity::GkeWorkload, |rig| {
        rig.stand_in.put(GCE_DISK, &json!({}));
        rig.stand_in.fault(SET_LABELS, Fault::Interloper("goog-gke-volume", ""));
        assert_eq!(rig.set(GCE_DISK, &json!({"a": "1"})).unwrap_err().failure, Failure::Conflict);
        assert_eq!(
            rig.set(GCE_DISK, &json!({"a": "1"})).unwrap(),
            json!({"goog-gke-volume": "", "a": "1"})
        );
    });
}

#[test]
fn a_403_for_the_rate_is_throttling_and_no_missing_permission() {
    with(Identity::GkeWorkload, |rig| {
        rig.stand_in.put(GCE_DISK, &json!({}));
        rig.stand_in.fault("compute.disks.get", Fault::ThrottleAsForbidden);
        rig.read(GCE_DISK).unwrap();
        assert_eq!(rig.outcomes(), ["throttled", "ok"]);
    });
}

#[test]
fn an_operation_that_fails_at_once_or_late_is_a_failure() {
    with(Identity::GkeWorkload, |rig| {
        rig.stand_in.put(GCE_DISK, &json!({}));
        rig.stand_in.fault(SET_LABELS, Fault::FailedOperation);
        let error = rig.set(GCE_DISK, &json!({"a": "1"})).unwrap_err();
        assert_eq!(
            error.to_string(),
            "compute.disks.setLabels: RESOURCE_NOT_READY: The resource is not ready"
        );
        rig.stand_in.fault(SET_LABELS, Fault::FailLate);
        assert_eq!(
            rig.set(GCE_DISK, &json!({"a": "1"})).unwrap_err().failure,
            Failure::Unconfirmed
        );
    });
}
