//! Receives a request's body within the limits on size, time and memory.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::limit;
use crate::outcome::Refusal;
use crate::peer::{Peer, Room};

const ROOM_RETRY: Duration = Duration::from_millis(25);

/// The whole body, and the room that it takes up.
pub(crate) async fn receive<'a>(
    body: &mut Incoming,
    peer: &'a Peer,
    began: Instant,
) -> Result<(Bytes, Room<'a>), Refusal> {
    let declared = body.size_hint().exact().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
    // The API server always declares a length. A body that does not is taken to be as large as it may become.
    let most = declared.unwrap_or(limit::BODY_BYTES);
    if most > limit::BODY_BYTES {
        return Err(Refusal::TooLarge);
    }
    let mut room = loop {
        match peer.reserve(most, began) {
            Some(room) => break room,
            None if began.elapsed() >= limit::HANDLER_DEADLINE => return Err(Refusal::Overloaded),
            None => sleep(ROOM_RETRY).await,
        }
    };
    let bytes = timeout_at(began + limit::PATIENCE, collect(body, declared)).await.map_err(|_| Refusal::TooSlow)??;
    room.filled();
    Ok((bytes, room))
}

async fn collect(body: &mut Incoming, declared: Option<usize>) -> Result<Bytes, Refusal> {
    let mut whole = Vec::new();
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|_| Refusal::Malformed("it broke off".into()))?;
        let Ok(piece) = frame.into_data() else { continue };
        if declared == Some(piece.len()) {
            // The usual review arrives in one piece, and needs no copy.
            return Ok(piece);
        }
        if whole.len() + piece.len() > limit::BODY_BYTES {
            return Err(Refusal::TooLarge);
        }
        if whole.is_empty() {
            whole.reserve_exact(declared.unwrap_or_default());
        }
        whole.extend_from_slice(&piece);
    }
    Ok(whole.into())
}

/// Reads past the rest of a refused body. Closing on a caller that is still sending would reset the connection
/// before it has read the refusal.
pub(crate) fn discard(mut body: Incoming) {
    tokio::spawn(timeout(limit::PATIENCE, async move { while let Some(Ok(_)) = body.frame().await {} }));
}
