//! The open connections: what each is waiting for, and which to close when there is no room.
//!
//! Turning new connections away would let idle or slow callers lock the API server out. So the newcomer always gets
//! in, and whoever has gone longest without progress leaves.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::task::AbortHandle;
use tokio::time::Instant;

use crate::limit;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// In the TLS handshake, or part-way through a request's headers.
    Opening,
    Answering,
    Idle,
}

struct State {
    phase: Phase,
    since: Instant,
    own_bytes: usize,
    /// When each body that holds shared bytes, and is still arriving, began.
    borrowing_since: Vec<Instant>,
}

/// One connection.
pub(crate) struct Peer {
    state: Mutex<State>,
    peers: Arc<Peers>,
}

#[derive(Default)]
pub(crate) struct Peers {
    open: Mutex<Vec<(Arc<Peer>, AbortHandle)>>,
    shared_bytes: Mutex<usize>,
}

impl Peers {
    /// Starts a connection's task, closing another if that makes too many.
    pub(crate) fn admit(self: &Arc<Self>, spawn: impl FnOnce(Arc<Peer>) -> AbortHandle) {
        let state = State { phase: Phase::Opening, since: Instant::now(), own_bytes: 0, borrowing_since: Vec::new() };
        let peer = Arc::new(Peer { state: Mutex::new(state), peers: self.clone() });
        let task = spawn(peer.clone());
        let count = {
            let mut open = self.open.lock();
            open.retain(|(_, task)| !task.is_finished());
            open.push((peer, task));
            open.len()
        };
        if count > limit::CONNECTIONS {
            self.close_stalest();
        }
    }

    pub(crate) fn close_stalest(&self) {
        self.close_earliest(|state| Some(state.since));
    }

    fn close_earliest(&self, time: impl Fn(&State) -> Option<Instant>) {
        let mut open = self.open.lock();
        let times = open.iter().enumerate().filter_map(|(at, (peer, _))| Some((time(&peer.state.lock())?, at)));
        if let Some((_, at)) = times.min() {
            open.swap_remove(at).1.abort();
        }
    }

    /// Closes the connections that are out of time. One sweep stands in for a timer on each request.
    pub(crate) fn sweep(&self) {
        self.open.lock().retain(|(peer, task)| {
            let state = peer.state.lock();
            let allowed = if state.phase == Phase::Opening { limit::PATIENCE } else { limit::IDLE };
            let keep = state.since.elapsed() < allowed && !task.is_finished();
            if !keep {
                task.abort();
            }
            keep
        });
    }

    pub(crate) fn close_all(&self) {
        self.open.lock().drain(..).for_each(|(_, task)| task.abort());
    }
}

impl Peer {
    pub(crate) fn begin_request(&self, now: Instant) {
        let mut state = self.state.lock();
        (state.phase, state.since) = (Phase::Answering, now);
    }

    pub(crate) fn end_request(&self) {
        self.state.lock().phase = Phase::Idle;
    }

    /// Room for a body of `bytes` whose request began at `began`. If there is none, a stalled connection is closed,
    /// so that a later call may succeed.
    pub(crate) fn reserve(&self, bytes: usize, began: Instant) -> Option<Room<'_>> {
        let mut state = self.state.lock();
        if state.own_bytes + bytes <= limit::OWN_BYTES {
            state.own_bytes += bytes;
            return Some(Room { peer: self, bytes, shared: false, arriving_since: None });
        }
        let mut shared = self.peers.shared_bytes.lock();
        if *shared + bytes <= limit::SHARED_BYTES {
            *shared += bytes;
            state.borrowing_since.push(began);
            return Some(Room { peer: self, bytes, shared: true, arriving_since: Some(began) });
        }
        drop((state, shared));
        self.peers.close_earliest(|state| {
            state.borrowing_since.iter().copied().min().filter(|since| *since < began && since.elapsed() > limit::STALL)
        });
        None
    }
}

/// Memory set aside for one body, until this is dropped.
pub(crate) struct Room<'a> {
    peer: &'a Peer,
    bytes: usize,
    shared: bool,
    arriving_since: Option<Instant>,
}

impl Room<'_> {
    /// The body is complete, so its connection no longer counts as stalled.
    pub(crate) fn filled(&mut self) {
        if let Some(since) = self.arriving_since.take() {
            let times = &mut self.peer.state.lock().borrowing_since;
            if let Some(at) = times.iter().position(|time| *time == since) {
                times.swap_remove(at);
            }
        }
    }
}

impl Drop for Room<'_> {
    fn drop(&mut self) {
        self.filled();
        if self.shared {
            *self.peer.peers.shared_bytes.lock() -= self.bytes;
        } else {
            self.peer.state.lock().own_bytes -= self.bytes;
        }
    }
}

/// A stream that starts the clock for the headers when an idle connection begins a request.
///
/// hyper's own header time-out also runs while a connection is idle, which would close the API server's.
pub(crate) struct Clocked<S> {
    pub(crate) stream: S,
    /// None for HTTP/2, whose idle connections exchange frames too.
    pub(crate) peer: Option<Arc<Peer>>,
}

impl<S: AsyncRead + Unpin> AsyncRead for Clocked<S> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buf: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let result = Pin::new(&mut self.stream).poll_read(cx, buf);
        if let (Poll::Ready(_), Some(peer)) = (&result, &self.peer) {
            let mut state = peer.state.lock();
            if state.phase == Phase::Idle {
                (state.phase, state.since) = (Phase::Opening, Instant::now());
            }
        }
        result
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Clocked<S> {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buf: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, buf)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
