use std::collections::BTreeMap;
use std::sync::LazyLock;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Each cloud by default, and then with keys that are included by name, and so overwrite other writers' tags.
static CLOUDS: LazyLock<Vec<Settings>> = LazyLock::new(|| {
    let include = ["*", "a", "ab", "a-b", "b-a"];
    let overwriting = |provider| settings(json!({"provider": provider, "volumes": {"include": include}}));
    [["aws", "gcp", "azure"].map(on), ["aws", "gcp", "azure"].map(overwriting)].concat()
});

/// Few letters, so that keys collide with each other and with the disk's.
fn labels() -> impl Strategy<Value = BTreeMap<String, String>> {
    btree_map("[abA1][./-]?[ab]?", "[xyX.]{0,2}", 0..8)
}

fn disk() -> impl Strategy<Value = Disk> {
    (btree_map("[ab]-?[ab]?", "theirs|x", 0..4), prop_oneof![Just(0), 42..47_usize]).prop_map(|(tags, filler)| {
        let filler = (0..filler).map(|n| (format!("other-{n}"), "x".to_owned()));
        Disk { tags: crate::map(tags.into_iter().chain(filler)), ledger: None }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn planning_twice_changes_nothing(cloud in 0..6_usize, mut disk in disk(), history in vec(labels(), 1..4)) {
        for labels in history {
            disk.follow(&json!(labels), &CLOUDS[cloud]);
            let settled = disk.clone();
            disk.follow(&json!(labels), &CLOUDS[cloud]);
            prop_assert_eq!(&disk, &settled);
            prop_assert!(disk.tags.len() <= [50, 64, 50][cloud % 3]);
        }
    }

    #[test]
    fn the_tags_do_not_depend_on_earlier_labels(cloud in 0..3_usize, disk in disk(), earlier in labels(), labels in labels()) {
        let (mut direct, mut roundabout) = (disk.clone(), disk);
        direct.follow(&json!(labels), &CLOUDS[cloud]);
        roundabout.follow(&json!(earlier), &CLOUDS[cloud]);
        roundabout.follow(&json!(labels), &CLOUDS[cloud]);
        let folded = |disk: &Disk| crate::map(disk.tags.iter().map(|(key, value)| (key.to_lowercase(), value)));
        prop_assert_eq!(folded(&direct), folded(&roundabout));
    }

    /// Each round stops after the ledger, after the removals or after the additions.
    #[test]
    fn crashes_orphan_no_tag_and_harm_no_one_elses(cloud in 0..6_usize, theirs in disk(), history in vec((labels(), 0..3), 1..5)) {
        let mut disk = theirs.clone();
        for (labels, calls) in history {
            let plan = disk.plan(&json!(labels), &CLOUDS[cloud]);
            disk.ledger = plan.ledger(&disk.tags).encode();
            let made: Vec<_> = plan.changes.into_iter().filter(|change| calls > i32::from(change.to.is_some())).collect();
            disk.tags = apply(&disk.tags, &made);
        }
        disk.follow(&json!({}), &CLOUDS[cloud]);
        prop_assert_eq!(disk.tags, theirs.tags);
    }

    #[test]
    fn every_tag_is_valid_for_its_cloud(cloud in 0..3_usize, labels in btree_map(".{0,600}", ".{0,300}", 0..3)) {
        static VALID: LazyLock<[regex::Regex; 3]> = LazyLock::new(|| {
            [r"[^<>%&\\?/]{1,128}\n[^<>%&\\?/]{0,256}", r"[a-z][a-z0-9_-]{0,62}\n[a-z0-9_-]{0,63}", r"[^<>%&\\?/]{1,512}\n.{0,256}"]
                .map(kind::syntax::pattern)
        });
        let mut disk = Disk::default();
        disk.follow(&json!(labels), &CLOUDS[cloud]);
        for (key, value) in disk.tags.iter() {
            let tag = format!("{key}\n{value}");
            prop_assert!(VALID[cloud].is_match(&tag), "{}", tag);
        }
    }

    #[test]
    fn no_id_can_leave_its_place_in_a_url(a in "[a./?#%]{1,3}", b in "[a./?#%]{1,3}", form in 0..3_usize) {
        let forms = [
            format!("fsap-1{a}"),
            format!("projects/{a}/zones/z/disks/{b}"),
            format!("/subscriptions/s/resourceGroups/{a}/providers/Microsoft.Compute/disks/{b}"),
        ];
        if let Some(resource) = CloudResource::parse(&forms[form]) {
            let segments: Vec<_> = resource.id().split('/').collect();
            prop_assert_eq!(segments.len(), [1, 6, 9][form]);
            prop_assert!(segments.iter().all(|segment| !segment.contains(['?', '#', '%']) && ![".", ".."].contains(segment)));
        }
    }
}
