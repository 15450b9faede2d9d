//! Helm's release Secrets. A release holds every manifest and value, so it is streamed, and only the
//! owner and the names of the hooks are kept.

use std::{
    fmt,
    io::{BufRead, BufReader, Read},
    sync::Arc,
};

use base64::{engine::general_purpose::STANDARD, read::DecoderReader};
use flate2::bufread::GzDecoder;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor},
};

use super::{Fact, ObjectId, Settings, wire::Str};
use crate::Text;

const LARGEST_RELEASE: u64 = 64 << 20;
const MOST_HOOKS: usize = 1024;
/// Longer than any name or label value.
const LONGEST_TEXT: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ReleaseId {
    pub namespace: Text,
    pub name: Text,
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
    pub(super) group: Option<Text>,
    pub(super) service: Option<Text>,
    hooks: Vec<Hook>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Hook {
    kind: Text,
    name: Text,
    /// `None` for the release's own.
    namespace: Option<Text>,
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
    /// Reads the JSON of a release Secret.
    pub fn decode(settings: &Settings, secret: &[u8]) -> Result<Self, Corrupt> {
        #[derive(Deserialize)]
        struct Secret<'a> {
            #[serde(borrow)]
            data: Data<'a>,
        }
        #[derive(Deserialize)]
        struct Data<'a> {
            #[serde(borrow)]
            release: Option<Str<'a>>,
        }
        let Secret { data } = serde_json::from_slice(secret).map_err(|_| Corrupt::Missing)?;
        let stored = data.release.ok_or(Corrupt::Missing)?;
        let mut packed =
            BufReader::new(DecoderReader::new(DecoderReader::new(stored.as_bytes(), &STANDARD), &STANDARD));
        let is_gzip = packed.fill_buf().map_err(|_| Corrupt::Encoding)?.starts_with(&[0x1f, 0x8b]);
        let unpacked: Box<dyn Read> = if is_gzip { Box::new(GzDecoder::new(packed)) } else { Box::new(packed) };
        let mut limited = unpacked.take(LARGEST_RELEASE + 1);

        let mut reader = serde_json::Deserializer::from_reader(BufReader::new(&mut limited));
        let release =
            reader.deserialize_map(ReadRelease(paths(settings))).and_then(|release| reader.end().map(|()| release));
        if limited.limit() == 0 { Err(Corrupt::TooLarge) } else { release.map_err(|_| Corrupt::Encoding) }
    }

    /// The release that these values files would make, of which a later one overrides an earlier.
    pub fn from_values(settings: &Settings, files: &[serde_json::Value]) -> Self {
        files.iter().fold(Self::default(), |earlier, values| {
            let [group, service] = Pick(paths(settings)).deserialize(values).unwrap_or_default();
            Self { group: group.or(earlier.group), service: service.or(earlier.service), ..earlier }
        })
    }

    /// Whether `object` is one of the hooks of this release, which is in `namespace`.
    pub fn has_hook(&self, namespace: &str, object: &ObjectId) -> bool {
        self.hooks.iter().any(|hook| {
            let is_there =
                object.namespace.is_empty() || object.namespace == hook.namespace.as_deref().unwrap_or(namespace);
            hook.kind == object.kind.name && hook.name == object.name && is_there
        })
    }
}

impl From<Result<Release, Corrupt>> for Fact<Arc<Release>> {
    fn from(decoded: Result<Release, Corrupt>) -> Self {
        decoded
            .map_or_else(|corrupt| Self::Broken(corrupt.to_string().into()), |release| Self::Present(Arc::new(release)))
    }
}

/// What is left of the paths of the group and of the service.
type Paths<'a> = [Option<&'a str>; 2];

fn paths(settings: &Settings) -> Paths<'_> {
    let helm = &settings.config.helm;
    [Some(&helm.group_value), helm.service_value.as_deref()]
}

struct ReadRelease<'a>(Paths<'a>);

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
                    [release.group, release.service] = fields.next_value_seed(Pick(self.0))?;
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

/// Walks a tree of values without building it, and picks the scalars at the ends of the paths.
#[derive(Clone, Copy)]
struct Pick<'a>(Paths<'a>);

type Picked = [Option<Text>; 2];

impl Pick<'_> {
    fn scalar(self, value: &str) -> Picked {
        self.0.map(|path| (path == Some("")).then(|| shorten(value)))
    }
}

impl<'de> DeserializeSeed<'de> for Pick<'_> {
    type Value = Picked;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Picked, D::Error> {
        if self.0 == [None, None] {
            return IgnoredAny::deserialize(deserializer).map(|_| Picked::default());
        }
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_scalars {
    ($($visit:ident: $type:ty),*) => {$(
        fn $visit<E>(self, value: $type) -> Result<Picked, E> {
            Ok(self.scalar(&value.to_string()))
        }
    )*};
}

impl<'de> Visitor<'de> for Pick<'_> {
    type Value = Picked;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("values")
    }

    // `--set team=1234` gives a number.
    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64);

    fn visit_str<E>(self, value: &str) -> Result<Picked, E> {
        Ok(self.scalar(value))
    }

    fn visit_unit<E>(self) -> Result<Picked, E> {
        Ok(Picked::default())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Picked, A::Error> {
        IgnoredAny.visit_seq(list).map(|_| self.scalar("[…]"))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Picked, A::Error> {
        let [mut group, mut service] = self.scalar("{…}");
        while let Some(key) = map.next_key::<Text>()? {
            let below = self.0.map(|path| {
                let rest = path.filter(|path| !path.is_empty())?.strip_prefix(&*key)?;
                if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') }
            });
            let [group_below, service_below] = map.next_value_seed(Pick(below))?;
            (group, service) = (group.or(group_below), service.or(service_below));
        }
        Ok([group, service])
    }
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
        #[derive(Deserialize)]
        struct Manifest {
            metadata: Place,
        }
        #[derive(Deserialize)]
        struct Place {
            namespace: String,
        }
        while self.0.len() < MOST_HOOKS {
            let Some(Stored { kind, name, manifest }) = list.next_element()? else {
                return Ok(self);
            };
            let namespace =
                serde_saphyr::from_str(&manifest).ok().map(|Manifest { metadata }| shorten(&metadata.namespace));
            let namespace = namespace.filter(|namespace| !namespace.is_empty());
            self.0.push(Hook { kind: shorten(&kind), name: shorten(&name), namespace });
        }
        IgnoredAny.visit_seq(list).map(|_| self)
    }
}

fn shorten(text: &str) -> Text {
    text[..text.floor_char_boundary(LONGEST_TEXT)].into()
}
