//! Translates the files, variables and program names of the replaced tools. Nothing past this module knows them.

mod cloud_tagger;
mod nodepool_labels;
mod owner_injector;

pub use self::nodepool_labels::ServerDefaults;
use super::environment::{Environment, RULES_NAMESPACE};
use super::tree::{Origin, Tree, Value};
use crate::flags::{Program, Usage};

const NATIVE_KEYS: [&str; 4] = ["writesPerSecond", "owners", "nodes", "cloud"];

/// k8s-cloud-tagger's variable for its file.
pub const PATH_VARIABLE: &str = "CONFIG_PATH";

/// The variables that set a key.
pub fn variables() -> impl Iterator<Item = String> {
    owner_injector::variables().map(str::to_owned).chain(nodepool_labels::variables().map(|(name, _)| name))
}

/// Everything read so far, each source laid over the ones before it.
#[derive(Default)]
pub struct Layers {
    pub native: Tree,
    /// What nodepool-labels-operator's configuration says of things that are flags here.
    server: Tree,
    has_native_document: bool,
    is_replaced_tool: bool,
}

impl Layers {
    /// Starts from the scope and the sources of the tool whose name the binary was called by.
    pub fn for_program(program: Program) -> Self {
        let (mut layers, origin) = (Self::default(), Origin::default());
        if matches!(program, Program::Manager | Program::Labeller | Program::LabelRemover) {
            layers.is_replaced_tool = true;
            layers.native.set("owners.excludeNamespaces", Tree::list(&origin, []));
            layers.native.set("owners.customResources", Tree::list(&origin, ["*"]));
            layers.native.set("owners.fromNamespace", Tree::text(&origin, "false"));
            layers.native.set("owners.fromDeployer", Tree::text(&origin, "false"));
        }
        if program == Program::Manager {
            layers.native.set("owners.podTemplates", Tree::text(&origin, "always"));
            layers.native.set("owners.reconcile", Tree::text(&origin, "false"));
            layers.native.set("nodes.namespaces", Tree::list(&origin, ["*"]));
        }
        layers
    }

    /// Recognises a document by its top-level keys. One that is no replaced tool's is native.
    pub fn add_document(&mut self, document: Tree) -> Result<(), Usage> {
        let has = |keys: &[&str]| document.entries().iter().any(|(key, _)| keys.contains(&key.as_str()));
        if has(&NATIVE_KEYS) {
            self.add_native(document);
        } else if has(&owner_injector::KEYS) {
            owner_injector::translate_file(&document, &mut self.native)?;
        } else if has(&cloud_tagger::KEYS) {
            cloud_tagger::translate_file(&document, &mut self.native)?;
        } else if nodepool_labels::recognises(&document) {
            nodepool_labels::translate_file(&document, self)?;
        } else if !matches!(document.value, Value::Null) {
            self.add_native(document);
        }
        Ok(())
    }

    pub fn add_native(&mut self, document: Tree) {
        self.has_native_document = true;
        self.native.overlay(document);
    }

    pub fn add_environment(&mut self, environment: &Environment) -> Result<(), Usage> {
        nodepool_labels::translate_environment(environment, self);
        let is_stated = self.native.get("nodes.namespaces").is_some_and(|given| !matches!(given.value, Value::Null));
        if let (Some(namespace), false) = (environment.get(RULES_NAMESPACE), is_stated) {
            self.native.set("nodes.namespaces", Tree::list(&Origin::variable(RULES_NAMESPACE), [namespace]));
        }
        owner_injector::translate_environment(environment, &mut self.native)
    }

    /// A replaced tool's forms can state rules, but not which of Earmark's sources a server has switched on.
    pub fn is_complete(&self) -> bool {
        self.has_native_document && !self.is_replaced_tool
    }

    pub fn server_defaults(&self) -> Result<ServerDefaults, Usage> {
        ServerDefaults::read(&self.server)
    }
}

/// The entries of a map whose keys must be among `known`, each with its key as `known` spells it.
///
/// Go's decoders ignore the case of keys, so people's files vary in it.
fn known_entries<'a>(map: &'a Tree, known: &[&'static str]) -> Result<Vec<(&'static str, &'a Tree)>, Usage> {
    if matches!(map.value, Value::Text(_) | Value::List(_)) {
        return Err(map.origin.error(format!("expected the key `{}`", known.join("` or `"))));
    }
    let entry = |(key, value): &'a (String, Tree)| match known.iter().find(|known| known.eq_ignore_ascii_case(key)) {
        Some(known) => Ok((*known, value)),
        None => Err(value.origin.error(format!("unknown field `{key}`, expected `{}`", known.join("` or `")))),
    };
    map.entries().iter().map(entry).collect()
}
