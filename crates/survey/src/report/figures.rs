//! The numbers of a report. Sums saturate, as anyone may ask for exabytes.

use std::ops::AddAssign;

use serde::Serialize;

use super::Entry;
use crate::{Amounts, Cost, Money, State};

/// One measure, split by state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Share {
    pub total: u64,
    pub owned: u64,
    pub pending: u64,
    pub unowned: u64,
}

impl Share {
    fn of(state: State, total: u64) -> Self {
        let none = Self { total, ..Self::default() };
        match state {
            State::Owned | State::Orphaned => Self { owned: total, ..none },
            State::Pending => Self { pending: total, ..none },
            State::Unowned => Self { unowned: total, ..none },
        }
    }

    /// The owned percentage, if there is anything to own.
    pub fn coverage(self) -> Option<f64> {
        (self.total > 0).then(|| percent(self.owned, self.total))
    }
}

impl AddAssign for Share {
    fn add_assign(&mut self, other: Self) {
        self.total = self.total.saturating_add(other.total);
        self.owned = self.owned.saturating_add(other.owned);
        self.pending = self.pending.saturating_add(other.pending);
        self.unowned = self.unowned.saturating_add(other.unowned);
    }
}

/// Rounded down to four places, so that 100 means all.
pub fn percent(part: u64, whole: u64) -> f64 {
    let millionths = u128::from(part) * 1_000_000 / u128::from(whole.max(1));
    f64::from(u32::try_from(millionths).unwrap_or(u32::MAX)) / 10_000.0
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Figures {
    #[serde(flatten)]
    pub objects: Share,
    /// The objects of the kinds that get labels, which coverage is of.
    pub labelled: Share,
    pub cpu_millis: Share,
    pub memory_bytes: Share,
    pub storage_bytes: Share,
    pub gpus: Share,
    pub load_balancers: Share,
    pub workloads: Share,
    pub monthly_cost: Cost,
}

impl Figures {
    pub(super) fn of(&Entry { state, amounts, is_workload, is_labelled, .. }: &Entry) -> Self {
        let share = |amount| Share::of(state, amount);
        Self {
            objects: share(amounts.objects),
            labelled: share(if is_labelled { amounts.objects } else { 0 }),
            cpu_millis: share(amounts.cpu_millis),
            memory_bytes: share(amounts.memory_bytes),
            storage_bytes: share(amounts.storage_bytes),
            gpus: share(amounts.gpus),
            load_balancers: share(amounts.load_balancers),
            workloads: share(is_workload.into()),
            monthly_cost: amounts.monthly_cost,
        }
    }

    pub fn totals(&self) -> Amounts {
        Amounts {
            objects: self.objects.total,
            cpu_millis: self.cpu_millis.total,
            memory_bytes: self.memory_bytes.total,
            storage_bytes: self.storage_bytes.total,
            gpus: self.gpus.total,
            load_balancers: self.load_balancers.total,
            monthly_cost: self.monthly_cost,
        }
    }

    pub fn cost(&self) -> Money {
        self.monthly_cost.total()
    }
}

impl AddAssign<&Self> for Figures {
    fn add_assign(&mut self, other: &Self) {
        self.objects += other.objects;
        self.labelled += other.labelled;
        self.cpu_millis += other.cpu_millis;
        self.memory_bytes += other.memory_bytes;
        self.storage_bytes += other.storage_bytes;
        self.gpus += other.gpus;
        self.load_balancers += other.load_balancers;
        self.workloads += other.workloads;
        self.monthly_cost += other.monthly_cost;
    }
}
