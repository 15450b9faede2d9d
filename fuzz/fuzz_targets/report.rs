//! Saved reports, with a line break between them. Whatever is accepted gives a bill that adds up.
#![no_main]

// The crate that these are part of would bring every cloud's SDK.
#[path = "../../crates/survey/src/bill/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the crate uses the rest")]
mod bill;
#[path = "../../crates/survey/src/money.rs"]
#[allow(dead_code, reason = "the crate uses the rest")]
mod money;

use self::{
    bill::{Bill, Cents, Period, Snapshot, Terms},
    money::Money,
};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (mut period, mut earlier) = (Period::new(Some("cost-center")), Period::new(None));
    for (place, snapshot) in text.lines().filter_map(|line| Snapshot::parse(line).ok()).enumerate() {
        _ = if place == 1 { &mut earlier } else { &mut period }.add("file", snapshot);
    }
    for terms in
        [Terms::default(), Terms { total: Some(Cents(446_401)), share: vec!["unrequested".into(), "a".into()] }]
    {
        for earlier in [None, Some(&earlier)] {
            let Ok(bill) = Bill::new(&period, &terms, earlier) else { continue };
            for lines in [&bill.teams, &bill.values] {
                assert_eq!(lines.iter().map(|line| line.total.0).sum::<i64>(), bill.total.0);
            }
            bill.tree();
        }
    }
});
