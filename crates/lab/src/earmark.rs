//! Runs `earmark serve` against a lab, with the webhooks and the rights that the chart gives its configuration.

use std::ffi::OsStr;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use ureq::http::request::Builder;

use crate::chart::Rendered;
use crate::failure::{Must, lock, read_log};
use crate::http::{self, Reply};
use crate::lab::Lab;
use crate::metrics::Metrics;
use crate::port::Port;
use crate::process::Process;
use crate::rights;
use crate::run::Run;
use crate::scratch::Scratch;
use crate::user::User;
use crate::webhooks::{self, CONFIGURATIONS, NAMESPACE, NODES, Webhooks};

const CONFIG: &str = "config.yaml";
/// A copy that is written first, so that the server has its new rights before it needs them.
const NEXT_CONFIG: &str = "next.yaml";
const LOG: &str = "earmark.log";
const CERTIFICATES: &str = "certificates";

/// The choices for an [`Earmark`], from [`Lab::earmark`].
#[must_use]
pub struct EarmarkBuilder {
    lab: Lab,
    user: User,
    extra: Run,
    config: String,
    webhooks: Webhooks,
    cert_dir: bool,
}

impl EarmarkBuilder {
    pub(crate) fn new(lab: &Lab, binary: &Path) -> Self {
        Self {
            lab: lab.clone(),
            user: lab.earmark_user().clone(),
            extra: Run::new(binary).env("POD_NAMESPACE", NAMESPACE),
            config: "{}".to_owned(),
            webhooks: Webhooks::Both,
            cert_dir: true,
        }
    }

    /// The text of the configuration file.
    pub fn config(mut self, text: &str) -> Self {
        text.clone_into(&mut self.config);
        self
    }

    /// Further arguments, split at white space. A `--flag=value` here replaces the lab's own setting of that flag.
    pub fn args(mut self, words: &str) -> Self {
        self.extra = self.extra.args(words);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.extra = self.extra.env(name, value);
        self
    }

    /// Whom it runs as; by default `earmark`. A superuser lends only the name and the address, and gets the chart's rights.
    pub fn user(mut self, user: &User) -> Self {
        self.user = user.clone();
        self
    }

    /// Which webhooks to register. By default, both.
    pub fn webhooks(mut self, webhooks: Webhooks) -> Self {
        self.webhooks = webhooks;
        self
    }

    /// Short for [`Webhooks::OwnersIn`]. The namespaces are created. The reconciler's scope is up to the configuration.
    pub fn namespaces(self, names: &[&str]) -> Self {
        self.webhooks(Webhooks::OwnersIn(names.iter().map(ToString::to_string).collect()))
    }

    /// Leaves out `--cert-dir`, and registers no webhook, as the lab cannot know the certificate.
    pub fn without_cert_dir(mut self) -> Self {
        self.cert_dir = false;
        self.webhooks(Webhooks::None)
    }

    /// Starts it, and returns when it is ready and the API server calls its webhooks.
    #[track_caller]
    pub fn start(self) -> Earmark {
        let earmark = self.spawn();
        earmark.wait_ready();
        if earmark.webhooks != Webhooks::None {
            earmark.lab.create(CONFIGURATIONS, &earmark.webhook_configuration());
            earmark.wait_called(&earmark.webhooks);
        }
        earmark
    }

    /// Starts it, and neither waits nor registers webhooks.
    #[track_caller]
    pub fn spawn(self) -> Earmark {
        let Self { lab, user, extra, config, webhooks, cert_dir } = self;
        for namespace in webhooks.namespaces().iter().map(String::as_str).chain([NAMESPACE]) {
            lab.namespace(namespace);
        }
        let files = Scratch::create();
        let [webhook, metrics, health] = [(); 3].map(|()| Port::reserve());
        let name = format!("earmark-{}", webhook.address().port());
        let show = Run { args: vec![], ..extra.clone() }
            .args("config show -o json --config")
            .arg(files.write(NEXT_CONFIG, &config));
        let rendered = render(&show).unwrap_or_else(|| Rendered::of(&json!({})));
        rights::grant(&lab, &name, &rendered.rules);
        let user = if user.is_superuser { lab.in_group(&user, &name) } else { user };

        let mut flags = vec![
            ("--kubeconfig", user.kubeconfig().as_os_str().to_owned()),
            ("--config", files.write(CONFIG, config).into()),
            ("--webhook-bind-address", webhook.to_string().into()),
            ("--metrics-bind-address", metrics.to_string().into()),
            ("--health-probe-bind-address", health.to_string().into()),
        ];
        if cert_dir {
            let pair = lab.serving_certificate();
            files.write(&format!("{CERTIFICATES}/tls.crt"), pair.certificate);
            files.write(&format!("{CERTIFICATES}/tls.key"), pair.key);
            flags.push(("--cert-dir", files.path().join(CERTIFICATES).into()));
        }
        flags.retain(|(flag, _)| {
            !extra.args.iter().any(|given| given.to_string_lossy().starts_with(&format!("{flag}=")))
        });
        let mut command = user.command(&extra.program, "serve");
        command.args.extend(flags.into_iter().flat_map(|(flag, value)| [flag.into(), value]).chain(extra.args));
        command.env.extend(extra.env);

        let log = files.path().join(LOG);
        let process = Mutex::new(Arc::new(Process::spawn(&command, Some(&log))));
        lock(&process).show_on_panic();
        let rendered = Mutex::new(rendered);
        Earmark { process, command, show, name, rendered, webhooks, webhook, metrics, health, files, _user: user, lab }
    }
}

/// The chart for the configuration that `show` prints. Some tests give the server one that it must refuse.
fn render(show: &Run) -> Option<Rendered> {
    let shown = show.output();
    (shown.code == Some(0)).then(|| Rendered::of(&serde_json::from_str(&shown.stdout).must("read the configuration")))
}

/// A running `earmark serve`. Dropping it kills it and removes its webhooks and rights. A panic prints the end of its log.
pub struct Earmark {
    process: Mutex<Arc<Process>>,
    command: Run,
    /// Prints its configuration in the chart's form, whatever form the file has.
    show: Run,
    name: String,
    rendered: Mutex<Rendered>,
    webhooks: Webhooks,
    webhook: Port,
    metrics: Port,
    health: Port,
    files: Scratch,
    _user: User,
    lab: Lab,
}

impl Earmark {
    /// The name of its `MutatingWebhookConfiguration`.
    pub fn name(&self) -> String {
        self.name.clone()
    }

    fn webhook_configuration(&self) -> Value {
        let (chosen, url) =
            (webhooks::chosen(&lock(&self.rendered), &self.webhooks), format!("https://{}", self.webhook));
        webhooks::configuration(&self.name, &chosen, &url, &self.lab.authority())
    }

    /// The present process, for its pid, memory, exit status and signals.
    pub fn process(&self) -> Arc<Process> {
        Arc::clone(&lock(&self.process))
    }

    /// Everything that it has printed, across restarts.
    pub fn logs(&self) -> String {
        read_log(&self.files.path().join(LOG))
    }

    #[track_caller]
    pub fn metrics(&self) -> Metrics {
        Metrics::scrape(&self.metrics)
    }

    pub fn webhook_address(&self) -> SocketAddr {
        self.webhook.address()
    }

    pub fn metrics_address(&self) -> SocketAddr {
        self.metrics.address()
    }

    pub fn cert_dir(&self) -> PathBuf {
        self.files.path().join(CERTIFICATES)
    }

    /// Replaces its rights and webhooks as an upgrade of the chart would, and then the configuration file in one step. It
    /// does not wait for the reload.
    #[track_caller]
    pub fn write_config(&self, text: &str) {
        self.files.write(NEXT_CONFIG, text);
        if let Some(rendered) = render(&self.show).filter(|rendered| *rendered != *lock(&self.rendered)) {
            rights::grant(&self.lab, &self.name, &rendered.rules);
            *lock(&self.rendered) = rendered;
            let change = json!({"webhooks": self.webhook_configuration()["webhooks"]});
            let reply = self.lab.request("PATCH", &format!("{CONFIGURATIONS}/{}", self.name), &change);
            assert!(reply.is_success() || reply.status == 404, "the webhooks were refused: {:#}", reply.body);
        }
        self.files.write(CONFIG, text);
    }

    /// The status of `/healthz` or `/readyz`, or `None` if nothing answers.
    pub fn probe(&self, path: &str) -> Option<u16> {
        self.health.probe(path)
    }

    /// Posts a body straight to a webhook's path, on a new connection that trusts the lab's authority.
    #[track_caller]
    pub fn post(&self, path: &str, body: &[u8]) -> Reply {
        let agent = http::tls_agent(&self.lab.authority(), None).must("set up TLS");
        let request = Builder::new().method("POST").uri(format!("https://{}{path}", self.webhook));
        http::send(&agent, request.header("content-type", "application/json"), body).must(format_args!("POST {path}"))
    }

    #[track_caller]
    pub fn wait_ready(&self) {
        self.process().wait_until("Earmark is ready", || self.probe("/readyz") == Some(200));
    }

    /// Makes dry-run writes until the API server has called each of these webhooks.
    #[track_caller]
    pub fn wait_called(&self, webhooks: &Webhooks) {
        let chosen = webhooks::chosen(&lock(&self.rendered), webhooks);
        for webhook in chosen {
            let (webhook, path) = if webhook["name"] == NODES {
                ("nodes", "/api/v1/nodes?dryRun=All".to_owned())
            } else {
                let namespace = webhooks::namespace_of(&webhook);
                self.lab.namespace(namespace);
                ("owners", format!("/api/v1/namespaces/{namespace}/configmaps?dryRun=All"))
            };
            let calls = || self.metrics().count("earmark_admissions_total", &[("webhook", webhook)]);
            let before = calls();
            self.process().wait_until(&format!("the API server calls the {webhook} webhook"), || {
                self.lab.request("POST", &path, &json!({"metadata": {"name": "lab-probe"}}));
                calls() > before
            });
        }
    }

    /// SIGTERM, and waits for it to end. The webhooks stay registered.
    #[track_caller]
    pub fn stop(&self) -> ExitStatus {
        self.process().terminate();
        self.process().wait()
    }

    /// `kill -9`. The webhooks stay registered.
    pub fn kill(&self) {
        self.process().kill();
    }

    /// Kills it if it still runs, starts it on the same ports, and waits as [`EarmarkBuilder::start`] does.
    #[track_caller]
    pub fn restart(&self) {
        self.kill();
        *lock(&self.process) = Arc::new(Process::spawn(&self.command, Some(&self.files.path().join(LOG))));
        self.wait_ready();
        self.wait_called(&self.webhooks);
    }
}

impl Drop for Earmark {
    fn drop(&mut self) {
        let _ = self.lab.try_request("DELETE", &format!("{CONFIGURATIONS}/{}", self.name()), "application/json", &[]);
        rights::revoke(&self.lab, &self.name);
    }
}
