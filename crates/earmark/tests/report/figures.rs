//! The figures, against kubectl's lists and the quota controller's sums.

use std::{collections::BTreeMap, sync::LazyLock};

use serde_json::{Value, json};

use crate::scene::{EXCLUDED, GROUP, LAB, quota, report, rows};

const GI: u64 = 1 << 30;

static WHOLE: LazyLock<Value> = LazyLock::new(|| report("-o json").json());

fn row<'a>(list: &str, name: &str) -> &'a Value {
    WHOLE[list].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap()
}

fn objects_in_scope() -> Vec<Value> {
    let never = ["events", "endpoints", "endpointslices", "leases", "nodes"];
    let resources = LAB.kubectl("api-resources --verbs list,patch -o name").run();
    let resources: Vec<_> =
        resources.lines().filter(|name| !never.contains(&name.split('.').next().unwrap())).collect();
    let list = LAB.kubectl("get --all-namespaces -o json").arg(resources.join(",")).json();
    let mut objects = list["items"].as_array().unwrap().clone();
    objects.retain(|object| {
        let place = if object["kind"] == "Namespace" { "name" } else { "namespace" };
        !EXCLUDED.iter().any(|name| object["metadata"][place] == *name) && object["metadata"]["name"] != "ignored"
    });
    objects
}

#[test]
fn objects_are_counted_as_kubectl_lists_them() {
    let objects = objects_in_scope();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let group = |object: &Value| text(&object["metadata"]["labels"][GROUP]);
    let count = |key: &dyn Fn(&Value) -> String| {
        let mut counts = BTreeMap::<_, (u64, u64)>::new();
        for object in &objects {
            let (total, owned) = counts.entry(key(object)).or_default();
            *total += 1;
            *owned += u64::from(!group(object).is_empty());
        }
        counts
    };
    let reported = |list: &str| -> BTreeMap<_, _> {
        let pair = |row: &Value| (row["total"].as_u64().unwrap(), row["owned"].as_u64().unwrap());
        WHOLE[list].as_array().unwrap().iter().map(|row| (text(&row["name"]), pair(row))).collect()
    };

    assert_eq!(json!(count(&|_| String::new())[""]), json!([WHOLE["total"], WHOLE["owned"]]));
    assert_eq!(count(&|object| text(&object["metadata"]["namespace"])), reported("namespaces"));
    let kind = |object: &Value| match text(&object["apiVersion"]).split_once('/') {
        Some((api_group, _)) => format!("{}.{api_group}", text(&object["kind"])),
        None => text(&object["kind"]),
    };
    assert_eq!(count(&kind), reported("kinds"));
    let owned = |counts: BTreeMap<String, (u64, u64)>| -> Vec<_> {
        counts.into_iter().map(|(group, (_, owned))| (group, owned)).collect()
    };
    assert_eq!(owned(count(&group)), owned(reported("groups")));
    assert_eq!((&WHOLE["failures"], &WHOLE["unknownGroups"]), (&json!([]), &json!(["alumni", "serach"])));
}

#[test]
fn requests_are_those_that_a_quota_counts() {
    let number = |quantity: &Value, plain: u64| {
        let text = quantity.as_str().unwrap();
        let digits = text.trim_end_matches(char::is_alphabetic);
        let units = BTreeMap::from([("", plain), ("m", 1), ("Mi", 1 << 20), ("Gi", GI)]);
        digits.parse::<u64>().unwrap() * units[&text[digits.len()..]]
    };
    for namespace in ["shop", "wild"] {
        let (used, row) = (quota(&LAB, namespace), row("namespaces", namespace));
        assert_eq!(row["cpuMillis"]["total"], number(&used["requests.cpu"], 1000), "{used}");
        assert_eq!(row["memoryBytes"]["total"], number(&used["requests.memory"], 1), "{used}");
        assert_eq!(row["storageBytes"]["total"], number(&used["requests.storage"], 1), "{used}");
    }
    assert_eq!(WHOLE["cpuMillis"], json!({"total": 6800, "owned": 1500, "pending": 700, "unowned": 4600}));
}

#[test]
fn a_volume_counts_only_while_no_claim_does() {
    assert_eq!(row("kinds", "PersistentVolume")["storageBytes"]["total"], 7 * GI);
    assert_eq!(WHOLE["storageBytes"]["total"], (7 + 20 + 10) * GI);
}

#[test]
fn an_owner_that_is_not_written_yet_is_pending() {
    // The Job's Pod, and the quota that came to shop after the backfill.
    assert_eq!(WHOLE["pending"], 2);
    assert_eq!(rows(&json!([row("groups", "search")]), "owned pending"), ["1 1"]);
}

#[test]
fn the_unowned_and_the_orphaned_are_listed_by_their_top_level_objects_largest_first() {
    let unowned = rows(&WHOLE["unownedObjects"], "kind name objects cpuMillis storageBytes");
    let largest = [
        "Deployment.apps crawler 4 4300 0".to_owned(),
        // With its Pod, revision, claim and volume.
        format!("StatefulSet.apps index 5 300 {}", 20 * GI),
        format!("PersistentVolume released 1 0 {}", 7 * GI),
    ];
    assert_eq!(unowned[..3], largest);
    let counts = rows(&WHOLE["unownedObjects"], "objects");
    assert_eq!(WHOLE["unowned"], counts.iter().map(|n| n.parse::<u64>().unwrap()).sum::<u64>());
    assert_eq!(
        rows(&WHOLE["orphanedObjects"], "namespace name group storageBytes"),
        ["shop old-schema alumni 0".into(), format!("shop data-old-database-0 alumni {}", 10 * GI)]
    );
}

#[test]
fn the_csv_adds_up_to_the_totals() {
    let csv = report("-o csv").run();
    let rows: Vec<BTreeMap<String, String>> =
        csv::Reader::from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect();
    let sum = |column| rows.iter().map(|row| row[column].parse::<u64>().unwrap()).sum::<u64>();
    assert_eq!(WHOLE["total"], sum("objects"));
    for measure in ["cpuMillis", "memoryBytes", "storageBytes"] {
        assert_eq!(WHOLE[measure]["total"], sum(measure));
    }
    let checkout = format!("\n,shop,Deployment.apps,checkout,owned,payments,,4,500,{},0,", GI / 2);
    assert!(csv.contains(&checkout), "{csv}");
}

#[test]
fn the_table_has_the_figures_of_the_namespaces_asked_for_and_writes_nothing() {
    let (user, audit) = (LAB.superuser("reader"), LAB.audit());
    let table = report("-n wild,shop --kubeconfig").arg(user.kubeconfig()).run();
    let lines: Vec<_> = table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for line in [
        "(unowned) 118.18 4.6 3.5Gi 20Gi -",
        "Neither a Team nor in owners.groups: alumni, serach",
        "Deployment.apps/crawler wild 110.05 4.3 3.5Gi - - 4",
        "PersistentVolumeClaim/data-old-database-0 shop alumni - - - 10Gi - 1",
    ] {
        assert!(lines.iter().any(|printed| printed.starts_with(line)), "{line}\n{table}");
    }
    assert!(!table.contains("cluster-scoped") && !table.contains("hostile"), "{table}");
    assert_eq!(audit.writes("reader"), []);
}

#[test]
fn min_coverage_sets_the_exit_status_and_the_report_is_still_printed() {
    let coverage = report("-n shop -o json").json()["coverage"].as_f64().unwrap();
    report(&format!("-n shop --min-coverage {coverage}")).run();
    let short = report(&format!("-n shop --min-coverage {}", coverage + 0.01)).output();
    assert!(short.stdout.contains("payments") && short.stderr.contains("--min-coverage"), "{short:?}");
    assert_eq!(short.code, Some(1));
    assert!(report("-n misspelt --min-coverage 0").fails().contains("no object was found"));
    assert_eq!(report("--min-coverage 101").output().code, Some(2));
}
