//! A Team's claims, checked and ready to match.

use std::{collections::HashMap, fmt, sync::Arc};

use super::{Claim, MOST_REQUIREMENTS, Problem, Reason, Team, spec::LARGEST_TEAM};
use crate::{Text, label, matcher::Matcher, pattern::Pattern};

/// A pattern that fails has cost as much time as the largest that passes, so a Team's are not all tried.
const MOST_FAULTS: usize = 16;

/// A Team with its patterns compiled. That is the costly part, so it is done once for each version of a Team.
#[derive(Debug, PartialEq, Eq)]
pub struct CheckedTeam {
    pub team: Team,
    /// All that makes the Team invalid, whatever the other Teams are.
    pub faults: Vec<Problem>,
    /// An invalid Team has none.
    pub(super) claims: Vec<CheckedClaim>,
    /// The bytes that they compile to.
    pub(super) size: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckedClaim {
    pub team: Text,
    /// Its place in `owns`.
    pub index: usize,
    pub service: Option<Text>,
    pub target: Target,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Objects(Arc<Matcher>),
    NodePool(Pattern),
}

impl CheckedTeam {
    /// Compiles only the patterns that the `earlier` version of the Team did not have.
    pub fn new(team: Team, earlier: Option<&Self>) -> Self {
        let mut faults = team.spec.beyond_limits();
        faults.extend(value(&team.name).err().map(|fault| format!("metadata.name: {fault}")));
        for (key, text) in &team.spec.labels {
            let fault = label::Key::parse(key).err().map(|invalid| invalid.to_string()).or(value(text).err());
            faults.extend(fault.map(|fault| format!("labels: {fault}")));
        }
        let known = earlier.into_iter().flat_map(|earlier| &earlier.claims).flat_map(|claim| claim.target.patterns());
        let known: HashMap<_, _> = known.map(|pattern| (pattern.as_str(), pattern)).collect();
        let (mut claims, mut size) = (Vec::new(), 0);
        for (index, claim) in team.spec.owns.iter().enumerate() {
            if faults.len() >= MOST_FAULTS {
                break;
            }
            match check_claim(claim, &known) {
                Ok((service, target)) => {
                    size += target.size();
                    claims.push(CheckedClaim { team: team.name.clone(), index, service, target });
                }
                Err(fault) => faults.push(format!("owns[{index}]{fault}")),
            }
            if size > LARGEST_TEAM {
                let most = LARGEST_TEAM >> 20;
                faults.push(format!("owns: the claims up to owns[{index}] compile to more than a Team's {most} MiB"));
                break;
            }
        }
        if faults.is_empty() { Self { team, faults: Vec::new(), claims, size } } else { Self::invalid(team, faults) }
    }

    pub fn invalid(team: Team, faults: Vec<String>) -> Self {
        let faults = faults.into_iter().map(|fault| Problem::new(Reason::Invalid, fault)).collect();
        Self { team, faults, claims: Vec::new(), size: 0 }
    }
}

impl Team {
    /// The Team's claims, or all that makes the Team invalid.
    pub fn check(&self) -> Result<Vec<CheckedClaim>, Vec<Problem>> {
        let CheckedTeam { faults, claims, .. } = CheckedTeam::new(self.clone(), None);
        if faults.is_empty() { Ok(claims) } else { Err(faults) }
    }
}

impl Target {
    /// About how many bytes it takes, compiled and indexed.
    fn size(&self) -> usize {
        const LISTED_VALUE: usize = 96;
        let selector = if let Self::Objects(matcher) = self { matcher.selector.as_ref() } else { None };
        let requirements = selector.iter().flat_map(|selector| &selector.match_expressions);
        let values: usize = requirements.map(|requirement| requirement.values.len()).sum();
        values * LISTED_VALUE + self.patterns().map(Pattern::size).sum::<usize>()
    }

    fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        let patterns = match self {
            Self::Objects(matcher) => matcher.patterns(),
            Self::NodePool(pool) => [Some(pool), None, None, None, None, None],
        };
        patterns.into_iter().flatten()
    }
}

/// The error continues the claim's path.
fn check_claim(claim: &Claim, known: &HashMap<&str, &Pattern>) -> Result<(Option<Text>, Target), String> {
    let pattern = |field: &str, text: &Option<String>| {
        if text.as_deref() == Some("") {
            return Err(format!(".{field}: it must not be empty"));
        }
        let compile = |text| known.get(text).map_or_else(|| Pattern::small(text), |&known| Ok(known.clone()));
        text.as_deref().map(compile).transpose().map_err(|invalid| format!(".{field}: {invalid}"))
    };
    if let Some(selector) = &claim.selector {
        selector.validate().map_err(|invalid| format!(".selector: {invalid}"))?;
        if selector.keys().next().is_none() {
            return Err(".selector: it is empty, and would match everything".into());
        }
        if selector.match_labels.len().max(selector.match_expressions.len()) > MOST_REQUIREMENTS {
            return Err(format!(".selector: it may have {MOST_REQUIREMENTS} labels and as many expressions"));
        }
    }
    let matcher = Matcher {
        release: pattern("helmRelease", &claim.helm_release)?,
        release_namespace: None,
        namespace: pattern("namespace", &claim.namespace)?,
        kind: pattern("kind", &claim.kind)?,
        name: pattern("name", &claim.name)?,
        application: pattern("argoApplication", &claim.argo_application)?,
        selector: claim.selector.clone(),
    };
    let service = claim.service.as_deref().map(value).transpose().map_err(|fault| format!(".service: {fault}"))?;
    match (pattern("nodePool", &claim.node_pool)?, matcher.fields()) {
        (None, 0) => Err(": it has nothing to match".into()),
        (None, _) => Ok((service, Target::Objects(Arc::new(matcher)))),
        (Some(pool), 0) => Ok((service, Target::NodePool(pool))),
        (Some(_), _) => Err(": nodePool takes no other field to match".into()),
    }
}

fn value(text: &str) -> Result<Text, String> {
    match label::Value::parse(text) {
        Ok(value) if value.is_empty() => Err("the value must not be empty".into()),
        Ok(value) => Ok(value.text()),
        Err(invalid) => Err(invalid.to_string()),
    }
}

impl CheckedClaim {
    pub fn matcher(&self) -> Option<&Matcher> {
        if let Target::Objects(matcher) = &self.target { Some(matcher) } else { None }
    }

    pub fn node_pool(&self) -> Option<&Pattern> {
        if let Target::NodePool(pool) = &self.target { Some(pool) } else { None }
    }

    /// Of two claims the one with more fields wins, and then the one with more exact names.
    pub fn strength(&self) -> (usize, usize) {
        match &self.target {
            Target::Objects(matcher) => (matcher.fields(), matcher.exact_names()),
            Target::NodePool(pool) => (1, pool.plain_name().is_some().into()),
        }
    }
}

impl fmt::Display for CheckedClaim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "owns[{}] of Team {}", self.index, self.team)
    }
}
