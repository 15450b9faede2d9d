//! Cloud resources. One exists only by parsing, so that its ID is safe to put in a URL.

use std::fmt;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::config::Provider;

// From the Compute Engine discovery document.
const GCE_NAME: &str = "[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?";
const GCE_PROJECT: &str = r"(?:(?:[-a-z0-9]{1,63}\.)*[a-z][-a-z0-9]{0,62}:)?[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?";

static PROJECT: LazyLock<Regex> = LazyLock::new(|| pattern(GCE_PROJECT));
static AWS: LazyLock<Regex> = LazyLock::new(|| pattern("(vol|i|fsap)-[0-9a-f]{1,40}"));
static GCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        "projects/{GCE_PROJECT}/(?:zones|regions)/{GCE_NAME}/(disks|instances)/(?:{GCE_NAME}|[0-9]{{1,20}})"
    ))
});
// No segment may be `.` or `..`, which a URL would resolve. Resource groups may have letters of any script.
static AZURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u:/subscriptions/[a-z0-9-]+/resourceGroups/)[-\w.()]*[-\w()]",
        r"(?i-u:/providers/Microsoft\.Compute/(disks|virtualMachines)/\w[-\w.]*)",
    ))
});

#[expect(clippy::expect_used, reason = "the patterns are constants, and tests use each")]
pub(super) fn pattern(whole: &str) -> Regex {
    Regex::new(&format!("^(?:{whole})$")).expect("a valid pattern")
}

pub(super) fn is_project(text: &str) -> bool {
    PROJECT.is_match(text)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    EbsVolume,
    EfsAccessPoint,
    Ec2Instance,
    GceDisk,
    GceInstance,
    AzureDisk,
    AzureMachine,
    Mock,
}

impl Kind {
    pub(super) fn provider(self) -> Provider {
        match self {
            Self::EbsVolume | Self::EfsAccessPoint | Self::Ec2Instance => Provider::Aws,
            Self::GceDisk | Self::GceInstance => Provider::Gcp,
            Self::AzureDisk | Self::AzureMachine => Provider::Azure,
            Self::Mock => Provider::Mock,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::EbsVolume => "EBS volume",
            Self::EfsAccessPoint => "EFS access point",
            Self::Ec2Instance => "EC2 instance",
            Self::GceDisk => "GCE disk",
            Self::GceInstance => "GCE instance",
            Self::AzureDisk => "Azure disk",
            Self::AzureMachine => "Azure virtual machine",
            Self::Mock => "mock resource",
        })
    }
}

/// A disk, access point or instance.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Resource {
    kind: Kind,
    id: Arc<str>,
}

impl Resource {
    /// Reads an ID in the form that its cloud's API uses.
    pub fn parse(id: &str) -> Option<Self> {
        let form = match id {
            _ if id.len() > 512 => return None,
            _ if id.starts_with("projects/") => &GCE,
            _ if id.starts_with('/') => &AZURE,
            _ => &AWS,
        };
        let kind = match form.captures(id)?.get(1)?.as_str().to_ascii_lowercase().as_str() {
            "vol" => Kind::EbsVolume,
            "fsap" => Kind::EfsAccessPoint,
            "i" => Kind::Ec2Instance,
            "instances" => Kind::GceInstance,
            "virtualmachines" => Kind::AzureMachine,
            _ if id.starts_with('/') => Kind::AzureDisk,
            _ => Kind::GceDisk,
        };
        Some(Self { kind, id: id.into() })
    }

    pub(super) fn mock(kind: &str, name: &str) -> Self {
        Self { kind: Kind::Mock, id: format!("{kind}/{name}").into() }
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// The same for all spellings of one resource: Azure's IDs come in any case.
    pub fn identity(&self) -> Arc<str> {
        if self.kind.provider() == Provider::Azure { self.id.to_lowercase().into() } else { self.id.clone() }
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.id)
    }
}
