//! Accepts connections, speaks HTTP on them, and drains them at the end.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONNECTION, CONTENT_TYPE};
use http::{HeaderValue, StatusCode, Version};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use tokio::io::{AsyncRead, AsyncWrite, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Instant, MissedTickBehavior, interval, sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::limit;
use crate::peer::{Clocked, Peer, Peers};

const SWEEP_EVERY: Duration = Duration::from_millis(500);
const ACCEPT_RETRY: Duration = Duration::from_millis(50);
/// rustls asks the socket for 4 KiB at a time. With this buffer a usual review takes one system call.
const SOCKET_BUFFER: usize = 16 << 10;
const HTTP2_WINDOW: u32 = 64 << 10;

pub(crate) type Response = http::Response<Full<Bytes>>;

pub(crate) fn response(status: StatusCode, content_type: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

pub(crate) fn plain(status: StatusCode, text: impl Into<Bytes>) -> Response {
    response(status, "text/plain; charset=utf-8", text)
}

pub(crate) trait Site: Send + Sync + 'static {
    fn respond(
        &self,
        request: http::Request<Incoming>,
        peer: &Peer,
        began: Instant,
    ) -> impl Future<Output = Response> + Send;
}

pub(crate) struct Listener<S> {
    site: S,
    tls: Option<TlsAcceptor>,
    /// Set by each request, and cleared by the drain to see whether they have stopped.
    called: AtomicBool,
    draining: AtomicBool,
    closing: CancellationToken,
}

impl<S: Site> Listener<S> {
    /// Serves `site` until `stop` completes and the connections have drained.
    pub(crate) async fn serve(socket: TcpListener, tls: Option<TlsAcceptor>, site: S, stop: impl Future<Output = ()>) {
        let this = Arc::new(Self {
            site,
            tls,
            called: false.into(),
            draining: false.into(),
            closing: CancellationToken::new(),
        });
        let (peers, tasks) = (Arc::new(Peers::default()), TaskTracker::new());
        let mut drained = pin!(async {
            stop.await;
            this.linger().await;
        });
        let mut sweeps = interval(SWEEP_EVERY);
        sweeps.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                () = &mut drained => break,
                _ = sweeps.tick() => peers.sweep(),
                accepted = socket.accept() => match accepted {
                    Ok((stream, _)) => peers.admit(|peer| tasks.spawn(this.clone().open(stream, peer)).abort_handle()),
                    Err(error) => {
                        // Most likely out of file descriptors, which only closing a connection cures.
                        tracing::debug!(%error, "cannot accept a connection");
                        peers.close_stalest();
                        sleep(ACCEPT_RETRY).await;
                    }
                },
            }
        }
        drop(socket);
        this.closing.cancel();
        tasks.close();
        _ = timeout(limit::PATIENCE + limit::DEADLINE, tasks.wait()).await;
        peers.close_all();
    }

    /// Keeps answering for as long as callers have not noticed that this replica is going.
    async fn linger(&self) {
        self.draining.store(true, Relaxed);
        self.called.store(true, Relaxed);
        _ = timeout(limit::DRAIN_LONGEST, async {
            while self.called.swap(false, Relaxed) {
                sleep(limit::DRAIN_QUIET).await;
            }
        })
        .await;
    }

    async fn open(self: Arc<Self>, stream: TcpStream, peer: Arc<Peer>) {
        _ = stream.set_nodelay(true);
        let Some(tls) = self.tls.clone() else { return self.converse(stream, false, peer).await };
        match tls.accept(BufReader::with_capacity(SOCKET_BUFFER, stream)).await {
            Ok(stream) => {
                let http2 = stream.get_ref().1.alpn_protocol() == Some(b"h2");
                self.converse(stream, http2, peer).await;
            }
            Err(error) => tracing::debug!(%error, "a TLS handshake failed"),
        }
    }

    async fn converse(
        self: Arc<Self>,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        http2: bool,
        peer: Arc<Peer>,
    ) {
        let stream = TokioIo::new(Clocked { stream, peer: (!http2).then(|| peer.clone()) });
        let this = self.clone();
        let service = service_fn(move |request| this.clone().answer(request, peer.clone()));
        let protocol = protocol(http2);
        let mut connection = pin!(protocol.serve_connection(stream, service));
        let result = tokio::select! {
            biased;
            result = &mut connection => result,
            () = self.closing.cancelled() => {
                connection.as_mut().graceful_shutdown();
                connection.await
            }
        };
        if let Err(error) = result {
            tracing::debug!(%error, "a connection failed");
        }
    }

    async fn answer(
        self: Arc<Self>,
        request: http::Request<Incoming>,
        peer: Arc<Peer>,
    ) -> Result<Response, Infallible> {
        let (began, version) = (Instant::now(), request.version());
        peer.begin_request(began);
        self.called.store(true, Relaxed);
        let mut response = self.site.respond(request, &peer, began).await;
        peer.end_request();
        if version < Version::HTTP_2 && self.draining.load(Relaxed) {
            // The caller's next connection goes to a replica that is staying.
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        Ok(response)
    }
}

fn protocol(http2: bool) -> Builder<TokioExecutor> {
    let mut builder = Builder::new(TokioExecutor::new());
    if http2 {
        builder
            .http2()
            .auto_date_header(false)
            .max_concurrent_streams(limit::STREAMS_PER_CONNECTION)
            .max_header_list_size(limit::HEADER_BYTES)
            .initial_connection_window_size(HTTP2_WINDOW)
            .initial_stream_window_size(HTTP2_WINDOW);
        builder.http2_only()
    } else {
        builder.http1().auto_date_header(false).max_buf_size(limit::HEADER_BYTES as usize);
        builder.http1_only()
    }
}
