//! Small pages, for probes and metrics, served under the same limits as the webhooks.

use http::StatusCode;
use hyper::body::Incoming;
use tokio::net::TcpListener;
use tokio::time::Instant;

use crate::Tls;
use crate::listener::{Listener, Response, Site, plain, response};
use crate::peer::Peer;

pub enum Page {
    Text(&'static str),
    /// Metrics in the `OpenMetrics` text format.
    Metrics(String),
    /// Status 503, with the reason.
    Unavailable(&'static str),
    NotFound,
}

/// Serves the page that `pages` gives for each path, for ever.
pub async fn serve_pages(socket: TcpListener, tls: Option<Tls>, pages: impl Fn(&str) -> Page + Send + Sync + 'static) {
    Listener::serve(socket, tls.as_ref().map(Tls::acceptor), Pages(pages), std::future::pending()).await;
}

struct Pages<F>(F);

impl<F: Fn(&str) -> Page + Send + Sync + 'static> Site for Pages<F> {
    fn respond(&self, request: http::Request<Incoming>, _: &Peer, _: Instant) -> impl Future<Output = Response> + Send {
        std::future::ready(match self.0(request.uri().path()) {
            Page::Text(text) => plain(StatusCode::OK, text),
            Page::Metrics(text) => {
                response(StatusCode::OK, "application/openmetrics-text; version=1.0.0; charset=utf-8", text)
            }
            Page::Unavailable(reason) => plain(StatusCode::SERVICE_UNAVAILABLE, reason),
            Page::NotFound => plain(StatusCode::NOT_FOUND, "not found\n"),
        })
    }
}
