//! The numbers of a report. Sums saturate, as anyone may ask for exabytes.

use std::ops::AddAssign;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    /// It has no group label, and no source gives it one.
    Unowned,
    /// It is owned, and the source of its label is gone.
    Orphaned,
    /// A source gives it a group, which is not written yet.
    Pending,
    /// It carries a group label.
    Owned,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Unowned => "unowned",
            Self::Orphaned => "orphaned",
            Self::Pending => "pending",
            Self::Owned => "owned",
        }
    }
}

/// Some objects, and what they request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Amounts {
    pub objects: u64,
    pub cpu_millis: u64,
    pub memory_bytes: u64,
    pub storage_bytes: u64,
}

impl Amounts {
    pub const ONE_OBJECT: Self = Self { objects: 1, cpu_millis: 0, memory_bytes: 0, storage_bytes: 0 };

    /// For ranking. Cores and bytes have no common unit, so each counts as its share of the `whole`.
    pub fn size(self, whole: Self) -> (u128, u64) {
        let share = |part, whole: u64| (u128::from(part) << 60) / u128::from(whole.max(1));
        let requested = share(self.cpu_millis, whole.cpu_millis)
            + share(self.memory_bytes, whole.memory_bytes)
            + share(self.storage_bytes, whole.storage_bytes);
        (requested, self.objects)
    }
}

impl AddAssign for Amounts {
    fn add_assign(&mut self, other: Self) {
        self.objects += other.objects;
        self.cpu_millis = self.cpu_millis.saturating_add(other.cpu_millis);
        self.memory_bytes = self.memory_bytes.saturating_add(other.memory_bytes);
        self.storage_bytes = self.storage_bytes.saturating_add(other.storage_bytes);
    }
}

/// One measure, split by state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Share {
    pub total: u64,
    pub owned: u64,
    pub pending: u64,
    pub unowned: u64,
}

impl Share {
    fn add(&mut self, state: State, amount: u64) {
        let part = match state {
            State::Owned | State::Orphaned => &mut self.owned,
            State::Pending => &mut self.pending,
            State::Unowned => &mut self.unowned,
        };
        *part = part.saturating_add(amount);
        self.total = self.total.saturating_add(amount);
    }

    /// The owned percentage, if there is anything to own.
    pub fn coverage(self) -> Option<f64> {
        (self.total > 0).then(|| percent(self.owned, self.total))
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
    pub cpu_millis: Share,
    pub memory_bytes: Share,
    pub storage_bytes: Share,
}

impl Figures {
    pub fn add(&mut self, state: State, amounts: Amounts) {
        self.objects.add(state, amounts.objects);
        self.cpu_millis.add(state, amounts.cpu_millis);
        self.memory_bytes.add(state, amounts.memory_bytes);
        self.storage_bytes.add(state, amounts.storage_bytes);
    }

    pub fn totals(&self) -> Amounts {
        Amounts {
            objects: self.objects.total,
            cpu_millis: self.cpu_millis.total,
            memory_bytes: self.memory_bytes.total,
            storage_bytes: self.storage_bytes.total,
        }
    }
}
