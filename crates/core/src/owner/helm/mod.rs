//! Helm's releases, as it stores them in Secrets or ConfigMaps. A release holds every manifest and value, so it is streamed, and only the
//! owner and the names of the hooks are kept.

mod bounded_json;
pub mod values;

use std::{
    fmt,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
    io::{BufRead, BufReader, Read},
    sync::Arc,
};

use base64::{engine::general_purpose::STANDARD, read::DecoderReader};
use flate2::bufread::GzDecoder;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor},
};

use crate::{
    Text,
    owner::{Fact, ObjectId, Settings, helm::bounded_json::BoundedJson, helm::values::Pick, object::wire::Str},
    shorten,
};

const LARGEST_RELEASE: u64 = 64 << 20;
const MOST_HOOKS: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ReleaseId {
    pub namespace: Text,
    pub name: Text,
}

impl ReleaseId {
    /// `namespace/name`, as a ledger records a deployer.
    pub(crate) fn key(&self) -> Text {
        shorten(&format!("{}/{}", self.namespace, self.name))
    }
}

impl fmt::Display for ReleaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Helm release {}/{}", self.namespace, self.name)
    }
}

/// What the name of a release Secret says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Revision<'a> {
    pub release: &'a str,
    pub number: u64,
}

impl<'a> Revision<'a> {
    pub fn of(secret_name: &'a str) -> Option<Self> {
        let (release, number) = secret_name.strip_prefix("sh.helm.release.v1.")?.rsplit_once(".v")?;
        Some(Self { release, number: number.parse().ok()? })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Release {
    pub(crate) group: Option<Text>,
    pub(crate) service: Option<Text>,
    /// Where it is installed, which under Flux need not be where it is stored.
    pub(crate) namespace: Option<Text>,
    /// Helm notes this before it deletes anything, and may keep the release as history.
    pub(crate) is_uninstalled: bool,
    hooks: Vec<Hook>,
}

/// As hashes, since a small Secret can unpack to a thousand long names.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Hook {
    kind_and_name: u64,
    /// `None` for the release's own.
    namespace: Option<u64>,
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// Never quotes the release, whose values may be secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Corrupt {
    #[error("its Secret has no key \"release\"")]
    Missing,
    #[error("its Secret is not base64 of gzipped JSON")]
    Encoding,
    #[error("it unpacks to more than 64 MiB")]
    TooLarge,
}

impl Release {
    /// Reads the JSON of a release's Secret or ConfigMap.
    pub fn decode(settings: &Settings, secret: &[u8]) -> Result<Self, Corrupt> {
        #[derive(Deserialize)]
        struct Secret<'a> {
            #[serde(default)]
            kind: Text,
            #[serde(borrow)]
            data: Data<'a>,
        }
        #[derive(Deserialize)]
        struct Data<'a> {
            #[serde(borrow)]
            release: Option<Str<'a>>,
        }
        let Secret { kind, data } = serde_json::from_slice(secret).map_err(|_| Corrupt::Missing)?;
        let stored = data.release.ok_or(Corrupt::Missing)?;
        // Helm encodes the release once, and a Secret encodes its data once more.
        let once = DecoderReader::new(stored.as_bytes(), &STANDARD);
        let decoded: Box<dyn Read> =
            if kind == "ConfigMap" { Box::new(once) } else { Box::new(DecoderReader::new(once, &STANDARD)) };
        let mut packed = BufReader::new(decoded);
        let is_gzip = packed.fill_buf().map_err(|_| Corrupt::Encoding)?.starts_with(&[0x1f, 0x8b]);
        let unpacked: Box<dyn Read> = if is_gzip { Box::new(GzDecoder::new(packed)) } else { Box::new(packed) };
        let mut limited = unpacked.take(LARGEST_RELEASE + 1);

        let mut reader =
            serde_json::Deserializer::from_reader(BufReader::new(BoundedJson::new(BufReader::new(&mut limited))));
        let release =
            reader.deserialize_map(ReadRelease(Pick::new(settings))).and_then(|release| reader.end().map(|()| release));
        if limited.limit() == 0 { Err(Corrupt::TooLarge) } else { release.map_err(|_| Corrupt::Encoding) }
    }

    /// The release that these values files would make, of which a later one overrides an earlier.
    pub fn from_values(settings: &Settings, files: &[serde_json::Value]) -> Self {
        files.iter().fold(Self::default(), |earlier, values| {
            let [group, service] = Pick::new(settings).deserialize(values).unwrap_or_default().owner();
            Self { group: group.or(earlier.group), service: service.or(earlier.service), ..earlier }
        })
    }

    /// Whether `object` is one of the hooks of this release, which is stored in `namespace`.
    pub fn has_hook(&self, namespace: &str, object: &ObjectId) -> bool {
        let of_release = hash(self.namespace.as_deref().unwrap_or(namespace));
        let (kind_and_name, own) = (hash((&*object.kind.name, &*object.name)), hash(&*object.namespace));
        self.hooks.iter().any(|hook| {
            let is_there = object.namespace.is_empty() || own == hook.namespace.unwrap_or(of_release);
            hook.kind_and_name == kind_and_name && is_there
        })
    }
}

impl From<Result<Release, Corrupt>> for Fact<Arc<Release>> {
    fn from(decoded: Result<Release, Corrupt>) -> Self {
        decoded
            .map_or_else(|corrupt| Self::Broken(corrupt.to_string().into()), |release| Self::Present(Arc::new(release)))
    }
}

struct ReadRelease<'a>(Pick<'a>);

impl<'de> Visitor<'de> for ReadRelease<'_> {
    type Value = Release;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a release")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Release, A::Error> {
        let mut release = Release::default();
        while let Some(field) = fields.next_key::<Text>()? {
            match &*field {
                "config" => {
                    [release.group, release.service] = fields.next_value_seed(self.0)?.owner();
                }
                "namespace" => {
                    let namespace = fields.next_value::<Option<String>>()?;
                    release.namespace = namespace.as_deref().filter(|namespace| !namespace.is_empty()).map(shorten);
                }
                "info" => {
                    let status = fields.next_value::<Option<Info>>()?.and_then(|info| info.status);
                    release.is_uninstalled = status.is_some_and(|status| status.starts_with("uninstall"));
                }
                "hooks" => {
                    release.hooks = fields.next_value::<Option<Hooks>>()?.map(|hooks| hooks.0).unwrap_or_default();
                }
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        Ok(release)
    }
}

#[derive(Deserialize)]
struct Info {
    status: Option<Text>,
}

struct Hooks(Vec<Hook>);

impl<'de> Deserialize<'de> for Hooks {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Hooks {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("hooks")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Stored {
            kind: String,
            name: String,
            manifest: String,
        }
        while self.0.len() < MOST_HOOKS {
            let Some(Stored { kind, name, manifest }) = list.next_element()? else {
                return Ok(self);
            };
            let namespace = stated_namespace(&manifest).as_deref().map(hash);
            self.0.push(Hook { kind_and_name: hash((&*kind, &*name)), namespace });
        }
        IgnoredAny.visit_seq(list).map(|_| self)
    }
}

/// A long manifest has lost its middle by now, so where there is a block `metadata:` it is read alone.
fn stated_namespace(manifest: &str) -> Option<Text> {
    #[derive(Deserialize)]
    struct Manifest {
        metadata: Metadata,
    }
    #[derive(Deserialize)]
    struct Metadata {
        namespace: Option<String>,
    }
    let mut lines = manifest.lines().skip_while(|line| !line.starts_with("metadata:"));
    let first = lines.next();
    let is_inside = |line: &&str| line.is_empty() || line.starts_with([' ', '#']);
    let block = first.into_iter().chain(lines.take_while(is_inside)).collect::<Vec<_>>().join("\n");
    let Manifest { metadata } = serde_saphyr::from_str(&block).or_else(|_| serde_saphyr::from_str(manifest)).ok()?;
    metadata.namespace.as_deref().filter(|namespace| !namespace.is_empty()).map(shorten)
}
