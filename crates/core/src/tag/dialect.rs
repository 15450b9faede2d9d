//! What each cloud allows in a tag. The results are billing keys, so they must never change.

use std::sync::LazyLock;

use regex::Regex;

use super::config::Provider;
use super::kind::syntax::pattern;

const AWS_PROTECTED: &[&str] = &[
    "[aA][wW][sS]:*",
    "eks:*",
    "Name",
    "KubernetesCluster",
    "CSIVolumeName",
    "CSIVolumeSnapshotName",
    "kubernetes.io/{cluster,created-for}/*",
    "{ebs,efs}.csi.aws.com/*",
    "ebs.csi.eks.amazonaws.com/*",
    "karpenter.sh/*",
    "k8s.io/cluster-autoscaler/*",
    "alpha.eksctl.io/*",
    "eksctl.cluster.k8s.io/*",
];
const GCP_PROTECTED: &[&str] = &["goog-*", "cluster-id-gke-io", "volume-publish-status-gke-io", "managed-by-cnrm"];
const AZURE_PROTECTED: &[&str] =
    &["k8s-azure-*", "kubernetes.io-created-for-*", "aks-managed-*", "compute.aks.billing", "kubernetes-cluster-name"];

const AWS_PROTECTED_ON_LOAD_BALANCERS: &[&str] = &[
    "elbv2.k8s.aws/*",
    "{ingress,service}.k8s.aws/*",
    "gateway.k8s.aws.*",
    "{ingress,service}.eks.amazonaws.com/*",
    "kubernetes.io/service-name",
];
const AZURE_PROTECTED_ON_LOAD_BALANCERS: &[&str] = &["service", "kubernetes-dns-label-service"];

const AZURE_RESERVED_PREFIXES: [&str; 3] = ["azure", "microsoft", "windows"];

static RESTRICTED_TEXT: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\p{L}\p{Z}\p{N}_.:/=+\-@]*"));

/// The characters that one kind of resource allows in keys and values, beyond the rules of its cloud.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Characters {
    Any,
    /// The set that most AWS services other than EC2 keep to.
    Restricted,
}

impl Characters {
    /// Why the resource would refuse this tag, if it would.
    pub(super) fn refusal(self, key: &str, value: &str) -> Option<&'static str> {
        let is_allowed = self == Self::Any || (RESTRICTED_TEXT.is_match(key) && RESTRICTED_TEXT.is_match(value));
        (!is_allowed).then_some("this kind of resource allows only letters, digits, spaces and _.:/=+-@")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Aws { keep_slash: bool },
    Gcp,
    Azure,
    Verbatim,
}

impl Dialect {
    pub(super) fn new(provider: Provider, keep_slash: bool) -> Self {
        match provider {
            Provider::Aws => Self::Aws { keep_slash },
            Provider::Gcp => Self::Gcp,
            Provider::Azure => Self::Azure,
            Provider::Mock | Provider::None => Self::Verbatim,
        }
    }

    pub(super) fn key(self, key: &str) -> Result<String, &'static str> {
        let key = match self {
            Self::Aws { keep_slash } => dashed(key, keep_slash, 128),
            Self::Gcp => lowered(key),
            Self::Azure => dashed(key, false, 512),
            Self::Verbatim => key.to_owned(),
        };
        if key.is_empty() {
            Err("is empty")
        } else if self == Self::Gcp && !key.starts_with(|first: char| first.is_ascii_lowercase()) {
            Err("does not start with a letter, as GCP requires")
        } else {
            Ok(key)
        }
    }

    pub(super) fn value(self, value: &str) -> String {
        match self {
            Self::Aws { keep_slash } => dashed(value, keep_slash, 256),
            Self::Gcp => lowered(value),
            Self::Azure => value.chars().take(256).collect(),
            Self::Verbatim => value.to_owned(),
        }
    }

    /// Whether a tag can have this value. Other writers use characters that [`Self::value`] replaces.
    pub(super) fn could_hold(self, value: &str) -> bool {
        let is_allowed = |char: char| !char.is_ascii() || matches!(char, 'a'..='z' | '0'..='9' | '_' | '-');
        match self {
            Self::Gcp => value.chars().count() <= 63 && value.chars().all(is_allowed),
            _ => value.chars().count() <= 256,
        }
    }

    /// Why the cloud would refuse to create a tag with this key, if it would.
    pub(super) fn refusal(self, key: &str) -> Option<&'static str> {
        let key = self.identity(key);
        let is_reserved = self == Self::Azure && AZURE_RESERVED_PREFIXES.iter().any(|prefix| key.starts_with(prefix));
        is_reserved.then_some("Azure reserves the keys that start with azure, microsoft or windows")
    }

    /// Keys with the same identity are one tag.
    pub(super) fn identity(self, key: &str) -> String {
        if self == Self::Azure { key.to_lowercase() } else { key.to_owned() }
    }

    /// The most tags that a resource can have.
    pub(super) fn limit(self) -> usize {
        match self {
            Self::Aws { .. } | Self::Azure => 50,
            Self::Gcp => 64,
            Self::Verbatim => usize::MAX,
        }
    }

    /// AWS does not count its own tags against the limit.
    pub(super) fn counts(self, key: &str) -> bool {
        !(matches!(self, Self::Aws { .. }) && key.starts_with("aws:"))
    }

    /// Globs for the keys that drivers' IAM policies and clean-up depend on.
    pub(super) fn protected(self) -> &'static [&'static str] {
        match self {
            Self::Aws { .. } => AWS_PROTECTED,
            Self::Gcp => GCP_PROTECTED,
            Self::Azure => AZURE_PROTECTED,
            Self::Verbatim => &[],
        }
    }

    /// Globs for the further keys by which controllers know their load balancers. A disk may have them.
    pub(super) fn protected_on_load_balancers(self) -> &'static [&'static str] {
        match self {
            Self::Aws { .. } => AWS_PROTECTED_ON_LOAD_BALANCERS,
            Self::Azure => AZURE_PROTECTED_ON_LOAD_BALANCERS,
            Self::Gcp | Self::Verbatim => &[],
        }
    }

    /// Where `Backup` and `backup` are one tag, protecting either must protect both.
    pub(super) fn protects_any_case(self) -> bool {
        matches!(self, Self::Gcp | Self::Azure)
    }
}

fn dashed(text: &str, keep_slash: bool, most: usize) -> String {
    let replaced = |c| matches!(c, '<' | '>' | '%' | '&' | '\\' | '?') || (c == '/' && !keep_slash);
    text.chars().take(most).map(|c| if replaced(c) { '-' } else { c }).collect()
}

fn lowered(text: &str) -> String {
    let kept = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
    text.chars().flat_map(char::to_lowercase).take(63).map(|c| if kept(c) { c } else { '-' }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const AWS: Dialect = Dialect::Aws { keep_slash: false };

    #[test]
    fn keys_and_values_are_the_ones_that_bills_already_use() {
        let slash = Dialect::Aws { keep_slash: true };
        for (dialect, text, key, value) in [
            (Dialect::Gcp, "app.kubernetes.io/name", "app-kubernetes-io-name", "app-kubernetes-io-name"),
            (Dialect::Gcp, "MyApp_1.2-é", "myapp_1-2--", "myapp_1-2--"),
            (Dialect::Azure, "app.kubernetes.io/name", "app.kubernetes.io-name", "app.kubernetes.io/name"),
            (Dialect::Azure, r"A<>%&\?/", "A-------", r"A<>%&\?/"),
            (AWS, "app.kubernetes.io/name", "app.kubernetes.io-name", "app.kubernetes.io-name"),
            (AWS, r"A<>%&\?/", "A-------", "A-------"),
            (AWS, "myapp-1.2.0", "myapp-1.2.0", "myapp-1.2.0"),
            (slash, "a.io/b?", "a.io/b-", "a.io/b-"),
        ] {
            assert_eq!((dialect.key(text).unwrap(), dialect.value(text)), (key.into(), value.into()), "{dialect:?}");
        }
    }

    #[test]
    fn long_text_is_cut_by_characters() {
        let long = format!("a{}", "é".repeat(600));
        for (dialect, key, value) in [(Dialect::Gcp, 63, 63), (Dialect::Azure, 512, 256), (AWS, 128, 256)] {
            assert_eq!(dialect.key(&long).unwrap().chars().count(), key);
            assert_eq!(dialect.value(&long).chars().count(), value);
        }
    }

    #[test]
    fn on_gcp_only_a_key_must_start_with_a_letter() {
        assert!(Dialect::Gcp.key("3scale.net/tier").is_err());
        assert_eq!(Dialect::Gcp.value("1.2.0"), "1-2-0");
    }
}
