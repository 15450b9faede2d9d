//! The status of a `NodeLabelRule`.

use earmark_core::node::Finding;
use serde_json::{Value, json};

/// A condition's message is for reading. `earmark explain` has the rest.
const MOST_FINDINGS: usize = 10;

/// `findings` start with the gravest. The time of the last transition is kept from `stored` if there was none since.
pub(super) fn status(stored: &Value, generation: i64, matched: usize, findings: &[Finding], now: &str) -> Value {
    let (ready, reason) = findings.first().map_or(("True", "Valid"), |first| ("False", first.fault.reason()));
    let mut messages: Vec<_> = findings.iter().take(MOST_FINDINGS).map(|finding| finding.message.clone()).collect();
    if findings.len() > MOST_FINDINGS {
        messages.push(format!("and {} more", findings.len() - MOST_FINDINGS));
    }
    let mut conditions = stored["conditions"].as_array().cloned().unwrap_or_default();
    let earlier = conditions.extract_if(.., |condition| condition["type"] == "Ready").last();
    let since = earlier.as_ref().filter(|earlier| earlier["status"] == ready);
    let condition = json!({
        "type": "Ready",
        "status": ready,
        "reason": reason,
        "message": messages.join("; "),
        "observedGeneration": generation,
        "lastTransitionTime": since.and_then(|earlier| earlier["lastTransitionTime"].as_str()).unwrap_or(now),
    });
    conditions.insert(0, condition);
    json!({"observedGeneration": generation, "matchedNodes": matched, "conditions": conditions})
}

#[cfg(test)]
mod tests {
    use earmark_core::node::Fault;

    use super::*;

    #[test]
    fn the_time_of_transition_moves_only_when_readiness_does() {
        let first = status(&Value::Null, 1, 3, &[], "monday");
        assert_eq!(status(&first, 1, 3, &[], "tuesday"), first);
        assert_eq!(status(&first, 2, 4, &[], "tuesday")["conditions"][0]["lastTransitionTime"], "monday");

        let findings = vec![Finding { fault: Fault::Conflict, message: "lost".into() }; 12];
        let failed = &status(&first, 2, 4, &findings, "tuesday")["conditions"][0];
        assert_eq!((&failed["lastTransitionTime"], &failed["reason"]), (&json!("tuesday"), &json!("Conflict")));
        assert!(failed["message"].as_str().unwrap().ends_with("lost; and 2 more"));
    }
}
