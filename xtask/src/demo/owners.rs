//! A Helm release, labelled down to its Pods and claims.

use std::path::Path;

use earmark_lab::{Lab, wait_until};

use super::{heading, show};
use crate::workspace;

const LISTING: &str =
    "-n shop get serviceaccounts,services,deployments,replicasets,statefulsets,cronjobs,pods,persistentvolumeclaims";
const COLUMNS: &str = "custom-columns=KIND:.kind,NAME:.metadata.name,TEAM:.metadata.labels.ccloud/support-group,SERVICE:.metadata.labels.ccloud/service";

pub fn run(lab: &Lab, earmark: &Path) {
    heading("Install a chart that knows nothing of Earmark, and name its team once");
    helm(lab, "install shop examples/shop -n shop --create-namespace", "payments");

    heading("Rename the team. The labels follow, and no Pod restarts");
    helm(lab, "upgrade shop examples/shop -n shop", "checkout");

    heading("Ask why");
    let explain = "explain pvc/data-shop-database-0 -n shop";
    show(&format!("earmark {explain}"), &lab.earmark_command(earmark, explain).run());
}

fn helm(lab: &Lab, command: &str, team: &str) {
    let command = format!("{command} --set global.greenhouse.ownedBy={team}");
    println!("$ helm {command}");
    lab.helm(&command).current_dir(workspace::root()).run();
    let listing = || lab.kubectl(LISTING).args("-l ccloud/support-group -o").arg(COLUMNS).run();
    // Two Pods of the Deployment and one of the StatefulSet, and an object of each other kind.
    wait_until("every object has the team", || listing().matches(team).count() == 10);
    show("kubectl -n shop get ...", &listing());
}
