//! The annotation in which Earmark records what it wrote. It is stored data: see `docs/ledger.md`.
//!
//! ```json
//! {"v":1,"wrote":{"labels":{"team":{"source":"namespace","value":"payments"}}}}
//! ```

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, value::RawValue};

use crate::{Map, Text};

/// Owner labels.
pub const OWNERS: &str = "earmark.dev/applied";
/// Owner labels of a Deployment's ReplicaSet, onto which the controller copies [`OWNERS`].
pub const REPLICA_SET: &str = "earmark.dev/applied-replicaset";
/// Node labels, annotations and taints.
pub const NODE: &str = "earmark.dev/applied-node";
/// Cloud tags.
pub const TAGS: &str = "earmark.dev/applied-tags";

const VERSION: u64 = 1;

/// The API server's limit for all annotations together. An admission review can hold more.
const LARGEST: usize = 256 << 10;
/// Any tenant can write a ledger of owner labels, and the server keeps one for each object.
const LARGEST_OF_OWNERS: usize = 16 << 10;
const MOST_PARTS_OF_OWNERS: usize = 256;

/// Fields that another release has written. They are written back as they were read.
type Unknown = Map<Json>;

/// Any JSON, as text. As a `Value` it could take a hundred times as much memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Json(Text);

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(|value| Self(value.to_string().into()))
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(&self.0).map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

/// One key that Earmark wrote.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
pub struct Entry {
    pub value: Text,
    #[serde(default)]
    pub source: Text,
    /// For owner labels, the number of the source.
    pub rank: Option<u8>,
    /// Someone else's value that this one has overwritten. It is put back when the key is no longer wanted.
    pub replaced: Option<Text>,
    #[serde(flatten)]
    pub provenance: Provenance,
    #[serde(flatten)]
    unknown: Unknown,
}

/// Where an owner label came from, more exactly than its source and rank say.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct Provenance {
    /// The identity of the source. Without it the other fields mean nothing.
    pub by: Option<Text>,
    /// The namespace and name of the Helm release, Application or Flux object that it spoke for.
    pub deployer: Option<Text>,
    /// Whether the value came through a parent.
    pub inherited: bool,
    /// The team as its source spelled it, where `owners.aliases` has replaced that.
    pub aliased: Option<Text>,
    /// The team as its source spelled it, where a Team's alias has replaced that.
    pub stated: Option<Text>,
    /// The Team without which the value would not be given, as for one of its labels.
    pub team: Option<Text>,
}

pub type Entries = Map<Entry>;

impl Entry {
    pub fn new(value: impl Into<Text>, source: impl Into<Text>) -> Self {
        Self { value: value.into(), source: source.into(), ..Self::default() }
    }

    #[must_use]
    pub fn ranked(self, rank: u8) -> Self {
        Self { rank: Some(rank), ..self }
    }

    #[must_use]
    pub fn with_provenance(self, provenance: Provenance) -> Self {
        Self { provenance, ..self }
    }

    #[must_use]
    pub fn without_provenance(&self) -> Self {
        self.clone().with_provenance(Provenance::default())
    }

    /// This entry in the place of `earlier`, with the fields that only `earlier`'s writer knew.
    pub(crate) fn succeeding(&self, earlier: Option<&Self>) -> Self {
        Self { unknown: earlier.map(|earlier| earlier.unknown.clone()).unwrap_or_default(), ..self.clone() }
    }
}

/// What was written, by where it was written. Each writer uses only its own sections.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct Wrote {
    pub labels: Entries,
    /// Labels injected into a workload's pod template.
    pub template: Entries,
    /// The value of a key of `owners.from` that would have been the team, had the Teams known it.
    #[serde(rename = "passedOver")]
    pub passed_over: Option<Text>,
    pub annotations: Entries,
    /// Keyed by `key:effect`.
    pub taints: Entries,
    pub tags: Entries,
    /// Tags that a cloud call is about to write, or may have written.
    pub pending: Entries,
    /// The cloud resource that carries `tags`.
    pub resource: Option<Text>,
    /// On a node, the UID that the CRD of each kind of rule had when its rules were last seen.
    pub crds: Map,
    #[serde(flatten)]
    unknown: Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
pub struct Ledger {
    #[serde(default)]
    pub wrote: Wrote,
    #[serde(flatten)]
    unknown: Unknown,
}

/// A ledger that cannot be used. Nothing that it covers may be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Unusable {
    #[error("its ledger has format version {0}, which only a newer Earmark can update")]
    TooNew(u64),
    #[error("its ledger is larger than {} KiB", .0 >> 10)]
    TooLarge(usize),
    #[error("its ledger has more than {MOST_PARTS_OF_OWNERS} entries and unknown fields")]
    TooManyParts,
}

impl Ledger {
    /// Reads an annotation. One that is missing or does not parse is an empty ledger.
    pub fn parse(annotation: Option<&str>) -> Result<Self, Unusable> {
        #[derive(Deserialize)]
        struct Versioned {
            v: u64,
        }
        let Some(text) = annotation else { return Ok(Self::default()) };
        if text.len() > LARGEST {
            return Err(Unusable::TooLarge(LARGEST));
        }
        match serde_json::from_str(text) {
            Ok(Versioned { v: VERSION }) => {
                let mut ledger: Self = serde_json::from_str(text).unwrap_or_default();
                ledger.unknown.retain(|key, _| key != "v");
                Ok(ledger)
            }
            Ok(Versioned { v }) if v > VERSION => Err(Unusable::TooNew(v)),
            _ => Ok(Self::default()),
        }
    }

    /// The same for a ledger of owner labels, which has tighter limits.
    pub fn parse_of_owners(annotation: Option<&str>) -> Result<Self, Unusable> {
        if annotation.is_some_and(|text| text.len() > LARGEST_OF_OWNERS) {
            return Err(Unusable::TooLarge(LARGEST_OF_OWNERS));
        }
        let ledger = Self::parse(annotation)?;
        if ledger.parts() > MOST_PARTS_OF_OWNERS { Err(Unusable::TooManyParts) } else { Ok(ledger) }
    }

    fn parts(&self) -> usize {
        let Wrote { labels, template, annotations, taints, tags, pending, crds, unknown, .. } = &self.wrote;
        let entries = [labels, template, annotations, taints, tags, pending].into_iter().flat_map(Entries::values);
        entries.map(|entry| 1 + entry.unknown.len()).sum::<usize>() + crds.len() + unknown.len() + self.unknown.len()
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The annotation's value, or `None` when there is nothing to record and it should go.
    pub fn encode(&self) -> Option<Text> {
        if self.is_empty() {
            return None;
        }
        let mut json = Vec::with_capacity(512);
        serde_json::to_writer(&mut json, self).ok()?;
        str::from_utf8(&json).ok().map(Text::new)
    }
}

/// Serde writes a struct's fields before its flattened ones, and the format wants all keys sorted.
#[derive(Serialize)]
#[serde(untagged)]
enum Field<'a> {
    Bool(bool),
    Number(u64),
    Text(&'a Text),
    Entries(&'a Entries),
    Map(&'a Map),
    Wrote(&'a Wrote),
    Unknown(&'a Json),
}

/// `known` is sorted already.
fn sorted<'a, S: Serializer>(
    serializer: S,
    known: impl IntoIterator<Item = (&'a str, Option<Field<'a>>)>,
    unknown: &'a Unknown,
) -> Result<S::Ok, S::Error> {
    let known = known.into_iter().filter_map(|(key, field)| Some((key, field?)));
    if unknown.is_empty() {
        return serializer.collect_map(known);
    }
    let mut fields: Vec<_> = known.chain(unknown.iter().map(|(key, value)| (&**key, Field::Unknown(value)))).collect();
    fields.sort_by_key(|(key, _)| *key);
    serializer.collect_map(fields)
}

impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Provenance { aliased, by, deployer, inherited, stated, team } = &self.provenance;
        let known = [
            ("aliased", aliased.as_ref().map(Field::Text)),
            ("by", by.as_ref().map(Field::Text)),
            ("deployer", deployer.as_ref().map(Field::Text)),
            ("inherited", inherited.then_some(Field::Bool(true))),
            ("rank", self.rank.map(|rank| Field::Number(rank.into()))),
            ("replaced", self.replaced.as_ref().map(Field::Text)),
            ("source", Some(Field::Text(&self.source))),
            ("stated", stated.as_ref().map(Field::Text)),
            ("team", team.as_ref().map(Field::Text)),
            ("value", Some(Field::Text(&self.value))),
        ];
        sorted(serializer, known, &self.unknown)
    }
}

impl Serialize for Wrote {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let section = |entries| Some(entries).filter(|entries: &&Entries| !entries.is_empty()).map(Field::Entries);
        let known = [
            ("annotations", section(&self.annotations)),
            ("crds", (!self.crds.is_empty()).then_some(Field::Map(&self.crds))),
            ("labels", section(&self.labels)),
            ("passedOver", self.passed_over.as_ref().map(Field::Text)),
            ("pending", section(&self.pending)),
            ("resource", self.resource.as_ref().map(Field::Text)),
            ("tags", section(&self.tags)),
            ("taints", section(&self.taints)),
            ("template", section(&self.template)),
        ];
        sorted(serializer, known, &self.unknown)
    }
}

impl Serialize for Ledger {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        sorted(
            serializer,
            [("v", Some(Field::Number(VERSION))), ("wrote", Some(Field::Wrote(&self.wrote)))],
            &self.unknown,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_one_is_compact_and_sorted() {
        let mut ledger = Ledger::default();
        assert_eq!(ledger.encode(), None);
        ledger.wrote.labels.insert("team".into(), Entry::new("a", "namespace").ranked(8));
        let text = r#"{"v":1,"wrote":{"labels":{"team":{"rank":8,"source":"namespace","value":"a"}}}}"#;
        assert_eq!(ledger.encode().unwrap(), text);
        assert_eq!(Ledger::parse(Some(text)), Ok(ledger));
    }

    #[test]
    fn unknown_fields_survive_at_every_level() {
        let text =
            r#"{"at":[1],"v":1,"wrote":{"later":{"a":1},"tags":{"k":{"since":2,"source":"s","value":"v"}}},"z":0}"#;
        assert_eq!(Ledger::parse(Some(text)).unwrap().encode().unwrap(), text);
    }

    #[test]
    fn a_higher_version_is_refused_whatever_its_shape() {
        assert_eq!(Ledger::parse(Some(r#"{"v":2,"wrote":"elsewhere"}"#)), Err(Unusable::TooNew(2)));
    }

    #[test]
    fn what_does_not_parse_is_empty() {
        for text in ["", "{", "[]", "null", r#"{"v":"1"}"#, r#"{"v":0,"x":1}"#, r#"{"v":1,"wrote":{"labels":3}}"#] {
            assert!(Ledger::parse(Some(text)).unwrap().is_empty(), "{text}");
        }
    }
}
