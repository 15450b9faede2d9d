//! Certificates from files and of Earmark's own, each replaced while callers keep coming.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use earmark_lab::{Earmark, User, Webhooks, stays_true, wait_eq, wait_for, wait_until, webhook_configuration};
use earmark_webhook::Authority;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::caller::{Caller, review};
use crate::tenant::{LAB, Tenant, WEBHOOK_CONFIGURATIONS};

fn decoded(value: &Value) -> String {
    String::from_utf8(BASE64_STANDARD.decode(value.as_str().unwrap_or_default()).unwrap()).unwrap()
}

/// Whether a new connection that trusts `bundle` gets a patch.
fn answers(earmark: &Earmark, tenant: &Tenant, bundle: &str) -> bool {
    Caller::connect(earmark.webhook_address(), bundle)
        .and_then(|mut caller| caller.post(review(tenant.name, 0)))
        .is_ok_and(|answer| answer.is_patch())
}

#[test]
fn files_are_reloaded_under_load_and_a_bad_pair_keeps_the_last_good_one() {
    let tenant = Tenant::new("certificate-files");
    let earmark = tenant.earmark().args("--metrics-secure").webhooks(Webhooks::None).start();
    let connect = |address| Caller::connect(address, &LAB.authority()).unwrap();
    let write = |name, text: &str| fs::write(earmark.cert_dir().join(name), text).unwrap();
    let next = LAB.serving_certificate();

    stays_true(
        "every handshake succeeds",
        || answers(&earmark, &tenant, &LAB.authority()),
        || {
            write("tls.crt", &next.certificate);
            wait_until("the mismatch is logged", || {
                earmark.logs().contains("the key does not belong to the certificate")
            });
            write("tls.key", "garbage");
            wait_until("the bad key is logged", || earmark.logs().contains("not an unencrypted private key"));
            write("tls.key", &next.key);
            wait_until("the new pair is served", || connect(earmark.webhook_address()).presented(&next.certificate));
        },
    );

    let mut scraper = connect(earmark.metrics_address());
    assert!(scraper.presented(&next.certificate));
    let metrics = scraper.get("/metrics").unwrap().body;
    assert!(metrics.contains(r#"reason="CertificateInvalid""#), "{metrics}");
    let expiry =
        metrics.lines().find_map(|line| line.strip_prefix("earmark_certificate_expiry_timestamp_seconds ")).unwrap();
    assert!(expiry.parse::<i64>().unwrap() > Timestamp::now().as_second());
}

/// Replicas that manage their own certificates in the Secret `authority`.
struct SelfManaged {
    tenant: Tenant,
    user: User,
}

impl SelfManaged {
    fn new(name: &'static str) -> Self {
        let tenant = Tenant::new(name);
        let user = tenant.user_with(&json!([
            {"apiGroups": [""], "resources": ["secrets"], "verbs": ["create"]},
            {"apiGroups": [""], "resources": ["secrets"], "resourceNames": ["authority"], "verbs": ["get", "list", "watch", "update"]},
            {"apiGroups": ["admissionregistration.k8s.io"], "resources": ["mutatingwebhookconfigurations"], "resourceNames": [name],
             "verbs": ["get", "list", "watch", "patch"]},
            {"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get", "list", "watch"]},
        ]));
        Self { tenant, user }
    }

    fn spawn(&self) -> Earmark {
        let flags = format!(
            "--cert-secret=authority --webhook-configuration={} --webhook-hostname=earmark.test --webhook-hostname=127.0.0.1",
            self.tenant.name
        );
        self.tenant.earmark().user(&self.user).without_cert_dir().args(&flags).spawn()
    }

    fn register(&self, earmark: &Earmark) -> Value {
        let (name, url) = (self.tenant.name, format!("https://{}", earmark.webhook_address()));
        LAB.create(
            WEBHOOK_CONFIGURATIONS,
            &webhook_configuration(name, &Webhooks::OwnersIn(vec![name.into()]), &url, ""),
        )
    }

    fn configuration(&self) -> String {
        format!("{WEBHOOK_CONFIGURATIONS}/{}", self.tenant.name)
    }

    fn bundle(&self) -> String {
        decoded(&LAB.get(&self.configuration())["webhooks"][0]["clientConfig"]["caBundle"])
    }

    fn secret(&self) -> String {
        self.tenant.path("secrets/authority")
    }

    fn stored(&self, key: &str) -> String {
        decoded(&LAB.find(&self.secret()).unwrap_or_default()["data"][key])
    }
}

#[test]
fn two_replicas_agree_on_one_authority_and_replace_it_with_no_failed_handshake() {
    let site = SelfManaged::new("own-certificates");
    let replicas = [site.spawn(), site.spawn()];
    let registered = site.register(&replicas[0]);
    replicas.iter().for_each(Earmark::wait_ready);
    let all_answer = |bundle: &str| replicas.iter().all(|replica| answers(replica, &site.tenant, bundle));
    let first = site.stored("ca.crt");
    wait_eq("caBundle", first.clone(), || site.bundle());
    assert!(all_answer(&first));
    wait_eq("the group given at admission", "blue", || site.tenant.admitted_group());

    let load = || {
        site.tenant.admitted_group();
        all_answer(&site.bundle())
    };
    let second = stays_true("every handshake succeeds, and no write is refused", load, || {
        LAB.delete(&site.secret());
        let second = wait_for("there is a new authority", || {
            Some(site.stored("ca.crt")).filter(|pem| !pem.is_empty()).ok_or(())
        });
        wait_until("both replicas have moved to it", || all_answer(&second));
        second
    });
    assert_eq!(site.bundle(), format!("{first}{second}"));

    // As `kubectl replace` of the chart's manifest would.
    LAB.patch(&site.configuration(), &json!({"webhooks": registered["webhooks"]}));
    wait_eq("caBundle", format!("{first}{second}"), || site.bundle());
    let mut webhooks = LAB.get(&site.configuration())["webhooks"].take();
    webhooks[0]["clientConfig"].as_object_mut().unwrap().remove("caBundle");
    assert_eq!(webhooks, registered["webhooks"]);
    wait_eq("the group given at admission", "blue", || site.tenant.admitted_group());
    assert!(replicas.iter().all(|replica| !replica.logs().contains("PRIVATE KEY")));
}

#[test]
fn an_ageing_authority_is_renewed_and_the_secrets_other_keys_are_kept() {
    let site = SelfManaged::new("ageing-authority");
    let old = Authority::generate(Timestamp::now() - SignedDuration::from_hours(300 * 24)).unwrap();
    let data = json!({"ca.crt": old.certificate_pem(), "ca.key": old.key_pem(), "later": "kept"});
    LAB.create(&site.tenant.path("secrets"), &json!({"metadata": {"name": "authority"}, "stringData": data}));
    let earmark = site.spawn();
    earmark.wait_ready();
    assert_eq!([site.stored("previous-ca.crt"), site.stored("later")], [old.certificate_pem(), "kept"]);

    // Nothing trusts the new authority until there is a configuration to put it in.
    assert!(answers(&earmark, &site.tenant, old.certificate_pem()));
    wait_until("that is logged", || {
        earmark.logs().contains("there is no MutatingWebhookConfiguration ageing-authority")
    });
    site.register(&earmark);
    wait_until("it has moved to the new authority", || answers(&earmark, &site.tenant, &site.stored("ca.crt")));
}

#[test]
fn someone_elses_secret_is_left_alone_and_an_empty_one_is_filled() {
    let site = SelfManaged::new("foreign-secret");
    let foreign =
        json!({"metadata": {"name": "authority"}, "type": "kubernetes.io/tls", "data": {"tls.crt": "", "tls.key": ""}});
    let created = LAB.create(&site.tenant.path("secrets"), &foreign);
    let earmark = site.spawn();
    wait_until("the Secret is refused", || earmark.logs().contains("a Secret of type kubernetes.io/tls"));
    assert_eq!((earmark.probe("/healthz"), earmark.probe("/readyz")), (Some(200), Some(503)));
    assert_eq!(LAB.get(&site.secret()), created);
    earmark.kill();

    LAB.delete(&site.secret());
    let empty = LAB.create(&site.tenant.path("secrets"), &json!({"metadata": {"name": "authority"}}));
    let earmark = site.spawn();
    earmark.wait_ready();
    assert!(answers(&earmark, &site.tenant, &site.stored("ca.crt")));
    assert_eq!(LAB.get(&site.secret())["metadata"]["uid"], empty["metadata"]["uid"]);
}
