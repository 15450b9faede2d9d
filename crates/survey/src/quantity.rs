//! Kubernetes quantities, such as `250m`, `1.5Gi` and `12e6`.

use earmark_core::Text;
use serde::Deserialize;

/// In thousandths.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Text")]
pub struct Quantity(pub u128);

impl Quantity {
    pub fn millis(self) -> u64 {
        self.0.try_into().unwrap_or(u64::MAX)
    }

    #[expect(clippy::cast_precision_loss, reason = "an estimate needs no more than a float's digits")]
    pub fn real(self) -> f64 {
        self.0 as f64 / 1000.0
    }

    /// Rounded up.
    pub fn whole(self) -> u64 {
        self.0.div_ceil(1000).try_into().unwrap_or(u64::MAX)
    }
}

impl TryFrom<Text> for Quantity {
    type Error = String;

    fn try_from(text: Text) -> Result<Self, String> {
        thousandths(&text).map(Self).ok_or_else(|| format!("{text:?} is no quantity"))
    }
}

/// The value in thousandths, rounded up as the API server does. One that is too large saturates.
/// `None` for what is negative or no quantity.
fn thousandths(text: &str) -> Option<u128> {
    let text = text.strip_prefix('+').unwrap_or(text);
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let (number, suffix) = text.split_at(end);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let (twos, tens) = powers(suffix)?;

    let value = digits.saturating_mul(1 << twos);
    let tens = tens.saturating_add(3).saturating_sub(fraction.len().try_into().ok()?);
    let scale = 10_u128.saturating_pow(tens.unsigned_abs());
    Some(if tens < 0 { value.div_ceil(scale) } else { value.saturating_mul(scale) })
}

/// The powers of two and of ten that a suffix stands for.
fn powers(suffix: &str) -> Option<(u32, i32)> {
    const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    if let Some((_, twos)) = BINARY.iter().zip((10..).step_by(10)).find(|(s, _)| **s == suffix) {
        return Some((twos, 0));
    }
    let named = DECIMAL.iter().zip((-9..).step_by(3)).find(|(s, _)| **s == suffix);
    let tens = named.map(|(_, tens)| tens);
    Some((0, tens.or_else(|| suffix.strip_prefix(['e', 'E'])?.parse().ok())?))
}

#[cfg(test)]
mod tests {
    use proptest::proptest;

    use super::thousandths;

    #[test]
    fn every_suffix_has_its_value_and_fractions_round_up() {
        for (text, expected) in [
            ("0", 0),
            ("250m", 250),
            ("+2", 2000),
            (".5", 500),
            ("5.", 5000),
            ("1n", 1),
            ("1500u", 2),
            ("2k", 2_000_000),
            ("129M", 129_000_000_000),
            ("129e6", 129_000_000_000),
            ("1E-3", 1),
            ("1E", 10_u128.pow(21)),
            ("1Ki", 1_024_000),
            ("1.5Gi", 1000 * (3 << 29)),
            ("8Ei", 1000 << 63),
            ("1e2147483647", u128::MAX),
            ("1e-2147483648", 1),
        ] {
            assert_eq!(thousandths(text), Some(expected), "{text}");
        }
    }

    #[test]
    fn what_is_no_quantity_has_no_value() {
        for text in ["", ".", "Gi", "-1", "1K", "1GiB", "1.2.3", "1e", "1e1.5", " 1", "１"] {
            assert_eq!(thousandths(text), None, "{text}");
        }
    }

    proptest! {
        #[test]
        fn a_point_and_an_exponent_cancel_out(whole: u32, fraction in 0..1000_u32) {
            let expected = u128::from(whole) * 1000 + u128::from(fraction);
            assert_eq!(thousandths(&format!("{whole}.{fraction:03}")), Some(expected));
            assert_eq!(thousandths(&format!("{expected}e-3")), Some(expected));
        }
    }
}
