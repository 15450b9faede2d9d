//! From the first probe to SIGTERM.

use earmark_lab::{Webhooks, wait_eq, wait_until};
use serde_json::{Value, json};

use crate::caller::{Caller, review};
use crate::tenant::{LAB, Tenant};

#[test]
fn it_is_alive_but_not_ready_until_the_api_server_answers_and_allows_writes_meanwhile() {
    let (tenant, proxy) = (Tenant::new("readiness"), LAB.proxy());
    proxy.silence();
    let earmark = tenant.earmark().user(&proxy.route(LAB.earmark_user())).spawn();
    wait_eq("/healthz", Some(200), || earmark.probe("/healthz"));
    let reply = earmark.post("/mutate-generic", review(tenant.name, 0).as_bytes());
    assert_eq!(reply.body["response"]["allowed"], true);
    assert_eq!(earmark.probe("/readyz"), Some(503));

    proxy.cut();
    wait_until("the failure is counted", || earmark.metrics().count("earmark_errors_total", &[]) > 0);
    assert_eq!(earmark.probe("/readyz"), Some(503));
    proxy.restore();
    earmark.wait_ready();
}

#[test]
fn on_sigterm_it_turns_unready_and_finishes_the_request_in_flight() {
    let tenant = Tenant::new("drain");
    let earmark = tenant.earmark().args("--log-format=json").env("RUST_LOG", "trace").start();
    let (mut caller, body) =
        (Caller::connect(earmark.webhook_address(), &LAB.authority()).unwrap(), review(tenant.name, 0));
    caller.announce(body.len()).unwrap();
    earmark.process().terminate();
    wait_eq("/readyz", Some(503), || earmark.probe("/readyz"));
    caller.send(body).unwrap();
    let answer = caller.answer().unwrap();
    assert!(answer.is_patch() && answer.head.contains("connection: close"), "{}", answer.head);
    assert!(earmark.process().wait().success());
    assert_eq!(tenant.create("while-down"), Value::Null);

    let lines: Vec<Value> = earmark.logs().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().any(|line| line["message"] == "stopped" && line["level"] == "INFO"));
    let is_detail = |line: &&Value| line["level"] == "DEBUG" || line["level"] == "TRACE";
    assert!(lines.iter().filter(is_detail).all(|line| line["target"].as_str().unwrap().starts_with("earmark")));
}

#[test]
fn a_dry_run_writes_nothing_not_even_the_lease_and_logs_what_it_would() {
    let (tenant, audit) = (Tenant::new("dry-run"), LAB.audit());
    let earmark = tenant.earmark().user(&LAB.superuser("rehearsal")).args("--dry-run --leader-elect").start();
    assert_eq!(tenant.create("a"), Value::Null);
    wait_until("both would have patched", || {
        let logs = earmark.logs();
        logs.contains(r#"would patch at admission kind="ConfigMap" namespace="dry-run" name="a""#)
            && logs.contains("dry-run/configmaps/a")
    });
    assert!(earmark.stop().success());
    assert_eq!(audit.writes("rehearsal"), []);
}

#[test]
fn a_job_that_is_off_allows_writes_unchanged_and_needs_no_rights() {
    let (tenant, audit) = (Tenant::new("jobs-off"), LAB.audit());
    let config = tenant.config("blue") + "  enabled: false\n";
    let earmark = tenant.earmark().config(&config).user(&LAB.user("powerless")).webhooks(Webhooks::None).start();
    for path in ["/mutate-generic", "/label-v1-nodes?timeout=2s"] {
        assert_eq!(
            earmark.post(path, review(tenant.name, 0).as_bytes()).body["response"],
            json!({"uid": "u", "allowed": true})
        );
    }
    assert!(audit.calls().iter().all(|call| call.user != "powerless"));
}

#[test]
fn without_webhooks_it_needs_no_certificate_and_still_reconciles() {
    let tenant = Tenant::new("no-webhooks");
    tenant.create("a");
    let earmark = tenant.earmark().without_cert_dir().args("--webhook-bind-address=0").start();
    tenant.wait_group("a", "blue");

    let taken = format!("--metrics-bind-address={}", earmark.metrics_address());
    let second = tenant.earmark().args(&taken).spawn();
    assert_eq!(second.process().wait().code(), Some(1));
    assert!(
        second.logs().contains(&format!("cannot listen on {} (--metrics-bind-address)", earmark.metrics_address()))
    );
}

#[test]
fn with_no_certificate_secure_metrics_get_one_and_an_old_health_path_is_served() {
    let builder = Tenant::new("self-signed").earmark().without_cert_dir().env("NPLSO_HEALTHCHECK_ENDPOINT", "/alive");
    let earmark = builder.args("--webhook-bind-address=0 --metrics-secure").start();
    let refusal = Caller::connect(earmark.metrics_address(), &LAB.authority()).err().unwrap();
    assert!(refusal.to_string().contains("UnknownIssuer"), "{refusal}");
    assert_eq!(["/alive", "/healthz", "/other"].map(|path| earmark.probe(path)), [Some(200), Some(200), Some(404)]);
}
