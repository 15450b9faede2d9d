//! The lab's certificate authority, which vouches for its servers and its users.

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyUsagePurpose,
};

pub(crate) const LOOPBACK: &[&str] = &["127.0.0.1", "localhost"];

/// A certificate and its private key, as PEM.
#[derive(Clone)]
pub struct KeyPair {
    pub certificate: String,
    pub key: String,
}

pub(crate) struct Authority(CertifiedIssuer<'static, rcgen::KeyPair>);

impl Authority {
    pub(crate) fn generate() -> Result<Self, rcgen::Error> {
        let mut params = named("earmark-lab");
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        CertifiedIssuer::self_signed(params, rcgen::KeyPair::generate()?).map(Self)
    }

    pub(crate) fn pem(&self) -> String {
        self.0.pem()
    }

    pub(crate) fn server(&self, hosts: &[&str]) -> Result<KeyPair, rcgen::Error> {
        let mut params = named("server");
        let hosts: Vec<_> = hosts.iter().map(ToString::to_string).collect();
        params.subject_alt_names = CertificateParams::new(hosts)?.subject_alt_names;
        self.sign(params, ExtendedKeyUsagePurpose::ServerAuth)
    }

    /// Kubernetes takes the common name for the user, and the organisation for a group.
    pub(crate) fn client(&self, user: &str, group: &str) -> Result<KeyPair, rcgen::Error> {
        let mut params = named(user);
        params.distinguished_name.push(DnType::OrganizationName, group);
        self.sign(params, ExtendedKeyUsagePurpose::ClientAuth)
    }

    fn sign(&self, mut params: CertificateParams, purpose: ExtendedKeyUsagePurpose) -> Result<KeyPair, rcgen::Error> {
        params.extended_key_usages = vec![purpose];
        let key = rcgen::KeyPair::generate()?;
        Ok(KeyPair { certificate: params.signed_by(&key, &self.0)?.pem(), key: key.serialize_pem() })
    }
}

fn named(name: &str) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    params
}
