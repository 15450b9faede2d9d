//! The certificate that the server presents, which can change while it runs.

use std::sync::Arc;

use arc_swap::ArcSwapOption;
use jiff::Timestamp;
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, NoServerSessionStorage, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio_rustls::TlsAcceptor;

#[derive(Debug, thiserror::Error)]
pub enum CertificateError {
    #[error("the certificate is not a valid X.509 certificate in PEM")]
    Certificate,
    #[error("the key is not an unencrypted private key in PEM")]
    Key,
    #[error("the key does not belong to the certificate")]
    Mismatch,
    #[error("the certificate expired at {0}")]
    Expired(Timestamp),
    #[error(transparent)]
    Tls(#[from] rustls::Error),
    #[error("cannot issue a certificate: {0}")]
    Issue(#[from] rcgen::Error),
}

/// A certificate chain with its key, checked to belong together.
#[derive(Debug)]
pub struct Pair {
    key: Arc<CertifiedKey>,
    pub(crate) starts: Timestamp,
    pub(crate) expires: Timestamp,
}

impl Pair {
    pub fn from_pem(certificate: &[u8], key: &[u8]) -> Result<Self, CertificateError> {
        let chain: Result<Vec<_>, pem::Error> = CertificateDer::pem_slice_iter(certificate).collect();
        let chain = chain.map_err(|_| CertificateError::Certificate)?;
        let (starts, expires) = chain.first().and_then(|leaf| validity(leaf)).ok_or(CertificateError::Certificate)?;
        // The parser's errors can quote a line of the key.
        let key = PrivateKeyDer::from_pem_slice(key).map_err(|_| CertificateError::Key)?;
        match CertifiedKey::from_der(chain, key, &crypto_provider()) {
            Ok(key) => Ok(Self { key: Arc::new(key), starts, expires }),
            Err(rustls::Error::InconsistentKeys(_)) => Err(CertificateError::Mismatch),
            Err(error) => Err(error.into()),
        }
    }
}

fn validity(der: &[u8]) -> Option<(Timestamp, Timestamp)> {
    let (_, certificate) = x509_parser::parse_x509_certificate(der).ok()?;
    // RFC 5280 writes "never expires" as the last second of 9999, which is just outside a Timestamp's range.
    let time = |time: x509_parser::time::ASN1Time| Timestamp::from_second(time.timestamp()).unwrap_or(Timestamp::MAX);
    Some((time(certificate.validity().not_before), time(certificate.validity().not_after)))
}

#[derive(Debug, Default)]
struct Presented(ArcSwapOption<Pair>);

impl ResolvesServerCert for Presented {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        self.0.load().as_ref().map(|pair| pair.key.clone())
    }
}

/// The server's side of TLS. Clones share the certificate, and handshakes fail until there is one.
#[derive(Clone)]
pub struct Tls {
    presented: Arc<Presented>,
    config: Arc<ServerConfig>,
}

impl Tls {
    pub fn new() -> Result<Self, CertificateError> {
        let presented = Arc::new(Presented::default());
        let mut config = ServerConfig::builder_with_provider(Arc::new(crypto_provider()))
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_cert_resolver(presented.clone());
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        // API servers keep their connections and do not resume sessions.
        config.session_storage = Arc::new(NoServerSessionStorage {});
        config.send_tls13_tickets = 0;
        Ok(Self { presented, config: Arc::new(config) })
    }

    /// Presents `pair` in every later handshake. Open connections are not disturbed.
    pub fn present(&self, pair: Pair) {
        self.presented.0.store(Some(Arc::new(pair)));
    }

    /// When the presented certificate expires, if there is one.
    pub fn expires(&self) -> Option<Timestamp> {
        self.presented.0.load().as_ref().map(|pair| pair.expires)
    }

    pub(crate) fn acceptor(&self) -> TlsAcceptor {
        TlsAcceptor::from(self.config.clone())
    }
}

/// The cryptography behind every TLS connection that Earmark accepts or makes.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
pub fn crypto_provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}
