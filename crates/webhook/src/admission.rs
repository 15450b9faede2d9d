//! The webhooks: from a request to a handler, and back within the deadline.

use std::pin::Pin;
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
    path: &'static str,
    handler: Box<dyn Answer>,
    observer: Box<dyn Fn(Outcome, Duration) + Send + Sync>,
}

impl Route {
    /// There is no `handler` for a job that is turned off, whose writes are allowed unchanged.
    /// `observer` is told how each request ended, and how long it took.
    pub fn new(
        path: &'static str,
        handler: Option<Arc<impl Handler>>,
        observer: impl Fn(Outcome, Duration) + Send + Sync + 'static,
    ) -> Self {
        Self { path, handler: Box::new(handler), observer: Box::new(observer) }
    }

    async fn review(&self, body: &mut Incoming, peer: &Peer, began: Instant) -> Answered {
        let (bytes, _room) = body::receive(body, peer, began).await?;
        self.handler.answer(&bytes, began).await
    }
}

/// Answers reviews until `stop` completes, and then drains.
pub async fn serve_reviews(socket: TcpListener, tls: &Tls, routes: Vec<Route>, stop: impl Future<Output = ()>) {
    Listener::serve(socket, Some(tls.acceptor()), Webhooks(routes), stop).await;
}

struct Webhooks(Vec<Route>);

impl Site for Webhooks {
    async fn respond(&self, request: http::Request<Incoming>, peer: &Peer, began: Instant) -> Response {
        let Some(route) = self.0.iter().find(|route| route.path == request.uri().path()) else {
            return plain(StatusCode::NOT_FOUND, "there is no webhook at this path\n");
        };
        if request.method() != Method::POST {
            return plain(StatusCode::METHOD_NOT_ALLOWED, "a review is sent by POST\n");
        }
        let mut body = request.into_body();
        let (outcome, response) = match route.review(&mut body, peer, began).await {
            Ok((outcome, answer)) => (outcome, response(StatusCode::OK, "application/json", answer)),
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

type Answered = Result<(Outcome, Vec<u8>), Refusal>;

/// A [`Handler`] from bytes to bytes, so that routes need not know its type of object.
trait Answer: Send + Sync {
    fn answer<'a>(&'a self, body: &'a [u8], began: Instant) -> Pin<Box<dyn Future<Output = Answered> + Send + 'a>>;
}

impl<H: Handler> Answer for Option<Arc<H>> {
    fn answer<'a>(&'a self, body: &'a [u8], began: Instant) -> Pin<Box<dyn Future<Output = Answered> + Send + 'a>> {
        let request = review::decode::<H::Object<'a>>(body);
        Box::pin(async move {
            let request = request.map_err(Refusal::Malformed)?;
            let verdict = match self {
                // A handler that answers at once never has the timer armed.
                Some(handler) => {
                    timeout_at(began + limit::DEADLINE, handler.review(&request, began + limit::HANDLER_DEADLINE)).await
                }
                None => Ok(Verdict::default()),
            };
            let outcome = match &verdict {
                Ok(Verdict { patch: Some(_), .. }) => Outcome::Patched,
                Ok(_) => Outcome::Unchanged,
                Err(_) => Outcome::TimedOut,
            };
            Ok((outcome, review::encode(&request.uid, &verdict.unwrap_or_default())))
        })
    }
}
