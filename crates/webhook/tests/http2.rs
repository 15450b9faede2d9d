//! The server over HTTP/2, around a handler that does what the object's name says.
#![cfg(test)]

use std::sync::{Arc, mpsc};

use bytes::Bytes;
use earmark_webhook::{Authority, Handler, Outcome, Request, Route, Tls, Verdict, crypto_provider, serve_reviews};
use http_body_util::{BodyExt, Full};
use hyper::client::conn::http2::{SendRequest, handshake};
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Instant, sleep_until};

struct ByName;

impl Handler for ByName {
    type Object<'a> = ();

    async fn review<'a>(&self, request: &Request<'a, Self::Object<'a>>, deadline: Instant) -> Verdict {
        match &*request.name {
            "never" => std::future::pending().await,
            "last-moment" => sleep_until(deadline).await,
            _ => {}
        }
        Verdict { patch: Some(b"[]".into()), warnings: Vec::new() }
    }
}

async fn connect() -> (SendRequest<Full<Bytes>>, mpsc::Receiver<Outcome>) {
    let (authority, tls) = (Authority::generate(jiff::Timestamp::now()).unwrap(), Tls::new().unwrap());
    tls.present(authority.issue(&["localhost".into()]).unwrap());
    let (observed, outcomes) = mpsc::channel();
    let route = Route::new("/", Some(Arc::new(ByName)), move |outcome, _| observed.send(outcome).unwrap());
    let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let stream = TcpStream::connect(socket.local_addr().unwrap()).await.unwrap();
    tokio::spawn(async move { serve_reviews(socket, &tls, vec![route], std::future::pending()).await });

    let mut roots = rustls::RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(authority.certificate_pem().as_bytes()).unwrap()).unwrap();
    let builder = rustls::ClientConfig::builder_with_provider(Arc::new(crypto_provider()));
    let mut config =
        builder.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots).with_no_client_auth();
    config.alpn_protocols = vec![b"h2".into()];
    let connector = tokio_rustls::TlsConnector::from(Arc::new(config));
    let stream = connector.connect("localhost".try_into().unwrap(), stream).await.unwrap();
    let (client, connection) = handshake(TokioExecutor::new(), TokioIo::new(stream)).await.unwrap();
    tokio::spawn(connection);
    (client, outcomes)
}

async fn post(client: &mut SendRequest<Full<Bytes>>, name: &str, object_bytes: usize) -> (u16, Value) {
    let request = json!({"uid": "u", "kind": {}, "operation": "CREATE", "name": name, "object": "PADDING"});
    let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
    let body = review.to_string().replace("PADDING", &"x".repeat(object_bytes));
    let reply =
        client.send_request(http::Request::post("https://localhost/").body(body.into()).unwrap()).await.unwrap();
    let status = reply.status().as_u16();
    let answer: Value = serde_json::from_slice(&reply.collect().await.unwrap().to_bytes()).unwrap_or_default();
    (status, answer["response"].clone())
}

#[tokio::test]
async fn a_handler_that_never_answers_has_the_write_allowed_unchanged() {
    let (mut client, outcomes) = connect().await;
    assert_eq!(post(&mut client, "never", 0).await, (200, json!({"uid": "u", "allowed": true})));
    assert_eq!(outcomes.recv(), Ok(Outcome::TimedOut));
}

#[tokio::test]
async fn a_handler_may_use_all_the_time_that_it_is_given() {
    let (mut client, outcomes) = connect().await;
    assert_eq!(post(&mut client, "last-moment", 0).await.1["patch"], "W10=");
    assert_eq!(outcomes.recv(), Ok(Outcome::Patched));
}

#[tokio::test]
async fn a_connection_outlives_a_refused_body_and_takes_a_large_one() {
    let (mut client, _outcomes) = connect().await;
    assert_eq!(post(&mut client, "a", 8 << 20).await.0, 413);
    assert_eq!(post(&mut client, "a", 300 << 10).await.1["patch"], "W10=");
}
