//! A few objects in the namespace `shop`, and what admission and the reconciler make of another.

use std::sync::Arc;

use earmark_core::{
    Map, Text,
    kind::Kind,
    map,
    owner::{
        self, Adopter, Certainty, Config, Decision, Fact, Facts, Manifests, ObjectId, Occasion, OrphanedRevision,
        Projection, ReadAs, Record, Release, ReleaseId, ResolveOptions, Settings, Wanted, Writes,
    },
    team::{Team, Teams},
};
use serde_json::{Value, json};

pub const GROUP: &str = "x.io/team";
pub const SERVICE: &str = "service";
pub const DATASOURCE: &str = "x.io/from";

pub struct World {
    pub settings: Settings,
    manifests: Manifests,
    /// Takes the place of every release.
    pub release: Option<Fact<Arc<Release>>>,
    /// The kind whose objects cannot be read.
    pub unreadable: Option<&'static str>,
}

impl World {
    pub fn new(mut config: Value, objects: &[&Value]) -> Self {
        config["labels"] = json!({"group": GROUP, "service": SERVICE, "datasource": DATASOURCE});
        let settings = serde_json::from_value::<Config>(config).unwrap().compile().unwrap();
        let mut world = Self { settings, manifests: Manifests::default(), release: None, unreadable: None };
        for object in objects {
            world.add(object);
        }
        world
    }

    /// The values of the release `app` name this group.
    pub fn with_values(mut self, group: &str) -> Self {
        let values = json!({"global": {"greenhouse": {"ownedBy": group}}});
        let id = ReleaseId { namespace: "shop".into(), name: "app".into() };
        self.manifests.add_release(id, Release::from_values(&self.settings, &[values]));
        self
    }

    /// `teams` has each Team's spec by its name.
    pub fn with_teams(config: Value, teams: &Value, objects: &[&Value]) -> Self {
        let mut world = Self::new(config, &[]);
        world.settings = world.settings.with_teams(Arc::new(self::teams(teams)));
        for object in objects {
            world.add(object);
        }
        world
    }

    pub fn add(&mut self, object: &Value) {
        let (kind, namespace) = place(object);
        self.manifests.add(&self.settings, &kind, namespace, &object.to_string()).unwrap();
    }

    pub fn project(&self, object: &Value) -> Projection {
        self.project_update(object, None)
    }

    fn project_update(&self, object: &Value, old: Option<&Record>) -> Projection {
        let (kind, namespace) = place(object);
        let read_as = ReadAs { kind: &kind, namespace: Some(namespace), whole: true };
        Projection::new(&self.settings, read_as, &serde_json::from_str(&object.to_string()).unwrap(), old)
    }

    pub fn decide(&self, object: &Value) -> Decision {
        owner::resolve(&self.settings, self, &self.project(object).record, ResolveOptions::default()).unwrap()
    }

    pub fn plan(&self, object: &Value, occasion: Occasion) -> Writes {
        owner::plan(&self.settings, &self.project(object).record, &self.decide(object), occasion)
    }

    pub fn created(&self, object: &Value) -> Value {
        patched(object, owner::admit_create(&self.settings, self, &self.project(object), "v1").unwrap().patch)
    }

    pub fn updated(&self, old: &Value, new: &Value) -> Value {
        let old = self.project(old).record;
        let admission = owner::admit_update(&self.settings, self, &old, &self.project_update(new, Some(&old)));
        patched(new, admission.unwrap().patch)
    }

    pub fn reconciled(&self, object: &Value) -> Value {
        let (writes, mut after) = (self.plan(object, Occasion::Reconcile), object.clone());
        if !writes.is_empty() {
            let patch = writes.merge_patch(&self.project(object).record, "1", "v1");
            json_patch::merge(&mut after, &patch);
        }
        after
    }
}

impl Facts for World {
    fn object(&self, wanted: &Wanted, certainty: Certainty) -> Fact<Record> {
        if self.unreadable == Some(&wanted.id.kind.name) {
            return Fact::Unknown("timed out".into());
        }
        self.manifests.object(wanted, certainty)
    }

    fn release(&self, id: &ReleaseId, certainty: Certainty) -> Fact<Arc<Release>> {
        self.release.clone().unwrap_or_else(|| self.manifests.release(id, certainty))
    }

    fn hook(&self, object: &ObjectId, certainty: Certainty) -> Fact<ReleaseId> {
        self.manifests.hook(object, certainty)
    }

    fn revision(&self, adopter: &Adopter) -> Fact<OrphanedRevision> {
        self.manifests.revision(adopter)
    }

    fn argo_cd_namespaces(&self) -> Fact<Vec<Text>> {
        self.manifests.argo_cd_namespaces()
    }
}

fn place(object: &Value) -> (Kind, &'static str) {
    let kind = Kind::of(object["apiVersion"].as_str().unwrap(), object["kind"].as_str().unwrap());
    (kind, if object["kind"] == "Namespace" { "" } else { "shop" })
}

pub fn patched(object: &Value, patch: Option<Vec<u8>>) -> Value {
    let mut after = object.clone();
    if let Some(patch) = patch {
        let patch: json_patch::Patch = serde_json::from_slice(&patch).unwrap();
        json_patch::patch(&mut after, &patch).unwrap();
    }
    after
}

pub fn labels(object: &Value) -> Map {
    let labels = object["metadata"]["labels"].as_object().into_iter().flatten();
    map(labels.map(|(key, value)| (key, value.as_str().unwrap())))
}

pub fn group(object: &Value) -> &str {
    object["metadata"]["labels"][GROUP].as_str().unwrap_or_default()
}

pub fn object(kind: &str, name: &str) -> Value {
    let api_version = match kind {
        "Deployment" | "ReplicaSet" | "StatefulSet" => "apps/v1",
        "Job" | "CronJob" => "batch/v1",
        "Application" | "ApplicationSet" => "argoproj.io/v1alpha1",
        "Kustomization" => "kustomize.toolkit.fluxcd.io/v1",
        "HelmRelease" => "helm.toolkit.fluxcd.io/v2",
        "Role" => "rbac.authorization.k8s.io/v1",
        "VolumeSnapshot" => "snapshot.storage.k8s.io/v1",
        "Widget" => "example.com/v1",
        _ => "v1",
    };
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}

pub fn labelled(mut object: Value, key: &str, value: &str) -> Value {
    object["metadata"]["labels"][key] = value.into();
    object
}

/// Adds an entry of `managedFields` for some fields, each given as its path from the object's root.
pub fn managed(mut object: Value, (manager, operation): (&str, &str), paths: &[&[&str]]) -> Value {
    let mut fields = json!({});
    for path in paths {
        *path.iter().fold(&mut fields, |fields, name| &mut fields[format!("f:{name}")]) = json!({});
    }
    let mut entries = object["metadata"]["managedFields"].as_array().cloned().unwrap_or_default();
    entries.push(json!({"manager": manager, "operation": operation, "fieldsV1": fields}));
    object["metadata"]["managedFields"] = entries.into();
    object
}

/// As Helm installs it for the release `app`.
pub fn installed(object: Value) -> Value {
    let mut object = labelled(object, "app.kubernetes.io/managed-by", "Helm");
    object["metadata"]["annotations"]["meta.helm.sh/release-name"] = "app".into();
    object["metadata"]["annotations"]["meta.helm.sh/release-namespace"] = "shop".into();
    object
}

/// As Argo CD deploys an object of the core group.
pub fn tracked(mut object: Value, application: &str) -> Value {
    let [kind, name] = [&object["kind"], &object["metadata"]["name"]].map(|text| text.as_str().unwrap());
    object["metadata"]["annotations"]["argocd.argoproj.io/tracking-id"] =
        format!("{application}:/{kind}:shop/{name}").into();
    object
}

pub fn controlled(mut object: Value, by: &Value) -> Value {
    object["metadata"]["ownerReferences"] = json!([{
        "apiVersion": by["apiVersion"], "kind": by["kind"], "name": by["metadata"]["name"], "controller": true,
    }]);
    object
}

pub fn namespace(group: &str) -> Value {
    labelled(object("Namespace", "shop"), GROUP, group)
}

pub fn owner_config_map(group: &str) -> Value {
    let mut config_map = object("ConfigMap", "owner-of-app");
    config_map["data"] = json!({"support-group": group});
    config_map
}

/// `null` stands for Teams that cannot be seen.
pub fn teams(specs: &Value) -> Teams {
    let team = |(name, spec): (&String, &Value)| Team {
        name: name.into(),
        spec: serde_json::from_value(spec.clone()).unwrap(),
    };
    specs.as_object().map(|specs| Teams::new(specs.iter().map(team))).unwrap_or_default()
}
