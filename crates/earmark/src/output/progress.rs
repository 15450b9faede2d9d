//! A progress bar on stderr, drawn only on a terminal.

use std::sync::atomic::{AtomicU64, Ordering};

use earmark_cluster::Resource;
use earmark_engine::owner::Progress;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub struct Bar {
    line: ProgressBar,
    clusters: usize,
    objects: AtomicU64,
}

impl Bar {
    pub fn new() -> Self {
        Self::for_clusters(1)
    }

    pub fn for_clusters(clusters: usize) -> Self {
        let style = ProgressStyle::with_template("{bar:24} {pos}/{len} kinds  {msg}  {prefix}");
        let bar = ProgressBar::new(1).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self { line: bar.with_finish(ProgressFinish::AndClear), clusters, objects: AtomicU64::new(0) }
    }
}

impl Progress for Bar {
    fn begin(&self, resource: &Resource, of: usize) {
        self.line.set_length((of * self.clusters) as u64);
        self.line.set_prefix(super::plain(&resource.to_string()).into_owned());
        self.line.inc(1);
    }

    fn visited(&self) {
        self.line.set_message(format!("{} objects", self.objects.fetch_add(1, Ordering::Relaxed) + 1));
    }
}
