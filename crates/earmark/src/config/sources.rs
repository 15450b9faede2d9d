//! Finds the configuration's files, and lays everything in order.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::environment::Environment;
use super::legacy::Layers;
use super::tree::Tree;
use super::{Config, Settings, values, yaml};
use crate::flags::{Program, Usage};
use crate::text;

/// Many times what a ConfigMap holds. It stops a path such as `/dev/zero` from taking all memory.
const LARGEST_FILE: u64 = 16 << 20;
const STDIN: &str = "-";

#[derive(Clone, clap::Args)]
#[expect(clippy::doc_markdown, reason = "the comments are the help text")]
pub struct ConfigArgs {
    /// A configuration file, the chart's values, or `-` for standard input; repeat it to lay several over each other
    /// [default: $EARMARK_CONFIG; else, for a command on a cluster, the installed configuration]
    #[arg(long, value_name = "FILE")]
    config: Vec<PathBuf>,
}

impl ConfigArgs {
    /// The configuration on this machine, for what needs no cluster.
    pub fn load(&self) -> Result<Settings, Usage> {
        self.read()?.settings()
    }

    /// The same for manifests that are printed with their labels. No server stands behind those, to give Pods their owner.
    pub fn load_for_rendering(&self) -> Result<Settings, Usage> {
        let mut sources = self.read()?;
        sources.files.insert(0, ("the defaults".into(), "owners: {podTemplates: true, customResources: ['*']}".into()));
        sources.settings()
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        Environment::of_process().config_paths(self.config.clone())
    }

    pub fn reads_stdin(&self) -> bool {
        self.paths().iter().any(|path| path == Path::new(STDIN))
    }

    pub fn read(&self) -> Result<Sources, Usage> {
        let files = self.paths().into_iter().map(|path| {
            let (name, text) = if path == Path::new(STDIN) {
                ("standard input".to_owned(), read_stdin())
            } else {
                (path.display().to_string(), File::open(&path).map_err(|error| error.to_string()).and_then(read))
            };
            match text {
                Ok(text) => Ok((name, text)),
                Err(problem) => Err(Usage::new(format!("cannot read the configuration {}: {problem}", path.display()))),
            }
        });
        let files = files.collect::<Result<_, _>>()?;
        Ok(Sources { program: Program::current(), files, environment: Environment::of_process() })
    }
}

/// A command that failed before the pipe must not pass for the defaults.
fn read_stdin() -> Result<String, String> {
    let text = read(io::stdin())?;
    if text.trim().is_empty() { Err("standard input is empty; write {} to mean the defaults".into()) } else { Ok(text) }
}

fn read(source: impl Read) -> Result<String, String> {
    let mut bytes = Vec::new();
    match source.take(LARGEST_FILE + 1).read_to_end(&mut bytes) {
        Ok(length) if length as u64 > LARGEST_FILE => Err(format!("it is larger than {} MiB", LARGEST_FILE >> 20)),
        Ok(_) => text::decode(&bytes),
        Err(error) => Err(error.to_string()),
    }
}

/// All that configures one process, at one moment.
#[derive(PartialEq, Eq)]
pub struct Sources {
    pub(super) program: Program,
    /// The name and the text of each.
    pub(super) files: Vec<(String, String)>,
    pub(super) environment: Environment,
}

impl Sources {
    pub fn blank_files(&self) -> impl Iterator<Item = &String> {
        self.files.iter().filter(|(_, text)| text.trim().is_empty()).map(|(name, _)| name)
    }

    /// The files, and then the variables that override them.
    pub(super) fn names(&self) -> Vec<String> {
        let variables = self.environment.overrides().into_iter().map(|name| format!("${name}"));
        self.files.iter().map(|(name, _)| name.clone()).chain(variables).collect()
    }

    /// For a server, whose configuration is the whole truth even if it is empty.
    pub fn settings(&self) -> Result<Settings, Usage> {
        self.compile().map(|(settings, _)| settings)
    }

    /// For a command, which may have been given less than the server that labelled the cluster.
    pub(super) fn for_command(&self) -> Result<Settings, Usage> {
        let (mut settings, is_complete) = self.compile()?;
        settings.jobs.owners.is_complete = is_complete;
        settings.jobs.owners.has_helm_settings = !self.program.stands_for().is_empty();
        Ok(settings)
    }

    fn compile(&self) -> Result<(Settings, bool), Usage> {
        let (mut layers, mut chart) = (Layers::for_program(self.program), Tree::default());
        for (name, text) in &self.files {
            for document in yaml::documents(text, &|line| format!("{name}:{line}"))? {
                if values::recognises(&document) {
                    layers.add_native(document.get("config").cloned().unwrap_or_default());
                    chart.overlay(document);
                } else {
                    layers.add_document(document)?;
                }
                // A mistake is one even if a later file replaces it.
                layers.native.typed::<Config>()?;
            }
        }
        values::derive(&chart, &mut layers.native);
        layers.add_environment(&values::environment(&chart))?;
        layers.add_environment(&self.environment)?;
        let config: Config = layers.native.typed()?;
        let settings = config.compile(layers.server_defaults()?);
        Ok((settings.map_err(|error| layers.native.error_at(&error.key, error.problem))?, layers.is_complete()))
    }
}
