//! A certificate authority of Earmark's own, from which each replica issues its serving certificate.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
    date_time_ymd,
};

use crate::{CertificateError, Pair};

const LIFETIME: SignedDuration = SignedDuration::from_hours(365 * 24);
/// Certificates start in the past, for an API server whose clock is behind.
const BACKDATED: SignedDuration = SignedDuration::from_hours(1);

#[derive(Clone, PartialEq, Eq)]
pub struct Authority {
    certificate: String,
    key: String,
    starts: Timestamp,
    expires: Timestamp,
}

impl Authority {
    pub fn generate(now: Timestamp) -> Result<Self, CertificateError> {
        let mut params = valid(CertificateParams::default(), now - BACKDATED, now + LIFETIME);
        params.distinguished_name.push(DnType::CommonName, format!("earmark-ca@{}", now.as_second()));
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let key = KeyPair::generate()?;
        Self::from_pem(params.self_signed(&key)?.pem(), key.serialize_pem())
    }

    pub fn from_pem(certificate: String, key: String) -> Result<Self, CertificateError> {
        let Pair { starts, expires, .. } = Pair::from_pem(certificate.as_bytes(), key.as_bytes())?;
        KeyPair::from_pem(&key).map_err(|_| CertificateError::Key)?;
        Ok(Self { certificate, key, starts, expires })
    }

    pub fn certificate_pem(&self) -> &str {
        &self.certificate
    }

    pub fn key_pem(&self) -> &str {
        &self.key
    }

    pub fn age(&self, now: Timestamp) -> SignedDuration {
        now.duration_since(self.starts) - BACKDATED
    }

    pub fn has_expired(&self, now: Timestamp) -> bool {
        now >= self.expires
    }

    /// Whether it is in the last third of its life.
    pub fn is_due(&self, now: Timestamp) -> bool {
        self.expires.duration_since(now) <= self.expires.duration_since(self.starts) / 3
    }

    /// A serving certificate for `hosts`, each a DNS name or an IP address, that lasts as long as the authority.
    pub fn issue(&self, hosts: &[String]) -> Result<Pair, CertificateError> {
        let mut params = valid(CertificateParams::new(hosts)?, self.starts, self.expires);
        params.distinguished_name.push(DnType::CommonName, "earmark");
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.use_authority_key_identifier_extension = true;
        let issuer = Issuer::from_ca_cert_pem(&self.certificate, KeyPair::from_pem(&self.key)?)?;
        let key = KeyPair::generate()?;
        Pair::from_pem(params.signed_by(&key, &issuer)?.pem().as_bytes(), key.serialize_pem().as_bytes())
    }
}

fn valid(mut params: CertificateParams, starts: Timestamp, expires: Timestamp) -> CertificateParams {
    let time =
        |time: Timestamp| date_time_ymd(1970, 1, 1) + Duration::from_secs(time.as_second().try_into().unwrap_or(0));
    (params.not_before, params.not_after) = (time(starts), time(expires));
    params
}
