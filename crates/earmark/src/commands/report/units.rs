//! Numbers for people. The terminal's have no space in them, so that `awk` can count columns. The page's are spelt out.

use earmark_survey::{Money, report::Share};

pub const NONE: &str = "-";

const CENT: u64 = 10_000;
const UNIT: u64 = 1_000_000;
const AGES: [(u64, &str); 4] = [(86_400, "day"), (3600, "hour"), (60, "minute"), (1, "second")];

/// `1234.50`.
pub fn cents(amount: Money) -> String {
    let cents = amount.0.saturating_add(CENT / 2) / CENT;
    if amount == Money(0) { NONE.into() } else { format!("{}.{:02}", cents / 100, cents % 100) }
}

/// `$1,235`, `$4.50` or `1,235 CHF`. Cents would claim too much of a large estimate.
pub fn money(amount: Money, currency: &str) -> String {
    let is_small = (1..10 * UNIT).contains(&amount.0);
    let number = if is_small { cents(amount) } else { count(amount.0.saturating_add(UNIT / 2) / UNIT) };
    in_currency(&number, currency)
}

/// `$1,234.50`.
pub fn exact_money(amount: Money, currency: &str) -> String {
    let cents = amount.0.saturating_add(CENT / 2) / CENT;
    in_currency(&format!("{}.{:02}", count(cents / 100), cents % 100), currency)
}

fn in_currency(number: &str, currency: &str) -> String {
    match currency {
        "USD" => format!("${number}"),
        "EUR" => format!("€{number}"),
        "GBP" => format!("£{number}"),
        _ => format!("{number} {currency}"),
    }
}

/// `41d`.
pub fn age(seconds: u64) -> String {
    let (number, unit) = largest_age(seconds);
    format!("{number}{}", &unit[..1])
}

/// `41 days`.
pub fn spelt_age(seconds: u64) -> String {
    let (number, unit) = largest_age(seconds);
    format!("{} {unit}{}", count(number), if number == 1 { "" } else { "s" })
}

fn largest_age(seconds: u64) -> (u64, &'static str) {
    let (length, unit) = AGES.into_iter().find(|(length, _)| seconds >= *length).unwrap_or((1, "second"));
    (seconds / length, unit)
}

pub fn spelt_cores(millis: u64) -> String {
    let number =
        if millis < 1000 { format!("0.{millis:03}").trim_end_matches('0').into() } else { tenths(millis, 1000) };
    format!("{number} core{}", if number == "1" { "" } else { "s" })
}

pub fn spelt_bytes(amount: u64) -> String {
    let short = bytes(amount);
    let number = short.trim_end_matches(char::is_alphabetic);
    format!("{number} {}B", short[number.len()..].trim_end_matches('B'))
}

/// Rounded down, so that 100% means all.
pub fn whole_percent(part: u64, whole: u64) -> String {
    (u128::from(part) * 100).checked_div(whole.into()).map_or_else(|| NONE.into(), |percent| format!("{percent}%"))
}

pub fn cores(millis: u64) -> String {
    match millis {
        0 => NONE.into(),
        1..1000 => format!("{millis}m"),
        _ => tenths(millis, 1000),
    }
}

pub fn bytes(bytes: u64) -> String {
    const UNITS: [&str; 7] = ["B", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    bytes
        .checked_ilog(1024)
        .map_or_else(|| NONE.into(), |power| tenths(bytes, 1024_u64.pow(power)) + UNITS[power as usize])
}

/// Rounded down, so that 100% means all.
pub fn coverage(share: Share) -> String {
    let permille = (u128::from(share.owned) * 1000).checked_div(share.total.into());
    permille.map_or_else(|| NONE.into(), |permille| decimal(permille) + "%")
}

/// With a comma between thousands.
pub fn count(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", count(thousands), number % 1000),
    }
}

fn tenths(amount: u64, unit: u64) -> String {
    let unit = u128::from(unit);
    decimal((u128::from(amount) * 10 + unit / 2) / unit)
}

fn decimal(tenths: u128) -> String {
    match (tenths / 10, tenths % 10) {
        (whole, 0) => whole.to_string(),
        (whole, tenth) => format!("{whole}.{tenth}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_read_as_in_a_manifest() {
        assert_eq!([0, 250, 1000, 12_349, 12_350].map(cores), ["-", "250m", "1", "12.3", "12.4"]);
        assert_eq!([0, 5, 1536, 1 << 30, u64::MAX].map(bytes), ["-", "5B", "1.5Ki", "1Gi", "16Ei"]);
        assert_eq!([0, 999, 1_002_030].map(count), ["0", "999", "1,002,030"]);
    }

    #[test]
    fn the_page_spells_its_units_out() {
        assert_eq!([5, 250, 1000, 12_350].map(spelt_cores), ["0.005 cores", "0.25 cores", "1 core", "12.4 cores"]);
        assert_eq!([5, 1536, 1 << 40].map(spelt_bytes), ["5 B", "1.5 KiB", "1 TiB"]);
        assert_eq!([0, 61, 7200, 86_400 * 41].map(spelt_age), ["0 seconds", "1 minute", "2 hours", "41 days"]);
        let in_dollars = |millionths| money(Money(millionths), "USD");
        assert_eq!([0, 4_495_000, 1_234_500_000].map(in_dollars), ["$0", "$4.50", "$1,235"]);
        assert_eq!(money(Money(20 * UNIT), "CHF"), "20 CHF");
    }

    #[test]
    fn only_full_coverage_reads_as_a_hundred() {
        let of = |(owned, total)| coverage(Share { total, owned, ..Share::default() });
        assert_eq!([(99_999, 100_000), (3, 3), (0, 3), (0, 0)].map(of), ["99.9%", "100%", "0%", "-"]);
    }
}
