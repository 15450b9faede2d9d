//! A Team's claims, checked and ready to match.

use std::fmt;

use super::{Claim, MOST_REQUIREMENTS, Problem, Reason, Team};
use crate::{Text, label, matcher::Matcher, pattern::Pattern};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckedClaim {
    pub team: Text,
    /// Its place in `owns`.
    pub index: usize,
    pub service: Option<Text>,
    pub target: Target,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Objects(Box<Matcher>),
    NodePool(Pattern),
}

impl Team {
    /// The Team's claims, or all that makes the Team invalid.
    pub fn check(&self) -> Result<Vec<CheckedClaim>, Vec<Problem>> {
        let mut faults = self.spec.beyond_limits();
        faults.extend(value(&self.name).err().map(|fault| format!("metadata.name: {fault}")));
        for (key, text) in &self.spec.labels {
            let fault = label::Key::parse(key).err().map(|invalid| invalid.to_string()).or(value(text).err());
            faults.extend(fault.map(|fault| format!("labels: {fault}")));
        }
        let mut claims = Vec::new();
        for (index, claim) in self.spec.owns.iter().enumerate() {
            match check_claim(claim) {
                Ok((service, target)) => claims.push(CheckedClaim { team: self.name.clone(), index, service, target }),
                Err(fault) => faults.push(format!("owns[{index}]{fault}")),
            }
        }
        if faults.is_empty() {
            return Ok(claims);
        }
        Err(faults.into_iter().map(|fault| Problem::new(Reason::Invalid, fault)).collect())
    }
}

/// The error continues the claim's path.
fn check_claim(claim: &Claim) -> Result<(Option<Text>, Target), String> {
    let pattern = |field: &str, text: &Option<String>| {
        if text.as_deref() == Some("") {
            return Err(format!(".{field}: it must not be empty"));
        }
        text.as_deref().map(Pattern::small).transpose().map_err(|invalid| format!(".{field}: {invalid}"))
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
        (None, _) => Ok((service, Target::Objects(Box::new(matcher)))),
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

    /// Whether it is plain from the two alone that only the Teams' names decide between them for some object.
    pub(super) fn ties_with(&self, other: &Self) -> bool {
        let covers = |wide: &Self, narrow: &Self| match (&wide.target, &narrow.target) {
            (Target::Objects(wide), Target::Objects(narrow)) => wide.covers(narrow),
            (Target::NodePool(wide), Target::NodePool(narrow)) => {
                wide == narrow || narrow.plain_name().is_some_and(|name| wide.is_match(name))
            }
            _ => false,
        };
        self.team != other.team && self.strength() == other.strength() && (covers(self, other) || covers(other, self))
    }
}

impl fmt::Display for CheckedClaim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "owns[{}] of Team {}", self.index, self.team)
    }
}
