//! One namespace with an Earmark of its own, in a lab that tests may share.

use std::{
    collections::BTreeSet,
    path::Path,
    sync::{
        LazyLock, OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use earmark_lab::{Audit, Call, Earmark, EarmarkBuilder, Lab, Run, User, wait_eq, wait_for, wait_until};
use serde_json::{Value, json};

use crate::objects::{self, GROUP, Object, object, owner_config_map};

pub const BINARY: &str = env!("CARGO_BIN_EXE_earmark");

/// The kinds that `examples/shop` makes, down to Pods and claims.
pub const SHOP_KINDS: [&str; 10] = [
    "ServiceAccount",
    "Service",
    "Deployment",
    "ReplicaSet",
    "StatefulSet",
    "ControllerRevision",
    "CronJob",
    "Pod",
    "PersistentVolumeClaim",
    "ConfigMap",
];

static SHARED: LazyLock<Lab> = LazyLock::new(|| {
    let lab = Lab::start();
    objects::definitions().for_each(|definition| define(&lab, &definition));
    lab
});

pub fn define(lab: &Lab, definition: &Value) {
    lab.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition);
    let spec = &definition["spec"];
    let group = format!("/apis/{}/{}", spec["group"].as_str().unwrap(), spec["versions"][0]["name"].as_str().unwrap());
    wait_until("the kind is served", || {
        lab.find(&group).is_some_and(|served| {
            served["resources"].as_array().unwrap().iter().any(|resource| resource["kind"] == spec["names"]["kind"])
        })
    });
}

pub struct Scene {
    pub lab: Lab,
    pub namespace: &'static str,
    /// Whom this scene's server and commands run as.
    pub user: User,
    config: String,
    server: OnceLock<Earmark>,
    audit: Audit,
}

impl Scene {
    /// `owners` holds further keys of that section, in YAML's flow style.
    pub fn start(namespace: &'static str, owners: &str) -> Self {
        let scene = Self::without_server(namespace, owners);
        scene.serve(|server| server);
        scene
    }

    pub fn without_server(namespace: &'static str, owners: &str) -> Self {
        Self::in_lab(&SHARED, namespace, owners)
    }

    pub fn in_lab(lab: &Lab, namespace: &'static str, owners: &str) -> Self {
        lab.namespace(namespace);
        let (user, config) = (lab.superuser(&format!("earmark-{namespace}")), config(namespace, owners));
        Self { lab: lab.clone(), namespace, user, config, server: OnceLock::new(), audit: lab.audit() }
    }

    pub fn serve(&self, choose: impl FnOnce(EarmarkBuilder) -> EarmarkBuilder) -> &Earmark {
        let server = self.lab.earmark(BINARY).user(&self.user).config(&self.config).namespaces(&[self.namespace]);
        self.server.get_or_init(|| choose(server).start())
    }

    pub fn server(&self) -> &Earmark {
        self.server.get().expect("a server was started")
    }

    pub fn reconfigure(&self, owners: &str) {
        self.server().write_config(&config(self.namespace, owners));
    }

    pub fn wait_log(&self, text: &str) {
        wait_until(&format!("the log says {text:?}"), || self.server().logs().contains(text));
    }

    /// A command with this scene's configuration.
    pub fn earmark(&self, args: &str) -> Run {
        let config = self.lab.file(&format!("{}.yaml", self.namespace), &self.config);
        self.user.command(BINARY, args).args("-n").arg(self.namespace).arg("--config").arg(config)
    }

    pub fn kubectl(&self, args: &str) -> Run {
        self.lab.kubectl(&format!("-n {} {args}", self.namespace))
    }

    /// `helm install` or `helm upgrade` of `examples/shop`, with Helm 4.
    pub fn helm_shop(&self, args: &str) {
        self.lab.helm(&format!("-n {} {args}", self.namespace)).arg(shop()).run();
    }

    pub fn install_shop(&self, group: &str) {
        self.helm_shop(&format!("install --set global.greenhouse.ownedBy={group} shop"));
        self.wait_count("Pod", 3);
    }

    pub fn path(&self, kind: &str, name: &str) -> String {
        format!("{}/{name}", objects::collection(kind, self.namespace))
    }

    /// Creates as kubectl does, and returns the reply, which shows what admission did and the reconciler has not.
    pub fn create(&self, object: &Value) -> Value {
        let collection = objects::collection(object["kind"].as_str().unwrap(), self.namespace);
        self.lab.create(&format!("{collection}?fieldManager=kubectl-create"), object)
    }

    /// What admission would do, in a dry run.
    pub fn admit(&self, object: &Value) -> Value {
        let collection = objects::collection(object["kind"].as_str().unwrap(), self.namespace);
        self.lab.create(&format!("{collection}?fieldManager=kubectl-create&dryRun=All"), object)
    }

    pub fn get(&self, kind: &str, name: &str) -> Value {
        self.lab.get(&self.path(kind, name))
    }

    pub fn list(&self, kind: &str) -> Vec<Value> {
        let mut items = self.lab.list(&objects::collection(kind, self.namespace));
        items.retain(|item| !matches!(item.name(), "default" | "kube-root-ca.crt") && !item.name().contains("marker"));
        items
    }

    pub fn label(&self, kind: &str, name: &str, key: &str, value: Option<&str>) -> Value {
        self.lab.patch(&self.path(kind, name), &json!({"metadata": {"labels": {key: value}}}))
    }

    pub fn set_owner(&self, release: &str, group: &str) {
        self.lab
            .patch(&self.path("ConfigMap", &format!("owner-of-{release}")), &json!({"data": {"support-group": group}}));
    }

    /// An object of the release `app`, whose owner ConfigMap [`Self::own_app`] makes.
    pub fn of_app(&self, kind: &str, name: &str) -> Value {
        object(kind, name).of_release(self.namespace, "app")
    }

    pub fn own_app(&self, group: &str) {
        self.create(&owner_config_map("owner-of-app", group, "app"));
    }

    pub fn wait_count(&self, kind: &str, count: usize) -> Vec<Value> {
        wait_for(&format!("there are {count} of {kind}"), || {
            let items = self.list(kind);
            if items.len() == count { Ok(items) } else { Err(items.len()) }
        })
    }

    pub fn wait_owner(&self, kind: &str, name: &str, owner: &str) {
        wait_eq(&format!("the owner of {kind} {name}"), owner, || self.get(kind, name).owner());
    }

    /// Waits until there are objects of each kind, and all have this owner.
    pub fn wait_all(&self, kinds: &[&str], owner: &str) {
        for kind in kinds {
            wait_eq(&format!("the owners of each {kind}"), BTreeSet::from([owner.to_owned()]), || {
                self.list(kind).iter().map(Object::owner).collect::<BTreeSet<_>>()
            });
        }
    }

    pub fn uids(&self, kind: &str) -> BTreeSet<String> {
        self.list(kind).iter().map(|item| item["metadata"]["uid"].to_string()).collect()
    }

    /// Returns when the reconciler has seen, and worked on, what happened before: it takes a change
    /// of a source, made afterwards, through the watches and the queue.
    pub fn settle(&self) {
        static SERIAL: AtomicUsize = AtomicUsize::new(0);
        for _ in 0..2 {
            let name = format!("marker-{}", SERIAL.fetch_add(1, Ordering::Relaxed));
            let marker = object("ServiceAccount", &name)
                .of_release(self.namespace, &name)
                .annotated("earmark.dev/ignore", "true");
            self.create(&marker);
            self.create(&owner_config_map(&format!("owner-of-{name}"), "marker", ""));
            self.lab.patch(
                &self.path("ServiceAccount", &name),
                &json!({"metadata": {"annotations": {"earmark.dev/ignore": null}}}),
            );
            wait_eq("the marker's group", "marker", || self.get("ServiceAccount", &name).label(GROUP).to_owned());
            // The marker has passed only its own lane.
            wait_eq("the length of the queue", 0, || self.server().metrics().count("earmark_queue_depth", &[]));
        }
    }

    /// Earmark's writes in this namespace since `audit` began, but for the markers'.
    pub fn writes(&self, audit: &Audit) -> Vec<Call> {
        let mut writes = audit.writes(self.user.name());
        writes.retain(|call| call.namespace == self.namespace && !call.name.contains("marker"));
        writes
    }

    /// The first promise.
    pub fn assert_nothing_was_refused(&self) {
        let mut refused = self.audit.refused_writes_except(self.user.name());
        refused.retain(|call| call.namespace == self.namespace);
        assert!(refused.is_empty(), "{refused:#?}");
    }

    /// Checks that `explain` names the source that admission gave `admitted`.
    pub fn assert_explained(&self, admitted: &Value, attribution: &str) {
        assert_eq!(admitted.attribution(), attribution, "at admission of {}", admitted.name());
        let explained =
            self.earmark(&format!("explain {}/{} -o json", admitted["kind"].as_str().unwrap(), admitted.name())).json();
        let field = |name: &str| explained[name].as_str().unwrap_or_default().to_owned();
        assert_eq!(
            format!("{}/{} from {}", field("group"), field("service"), field("source")),
            attribution,
            "{explained:#}"
        );
        assert_eq!(explained["orphaned"], false, "{explained:#}");
    }
}

pub fn shop() -> impl AsRef<std::ffi::OsStr> {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/shop")
}

fn config(namespace: &str, owners: &str) -> String {
    let grace = if owners.contains("grace:") { "" } else { "grace: 0s, " };
    format!(
        "{{writesPerSecond: 500, nodes: {{enabled: false}}, owners: {{namespaces: [{namespace}], {grace}{owners}}}}}"
    )
}
