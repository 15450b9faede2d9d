//! The claims of Teams: those that name a Helm release, and the others.

use super::{DeployerKind, Source, checksum, rule};
use crate::{
    Map,
    owner::{
        Claimable, Reason, ReleaseId,
        resolve::{Resolver, Resolving, Statement, Subject, membership, provenance},
    },
    team::CheckedClaim,
};

pub static FOR_HELM: Source = Source {
    id: "helm-claim",
    rank: 4,
    is_just_below: true,
    datasource: "team",
    is_rule: true,
    deployer: Some(DeployerKind::HelmRelease),
    config: |_| Some(checksum(&[])),
    ask: ask_for_helm,
};

pub static SOURCE: Source = Source {
    id: "claim",
    rank: 7,
    is_just_below: true,
    datasource: "team",
    is_rule: true,
    deployer: None,
    config: |_| Some(checksum(&[])),
    ask: |subject, resolver| {
        offer_strongest(subject, resolver, &SOURCE, None);
        Ok(())
    },
};

fn ask_for_helm(subject: &mut Subject<'_>, resolver: &mut Resolver<'_>) -> Resolving<()> {
    if let Some(membership) = membership::installed(subject, resolver)? {
        offer_strongest(subject, resolver, &FOR_HELM, Some(&membership.release));
    }
    Ok(())
}

/// Tries the claims that name a release if there is a `release`, and otherwise the others.
fn offer_strongest(
    subject: &mut Subject<'_>,
    resolver: &mut Resolver<'_>,
    source: &'static Source,
    release: Option<&ReleaseId>,
) {
    let settings = resolver.settings;
    let deployer = release.map(ReleaseId::key);
    if let Some(labels) = &unverifiable_claim(subject, resolver, source, release) {
        let name = &"an earlier claim, kept while its Team is invalid or cannot be seen";
        return subject.offer(resolver, source, Statement::new(name, deployer, labels));
    }
    if settings.teams.is_empty() {
        return;
    }

    let mut object = rule::candidate(subject, settings, release);
    // A claim to a release in a namespace includes that release's ClusterRoles.
    object.namespace = object.namespace.or(object.release_namespace);
    resolver.team_reads.claimable.push(Claimable::of(&object));
    let matches = |claim: &&CheckedClaim| {
        claim
            .matcher()
            .is_some_and(|matcher| matcher.release.is_some() == release.is_some() && matcher.matches(&object))
    };
    let mut claims = settings.teams.claims().iter();
    let Some(winner) = claims.find(matches) else {
        return subject.say(|| format!("no Team claims {}", if release.is_some() { "its release" } else { "it" }));
    };
    let rivals =
        claims.take_while(|claim| claim.strength() == winner.strength()).filter(|claim| claim.team != winner.team);
    for rival in rivals.filter(matches) {
        let message = format!("{winner} and {rival} claim the same, and {} wins by its name", winner.team);
        subject.say(|| message.clone());
        resolver.report(Reason::ClaimConflict, message);
        resolver.note_tie([winner.team.clone(), rival.team.clone()]);
    }
    let labels = &settings.owner_labels(Some(&winner.team), winner.service.as_ref());
    subject.offer(resolver, source, Statement::new(winner, deployer, labels));
}

/// What a claim gave the object earlier, if it cannot be known whether the Team still makes it.
fn unverifiable_claim(
    subject: &Subject<'_>,
    resolver: &Resolver<'_>,
    source: &'static Source,
    release: Option<&ReleaseId>,
) -> Option<Map> {
    let settings = resolver.settings;
    let given = |key| {
        let entry = subject.ownership.ours.get(key).filter(|entry| provenance::source_of(entry) == Some(source))?;
        let recorded = provenance::recorded(entry)?;
        (!recorded.inherited && recorded.deployer == release.map(ReleaseId::key)).then_some(&entry.value)
    };
    let team = given(&settings.group).filter(|team| !settings.teams.knows_claims_of(team))?;
    Some(settings.owner_labels(Some(team), given(&settings.service)))
}
