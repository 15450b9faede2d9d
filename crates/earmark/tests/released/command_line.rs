//! Commands and flags, as the help lists them.

use std::os::unix::fs::symlink;

use earmark_lab::{Run, Scratch};
use serde_json::{Map, Value, json};

use crate::{BINARY, RELEASES, lost};

/// Runs a line such as `labeller -help`, with the binary under that name.
fn help(line: &str) -> String {
    let (name, arguments) = line.split_once(' ').unwrap();
    let directory = Scratch::create();
    let link = directory.path().join(name);
    symlink(BINARY, &link).unwrap();
    Run::new(link).args(arguments).run()
}

/// The command that a help text is about, and its flags without their descriptions.
fn interface(help: &str) -> Value {
    let usage = help.lines().find_map(|line| line.strip_prefix("Usage: ")).unwrap();
    let command: Vec<_> = usage.split(' ').take_while(|word| word.starts_with(char::is_alphabetic)).collect();
    let mut entries: Vec<String> = Vec::new();
    for line in help.lines() {
        if ["  -", "      --", "  <"].iter().any(|start| line.starts_with(start)) {
            entries.push(line.trim().to_owned());
        } else if let Some(entry) = entries.last_mut().filter(|_| line.starts_with("        ")) {
            *entry = format!("{entry}  {}", line.trim());
        }
    }
    json!({"command": command.join(" "), "flags": entries.iter().map(|entry| flag(entry)).collect::<Map<_, _>>()})
}

/// Reads an entry such as `-o, --output <FORMAT>  The form [default: table] [possible values: table, json]`.
fn flag(entry: &str) -> (String, Value) {
    let (form, description) = entry.split_once("  ").unwrap_or((entry, ""));
    let description = description.split_whitespace().collect::<Vec<_>>().join(" ");
    let note = |start: &str| Some(description.split_once(start)?.1.split_once(']')?.0);
    let words: Vec<_> = form.split([' ', ',']).collect();

    let mut flag = json!({"needsValue": form.contains(" <")});
    if let Some(short) = words.iter().find(|word| word.len() == 2) {
        flag["short"] = json!(short);
    }
    if form.contains("[<") {
        flag["takesOptionalValue"] = json!(true);
    }
    if form.ends_with("...") {
        flag["takesSeveral"] = json!(true);
    }
    // A default that is described in words or by a variable is documentation, and may be reworded.
    if let Some(default) = note("[default: ").filter(|default| !default.contains([' ', '$'])) {
        flag["default"] = json!(default);
    }
    if let Some(values) = note("[possible values: ") {
        flag["values"] = values.split(", ").collect();
    }
    (words.into_iter().find(|word| word.starts_with("--")).unwrap_or("argument").to_owned(), flag)
}

#[test]
fn every_command_and_program_name_keeps_its_flags_with_their_defaults_and_values() {
    for release in RELEASES {
        let (mut released, mut today) = (json!({}), json!({}));
        for section in release.text("recorded/help.txt").split("\n$ ").skip(1) {
            let (line, recorded) = section.split_once('\n').unwrap();
            released[line] = interface(recorded);
            today[line] = interface(&help(line));
        }
        let output =
            json!({"short": "-o", "needsValue": true, "default": "table", "values": ["table", "yaml", "json"]});
        assert_eq!(
            lost(&output, &released["earmark plan -h"]["flags"]["--output"], ""),
            [""; 0],
            "the help is misread"
        );
        release.assert_kept(&released, &today);
    }
}
