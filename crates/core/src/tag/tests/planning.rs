use super::*;

fn crowded(count: usize) -> Disk {
    Disk { tags: crate::map((0..count).map(|n| (format!("other-{n}"), "x"))), ledger: None }
}

#[test]
fn include_and_exclude_narrow_the_labels() {
    let settings = settings(json!({"provider": "aws", "volumes": {"include": ["app*"], "exclude": ["*/version"]}}));
    let mut disk = Disk::default();
    disk.follow(&json!({"app.io/name": "db", "app.io/version": "1", "tier": "gold"}), &settings);
    assert_eq!(disk.json(), json!({"app.io-name": "db"}));
}

#[test]
fn in_a_collision_fixed_tags_win_then_owner_labels_then_the_last_key() {
    let settings = settings(json!({"provider": "gcp", "tags": {"Env": "fixed"}}));
    let mut disk = Disk::default();
    let labels = json!({"env": "label", TEAM: "owner", "ccloud_support-group": "apart", "ccloud/support.group": "later",
                        "a.b": "first", "a/b": "last"});
    let notes = disk.follow(&labels, &settings);
    let expected =
        json!({"env": "fixed", "ccloud-support-group": "owner", "ccloud_support-group": "apart", "a-b": "last"});
    assert_eq!(disk.json(), expected);
    assert_eq!(notes.len(), 3);
    assert!(notes.contains(&"label a.b is skipped: label a/b also becomes the tag a-b".into()), "{notes:?}");
}

#[test]
fn protected_keys_are_checked_before_and_after_sanitising() {
    for (provider, key) in [
        ("aws", "Name"),
        ("aws", "karpenter.sh/nodepool"),
        ("aws", "ebs.csi.aws.com/cluster"),
        ("aws", "backup-plan"),
        ("gcp", "Goog.gke/volume"),
        ("gcp", "managed.by/cnrm"),
        ("azure", "kubernetes.io/created-for-pv-name"),
        ("azure", "K8S-Azure-created-by"),
        ("azure", "Backup-plan"),
    ] {
        let settings = settings(json!({"provider": provider, "takeOver": true, "protected": ["backup-*"]}));
        let mut disk = Disk::default();
        assert_eq!(
            disk.follow(&json!({key: "x"}), &settings),
            [format!("label {key} is skipped: its key is protected")]
        );
        assert_eq!(disk, Disk::default());
    }
}

#[test]
fn a_tag_that_became_protected_is_not_removed() {
    let mut disk = Disk::default();
    disk.follow(&json!({"backup": "daily"}), &on("aws"));
    disk.follow(&json!({}), &settings(json!({"provider": "aws", "protected": ["backup"]})));
    assert_eq!(disk.json(), json!({"backup": "daily"}));
}

#[test]
fn someone_elses_tag_yields_only_to_an_owner_label_a_fixed_tag_or_a_full_name() {
    let theirs =
        Disk::with(&[("backup", "x"), ("ccloud-support-group", "x"), ("env", "x"), ("tier", "x"), ("same", "1")]);
    let labels = json!({"backup": "1", TEAM: "1", "tier": "1", "same": "1"});
    let settings = settings(json!({"provider": "aws", "tags": {"env": "1"}, "volumes": {"include": ["*", "tier"]}}));
    let mut disk = theirs.clone();
    assert_eq!(disk.follow(&labels, &settings), ["tag backup is not written: someone else set it"]);
    assert_eq!(disk.json(), json!({"backup": "x", "ccloud-support-group": "1", "env": "1", "tier": "1", "same": "1"}));
    disk.follow(&json!({}), &on("aws"));
    assert_eq!(disk, theirs);

    let mut disk = theirs;
    disk.follow(&labels, &super::settings(json!({"provider": "aws", "takeOver": true})));
    disk.follow(&json!({}), &on("aws"));
    assert_eq!(disk.json(), json!({"backup": "x", "ccloud-support-group": "x", "env": "x", "tier": "x"}));
}

#[test]
fn drift_is_repaired_but_an_edited_tag_outlives_its_label() {
    let mut disk = Disk::default();
    disk.follow(&json!({"a": "1", "b": "1", "c": "1"}), &on("aws"));
    disk.tags = crate::map([("a", "edited"), ("c", "edited")]);
    disk.follow(&json!({"a": "1", "b": "1"}), &on("aws"));
    assert_eq!(disk.json(), json!({"a": "1", "b": "1", "c": "edited"}));
}

#[test]
fn azure_keys_are_one_tag_in_any_case() {
    let mut disk = Disk::with(&[("BACKUP", "x"), ("CCloud-Support-Group", "old")]);
    let notes = disk.follow(&json!({"backup": "1", TEAM: "new", "Env": "first", "env": "last"}), &on("azure"));
    assert_eq!(disk.json(), json!({"BACKUP": "x", "CCloud-Support-Group": "new", "env": "last"}));
    assert_eq!(notes.len(), 2);
    disk.tags = crate::map(disk.tags.iter().map(|(key, value)| (key.to_uppercase(), value)));
    disk.follow(&json!({}), &on("azure"));
    assert_eq!(disk.json(), json!({"BACKUP": "x", "CCLOUD-SUPPORT-GROUP": "old"}));
}

#[test]
fn without_room_earmarks_own_tags_give_way_in_order_and_others_stay() {
    for (provider, limit) in [("aws", 50), ("azure", 50), ("gcp", 64)] {
        let mut disk = crowded(limit - 2);
        disk.follow(&json!({"y": "1", "z": "1"}), &on(provider));
        let notes = disk.follow(&json!({"y": "1", "z": "1", TEAM: "1"}), &on(provider));
        assert_eq!(notes, ["tag y is not written: there is no room for it"]);
        assert_eq!(disk.tags.len(), limit);
        disk.tags.retain(|key, _| !key.starts_with("other-"));
        assert_eq!(disk.json(), json!({"z": "1", "ccloud-support-group": "1"}));
    }
}

#[test]
fn the_tags_of_aws_itself_take_no_room() {
    let mut disk = crowded(49);
    disk.tags.insert("aws:backup:source".into(), "x".into());
    assert!(disk.follow(&json!({"a": "1"}), &on("aws")).is_empty());
    assert_eq!(disk.tags.len(), 51);
}

#[test]
fn after_a_refused_removal_only_what_still_fits_is_added_and_the_tag_stays_recorded() {
    let mut disk = crowded(48);
    disk.follow(&json!({"old": "1"}), &on("aws"));
    let plan = disk.plan(&json!({"z": "1", TEAM: "1"}), &on("aws"));
    assert_eq!(json!(plan.additions(&disk.tags)), json!({"ccloud-support-group": "1"}));
    assert!(plan.ledger(&disk.tags).wrote.tags.contains_key("old"));
}

#[test]
fn a_pending_tag_is_remembered_until_it_arrives_or_is_abandoned() {
    let mut disk = Disk::default();
    disk.ledger = disk.plan(&json!({"a": "1"}), &on("aws")).ledger(&disk.tags).encode();
    let recorded = r#"{"v":1,"wrote":{"pending":{"a":{"source":"label a","value":"1"}},"resource":"vol-1"}}"#;
    assert_eq!(disk.ledger.as_deref(), Some(recorded));

    let mut plan = disk.plan(&json!({}), &on("aws"));
    assert_eq!(plan.ledger(&disk.tags).encode(), disk.ledger);
    plan.abandon_pending();
    assert_eq!(plan.ledger(&disk.tags).encode(), None);

    disk.tags = crate::map([("a", "1")]);
    disk.follow(&json!({}), &on("aws"));
    assert_eq!(disk, Disk::default());
}

#[test]
fn a_ledger_that_names_another_disk_removes_nothing() {
    let mut disk = Disk::default();
    disk.follow(&json!({"a": "1"}), &on("aws"));
    disk.ledger = disk.ledger.map(|ledger| ledger.replace("vol-1", "vol-2").into());
    disk.follow(&json!({}), &on("aws"));
    assert_eq!(disk, Disk::with(&[("a", "1")]));
}

#[test]
fn a_key_that_azure_reserves_is_reported_and_the_other_tags_are_written() {
    let settings = settings(json!({"provider": "azure", "tags": {"Windows-licence": "own"}}));
    let labels = json!({"azure.workload.identity/use": "true", "MicrosoftTeam": "a", "on-azure": "yes", TEAM: "shop"});
    let mut disk = Disk::default();
    let notes = disk.follow(&labels, &settings);
    assert_eq!(disk.json(), json!({"on-azure": "yes", "ccloud-support-group": "shop"}));
    assert_eq!(notes.len(), 3);
    let why = "Azure reserves the keys that start with azure, microsoft or windows";
    assert!(notes.contains(&format!("tag azure.workload.identity-use is not written: {why}")), "{notes:?}");
    assert!(Disk::default().follow(&labels, &on("aws")).is_empty());
}

#[test]
fn a_reserved_key_that_azure_has_accepted_goes_on_following_its_label() {
    let settings = settings(json!({"provider": "azure", "takeOver": true}));
    let mut disk = Disk::with(&[("azure-tier", "old")]);
    assert!(disk.follow(&json!({"azure-tier": "new"}), &settings).is_empty());
    assert_eq!(disk.json(), json!({"azure-tier": "new"}));
    disk.follow(&json!({}), &settings);
    assert_eq!(disk, Disk::with(&[("azure-tier", "old")]));
}

#[test]
fn the_last_value_that_an_owner_tag_overwrote_comes_back_even_after_a_crash() {
    let (settings, tag) = (on("aws"), "ccloud-support-group");
    for first in ["terraform", "one"] {
        let mut disk = Disk::with(&[(tag, first)]);
        for team in ["one", "two", "three"] {
            disk.follow(&json!({TEAM: team}), &settings);
        }
        let mut edited = disk.clone();
        disk.follow(&json!({}), &settings);
        assert_eq!(disk, Disk::with(&[(tag, first)]));

        edited.tags.insert(tag.into(), "Sales/EMEA".into());
        let plan = edited.plan(&json!({TEAM: "three"}), &settings);
        edited.ledger = plan.ledger(&edited.tags).encode();
        edited.tags = apply(&edited.tags, &plan.changes);
        edited.follow(&json!({}), &settings);
        assert_eq!(edited, Disk::with(&[(tag, "Sales/EMEA")]));
    }
}

#[test]
fn a_nodes_ledger_sets_no_tag_that_the_configuration_does_not_give_to_nodes() {
    let settings = settings(json!({"provider": "aws", "nodes": {"include": ["pool"]}}));
    let entry = |replaced: &str| json!({"replaced": replaced, "source": "label pool", "value": "worker"});
    for (replaced, pool) in [("admin".to_owned(), json!("admin")), ("x".repeat(257), Value::Null)] {
        let ledger = json!({"v": 1, "wrote": {"tags": {"pool": entry(&replaced), "role": entry("admin")}}});
        let tags = crate::map([("pool", "worker"), ("role", "worker")]);
        let ledger = Ledger::parse(Some(&ledger.to_string())).unwrap();
        let plan = TagPlan::new(&Wanted::nothing(&settings).on_node(), &tags, ledger, &settings);
        let after = json!(apply(&tags, &plan.changes));
        assert_eq!((&after["pool"], &after["role"]), (&pool, &json!("worker")));
    }
}

#[test]
fn a_claim_with_too_many_labels_is_reported_and_changes_no_tag() {
    let settings = on("aws");
    let wanted = |count: usize| {
        let labels: Value = (0..count).map(|number| (format!("k{number}"), "v")).collect();
        Claimant::claim(&json!({"metadata": {"labels": labels}}), &settings).unwrap().wanted(&settings)
    };
    assert!(wanted(128).is_ok());
    assert_eq!(wanted(129), Err(Skip::Broken("it has more than 128 labels to copy".into())));
}
