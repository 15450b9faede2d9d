//! List, then watch, for ever.
//!
//! kube's watcher decodes every object's metadata into a tree, `managedFields` included, and lists
//! in pages of a fixed count. This one hands over raw JSON, in pages bounded by their size.

use std::{convert::Infallible, time::Duration};

use backon::{BackoffBuilder, ExponentialBuilder};
use http::{Request, header};
use http_body_util::BodyExt;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::Semaphore;

use crate::{Api, Error, Query};

/// Dozens of kinds start together, and each holds a page while it lists.
static LISTING: Semaphore = Semaphore::const_new(3);

/// How long a list may keep others from starting. A broken aggregated API can take a minute to fail.
const TURN: Duration = Duration::from_secs(2);

const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(200))
    .with_max_delay(Duration::from_secs(10))
    .with_jitter()
    .without_max_times();

/// Every refusal is a line in the audit log, and rights seldom change.
const AFTER_REFUSAL: Duration = Duration::from_secs(30);

pub enum Event<'a> {
    /// A full list starts. Whatever is not applied again before [`Event::Listed`] is gone.
    Listing,
    Applied(&'a RawValue),
    Deleted(&'a RawValue),
    Listed,
    /// The list or the watch failed, and will be tried again. A 404 means that the kind is not served.
    Failed(&'a Error),
    /// After a failure, the watch goes on where it stopped, without a new list.
    Resumed,
}

/// How the last call ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Last {
    Fine,
    Failed,
    /// A sink may drop what it is not allowed to follow, so once it is allowed again it needs a new list.
    Refused,
}

/// Tells `sink` of every object that `query` finds, and of every change from then on.
pub async fn watch(api: &Api, query: &Query, mut sink: impl FnMut(Event<'_>)) -> Infallible {
    let mut delays = BACKOFF.build();
    let mut position: Option<String> = None;
    let mut last = Last::Fine;
    loop {
        let started = tokio::time::Instant::now();
        let outcome = match &mut position {
            Some(position) => follow(api, query, position, last, &mut sink).await,
            None => list(api, query, &mut sink).await.map(|listed| position = Some(listed)),
        };
        if started.elapsed() > Duration::from_secs(30) {
            delays = BACKOFF.build();
        }
        last = match outcome.as_ref().map_err(Error::code) {
            Ok(()) | Err(Some(410)) => Last::Fine,
            Err(Some(403 | 405)) => Last::Refused,
            Err(_) if last == Last::Refused => Last::Refused,
            Err(_) => Last::Failed,
        };
        let Err(error) = outcome else { continue };
        if last != Last::Fine {
            sink(Event::Failed(&error));
        }
        // A 504 also answers a version that is too new, as after a restore of etcd.
        if matches!(error.code(), Some(404 | 410 | 504)) {
            position = None;
        }
        let delay = if error.is_forbidden() { AFTER_REFUSAL } else { delays.next().unwrap_or(AFTER_REFUSAL) };
        tokio::time::sleep(delay.max(error.retry_after().unwrap_or_default())).await;
    }
}

async fn list(api: &Api, query: &Query, sink: &mut impl FnMut(Event<'_>)) -> Result<String, Error> {
    let mut pages = api.list(query);
    let mut first = true;
    loop {
        let turn = LISTING.acquire().await;
        let page = {
            let mut next = std::pin::pin!(pages.next());
            if let Ok(page) = tokio::time::timeout(TURN, &mut next).await {
                page
            } else {
                drop(turn);
                next.await
            }
        };
        let Some(page) = page? else { break };
        if std::mem::take(&mut first) {
            sink(Event::Listing);
        }
        page.items().for_each(|object| sink(Event::Applied(object)));
    }
    sink(Event::Listed);
    Ok(pages.resource_version().to_owned())
}

/// Follows one watch request until the API server ends it.
async fn follow(
    api: &Api,
    query: &Query,
    position: &mut String,
    last: Last,
    sink: &mut impl FnMut(Event<'_>),
) -> Result<(), Error> {
    let seconds = fastrand::u64(180..300);
    let url = query.url(&[
        ("watch", "true"),
        ("allowWatchBookmarks", "true"),
        ("resourceVersion", position),
        ("timeoutSeconds", &seconds.to_string()),
    ]);
    let stream = async {
        let mut body = api.open(Request::get(url).header(header::ACCEPT, query.form.accept(false)), Vec::new()).await?;
        match last {
            Last::Fine => {}
            Last::Failed => sink(Event::Resumed),
            Last::Refused => return Err(Error::from_status(410, b"", None)),
        }
        let mut partial = Vec::new();
        while let Some(frame) = body.frame().await {
            let Ok(data) = frame.map_err(|error| Error::transport(&error))?.into_data() else {
                continue;
            };
            for piece in data.split_inclusive(|byte| *byte == b'\n') {
                partial.extend_from_slice(piece);
                if piece.ends_with(b"\n") {
                    deliver(&std::mem::take(&mut partial), position, sink)?;
                }
            }
        }
        // A server that ends every watch at once must not cause a busy loop.
        tokio::time::sleep(Duration::from_millis(100)).await;
        Ok(())
    };
    // A connection that died in silence never ends by itself.
    tokio::time::timeout(Duration::from_secs(seconds + 15), stream)
        .await
        .map_err(|elapsed| Error::transport(&elapsed))?
}

fn deliver(line: &[u8], position: &mut String, sink: &mut impl FnMut(Event<'_>)) -> Result<(), Error> {
    #[derive(Deserialize)]
    struct Line<'a> {
        r#type: &'a str,
        #[serde(borrow)]
        object: &'a RawValue,
    }
    #[derive(Deserialize)]
    struct Object {
        metadata: Metadata,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Metadata {
        resource_version: String,
    }
    let Line { r#type, object } = serde_json::from_slice(line)?;
    match r#type {
        "ADDED" | "MODIFIED" => sink(Event::Applied(object)),
        "DELETED" => sink(Event::Deleted(object)),
        "ERROR" => return Err(Error::from_status(500, object.get().as_bytes(), None)),
        _ => {}
    }
    if let Ok(Object { metadata }) = serde_json::from_str(object.get()) {
        *position = metadata.resource_version;
    }
    Ok(())
}
