//! HTTP/1.1 over TLS by hand, for requests that a well-behaved client would not send.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::{CertificateDer, pem::PemObject};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::{Value, json};

pub struct Caller(BufReader<StreamOwned<ClientConnection, TcpStream>>);

pub struct Answer {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Answer {
    pub fn is_patch(&self) -> bool {
        self.status == 200 && self.body.contains(r#""patchType":"JSONPatch""#)
    }
}

/// The review of a new ConfigMap with `padding` bytes of data.
pub fn review(namespace: &str, padding: usize) -> String {
    let object = json!({"metadata": {"name": "a", "namespace": namespace}, "data": {"a": "PADDING"}});
    review_of(namespace, &object).replace("PADDING", &"x".repeat(padding))
}

pub fn review_of(namespace: &str, object: &Value) -> String {
    let kind = json!({"group": "", "version": "v1", "kind": "ConfigMap"});
    let request =
        json!({"uid": "u", "kind": kind, "namespace": namespace, "name": "a", "operation": "CREATE", "object": object});
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}).to_string()
}

impl Caller {
    /// Completes a handshake, trusting only the authorities in `bundle`.
    pub fn connect(address: SocketAddr, bundle: &str) -> io::Result<Self> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(bundle.as_bytes()).flatten());
        let builder = ClientConfig::builder_with_provider(Arc::new(earmark_webhook::crypto_provider()));
        let config =
            builder.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots).with_no_client_auth();
        let mut tls = ClientConnection::new(Arc::new(config), address.ip().into()).unwrap();
        let mut socket = TcpStream::connect(address)?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(Duration::from_mins(1)))?;
        while tls.is_handshaking() {
            tls.complete_io(&mut socket)?;
        }
        Ok(Self(BufReader::new(StreamOwned::new(tls, socket))))
    }

    pub fn presented(&self, pem: &str) -> bool {
        self.0.get_ref().conn.peer_certificates().unwrap()[0] == CertificateDer::from_pem_slice(pem.as_bytes()).unwrap()
    }

    pub fn send(&mut self, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        self.0.get_mut().write_all(bytes.as_ref())?;
        self.0.get_mut().flush()
    }

    /// Sends the headers of a review of `length` bytes.
    pub fn announce(&mut self, length: usize) -> io::Result<()> {
        self.send(format!("POST /mutate-generic HTTP/1.1\r\nhost: earmark\r\ncontent-length: {length}\r\n\r\n"))
    }

    pub fn post(&mut self, body: impl AsRef<[u8]>) -> io::Result<Answer> {
        self.announce(body.as_ref().len())?;
        self.send(body)?;
        self.answer()
    }

    pub fn get(&mut self, path: &str) -> io::Result<Answer> {
        self.send(format!("GET {path} HTTP/1.1\r\nhost: earmark\r\n\r\n"))?;
        self.answer()
    }

    pub fn answer(&mut self) -> io::Result<Answer> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if self.0.read_line(&mut head)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let length = head
            .lines()
            .find_map(|line| line.strip_prefix("content-length: "))
            .map_or(0, |length| length.parse().unwrap());
        let mut body = String::new();
        self.0.by_ref().take(length).read_to_string(&mut body)?;
        Ok(Answer { status: head[9..12].parse().unwrap(), head, body })
    }

    /// Waits for the server to hang up without an answer.
    pub fn is_hung_up_on(&mut self) -> bool {
        self.answer().is_err_and(|error| !matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut))
    }
}
