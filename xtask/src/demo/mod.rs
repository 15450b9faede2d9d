//! `cargo xtask demo`: Earmark at work in a lab.

mod owners;

use earmark_lab::Lab;

use crate::workspace;

pub fn run(keep: bool) -> anyhow::Result<()> {
    let binary = workspace::build_earmark(workspace::Profile::Debug)?;
    heading("Start etcd, kube-apiserver, kube-controller-manager and Earmark on loopback");
    let lab = Lab::start();
    let _server = lab.earmark(&binary).start();

    owners::run(&lab, &binary);

    if keep {
        heading("The lab is yours. In another terminal:");
        let kubectl = earmark_lab::Tool::Kubectl.install()?;
        let folders = [binary.parent(), kubectl.parent()]
            .into_iter()
            .flatten()
            .map(|folder| format!("{}:", folder.display()));
        println!("export KUBECONFIG={}", lab.kubeconfig().display());
        println!("export PATH={}$PATH", folders.collect::<Vec<_>>().concat());
        println!("\nPress Ctrl-C to stop it.");
        loop {
            std::thread::park();
        }
    }
    Ok(())
}

fn heading(text: &str) {
    println!("\n# {text}\n");
}

/// A command and what it printed.
fn show(command: &str, output: &str) {
    println!("$ {command}\n{}", output.trim_end());
}
