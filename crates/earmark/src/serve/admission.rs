//! Runs the webhooks on a thread of their own.
//!
//! There a reconciler's burst of work cannot delay an answer, and a review never has to wake a second thread, which
//! would cost a good part of what the review itself does.

use std::sync::Arc;
use std::{io, thread};

use earmark_engine::{Component, Context};
use earmark_webhook::{Handler, Outcome, Request, Route, Tls, Verdict, serve_reviews};
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::jobs::Jobs;

/// The future that it returns completes when the webhooks have drained after `stopping`.
pub fn start(
    socket: TcpListener,
    tls: Tls,
    jobs: &Jobs,
    context: &Context,
    stopping: CancellationToken,
) -> io::Result<oneshot::Receiver<()>> {
    let routes = vec![
        route("/mutate-generic", Component::Owners, jobs.owners.clone(), context),
        route("/label-v1-nodes", Component::Nodes, jobs.nodes.clone(), context),
    ];
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let socket = {
        let _inside = runtime.enter();
        TcpListener::from_std(socket.into_std()?)?
    };
    let (drained, on_drained) = oneshot::channel();
    thread::Builder::new().name("admission".into()).spawn(move || {
        runtime.block_on(async {
            serve_reviews(socket, &tls, routes, stopping.cancelled()).await;
            _ = drained.send(());
            // Connections to the API server that a handler opened live here, and others may be using them.
            std::future::pending::<()>().await;
        });
    })?;
    Ok(on_drained)
}

fn route(path: &'static str, job: Component, handler: Option<Arc<impl Handler>>, context: &Context) -> Route {
    let metrics = context.metrics.clone();
    let observer = move |outcome: Outcome, duration| metrics.admission(job, outcome.as_str(), duration);
    if context.dry_run {
        Route::new(path, handler.map(DryRun).map(Arc::new), observer)
    } else {
        Route::new(path, handler, observer)
    }
}

/// Logs a handler's verdict, and allows the write as it is.
struct DryRun<H>(Arc<H>);

impl<H: Handler> Handler for DryRun<H> {
    type Object<'a> = H::Object<'a>;

    async fn review<'a>(&self, request: &Request<'a, Self::Object<'a>>, deadline: Instant) -> Verdict {
        let Verdict { patch, warnings } = self.0.review(request, deadline).await;
        let (kind, namespace, name) = (&*request.kind.kind, &*request.namespace, &*request.name);
        if let Some(patch) = patch {
            tracing::info!(kind, namespace, name, patch = %String::from_utf8_lossy(&patch), "dry run: would patch at admission");
        }
        for warning in warnings {
            tracing::info!(kind, namespace, name, warning, "dry run: would warn");
        }
        Verdict::default()
    }
}
