//! After each fault of the API server's the labels converge, and no user's write was refused.

use earmark_lab::{Audit, Lab, Webhooks, wait_eq, wait_until};
use serde_json::json;

use crate::tenant::{GROUP, LAB, Tenant};

const FLOW_CONTROL: &str = "/apis/flowcontrol.apiserver.k8s.io/v1";

fn give_namespace_to(tenant: &Tenant, group: &str) {
    tenant.lab.patch(&format!("/api/v1/namespaces/{}", tenant.name), &json!({"metadata": {"labels": {GROUP: group}}}));
}

/// The namespace's label is the only source, so that a stale index shows.
fn from_namespace(tenant: &Tenant) -> String {
    give_namespace_to(tenant, "blue");
    format!("nodes: {{enabled: false}}\nowners: {{namespaces: [{}]}}", tenant.name)
}

fn assert_converges(tenant: &Tenant, audit: &Audit, group: &str, names: &[&str]) {
    for name in names {
        tenant.wait_group(name, group);
    }
    wait_eq("the group given at admission", group, || tenant.admitted_group());
    let refused = audit.refused_writes_except(tenant.name);
    assert!(refused.iter().all(|call| call.namespace != tenant.name), "{refused:#?}");
}

#[test]
fn it_converges_after_the_api_server_restarts_and_its_watches_have_expired() {
    let lab = Lab::builder().without_controller_manager().start();
    let (tenant, proxy) = (Tenant::in_lab(&lab, "restart"), lab.proxy());
    let user = proxy.route(&lab.superuser(tenant.name));
    let earmark = tenant.earmark().config(&from_namespace(&tenant)).user(&user).args("--leader-elect").start();
    let audit = lab.audit();
    assert_eq!(tenant.create("before"), "blue");

    lab.restart_api_server();
    give_namespace_to(&tenant, "green");
    tenant.create("after-restart");
    assert_converges(&tenant, &audit, "green", &["before", "after-restart"]);

    // A new API server's watch cache starts at the present, so changes missed before that cannot be replayed.
    proxy.cut();
    give_namespace_to(&tenant, "red");
    tenant.create("while-cut-off");
    lab.delete(&tenant.path("configmaps/before"));
    lab.restart_api_server();
    let since_expiry = lab.audit();
    proxy.restore();
    assert_converges(&tenant, &audit, "red", &["after-restart", "while-cut-off"]);
    let listed_again =
        since_expiry.reads(tenant.name).iter().any(|call| call.verb == "list" && call.resource == "namespaces");
    assert!(listed_again, "the watch did not expire");
    assert_eq!(earmark.probe("/readyz"), Some(200));
}

#[test]
fn it_converges_after_the_api_server_has_answered_429() {
    let tenant = Tenant::new("throttled");
    let user = tenant.user_with(&json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]));
    let _earmark = tenant.earmark().config(&from_namespace(&tenant)).user(&user).start();
    let names: Vec<_> = (0..20).map(|index| format!("map-{index}")).collect();
    let mut names: Vec<_> = names.iter().map(String::as_str).collect();
    for name in &names {
        tenant.create(name);
    }

    // A priority level with no seats and no queue turns away every request that meets another.
    let limited =
        json!({"nominalConcurrencyShares": 0, "borrowingLimitPercent": 0, "limitResponse": {"type": "Reject"}});
    let metadata = json!({"name": tenant.name});
    LAB.create(
        &format!("{FLOW_CONTROL}/prioritylevelconfigurations"),
        &json!({"metadata": metadata, "spec": {"type": "Limited", "limited": limited}}),
    );
    let everything =
        json!([{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"], "namespaces": ["*"], "clusterScope": true}]);
    let rule = json!({"subjects": [{"kind": "User", "user": metadata}], "resourceRules": everything});
    let schema = json!({"priorityLevelConfiguration": metadata, "matchingPrecedence": 100, "rules": [rule]});
    LAB.create(&format!("{FLOW_CONTROL}/flowschemas"), &json!({"metadata": metadata, "spec": schema}));

    let (audit, mut round) = (LAB.audit(), 0);
    wait_until("Earmark's writes are turned away", || {
        round += 1;
        give_namespace_to(&tenant, &format!("team-{round}"));
        audit.writes(tenant.name).iter().any(|call| call.status == 429)
    });
    give_namespace_to(&tenant, "green");
    tenant.create("meanwhile");
    LAB.delete(&format!("{FLOW_CONTROL}/flowschemas/{}", tenant.name));
    names.push("meanwhile");
    assert_converges(&tenant, &audit, "green", &names);
}

/// This also shows that the lab's servers have no rights but the chart's.
#[test]
fn a_server_that_loses_its_role_says_so() {
    let tenant = Tenant::new("unbound");
    let earmark = tenant.earmark().webhooks(Webhooks::None).start();
    tenant.lab.delete(&format!("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/{}", earmark.name()));
    wait_until("the log names the missing right", || {
        tenant.lab.create(&tenant.path("configmaps"), &json!({"metadata": {"generateName": "new-"}}));
        earmark.logs().contains("cannot patch resource")
    });
}
