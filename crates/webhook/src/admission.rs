//! The webhooks: from a request to a handler, and back within the deadline.

use std::sync::Arc;
use std::time::Duration;

use http::{Method, StatusCode};
use hyper::body::Incoming;
use tokio::net::TcpListener;
use tokio::time::{Instant, timeout_at};

use crate::listener::{Listener, Response, Site, plain, response};
use crate::outcome::Refusal;
use crate::peer::Peer;
use crate::{Handler, Outcome, Tls, Verdict, body, limit, review};

/// One webhook.
pub struct Route {
    pub path: &'static str,
    /// None for a job that is turned off, whose writes are allowed unchanged.
    pub handler: Option<Arc<dyn Handler>>,
    /// Told how each request ended, and how long it took.
    pub observer: Box<dyn Fn(Outcome, Duration) + Send + Sync>,
}

/// Answers reviews until `stop` completes, and then drains.
pub async fn serve_reviews(
    socket: TcpListener,
    tls: &Tls,
    routes: Vec<Route>,
    stop: impl Future<Output = ()>,
) {
    Listener::serve(socket, Some(tls.acceptor()), Webhooks(routes), stop).await;
}

struct Webhooks(Vec<Route>);

impl Site for Webhooks {
    async fn respond(
        &self,
        request: http::Request<Incoming>,
        peer: &Peer,
        began: Instant,
    ) -> Response {
        let Some(route) = self.0.iter().find(|route| route.path == request.uri().path()) else {
            return plain(StatusCode::NOT_FOUND, "there is no webhook at this path\n");
        };
        if request.method() != Method::POST {
            return plain(StatusCode::METHOD_NOT_ALLOWED, "a review is sent by POST\n");
        }
        let mut body = request.into_body();
        let (outcome, response) = match route.review(&mut body, peer, began).await {
            Ok((outcome, answer)) => {
                (outcome, response(StatusCode::OK, "application/json", answer))
            }
            Err(refusal) => {
                tracing::debug!(path = route.path, %refusal, "refused a request");
                if matches!(refusal, Refusal::TooLarge | Refusal::Overloaded) {
                    body::discard(body);
                }
                let (outcome, status) = refusal.classify();
                (outcome, plain(status, format!("{refusal}\n")))
            }
        };
        (route.observer)(outcome, began.elapsed());
        response
    }
}

impl Route {
    async fn review(
        &self,
        body: &mut Incoming,
        peer: &Peer,
        began: Instant,
    ) -> Result<(Outcome, Vec<u8>), Refusal> {
        let (bytes, _room) = body::receive(body, peer, began).await?;
        let request = review::decode(&bytes).map_err(Refusal::Malformed)?;
        let verdict = match &self.handler {
            // A handler that answers at once never has the timer armed.
            Some(handler) => {
                timeout_at(
                    began + limit::DEADLINE,
                    handler.review(&request, began + limit::HANDLER_DEADLINE),
                )
                .await
            }
            None => Ok(Verdict::default()),
        };
        let outcome = match &verdict {
            Ok(Verdict { patch: Some(_), .. }) => Outcome::Patched,
            Ok(_) => Outcome::Unchanged,
            Err(_) => Outcome::TimedOut,
        };
        Ok((outcome, review::encode(&request.uid, &verdict.unwrap_or_default())))
    }
}
