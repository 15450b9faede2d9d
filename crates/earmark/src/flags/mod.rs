//! The flags and variables that commands share, and the error for a mistake in them. This uses no other module.

mod address;
pub mod log;
mod program;

use std::path::PathBuf;
use std::{env, fmt};

use earmark_cluster::Api;

pub use self::address::Address;
pub use self::program::Program;

/// A mistake in the arguments or the configuration. It ends the process with status 2.
#[derive(Debug, PartialEq, Eq)]
pub struct Usage(String);

impl Usage {
    pub fn new(message: impl fmt::Display) -> Self {
        Self(format!("{message}"))
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

#[derive(clap::Args)]
pub struct ClusterArgs {
    /// The kubeconfig file [default: $KUBECONFIG, ~/.kube/config, or the Pod's ServiceAccount]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
}

impl ClusterArgs {
    pub async fn connect(&self) -> Result<Api, Usage> {
        Api::connect(self.kubeconfig.as_deref(), self.context.as_deref()).await.map_err(Usage::new)
    }
}

#[derive(clap::Args)]
pub struct ClustersArgs {
    /// The kubeconfig file [default: $KUBECONFIG, ~/.kube/config, or the Pod's ServiceAccount]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use. May repeat, for several clusters
    #[arg(long = "context", value_name = "NAME")]
    contexts: Vec<String>,
}

impl ClustersArgs {
    /// Each cluster that is being read has its index in memory.
    pub const AT_ONCE: usize = 4;

    /// In the order of their names.
    pub fn each(&self) -> Vec<ClusterArgs> {
        let mut contexts: Vec<_> = self.contexts.iter().cloned().map(Some).collect();
        contexts.sort();
        contexts.dedup();
        if contexts.is_empty() {
            contexts.push(None);
        }
        contexts.into_iter().map(|context| ClusterArgs { kubeconfig: self.kubeconfig.clone(), context }).collect()
    }
}

/// An environment variable, of which an empty one counts as unset.
pub fn variable(name: &str) -> Option<String> {
    env::var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into_owned())
}
