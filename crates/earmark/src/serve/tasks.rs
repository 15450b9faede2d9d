//! The server's long-lived tasks. If one ends before its time the process does too, so that Kubernetes restarts it.

use anyhow::bail;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

pub struct Tasks {
    endless: JoinSet<&'static str>,
    graceful: JoinSet<&'static str>,
    stopping: CancellationToken,
    terminate: Signal,
    interrupt: Signal,
}

impl Tasks {
    pub fn new() -> std::io::Result<Self> {
        // Release builds abort on a panic. This makes other builds end too, whichever task it was in.
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            report(panic);
            std::process::exit(1);
        }));
        Ok(Self {
            endless: JoinSet::new(),
            graceful: JoinSet::new(),
            stopping: CancellationToken::new(),
            terminate: signal(SignalKind::terminate())?,
            interrupt: signal(SignalKind::interrupt())?,
        })
    }

    /// Cancelled when the process is asked to stop.
    pub fn stopping(&self) -> CancellationToken {
        self.stopping.clone()
    }

    /// A task that runs until the process ends.
    pub fn spawn(&mut self, name: &'static str, task: impl Future + Send + 'static) {
        self.endless.spawn(named(name, task));
    }

    /// A task that ends by itself after [`Self::stopping`], and is waited for.
    pub fn spawn_graceful(&mut self, name: &'static str, task: impl Future + Send + 'static) {
        self.graceful.spawn(named(name, task));
    }

    pub async fn run(mut self) -> anyhow::Result<()> {
        tokio::select! {
            _ = self.terminate.recv() => {}
            _ = self.interrupt.recv() => {}
            Some(name) = self.endless.join_next() => bail!("the task for {} has ended", name?),
            Some(name) = self.graceful.join_next() => bail!("the task for {} has ended", name?),
        }
        tracing::info!("stopping");
        self.stopping.cancel();
        tokio::select! {
            _ = self.graceful.join_all() => tracing::info!("stopped"),
            _ = self.interrupt.recv() => bail!("interrupted while stopping"),
        }
        Ok(())
    }
}

async fn named(name: &'static str, task: impl Future) -> &'static str {
    task.await;
    name
}
