//! The resources that describe node labels, and the ways in which their rules behave differently.

use crate::kind::Kind;

/// In the order in which they win a conflict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr)]
pub enum RuleKind {
    NodeLabelRule,
    NodePoolLabelSet,
    Labels,
    OwnedLabels,
    /// A Team is no rule itself. Each of its `nodePool` claims becomes one.
    Team,
}

/// What sets the rules of one kind apart, once `format` has read them. Planning asks for these, never for the kind.
///
/// They belong to the kind and not to the rule, because they still count when only the ledger names the rule.
#[derive(Clone, Copy)]
#[expect(clippy::struct_excessive_bools, reason = "each is a property of its own")]
pub(super) struct Properties {
    /// The rule sets keys. One that does not only owns labels.
    pub sets_keys: bool,
    /// `${…}` in its keys and values is a template.
    pub has_templates: bool,
    /// A label that it stops wanting is removed. If not, the label stays unless a rule owns it.
    pub takes_back: bool,
    /// It has the name of the pool that it is for, and the pool annotation lists its labels.
    pub is_for_pool: bool,
    /// Of the rules of this kind that match a node, only the first applies, so that their labels are never mixed.
    pub is_exclusive: bool,
}

impl RuleKind {
    pub const ALL: [Self; 5] =
        [Self::NodeLabelRule, Self::NodePoolLabelSet, Self::Labels, Self::OwnedLabels, Self::Team];
    /// The kinds of which each object is one rule.
    pub const OBJECTS: [Self; 4] = [Self::NodeLabelRule, Self::NodePoolLabelSet, Self::Labels, Self::OwnedLabels];

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub const fn group(self) -> &'static str {
        match self {
            Self::NodeLabelRule | Self::Team => "earmark.dev",
            Self::NodePoolLabelSet => "labels.banzaicloud.io",
            Self::Labels | Self::OwnedLabels => "node-labels.openshift.io",
        }
    }

    pub(super) const fn properties(self) -> Properties {
        let plain = Properties {
            sets_keys: true,
            has_templates: false,
            takes_back: true,
            is_for_pool: false,
            is_exclusive: false,
        };
        match self {
            Self::NodeLabelRule => Properties { has_templates: true, ..plain },
            Self::NodePoolLabelSet => Properties { is_for_pool: true, ..plain },
            Self::Labels => Properties { takes_back: false, ..plain },
            Self::OwnedLabels => Properties { sets_keys: false, ..plain },
            Self::Team => Properties { is_exclusive: true, ..plain },
        }
    }

    pub fn of(kind: &Kind) -> Option<Self> {
        Self::OBJECTS.into_iter().find(|known| kind.group == known.group() && kind.name == known.name())
    }
}
