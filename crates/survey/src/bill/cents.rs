//! Whole cents, which are divided so that the parts add up.

use std::{cmp::Reverse, fmt, str::FromStr};

use serde::{Serialize, Serializer};

use crate::Money;

const MILLIONTHS: u64 = 10_000;
const MOST_DIGITS: usize = 12;

/// JSON has it as a number of whole units, such as `23.08`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cents(pub i64);

impl Cents {
    pub fn nearest(amount: Money) -> Self {
        Self((amount.0.saturating_add(MILLIONTHS / 2) / MILLIONTHS).cast_signed())
    }

    /// Without its sign.
    pub fn money(self) -> Money {
        Money(self.0.unsigned_abs().saturating_mul(MILLIONTHS))
    }

    /// Divides it in the ratio of `weights`. The cents that are left go to the largest remainders.
    pub(super) fn divide(self, weights: &[Money]) -> Vec<Self> {
        let whole = weights.iter().map(|weight| i128::from(weight.0)).sum::<i128>().max(1);
        let exact = |weight: &Money| i128::from(self.0) * i128::from(weight.0);
        let mut parts: Vec<_> =
            weights.iter().map(|weight| (exact(weight) / whole).try_into().unwrap_or(0_i64)).collect();
        let mut order: Vec<_> = (0..weights.len()).collect();
        order.sort_by_key(|place| Reverse(exact(&weights[*place]) % whole));
        let left = self.0 - parts.iter().sum::<i64>();
        order.into_iter().take(left.try_into().unwrap_or(0)).for_each(|place| parts[place] += 1);
        parts.into_iter().map(Self).collect()
    }
}

/// `-1234.50`.
impl fmt::Display for Cents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, cents) = (if self.0 < 0 { "-" } else { "" }, self.0.unsigned_abs());
        write!(f, "{sign}{}.{:02}", cents / 100, cents % 100)
    }
}

/// A comma means thousands to some and decimals to others, so it is refused.
impl FromStr for Cents {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (units, cents) = text.split_once('.').unwrap_or((text, ""));
        let is_plain = (1..=MOST_DIGITS).contains(&units.len())
            && cents.len() <= 2
            && units.bytes().chain(cents.bytes()).all(|byte| byte.is_ascii_digit());
        let number = format!("{units}{cents:0<2}").parse().ok().filter(|cents| is_plain && *cents > 0);
        number.map(Self).ok_or("give an amount above 0, such as 4464.20, with no comma and no currency")
    }
}

impl Serialize for Cents {
    #[expect(clippy::cast_precision_loss, reason = "the largest amount is below 2^52 cents")]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0 as f64 / 100.0)
    }
}
