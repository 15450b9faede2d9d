//! What every command has in common.

use std::os::unix::fs::symlink;
use std::process::Command;

use earmark_lab::{Run, Scratch};

use crate::{BINARY, usage_error};

fn called(name: &str, directory: &Scratch) -> Run {
    let link = directory.path().join(name);
    symlink(BINARY, &link).unwrap();
    Run::new(link).current_dir(directory.path())
}

#[test]
fn it_prints_its_version_and_completions_and_refuses_what_it_does_not_know() {
    assert_eq!(Run::new(BINARY).args("--version").run().trim(), concat!("earmark ", env!("CARGO_PKG_VERSION")));
    for shell in ["bash", "zsh", "fish"] {
        assert!(Run::new(BINARY).arg("completions").arg(shell).run().contains("leader-elect"), "{shell}");
    }
    assert!(usage_error(&Run::new(BINARY).args("srve")).contains("'serve'"));
    assert!(usage_error(&Run::new(BINARY)).contains("Usage: earmark"));
}

#[test]
fn a_closed_pipe_is_no_error() {
    for args in ["config show", "config schema", "completions bash", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = Command::new(BINARY).args(args.split(' ')).env_clear().stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr)), (Some(0), "".into()), "{args}");
    }
}

#[test]
fn as_a_kubectl_plugin_it_calls_itself_so() {
    let directory = Scratch::create();
    assert!(
        called("kubectl-earmark", &directory).args("config --help").run().contains("Usage: kubectl earmark config")
    );
}

#[test]
fn the_replaced_programs_names_take_their_flags_in_gos_forms() {
    let directory = Scratch::create();
    directory.write("old.yaml", "rules: []");
    for (name, command, flags) in [
        ("manager", "serve", "-leader-elect=false -metrics-bind-address 0 --zap-log-level=5 -webhook-bind-address=0"),
        ("labeller", "backfill", "-namespace=a,b -cluster-level-apis=false -namespaced-apis -dry-run --summary=0"),
        ("label-remover", "remove", "--namespace all -support-group= --dry-run=false -summary"),
    ] {
        let program = called(name, &directory);
        assert!(program.clone().args("-help").run().contains(&format!("Usage: earmark {command}")), "{name}");
        // Getting as far as the kubeconfig means that the rest was understood.
        let message = usage_error(&program.args(flags).args("-config old.yaml -kubeconfig absent"));
        assert!(message.contains("check --kubeconfig"), "{name}: {message}");
    }
}

#[test]
fn remove_refuses_a_narrowing_that_it_could_not_honour() {
    for (what, flag) in [
        ("--nodes", "--support-group=a"),
        ("--nodes", "--namespace=a"),
        ("--nodes", "--cluster-level-apis=false"),
        ("--cloud", "--support-group=a"),
        ("--cloud", "--namespaced-apis=false"),
        ("--cloud", "--cluster-level-apis=false"),
    ] {
        let message = usage_error(&Run::new(BINARY).args("remove --yes --kubeconfig absent").arg(what).arg(flag));
        assert!(message.contains(&format!("cannot narrow {what}")), "{what} {flag}: {message}");
    }
}
