//! A cluster and a cloud as a release left them. No controllers run, so nothing but Earmark changes them.

use std::collections::HashMap;

use earmark_lab::{Earmark, Lab, Port, Run, Scratch, User, wait_for};
use earmark_standin::{Identity, StandIn};
use serde_json::{Value, json};

use crate::{BINARY, Release, authority};

pub const WEBHOOKS: &str = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";
pub const TEAM: &str = "example.com/team";

pub struct Cluster {
    pub release: Release,
    pub lab: Lab,
    pub cloud: StandIn,
    /// The API path of each restored object.
    pub paths: Vec<String>,
    ca_bundle: String,
    webhook: Port,
    _files: Scratch,
}

impl Cluster {
    /// Starts a cluster with today's CRDs, and puts the recorded objects and tags there.
    pub fn restore(release: Release) -> Self {
        let (lab, files) = (Lab::builder().without_controller_manager().start(), Scratch::create());
        lab.apply(&Run::new(BINARY).args("crds").run());
        if release.fixture("given/crds.yaml").exists() {
            lab.apply(&release.text("given/crds.yaml"));
        }
        let (cloud, webhook) = (StandIn::start(files.path()), Port::reserve());
        let mut cluster =
            Self { release, lab, cloud, paths: Vec::new(), ca_bundle: String::new(), webhook, _files: files };
        for (id, tags) in release.json("recorded/tags.json").as_object().unwrap() {
            cluster.cloud.put(id, tags);
        }
        let mut new_uids = HashMap::new();
        for recorded in release.json("recorded/objects.json").as_array().unwrap() {
            // Owners and claims come before the objects that refer to them.
            let text =
                new_uids.iter().fold(recorded.to_string(), |text, (old, new): (_, &String)| text.replace(old, new));
            let mut object: Value = serde_json::from_str(&text).unwrap();
            if object["data"]["ca.key"].is_string() {
                cluster.ca_bundle = authority::make_current(&mut object["data"]);
            }
            let created = cluster.create(object);
            new_uids.insert(uid(recorded), uid(&created));
        }
        cluster
    }

    /// Creates an object with its recorded status and field managers. A field that today's CRDs lack is an error.
    fn create(&mut self, mut object: Value) -> Value {
        let collection = collection(&object);
        let path = format!("{collection}/{}", object["metadata"]["name"].as_str().unwrap());
        let managers = object["metadata"]["managedFields"].take();
        object["metadata"]["resourceVersion"].take();
        let created = wait_for(&format!("{collection} is served"), || {
            let reply = self.lab.request("POST", &format!("{collection}?fieldValidation=Strict"), &object);
            if reply.status == 404 { Err(reply) } else { Ok(reply) }
        });
        assert!(created.is_success(), "{path} is no longer valid: {:#}", created.body);
        if object["status"].is_object() {
            // The object starts again at the first generation, and its status must still be about the present one.
            let recorded = format!("\"observedGeneration\":{}", object["metadata"]["generation"]);
            let status = object["status"].to_string().replace(&recorded, "\"observedGeneration\":1");
            object["status"] = serde_json::from_str(&status).unwrap();
            self.lab.patch(&format!("{path}/status?fieldValidation=Strict"), &json!({"status": object["status"]}));
        }
        self.lab.patch(&path, &json!({"metadata": {"managedFields": managers}}));
        self.paths.push(path);
        created.body
    }

    /// The one restored object whose path has this in it, as it is now.
    #[track_caller]
    pub fn get(&self, part: &str) -> Value {
        let paths: Vec<_> = self.paths.iter().filter(|path| path.contains(part)).collect();
        assert_eq!(paths.len(), 1, "{part} is in {paths:?}");
        self.lab.get(paths[0])
    }

    pub fn command(&self, user: &User, args: &str) -> Run {
        let command = user.command(BINARY, args).arg("--config").arg(self.release.fixture("given/config.yaml"));
        let environment = self.cloud.environment(Identity::AwsWebIdentity);
        environment.into_iter().fold(command, |command, (name, value)| command.env(name, value))
    }

    /// The release's configuration, with no wait before a label is taken off.
    pub fn config(&self) -> String {
        self.release.text("given/config.yaml") + "---\nowners: {grace: 0s}\n"
    }

    /// Starts `serve` behind webhooks that have the release's routes, and trust only the stored authorities.
    pub fn serve(&self) -> Earmark {
        let mut webhooks = earmark_lab::webhook_configuration("earmark", &earmark_lab::Webhooks::Both, "", "");
        for (index, route) in ["/mutate-generic", "/label-v1-nodes"].into_iter().enumerate() {
            let url = format!("https://{}{route}", self.webhook);
            webhooks["webhooks"][index]["clientConfig"] = json!({"url": url, "caBundle": self.ca_bundle});
        }
        self.lab.create(WEBHOOKS, &webhooks);

        let server = self.lab.earmark(BINARY).config(&self.config()).without_cert_dir();
        let server = server
            .args("--cert-secret=earmark-certificate --webhook-configuration=earmark --webhook-hostname=127.0.0.1")
            .args(&format!("--leader-elect --webhook-bind-address={}", self.webhook));
        let environment = self.cloud.environment(Identity::AwsWebIdentity);
        let earmark = environment.into_iter().fold(server, |server, (name, value)| server.env(name, value)).start();
        earmark.wait_called(&earmark_lab::Webhooks::Both);
        earmark
    }
}

fn uid(object: &Value) -> String {
    object["metadata"]["uid"].as_str().unwrap().to_owned()
}

fn collection(object: &Value) -> String {
    let version = object["apiVersion"].as_str().unwrap();
    let root = if version == "v1" { "api" } else { "apis" };
    let namespace = object["metadata"]["namespace"].as_str().map(|name| format!("/namespaces/{name}"));
    let kind = object["kind"].as_str().unwrap().to_lowercase();
    format!("/{root}/{version}{}/{}s", namespace.unwrap_or_default(), kind.trim_end_matches('s'))
}
