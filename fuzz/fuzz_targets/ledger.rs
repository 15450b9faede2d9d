//! Any annotation is a ledger, and one that is written back reads the same.
#![no_main]

use earmark_core::ledger::Ledger;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(ledger) = Ledger::parse(Some(text)) else { return };
    let written = ledger.encode();
    let reread = Ledger::parse(written.as_deref()).expect("it is written in this version");
    assert_eq!(reread.wrote.labels.len(), ledger.wrote.labels.len());
    assert_eq!(reread.is_empty(), ledger.is_empty());
    // A float in an unknown field need not survive to its last digit.
    if !written.as_deref().is_some_and(has_float) {
        assert_eq!(reread, ledger);
        assert_eq!(reread.encode(), written);
    }
});

fn has_float(json: &str) -> bool {
    json.as_bytes().windows(2).any(|pair| matches!(pair, [b'0'..=b'9', b'.' | b'e']))
}
