//! What each team owes, to the cent.
//!
//! ```text
//! Report ──▶ Snapshot ──(saved, or not)──▶ Period ──Terms──▶ Bill
//! ```

mod cents;
mod period;
mod snapshot;
#[cfg(test)]
mod tests;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use earmark_core::Text;
use serde::Serialize;

use self::period::{Costs, Names};
pub(crate) use self::snapshot::VERSION;
pub use self::{
    cents::Cents,
    period::{Pause, Period, Sampled, Span},
    snapshot::{Charge, ClusterCosts, Snapshot, Waste},
};
use crate::Money;

pub const DEFAULT: &str = "(default)";
pub const UNOWNED: &str = "(unowned)";
pub const KUBERNETES: &str = "(kubernetes)";
pub const UNREQUESTED: &str = "(unrequested)";
/// The rows that are no team's, in their order.
const OTHERS: [&str; 4] = [DEFAULT, UNOWNED, KUBERNETES, UNREQUESTED];

/// A saved report can have a circle of parents.
const DEEPEST: usize = 64;

#[derive(Default)]
pub struct Terms {
    /// The invoice.
    pub total: Option<Cents>,
    /// The teams and other rows whose cost the remaining teams bear.
    pub share: Vec<Text>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Bill {
    pub currency: String,
    pub total: Cents,
    /// What the total would be without an invoice.
    pub estimate: Money,
    pub period: Span,
    /// The flags that narrowed the reports, if any.
    pub scope: String,
    /// Each without the teams below it, so that they add up to the total.
    pub teams: Vec<Line>,
    /// The label of `values`, if any.
    pub by: Text,
    pub values: Vec<Line>,
    pub comparison: Option<Comparison>,
    /// Whether no report that it is made from had a failure.
    pub complete: bool,
    #[serde(skip)]
    pub incomplete_files: Vec<String>,
    /// The lines of `teams` that are of a team that does not exist.
    pub unknown: BTreeSet<Text>,
    #[serde(skip)]
    pub is_scaled: bool,
    #[serde(skip)]
    pub is_shared: bool,
    #[serde(skip)]
    parents: BTreeMap<Text, Text>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Line {
    pub name: Text,
    pub parent: Text,
    pub own: Cents,
    /// What it bears of others' cost, or less than 0 if others bear its own.
    pub shared: Cents,
    pub total: Cents,
    /// Of the total, since the period that it is compared with.
    pub change: Option<Cents>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    pub period: Span,
    pub change: Cents,
    pub new_waste: Vec<Changed>,
    pub gone_waste: Vec<Changed>,
    /// What makes the two periods hard to compare.
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Changed {
    pub cluster: Text,
    #[serde(flatten)]
    pub waste: Waste,
}

impl Bill {
    /// An error names the flag that cannot be followed.
    pub fn new(period: &Period, terms: &Terms, earlier: Option<&Period>) -> Result<Self, String> {
        let (snapshot, _) = period.latest.as_ref().ok_or("--from: there is no saved report")?;
        if !snapshot.scope.is_empty() && (terms.total.is_some() || !terms.share.is_empty()) {
            return Err(format!("--total and --share need whole clusters, and this is a report of {}", snapshot.scope));
        }
        let Names { parents, aliases, unknown } = period.names();
        let costs = period.costs(&aliases);
        let estimate = sum(&costs);
        if terms.total.is_some() && estimate == Money(0) {
            return Err("--total: nothing here has a price, so there is no ratio to divide it in".into());
        }
        let mut bill = Self {
            currency: snapshot.currency.clone(),
            total: terms.total.unwrap_or(Cents::nearest(estimate)),
            estimate,
            period: period.span(),
            scope: snapshot.scope.clone(),
            teams: Vec::new(),
            by: period.by.clone(),
            values: Vec::new(),
            comparison: None,
            complete: period.incomplete.is_empty(),
            incomplete_files: period.incomplete.clone(),
            unknown,
            is_scaled: terms.total.is_some(),
            is_shared: !terms.share.is_empty(),
            parents,
        };
        let shared = terms.share.iter().map(|name| bill.row_named(name, &costs, &aliases));
        let shared = shared.collect::<Result<BTreeSet<_>, _>>()?;
        let mut lines = bill.divide(bill.total, &costs, &shared)?;
        if let Some(earlier) = earlier {
            let (theirs, file) = earlier.latest.as_ref().ok_or("--compare: there is no saved report")?;
            period.check_alike(theirs).map_err(|problem| format!("{file}: {problem}"))?;
            let costs = earlier.costs(&aliases);
            // Both are scaled alike, so that the change is one of use and not of the invoice.
            let scale = |amount: Money| terms.total.map_or(amount, |total| amount.share(total.money().0, estimate.0));
            let then = Cents::nearest(scale(sum(&costs)));
            for (now, then) in lines.iter_mut().zip(bill.divide(then, &costs, &shared)?) {
                for name in then.keys() {
                    now.entry(name.clone()).or_default();
                }
                for (name, line) in now {
                    line.change = Some(Cents(line.total.0 - then.get(name).map_or(0, |then| then.total.0)));
                }
            }
            let mut comparison = Comparison::new(period, earlier, Cents(bill.total.0 - then.0));
            for Changed { waste, .. } in comparison.new_waste.iter_mut().chain(&mut comparison.gone_waste) {
                waste.monthly_cost = scale(waste.monthly_cost);
            }
            bill.comparison = Some(comparison);
        }
        [bill.teams, bill.values] = lines.map(sorted);
        for line in &mut bill.teams {
            line.parent = bill.parents.get(&line.name).cloned().unwrap_or_default();
        }
        Ok(bill)
    }

    fn row_named(&self, name: &Text, costs: &Costs, aliases: &BTreeMap<Text, Text>) -> Result<Text, String> {
        if let Some(other) = OTHERS.into_iter().find(|other| other.trim_matches(['(', ')']) == name) {
            return Ok(other.into());
        }
        let team = aliases.get(&*name.to_lowercase()).unwrap_or(name);
        if costs.contains_key(team) || self.parents.contains_key(team) {
            return Ok(team.clone());
        }
        Err(format!("--share: {name:?} is no team, nor one of unrequested, kubernetes, unowned and default"))
    }

    /// The lines of the teams and of the values. Teams get their cents first, so that `--by` does not change them.
    fn divide(
        &self,
        total: Cents,
        costs: &Costs,
        shared: &BTreeSet<Text>,
    ) -> Result<[BTreeMap<Text, Line>; 2], String> {
        let is_shared = |team: &Text| self.lineage(team).iter().any(|team| shared.contains(*team));
        let of_team = |values: &BTreeMap<Text, Money>| values.values().copied().sum::<Money>();
        let own = total.divide(&costs.values().map(of_team).collect::<Vec<_>>());
        let pool = Cents(costs.keys().zip(&own).filter(|(team, _)| is_shared(team)).map(|(_, own)| own.0).sum());
        let bears = |team: &Text| !is_shared(team) && !OTHERS.contains(&team.as_str());
        let weights = costs.iter().map(|(team, values)| if bears(team) { of_team(values) } else { Money(0) });
        let weights: Vec<_> = weights.collect();
        if pool > Cents(0) && weights.iter().all(|weight| *weight == Money(0)) {
            return Err("--share: no other team has a cost, so none can bear this".into());
        }
        let [mut teams, mut by_value] = [BTreeMap::<Text, Line>::new(), BTreeMap::new()];
        for (((team, values), own), borne) in costs.iter().zip(own).zip(pool.divide(&weights)) {
            let (gives, weights) = (is_shared(team), values.values().copied().collect::<Vec<_>>());
            for ((value, own), borne) in values.keys().zip(own.divide(&weights)).zip(borne.divide(&weights)) {
                let shared = if gives { Cents(-own.0) } else { borne };
                let part = Line { own, shared, total: Cents(own.0 + shared.0), ..Line::default() };
                teams.entry(team.clone()).or_default().add(&part);
                if !self.by.is_empty() {
                    by_value.entry(value.clone()).or_default().add(&part);
                }
            }
        }
        Ok([teams, by_value])
    }

    /// The team, its parent, and so on.
    fn lineage<'a>(&'a self, team: &'a Text) -> Vec<&'a Text> {
        let mut lineage = vec![team];
        while let Some(parent) = lineage.last().and_then(|team| self.parents.get(*team))
            && !parent.is_empty()
            && !lineage.contains(&parent)
            && lineage.len() < DEEPEST
        {
            lineage.push(parent);
        }
        lineage
    }

    /// Each team with all that is below it, before those teams, and with the number of its ancestors.
    pub fn tree(&self) -> Vec<(usize, Line)> {
        let mut sums = BTreeMap::<&Text, Line>::new();
        for line in &self.teams {
            for team in self.lineage(&line.name) {
                sums.entry(team).or_insert_with(|| Line { name: team.clone(), ..Line::default() }).add(line);
            }
        }
        let mut lines: Vec<_> = sums.values().map(|line| (self.lineage(&line.name).len() - 1, line.clone())).collect();
        lines.sort_by_cached_key(|(_, line)| {
            let from_top = self.lineage(&line.name).into_iter().rev();
            from_top.map(|team| sums.get(team).map(Line::rank)).collect::<Vec<_>>()
        });
        lines
    }

    /// What the teams that exist have before any sharing.
    pub fn owned(&self) -> Money {
        let owned = self.teams.iter().filter(|line| line.is_team() && !self.unknown.contains(&line.name));
        owned.map(|line| line.own.money()).sum()
    }
}

impl Line {
    pub fn is_team(&self) -> bool {
        !OTHERS.contains(&self.name.as_str())
    }

    /// Whether it has no money to show.
    pub fn is_zero(&self) -> bool {
        [self.own, self.shared, self.change.unwrap_or_default()] == [Cents(0); 3]
    }

    fn add(&mut self, other: &Self) {
        self.own.0 += other.own.0;
        self.shared.0 += other.shared.0;
        self.total.0 += other.total.0;
        self.change = other.change.map(|change| Cents(change.0 + self.change.unwrap_or_default().0));
    }

    fn rank(&self) -> impl Ord + use<> {
        let place = OTHERS.iter().position(|other| self.name == *other);
        (self.name.is_empty(), place, Reverse((self.total, self.own)), self.name.clone())
    }
}

impl Comparison {
    fn new(now: &Period, then: &Period, change: Cents) -> Self {
        let mut comparison =
            Self { period: then.span(), change, new_waste: Vec::new(), gone_waste: Vec::new(), warnings: Vec::new() };
        comparison.warnings.extend(then.incomplete.first().map(|file| format!("{file} is incomplete")));
        for (one, other, which) in [(now, then, "is new"), (then, now, "is only in the earlier report")] {
            let lone = one.clusters.iter().filter(|(id, _)| !other.clusters.contains_key(*id));
            comparison.warnings.extend(lone.map(|(_, cluster)| format!("the cluster {} {which}", cluster.title)));
        }
        for (id, cluster) in &now.clusters {
            let Some(earlier) = then.clusters.get(id) else { continue };
            let (Some(now), Some(then)) = (&cluster.idle, &earlier.idle) else {
                comparison.warnings.push(format!("the waste of {} was not fully checked both times", cluster.title));
                continue;
            };
            for (one, other, changed) in
                [(now, then, &mut comparison.new_waste), (then, now, &mut comparison.gone_waste)]
            {
                let others: BTreeSet<_> = other.iter().map(|waste| &waste.object).collect();
                let lone = one.iter().filter(|waste| !others.contains(&waste.object));
                changed.extend(lone.map(|waste| Changed { cluster: cluster.title.clone(), waste: waste.clone() }));
            }
        }
        comparison
    }
}

fn sum(costs: &Costs) -> Money {
    costs.values().flat_map(BTreeMap::values).copied().sum()
}

fn sorted(lines: BTreeMap<Text, Line>) -> Vec<Line> {
    let mut lines: Vec<_> = lines.into_iter().map(|(name, line)| Line { name, ..line }).collect();
    lines.sort_by_cached_key(Line::rank);
    lines
}
