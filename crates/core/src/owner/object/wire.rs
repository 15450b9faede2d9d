//! An object's JSON, borrowed, with everything that may not be needed left undecoded.

use std::{borrow::Cow, fmt, marker::PhantomData, ops::Deref};

use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, MapAccess, Visitor},
};
use serde_json::value::RawValue;

use crate::{Map, Text, kind::Kind, selector::or_default, shorten};

/// The parts of an object that owners are read from.
pub struct Object<'a> {
    pub(crate) metadata: Metadata<'a>,
    pub(crate) spec: Option<&'a RawValue>,
    pub(crate) data: Option<&'a RawValue>,
    pub(crate) r#type: Option<&'a RawValue>,
    pub(crate) status: Option<&'a RawValue>,
    /// The length of its JSON, but for the short fields of the metadata.
    pub(crate) size: usize,
}

impl<'de: 'a, 'a> Deserialize<'de> for Object<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields<'a>(PhantomData<&'a ()>);
        impl<'de: 'a, 'a> Visitor<'de> for Fields<'a> {
            type Value = Object<'a>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let (mut metadata, mut size) = (None, 0);
                let [mut spec, mut data, mut r#type, mut status] = [None; 4];
                while let Some(key) = map.next_key::<Str<'_>>()? {
                    if &*key == "metadata" {
                        metadata = Some(map.next_value::<Metadata<'a>>()?);
                        continue;
                    }
                    let value: &RawValue = map.next_value()?;
                    size += key.len() + value.get().len();
                    match &*key {
                        "spec" => spec = Some(value),
                        "data" => data = Some(value),
                        "type" => r#type = Some(value),
                        "status" => status = Some(value),
                        _ => {}
                    }
                }
                let metadata = metadata.ok_or_else(|| serde::de::Error::missing_field("metadata"))?;
                Ok(Object { size: size + metadata.size(), metadata, spec, data, r#type, status })
            }
        }
        deserializer.deserialize_map(Fields(PhantomData))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Metadata<'a> {
    #[serde(borrow)]
    pub name: Str<'a>,
    pub generate_name: Str<'a>,
    pub namespace: Str<'a>,
    pub uid: Str<'a>,
    pub resource_version: Str<'a>,
    pub generation: Option<i64>,
    pub creation_timestamp: Str<'a>,
    pub deletion_timestamp: Option<IgnoredAny>,
    pub labels: Option<Pairs<'a>>,
    pub annotations: Option<Pairs<'a>>,
    #[serde(deserialize_with = "or_default")]
    pub owner_references: Vec<Reference<'a>>,
    #[serde(deserialize_with = "or_default")]
    pub managed_fields: Vec<FieldsEntry<'a>>,
}

/// An ownerReference, or a field such as a volume's `claimRef`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Reference<'a> {
    #[serde(borrow)]
    pub api_version: Str<'a>,
    pub kind: Str<'a>,
    pub namespace: Str<'a>,
    pub name: Str<'a>,
    pub uid: Str<'a>,
    pub controller: Option<bool>,
}

impl Reference<'_> {
    pub fn kind(&self) -> Kind {
        let Kind { group, name } = Kind::of(&self.api_version, &self.kind);
        Kind { group: shorten(&group), name: shorten(&name) }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct FieldsEntry<'a> {
    #[serde(borrow)]
    pub manager: Str<'a>,
    pub operation: Str<'a>,
    pub fields_v1: Option<&'a RawValue>,
}

impl Metadata<'_> {
    fn size(&self) -> usize {
        let pairs = self.labels.iter().chain(&self.annotations).flat_map(Pairs::iter);
        let fields = self.managed_fields.iter().filter_map(|entry| entry.fields_v1);
        pairs.map(|(key, value)| key.len() + value.get().len()).chain(fields.map(|fields| fields.get().len())).sum()
    }

    /// As much of it as a record may keep.
    pub fn annotation(&self, key: &str) -> Option<Text> {
        self.annotations.as_ref()?.get(key).map(short_text)
    }

    pub fn whole_annotation(&self, key: &str) -> Option<Text> {
        self.annotations.as_ref()?.get(key).map(text)
    }
}

/// A string that is borrowed unless it has escapes. `null` is the empty string.
#[derive(Default)]
pub(crate) struct Str<'a>(Cow<'a, str>);

impl<'de: 'a, 'a> Deserialize<'de> for Str<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Borrowed<'a>(#[serde(borrow)] Cow<'a, str>);
        Ok(Option::deserialize(deserializer)?.map(|Borrowed(text)| Self(text)).unwrap_or_default())
    }
}

impl Deref for Str<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// A JSON object whose values are decoded on demand.
#[derive(Default)]
pub(crate) struct Pairs<'a>(Vec<(Str<'a>, &'a RawValue)>);

impl<'a> Pairs<'a> {
    /// Anything but an object has no pairs.
    pub fn of(raw: Option<&'a RawValue>) -> Option<Self> {
        parse(raw)
    }

    pub fn get(&self, key: &str) -> Option<&'a RawValue> {
        self.iter().rfind(|(name, _)| *name == key).map(|(_, value)| value)
    }

    /// The object under `key`.
    pub fn child(&self, key: &str) -> Option<Self> {
        Self::of(self.get(key))
    }

    /// The object at the end of `path`.
    pub fn descend(self, path: impl IntoIterator<Item = impl AsRef<str>>) -> Option<Self> {
        path.into_iter().try_fold(self, |pairs, key| pairs.child(key.as_ref()))
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&str, &'a RawValue)> {
        self.0.iter().map(|(key, value)| (&**key, *value))
    }

    pub fn to_map(&self, keep: impl Fn(&str) -> bool) -> Map {
        self.iter().filter(|(key, _)| keep(key)).map(|(key, value)| (key.into(), short_text(value))).collect()
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Pairs<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Collect<'a>(PhantomData<&'a ()>);
        impl<'de: 'a, 'a> Visitor<'de> for Collect<'a> {
            type Value = Pairs<'a>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a map")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut pairs = Vec::with_capacity(12);
                while let Some(pair) = map.next_entry()? {
                    pairs.push(pair);
                }
                Ok(Pairs(pairs))
            }
        }
        deserializer.deserialize_map(Collect(PhantomData))
    }
}

pub(crate) fn parse<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(raw?.get()).ok()
}

/// A string's content. A manifest may have a number or a boolean in its place, which is taken as written.
pub(crate) fn text(raw: &RawValue) -> Text {
    let quoted = raw.get().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    if let Some(plain) = quoted.filter(|content| !content.contains('\\')) {
        return plain.into();
    }
    parse::<Str<'_>>(Some(raw)).map_or_else(|| raw.get().into(), |text| (*text).into())
}

/// As much of a string as a record may keep.
pub(crate) fn short_text(raw: &RawValue) -> Text {
    shorten(&text(raw))
}
