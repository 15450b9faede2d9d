//! Rewrites arguments in the forms of Go's `flag` package, which the replaced programs took, for clap.

use std::ffi::OsString;

use clap::{Arg, Command};

/// controller-runtime's logging flags that take a value. Only the encoder has a counterpart.
const ZAP: [&str; 4] = ["zap-encoder", "zap-log-level", "zap-stacktrace-level", "zap-time-encoding"];
/// The flags for which the replaced programs took an empty value to mean none.
const EMPTY_IS_UNSET: [&str; 3] = ["config", "kubeconfig", "support-group"];

/// Whatever is not understood is passed on for clap to name.
pub fn translate(command: &Command, mut arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut translated: Vec<OsString> = Vec::new();
    while let Some(argument) = arguments.next() {
        let Some(flag) = argument.to_str().and_then(|text| text.strip_prefix("--").or(text.strip_prefix('-'))) else {
            translated.push(argument);
            continue;
        };
        let (name, attached) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let mut value = || attached.map(OsString::from).or_else(|| arguments.next());
        let long = OsString::from(format!("--{name}"));
        match command.get_arguments().find(|known| known.get_long() == Some(name)) {
            Some(known) if is_boolean(known) => match attached.map_or(Some(true), boolean) {
                Some(on) if known.get_action().takes_values() => translated.push(format!("--{name}={on}").into()),
                Some(true) => translated.push(long),
                Some(false) => translated.retain(|earlier| *earlier != long),
                None => translated.push(format!("--{flag}").into()),
            },
            Some(_) => match value() {
                Some(value) if value.is_empty() && EMPTY_IS_UNSET.contains(&name) => {}
                Some(value) => translated.push([long, value].join("=".as_ref())),
                None => translated.push(long),
            },
            None if ZAP.contains(&name) => {
                if value().is_some_and(|value| value.eq_ignore_ascii_case("json")) && name == "zap-encoder" {
                    translated.push("--log-format=json".into());
                }
            }
            None if name.starts_with("zap-") => {}
            None if name.len() > 1 => translated.push(format!("--{flag}").into()),
            None => translated.push(argument),
        }
    }
    translated
}

fn is_boolean(flag: &Arg) -> bool {
    !flag.get_action().takes_values() || flag.get_possible_values().iter().any(|value| value.matches("true", false))
}

/// The spellings of Go's `strconv.ParseBool`.
fn boolean(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use clap::{ArgAction, value_parser};

    use super::*;

    #[test]
    fn every_form_of_a_go_flag_becomes_its_native_one() {
        let mut command = Command::new("test")
            .arg(Arg::new("dry-run").long("dry-run").action(ArgAction::SetTrue))
            .arg(Arg::new("apis").long("apis").value_parser(value_parser!(bool)))
            .args(["namespace", "support-group"].map(|name| Arg::new(name).long(name)));
        command.build();
        for (given, native) in [
            ("-dry-run", "--dry-run"),
            ("--dry-run=T", "--dry-run"),
            ("-dry-run --dry-run=false", ""),
            ("-dry-run=maybe", "--dry-run=maybe"),
            ("-apis -apis=0", "--apis=true --apis=false"),
            ("-namespace a,b -dry-run", "--namespace=a,b --dry-run"),
            ("-namespace= -support-group=", "--namespace="),
            ("-namespace", "--namespace"),
            ("-zap-devel --zap-log-level 5 -zap-encoder=json -dry-run", "--log-format=json --dry-run"),
            ("-h -help -unknown word", "-h --help --unknown word"),
        ] {
            let translated = translate(&command, given.split(' ').map(OsString::from));
            assert_eq!(translated.join(" ".as_ref()), native, "{given}");
        }
    }
}
