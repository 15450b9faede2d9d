//! Finds an object's owner, in three steps of which each uses only the ones before it.
//!
//! [`authorship`] says which of the object's labels are Earmark's. The sources say what today's cluster says, and
//! [`answers`] asks them as far as needed. The [`decision`] follows the first offer, or keeps what is there.

mod answers;
mod authorship;
mod decision;
mod parents;

use self::answers::Answers;
use super::{
    ClaimMatch, Facts, Need, Ownership, Problem, Reason, Record, Settings, Skip,
    source::{self, Depth, Lookup, Parent, Reading, Stop, Subject, claim},
    well_known,
};
use crate::{Text, preview::Outline};

#[derive(Clone, Copy, Debug, Default)]
pub struct ResolveOptions {
    /// The object is being created, perhaps milliseconds after its sources.
    pub is_new: bool,
    pub with_trace: bool,
    /// Whether to look for the claims that match and do not count.
    pub with_claims: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision {
    pub ownership: Ownership,
    pub skip: Option<Skip>,
    pub problems: Vec<Problem>,
    /// Every fact that was read. When one changes, so may the decision.
    pub depends: Vec<Need>,
    /// Pairs of Teams whose claims to the object or an ancestor are as strong. The first of each has won by its name.
    pub ties: Vec<[Text; 2]>,
    /// Empty unless the options ask for them.
    pub claims: Vec<ClaimMatch>,
}

/// Resolution stops at the first fact that is not at hand.
type Resolving<T> = Result<T, Box<Need>>;

/// Decides, or names the first fact that has to be fetched.
pub fn resolve(
    settings: &Settings,
    facts: &impl Facts,
    object: &Record,
    options: ResolveOptions,
) -> Resolving<Decision> {
    let mut lookup = Lookup::new(settings, facts, ownership_of);
    lookup.is_new = options.is_new;
    lookup.trace = options.with_trace.then(Outline::default);
    lookup.claims = (options.with_claims && !settings.teams.claims().is_empty()).then(Vec::new);

    let mut skip = Skip::of(settings, object);
    let mut namespace_is_unknown = false;
    if !skip.is_some_and(Skip::is_out_of_scope) {
        match readable(lookup.namespace_of(object))? {
            Some(Some(namespace)) if namespace.marks.ignored => skip = Some(Skip::Ignored),
            namespace => namespace_is_unknown = namespace.is_none(),
        }
    }
    let mut ownership = lookup.ownership_of(object, Depth::All)?;
    ownership.incomplete |= namespace_is_unknown;
    skip = skip.or((namespace_is_unknown || ownership.controller_is_unknown).then_some(Skip::Unsure));
    if let Some(skip @ (Skip::Full | Skip::LedgerUnusable(_) | Skip::LedgerDeclared)) = skip {
        lookup.report(Reason::NotLabelled, format!("{} is not labelled: {skip}", object.id));
    }
    // One report for a workload is enough, without one for each of its Pods.
    if let Some(team) = ownership.group(settings)
        && !settings.is_valid_group(team)
        && object.is_top_level()
    {
        lookup.report(Reason::UnknownGroup, format!("{}: {}", object.id, settings.why_invalid(team)));
    }
    let Lookup { problems, depends, ties, claims, .. } = lookup;
    Ok(Decision { ownership, skip, problems, depends, ties, claims: claims.unwrap_or_default() })
}

/// Resolves one object of the chain.
fn ownership_of(lookup: &mut Lookup<'_>, object: &Record, depth: Depth) -> Resolving<Ownership> {
    let (settings, mut ownership) = (lookup.settings, Ownership::default());
    let (parent, originals) = parents::find(object, depth, &mut ownership, lookup)?;
    ownership.labels = authorship::of(settings, object, &parent, originals);

    let ours = ownership.labels.ours.clone();
    let namespace = if depth == Depth::All && !ours.is_empty() { readable(lookup.namespace_of(object))? } else { None };
    let is_torn_down = namespace.flatten().is_some_and(|namespace| namespace.marks.deleting);
    let subject = Subject { object, parent: &parent, ours: &ours, is_torn_down };
    let mut answers = Answers::new(&subject, depth, decision::team_through_parent(settings, &subject), settings);
    if authorship::may_be_injectors(settings, &subject, &ownership.labels) {
        let offer = answers.first(lookup, |values| values.contains_key(&settings.group))?.offer;
        if offer.is_some() || !answers.is_incomplete {
            authorship::adopt(object, &offer.unwrap_or_default(), &mut ownership.labels, lookup);
        }
    }
    if depth != Depth::Labels {
        decision::decide(&mut ownership, &mut answers, lookup)?;
        // What a parent could not read may matter to any of the keys.
        ownership.incomplete = parent.ownership().is_some_and(|parent| parent.incomplete);
    }
    ownership.incomplete |= answers.is_incomplete;
    if depth == Depth::All && lookup.claims.is_some() {
        note_claims(&subject, &ownership, lookup)?;
    }
    if let Parent::Found(parent, above) = parent {
        ownership.top = Some(above.top.unwrap_or(parent));
    }
    Ok(ownership)
}

fn note_claims(subject: &Subject<'_>, ownership: &Ownership, lookup: &mut Lookup<'_>) -> Resolving<()> {
    let (settings, object) = (lookup.settings, subject.object);
    let (Some(team), Some(source)) = (ownership.owner.get(&settings.group), ownership.source(settings)) else {
        return Ok(());
    };
    // Whatever has children is as good as a workload. Pods and Jobs come and go, and would keep changing a Team's status.
    let is_workload = settings.workloads.contains(&object.id.kind) || !lookup.is_at_start();
    let is_lasting =
        is_workload && object.is_top_level() && ![well_known::POD, well_known::JOB].contains(&object.id.kind);
    let is_by_claim = source::source_of(team).is_some_and(source::Source::is_claim);
    for claim in readable(claim::all_matching(subject, lookup))?.unwrap_or_default() {
        let is_outranked = settings.team_name(&claim.team) != team.value;
        if is_outranked {
            lookup.say(|| format!("{claim} matches, and is outranked by {source}"));
        }
        lookup.claims.get_or_insert_default().push(ClaimMatch {
            team: claim.team.clone(),
            index: claim.index,
            outranked_by: is_outranked.then(|| (team.value.clone(), source.clone())),
            lost_workload: (is_outranked && is_lasting && !is_by_claim).then(|| (*object.id).clone()),
        });
    }
    Ok(())
}

/// `None` if something could not be read.
fn readable<T>(reading: Reading<T>) -> Resolving<Option<T>> {
    match reading {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Unreadable) => Ok(None),
        Err(Stop::Unfetched(need)) => Err(need),
    }
}
