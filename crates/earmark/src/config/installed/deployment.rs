//! Checks that the server's Deployment takes its configuration from nowhere that a command would miss.

use std::path::Path;

use serde_json::Value;

use crate::{
    config::{Sources, environment::Environment},
    flags::Program,
};

const FILE: &str = "/etc/earmark/config.yaml";

pub struct Deployment(Value);

impl Deployment {
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json).map(Self)
    }

    pub fn is_running(&self) -> bool {
        self.0["status"]["readyReplicas"].as_u64().is_some_and(|ready| ready > 0)
    }

    pub fn is_dry_run(&self) -> bool {
        self.words().any(|word| matches!(word, "--dry-run" | "-dry-run"))
    }

    /// The program and its variables, and whether it reads the ConfigMap. The error names any further source.
    pub fn sources(&self) -> Result<(Sources, bool), String> {
        let container = self.container().ok_or("it has no container named earmark")?;
        if items(&container["envFrom"]).next().is_some() {
            return Err("its envFrom may set any key; name the variables in env instead".into());
        }
        let mut environment = Environment::default();
        for variable in items(&container["env"]).filter(|variable| Environment::is_read(text(&variable["name"]))) {
            let (name, mut value) = (text(&variable["name"]), text(&variable["value"]));
            if variable["valueFrom"]["fieldRef"]["fieldPath"] == "metadata.namespace" {
                value = text(&self.0["metadata"]["namespace"]);
            } else if variable["valueFrom"].is_object() || value.contains("$(") {
                return Err(format!("only its Pods know the value of {name}; move that setting into its ConfigMap"));
            }
            environment.set(name, value);
        }

        let next_words = self.words().skip(1).chain([""]);
        let flags = self.words().zip(next_words).filter_map(|(word, next)| match word.split_once('=') {
            Some(("--config" | "-config", path)) => Some(path.into()),
            None if matches!(word, "--config" | "-config") => Some(next.into()),
            _ => None,
        });
        let paths = environment.config_paths(flags.collect());
        if let Some(path) = paths.iter().find(|path| *path != Path::new(FILE) || !self.mounts_config_map(container)) {
            return Err(format!("it reads {}, which is not from the ConfigMap of its own name", path.display()));
        }
        // Without a command, the image's entry point is `earmark`.
        let program = Program::named(Path::new(text(&container["command"][0])));
        Ok((Sources { program, files: Vec::new(), environment }, !paths.is_empty()))
    }

    /// Whether that ConfigMap, as it is, is the only volume that could hold the file.
    fn mounts_config_map(&self, container: &Value) -> bool {
        let mounts = items(&container["volumeMounts"]);
        let mounts: Vec<_> = mounts.filter(|mount| Path::new(FILE).starts_with(text(&mount["mountPath"]))).collect();
        let [mount] = mounts[..] else { return false };
        items(&self.pod()["volumes"]).any(|volume| {
            let map = &volume["configMap"];
            volume["name"] == mount["name"] && map["name"] == self.0["metadata"]["name"] && map["items"].is_null()
        })
    }

    fn pod(&self) -> &Value {
        &self.0["spec"]["template"]["spec"]
    }

    fn container(&self) -> Option<&Value> {
        items(&self.pod()["containers"]).find(|container| container["name"] == "earmark")
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        let container = self.container().unwrap_or(&Value::Null);
        items(&container["command"]).chain(items(&container["args"])).map(text)
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
