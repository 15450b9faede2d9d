//! A selector matches just when it accepts each key, which is what guards a label's change.
#![no_main]

use std::collections::BTreeMap;

use earmark_core::{
    label, map,
    selector::{Operator, Selector},
};

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    let Ok((selector, labels)) = serde_json::from_slice::<(Selector, BTreeMap<String, String>)>(json) else {
        return;
    };
    let value = |key: &str| labels.get(key).map(String::as_str);
    let expected = selector.match_labels.iter().all(|(key, wanted)| value(key) == Some(wanted))
        && selector.match_expressions.iter().all(|requirement| {
            let value = value(&requirement.key);
            let is_listed = requirement.values.iter().any(|listed| Some(&**listed) == value);
            match requirement.operator {
                Operator::In => is_listed,
                Operator::NotIn => !is_listed,
                Operator::Exists => value.is_some(),
                Operator::DoesNotExist => value.is_none(),
            }
        });
    assert_eq!(selector.matches(&map(&labels)), expected);

    if selector.validate().is_ok() {
        assert!(selector.keys().all(|key| label::Key::parse(key).is_ok()));
    }
    let written = serde_json::to_string(&selector).unwrap();
    assert_eq!(serde_json::from_str::<Selector>(&written).unwrap(), selector);
});
