//! One replica writes at a time, and another takes over when it goes.

use earmark_lab::{Earmark, User, Webhooks, stays_true, wait_eq, wait_until};
use serde_json::{Value, json};

use crate::tenant::{LAB, Tenant};

/// With no webhook, every label is the work of a reconciler.
fn replica(tenant: &Tenant, user: &User) -> Earmark {
    tenant.earmark().webhooks(Webhooks::None).user(user).env("POD_NAME", user.name()).args("--leader-elect").start()
}

fn leads(earmark: &Earmark) -> bool {
    earmark.metrics().count("earmark_leader", &[]) == 1
}

fn lease(tenant: &Tenant) -> String {
    format!("/apis/coordination.k8s.io/v1/namespaces/{}/leases/earmark", tenant.name)
}

fn holder(tenant: &Tenant) -> Value {
    LAB.get(&lease(tenant))["spec"]["holderIdentity"].take()
}

fn leader_and_follower(tenant: &Tenant, first: &User, second: &User) -> (Earmark, Earmark) {
    let leader = replica(tenant, first);
    wait_until("the first replica leads", || leads(&leader));
    (leader, replica(tenant, second))
}

#[test]
fn only_the_leader_writes_and_the_other_takes_over_when_it_is_killed() {
    let (tenant, audit) = (Tenant::new("killed-leader"), LAB.audit());
    let (leader, follower) = leader_and_follower(&tenant, &LAB.superuser("killed"), &LAB.superuser("heir"));
    tenant.create("before");
    tenant.wait_group("before", "blue");
    assert!(!leads(&follower));
    assert_eq!(audit.writes("heir"), []);

    leader.kill();
    tenant.create("meanwhile");
    tenant.wait_group("meanwhile", "blue");
    assert!(leads(&follower) && holder(&tenant).as_str().unwrap().starts_with("heir_"));
    assert_eq!(LAB.get(&lease(&tenant))["spec"]["leaseTransitions"], 1);

    assert!(follower.stop().success());
    assert_eq!(holder(&tenant), "", "a replica that is stopped gives up the Lease");
}

#[test]
fn a_leader_that_is_cut_off_stops_before_the_other_starts() {
    let (tenant, proxy) = (Tenant::new("cut-off-leader"), LAB.proxy());
    let (leader, follower) =
        leader_and_follower(&tenant, &proxy.route(&LAB.superuser("cut-off")), &LAB.superuser("connected"));
    stays_true(
        "they never both lead",
        || !(leads(&follower) && leads(&leader)),
        || {
            proxy.silence();
            tenant.create("meanwhile");
            tenant.wait_group("meanwhile", "blue");
        },
    );
    assert_eq!(leader.probe("/readyz"), Some(200), "it can still answer admission from what it knows");

    let audit = LAB.audit();
    proxy.restore();
    wait_until("the old leader has seen the Lease", || {
        audit.reads("cut-off").iter().any(|call| call.resource == "leases")
    });
    tenant.create("after");
    tenant.wait_group("after", "blue");
    assert!(audit.writes("cut-off").iter().all(|call| call.resource == "leases" && call.status == 409));
}

#[test]
fn a_leader_whose_lease_is_taken_stops_and_catches_up_when_it_is_free() {
    let tenant = Tenant::new("lost-lease");
    let earmark = replica(&tenant, &LAB.superuser("deposed"));
    wait_until("it leads", || leads(&earmark));
    LAB.delete(&lease(&tenant));
    wait_until("it has made the Lease again", || LAB.find(&lease(&tenant)).is_some());

    LAB.patch(&lease(&tenant), &json!({"spec": {"holderIdentity": "another", "leaseDurationSeconds": 3600}}));
    wait_until("it has stood down", || !leads(&earmark));
    let audit = LAB.audit();
    tenant.create("meanwhile");
    wait_until("it has looked at the Lease twice", || {
        audit.reads("deposed").iter().filter(|call| call.resource == "leases").count() >= 2
    });
    assert_eq!((tenant.group("meanwhile"), holder(&tenant)), (Value::Null, json!("another")));

    LAB.patch(&lease(&tenant), &json!({"spec": {"holderIdentity": ""}}));
    tenant.wait_group("meanwhile", "blue");
    wait_eq("the count of lost Leases", 1, || {
        earmark.metrics().count("earmark_errors_total", &[("reason", "LeaseLost")])
    });
}
