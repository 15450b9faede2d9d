//! The sources of an owner. Each says what today's cluster and configuration say of an object, and none reads what
//! Earmark wrote earlier. A new source is one function, and one line in [`SOURCES`].

mod argo_cd;
pub mod claim;
mod deployer;
mod helm;
mod lookup;
pub mod own_key;
pub mod parent;
mod rule;

pub use self::{
    helm::is_installed_by_helm,
    lookup::{Depth, Lookup, Reading, Stop},
    parent::Parent,
};
use super::{Record, Unseen};
use crate::{
    Text,
    ledger::{Entries, Entry, Provenance},
    shorten,
};

#[derive(Debug)]
pub struct Source {
    /// Stored in the ledger, so it never changes.
    pub id: &'static str,
    /// The value of the datasource annotation.
    pub datasource: &'static str,
    /// Stored in the ledger, where it tells apart the sources that share a datasource. It decides nothing.
    pub rank: u8,
    pub scope: Scope,
    /// No answer at all means that the source has nothing to say.
    pub ask: fn(&Subject<'_>, &mut Lookup<'_>) -> Reading<Vec<Answer>>,
}

/// What a source speaks of, from the narrowest to the widest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// One application, which says itself whose it is.
    Application,
    /// The releases that a rule or a claim names.
    Releases,
    /// A place, such as a namespace.
    Place,
    Anything,
}

/// The object that the sources are asked about.
pub struct Subject<'a> {
    pub object: &'a Record,
    pub parent: &'a Parent,
    /// The labels on it that are Earmark's, of which the sources know only that they do not count.
    pub ours: &'a Entries,
    /// Its namespace is being deleted, which takes its sources away in no fixed order.
    pub is_torn_down: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Offer(Entries),
    /// The parent, release or deployer that would speak no longer exists.
    Gone(Speaker),
    /// There is no telling what it would say. Later sources still count, but not against what it gave.
    Unseen(Speaker, Unseen),
    /// A key of `owners.from` has this value, which is no team.
    NotATeam(Text),
}

/// A source, with the release or deployer that it speaks for if that is known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Speaker {
    pub source: &'static Source,
    /// Its `namespace/name`. In a chain of deployers each follows after a space, from the nearest up.
    pub deployer: Option<Text>,
}

macro_rules! sources {
    ($($name:ident: $id:literal, $datasource:literal, $rank:literal, $scope:ident, $ask:expr;)*) => {
        $(pub static $name: Source =
            Source { id: $id, datasource: $datasource, rank: $rank, scope: Scope::$scope, ask: $ask };)*
        /// In the order in which they are asked about an object that Helm installed.
        pub static SOURCES: &[&Source] = &[$(&$name),*];
    };
}

// The decision itself reads the first two: the labels that were set by hand, and those of the Team that is the owner.
sources! {
    OWN_LABELS: "own-labels", "parent-labels", 1, Application, |_, _| Ok(Vec::new());
    TEAM_LABELS: "team-labels", "team-labels", 2, Place, |_, _| Ok(Vec::new());
    HELM_VALUES: "helm-values", "helm-release-secret", 2, Application, helm::ask_values;
    OWNER_CONFIG_MAP: "owner-config-map", "owner-info", 3, Application, helm::ask_config_map;
    OWN_KEY: "own-key", "own-key", 3, Application, own_key::ask;
    HELM_RULE: "helm-rule", "static-config", 4, Releases, rule::ask_for_release;
    HELM_CLAIM: "helm-claim", "team", 4, Releases, claim::ask_for_release;
    PARENT: "parent", "parent", 5, Application, parent::ask;
    ARGO_CD: "argocd", "argocd", 6, Application, deployer::ask_argo_cd;
    FLUX: "flux", "flux", 6, Application, deployer::ask_flux;
    RULE: "rule", "static-config", 7, Place, rule::ask;
    CLAIM: "claim", "team", 7, Place, claim::ask;
    NAMESPACE: "namespace", "namespace", 8, Place, deployer::ask_namespace;
    DEFAULT: "default", "default", 8, Anything, rule::ask_default;
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Source {}

impl Source {
    pub fn entry(&self, value: Text) -> Entry {
        let provenance = Provenance { by: Some(Text::new_static(self.id)), ..Provenance::default() };
        Entry::new(value, Text::new_static(self.datasource)).ranked(self.rank).with_provenance(provenance)
    }

    fn speaking_for(&'static self, deployer: Option<Text>) -> Speaker {
        Speaker { source: self, deployer }
    }

    pub fn is_claim(&self) -> bool {
        self.datasource == CLAIM.datasource
    }
}

impl Answer {
    pub fn not_a_team(&self) -> Option<&Text> {
        if let Self::NotATeam(value) = self { Some(value) } else { None }
    }
}

impl Speaker {
    pub fn gave(&self, entry: &Entry) -> bool {
        if *self.source == PARENT {
            return recorded(entry).is_some_and(|recorded| recorded.inherited);
        }
        let deployers = self.deployer.as_ref().zip(recorded(entry).and_then(|recorded| recorded.deployer.as_ref()));
        let starts_chain = |(today, then): (&Text, &Text)| {
            then.strip_prefix(today.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        };
        source_of(entry) == Some(self.source) && deployers.is_none_or(starts_chain)
    }
}

/// The source that first stated a value, however many parents have handed it down since.
pub fn source_of(entry: &Entry) -> Option<&'static Source> {
    let has_rank =
        |source: &Source| entry.rank.is_some_and(|rank| rank.max(PARENT.rank) == source.rank.max(PARENT.rank));
    SOURCES.iter().copied().find(|source| source.datasource == entry.source && has_rank(source))
}

pub fn scope_of(entry: &Entry) -> Scope {
    source_of(entry).map_or(Scope::Place, |source| source.scope)
}

/// The entry's provenance, unless it has none, or a release that knows of none has since changed the entry.
pub fn recorded(entry: &Entry) -> Option<&Provenance> {
    (entry.provenance.by.as_deref()? == source_of(entry)?.id).then_some(&entry.provenance)
}

/// The team of an entry as its source spelled it.
pub fn spelling(team: &Entry) -> &Text {
    team.provenance.aliased.as_ref().or(team.provenance.stated.as_ref()).unwrap_or(&team.value)
}

/// The entry as a child has it.
pub fn inherit(entry: &Entry) -> Entry {
    let mut inherited = bounded(entry).ranked(entry.rank.unwrap_or_default().max(PARENT.rank));
    inherited.provenance.by = source_of(entry).map(|source| Text::new_static(source.id));
    inherited.provenance.inherited = true;
    inherited
}

/// A copy that cannot fill an object's annotations, whatever someone has edited into the ledger.
pub fn bounded(entry: &Entry) -> Entry {
    let mut provenance = recorded(entry).cloned().unwrap_or_default();
    let Provenance { aliased, deployer, stated, team, .. } = &mut provenance;
    for text in [aliased, deployer, stated, team] {
        *text = text.as_deref().map(shorten);
    }
    let mut copy = Entry::new(entry.value.clone(), shorten(&entry.source)).with_provenance(provenance);
    copy.rank = entry.rank;
    copy
}

pub fn describe(values: &Entries) -> String {
    if values.is_empty() {
        return "states no owner".into();
    }
    values.iter().map(|(key, entry)| format!("{key}={}", entry.value)).collect::<Vec<_>>().join(", ")
}
