//! Amounts of money. They are whole numbers, so a sum is the same in any order.

use std::{
    iter::Sum,
    ops::{Add, AddAssign, Sub},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error, ser::SerializeStruct};

/// What every output says beside its money.
pub const ESTIMATE: &str = "estimate from requests";

pub const LONGEST_CURRENCY: usize = 8;

/// The name stands in headers and sentences as it is.
pub fn is_currency(name: &str) -> bool {
    let is_unseen =
        |c: char| c.is_whitespace() || c.is_control() || matches!(c, '\u{200b}'..='\u{202e}' | '\u{2060}'..='\u{2069}');
    (1..=LONGEST_CURRENCY).contains(&name.chars().count()) && !name.contains(is_unseen)
}

/// In millionths of the currency. Sums saturate. JSON has it as a number of whole units, such as `23.07603`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Money(pub u64);

#[expect(
    clippy::cast_precision_loss,
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "an estimate needs no more than a float's digits, and the cast back saturates"
)]
impl Money {
    /// The cost of `amount`, where each `unit` of it has this price.
    pub(crate) fn of(amount: u64, unit: u64, price: f64) -> Self {
        Self::from_units(amount as f64 / unit as f64 * price)
    }

    pub(crate) fn from_units(units: f64) -> Self {
        Self((units * 1e6).round() as u64)
    }

    /// `part` of each `whole`, and nothing of a whole of 0.
    #[must_use]
    pub fn share(self, part: u64, whole: u64) -> Self {
        let exact = (u128::from(self.0) * u128::from(part) + u128::from(whole / 2)).checked_div(whole.into());
        Self(exact.unwrap_or(0).try_into().unwrap_or(u64::MAX))
    }

    /// In whole units of the currency.
    pub fn units(self) -> f64 {
        self.0 as f64 / 1e6
    }
}

impl Add for Money {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Money {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Sum for Money {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self(0), Add::add)
    }
}

impl<'de> Deserialize<'de> for Money {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let units = f64::deserialize(deserializer)?;
        if units < 0.0 { Err(D::Error::custom("a cost is below 0")) } else { Ok(Self::from_units(units)) }
    }
}

impl Serialize for Money {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.units())
    }
}

/// The cost of one month, by what it pays for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub cpu: Money,
    pub memory: Money,
    pub gpu: Money,
    pub storage: Money,
    pub load_balancer: Money,
}

impl Cost {
    pub fn total(&self) -> Money {
        self.cpu + self.memory + self.gpu + self.storage + self.load_balancer
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        *self = Self {
            cpu: self.cpu + other.cpu,
            memory: self.memory + other.memory,
            gpu: self.gpu + other.gpu,
            storage: self.storage + other.storage,
            load_balancer: self.load_balancer + other.load_balancer,
        };
    }
}

impl Serialize for Cost {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut json = serializer.serialize_struct("Cost", 6)?;
        json.serialize_field("total", &self.total())?;
        json.serialize_field("cpu", &self.cpu)?;
        json.serialize_field("memory", &self.memory)?;
        json.serialize_field("gpu", &self.gpu)?;
        json.serialize_field("storage", &self.storage)?;
        json.serialize_field("loadBalancer", &self.load_balancer)?;
        json.end()
    }
}
