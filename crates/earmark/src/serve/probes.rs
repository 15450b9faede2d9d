//! What the kubelet and Prometheus ask for.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use earmark_engine::Metrics;
use earmark_webhook::{Page, Tls, serve_pages};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub struct Readiness {
    /// None when there is no webhook to need a certificate.
    tls: Option<Tls>,
    listed: AtomicBool,
    stopping: CancellationToken,
}

impl Readiness {
    pub fn new(tls: Option<Tls>, stopping: CancellationToken) -> Self {
        Self { tls, listed: AtomicBool::new(false), stopping }
    }

    pub fn first_lists_done(&self) {
        self.listed.store(true, Relaxed);
        tracing::info!("the first lists are done");
    }

    fn page(&self) -> Page {
        if self.stopping.is_cancelled() {
            Page::Unavailable("stopping\n")
        } else if self.tls.as_ref().is_some_and(|tls| tls.expires().is_none()) {
            Page::Unavailable("waiting for a certificate\n")
        } else if !self.listed.load(Relaxed) {
            Page::Unavailable("waiting for the first lists from the API server\n")
        } else {
            Page::Text("ok\n")
        }
    }
}

pub async fn serve(socket: TcpListener, readiness: Arc<Readiness>, further_health_path: Option<String>) {
    serve_pages(socket, None, move |path| match path {
        "/readyz" => readiness.page(),
        _ if path == "/healthz" || Some(path) == further_health_path.as_deref() => Page::Text("ok\n"),
        _ => Page::NotFound,
    })
    .await;
}

pub async fn serve_metrics(socket: TcpListener, secure: bool, tls: Tls, metrics: Arc<Metrics>) {
    serve_pages(socket, secure.then(|| tls.clone()), move |path| {
        if path != "/metrics" {
            return Page::NotFound;
        }
        metrics.certificate_expiry.set(tls.expires().map_or(0, jiff::Timestamp::as_second));
        Page::Metrics(metrics.encode())
    })
    .await;
}
