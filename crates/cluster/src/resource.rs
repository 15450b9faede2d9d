//! Where the API server serves a kind.

use earmark_core::{Text, kind::Kind};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Names come from requests and annotations, so they must not be able to leave their path segment.
const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b':');

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Resource {
    pub kind: Kind,
    pub version: Text,
    pub plural: Text,
    pub namespaced: bool,
}

impl Resource {
    pub const fn namespaced(
        group: &'static str,
        version: &'static str,
        kind: &'static str,
        plural: &'static str,
    ) -> Self {
        Self {
            kind: Kind::known(group, kind),
            version: Text::new_static(version),
            plural: Text::new_static(plural),
            namespaced: true,
        }
    }

    pub const fn cluster(group: &'static str, version: &'static str, kind: &'static str, plural: &'static str) -> Self {
        let mut resource = Self::namespaced(group, version, kind, plural);
        resource.namespaced = false;
        resource
    }

    pub fn api_version(&self) -> String {
        if self.kind.group.is_empty() {
            self.version.to_string()
        } else {
            format!("{}/{}", self.kind.group, self.version)
        }
    }

    /// The path of the objects in `namespace`, or of all objects if it is empty.
    pub fn collection(&self, namespace: &str) -> String {
        let root = if self.kind.group.is_empty() { "api" } else { "apis" };
        if self.namespaced && !namespace.is_empty() {
            let namespace = utf8_percent_encode(namespace, SEGMENT);
            format!("/{root}/{}/namespaces/{namespace}/{}", self.api_version(), self.plural)
        } else {
            format!("/{root}/{}/{}", self.api_version(), self.plural)
        }
    }

    /// The path of one object. Append `/status` for that subresource.
    pub fn object(&self, namespace: &str, name: &str) -> String {
        format!("{}/{}", self.collection(namespace), utf8_percent_encode(name, SEGMENT))
    }
}

/// `pods`, or `deployments.apps`, as RBAC and kubectl name it.
impl std::fmt::Display for Resource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        Kind { group: self.kind.group.clone(), name: self.plural.clone() }.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_in_its_path_segment() {
        let secrets = Resource::namespaced("", "v1", "Secret", "secrets");
        assert_eq!(secrets.object("a/b", "x?y=1"), "/api/v1/namespaces/a%2Fb/secrets/x%3Fy%3D1");
        let roles = Resource::cluster("rbac.authorization.k8s.io", "v1", "ClusterRole", "clusterroles");
        assert_eq!(roles.object("a", "system:node"), "/apis/rbac.authorization.k8s.io/v1/clusterroles/system:node");
    }
}
