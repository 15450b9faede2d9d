//! Manifests as people and programs write them.

use earmark_lab::{Run, Scratch, Tool};
use serde_json::json;

use crate::plan;

const SEARCH: &str = include_str!("../../../../examples/manifests/search.yaml");

#[test]
fn every_way_of_saving_the_same_objects_gives_the_same_plan() {
    let expected = plan("-f -").stdin(SEARCH).run();
    let list = plan("-f - -o json --config /dev/null")
        .stdin(SEARCH.replace("discovery", "''"))
        .json()
        .to_string()
        .replace(r#"group":"""#, r#"group":"discovery""#);
    let items = serde_json::from_str::<serde_json::Value>(&list).unwrap()["items"].take();
    let mut bare = items[1].clone();
    bare.as_object_mut().unwrap().retain(|key, _| key != "kind" && key != "apiVersion");
    let typed = json!({"apiVersion": "batch/v1", "kind": "CronJobList", "items": [bare]});
    let forms = [
        format!("\u{feff}{}", SEARCH.replace('\n', "\r\n")).into_bytes(),
        format!("%YAML 1.1\n--- # first\n{SEARCH}...\n---\n# nothing\n---\n\n").into_bytes(),
        format!("\u{feff}{SEARCH}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        list.into_bytes(),
        items.to_string().into_bytes(),
        format!("{:#}\n{typed:#}", items[0]).into_bytes(),
        format!("{}\n---\n{}", items[0], items[1]).into_bytes(),
    ];
    for form in forms {
        assert_eq!(plan("-f -").stdin(&form).run(), expected, "{}", String::from_utf8_lossy(&form));
    }
}

#[test]
fn kubectl_reads_the_labelled_yaml_as_it_read_the_original() {
    let strings = [
        "yes",
        "No",
        "on",
        "y",
        "~",
        "null",
        "",
        " a ",
        "0644",
        "0o7",
        "0x1F",
        "0b1",
        "1e3",
        "1_000",
        "+1",
        ".5",
        "1.",
        "12:30",
        ".inf",
        ".NaN",
        "2001-01-01",
        "2001-12-14T21:59:43Z",
        "=",
        "<<",
        "- a",
        "a: b",
        "a #b",
        "*a",
        "%a",
        "@a",
        "---",
        "a\nb",
        "a\n",
        "a\n\n",
        "\na",
        " a\n b",
        "a \nb ",
        "a\r\nb",
        "\t",
        "\u{85}",
        "\u{2028}",
        "\u{feff}é\u{1f600}",
        "a\n---\nb",
        "'\"\\",
    ];
    let quoted = json!({"values": strings.as_slice(), "long": "word ".repeat(100), "keys": strings.iter().map(|key| (*key, 1)).collect::<serde_json::Value>()});
    let quoted =
        quoted.to_string().replace('\u{85}', r"\u0085").replace('\u{2028}', r"\u2028").replace('\u{feff}', r"\ufeff");
    let manifest = format!(
        "# Source: a.yaml
apiVersion: example.com/v1
kind: Widget
metadata: {{name: w, namespace: search, creationTimestamp: null}}
spec:
  plain: [0644, 0o17, 0x1F, 1_000, 1e3, 1.0, 1.10, 9007199254740993, -0, yes, No, on, y, ~, 12:30, 2001-01-01, 1.2.3, 100m, 1Gi, 089]
  base: &base {{a: 1, b: 2}}
  merged: {{<<: *base, b: 3}}
  twice: 1
  twice: 2
  8080: number as key
  empty: [{{}}, []]
  folded: >-
    a
    b
  quoted: {quoted}
"
    );
    let read = |yaml: &str| Run::new(Tool::KUBECTL.path()).args("label --local -o json -f - x=y").stdin(yaml).json();
    let printed = plan("-o yaml -f examples/manifests/search.yaml -").stdin(&manifest).run();
    assert!(
        printed.starts_with(&format!("---\n{}", SEARCH.split("---").next().unwrap())),
        "what gets no label stays as it was written"
    );
    let (before, after) = (read(&manifest), read(&printed[printed.find("# Source: a.yaml").unwrap()..]));
    assert_eq!(after["metadata"]["labels"]["ccloud/support-group"], "discovery");
    for (key, value) in before["spec"].as_object().unwrap() {
        assert_eq!(&after["spec"][key], value, "{key}");
    }
}

#[test]
fn bad_input_is_refused_with_its_place() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n";
    let bomb = (1..30).fold("a0: &a0 [x, x]\n".to_owned(), |text, level| {
        format!("{text}a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1)
    });
    for (text, message) in [
        (format!("{pod}---\n{pod}  labels: {{a: [}}\n"), "standard input:10: invalid YAML"),
        (
            format!("{pod}---\n# values\nreplicas: 3\n"),
            "standard input:7: this is not a Kubernetes object: it has no kind",
        ),
        (
            format!("{pod}  labels: {{version: 1.10}}\n"),
            "metadata.labels: the value of version reads as 1.1, and must be a string",
        ),
        (format!("{pod}  ownerReferences: none\n"), "standard input:1: invalid metadata"),
        ("apiVersion: v1\nkind: Pod\nmetadata: 3\n".into(), "this Pod has no metadata.name"),
        (pod.replace("name: a", "name: A."), "metadata.name: \"A.\" is not a valid name"),
        (pod.replace("kind: ", "kind:\u{a0}"), "no-break space"),
        ("# nothing\n".into(), "the input has no objects"),
        ("[".repeat(100_000), "invalid YAML"),
        (bomb, "invalid YAML"),
    ] {
        let output = plan("-f -").stdin(text).output();
        assert!(
            output.code == Some(2) && output.stderr.contains(message),
            "{message}: {:?} {}",
            output.code,
            output.stderr
        );
    }
    assert!(plan("-f nowhere.yaml").fails().contains("cannot read nowhere.yaml"));
}

#[test]
fn a_folder_is_read_with_those_below_it_and_may_hold_other_files() {
    let files = Scratch::create();
    files.write("deep/er/search.YML", SEARCH);
    files.write("kustomization.yaml", "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n");
    files.write("README.md", "not: [yaml");
    files.write(".git/broken.yaml", "not: [yaml");
    let output = plan("-f").arg(files.path()).output();
    assert_eq!(output.stdout, plan("-f -").stdin(SEARCH).run());
    assert!(output.stderr.contains("kustomization.yaml:1: skipped"), "{}", output.stderr);
}
