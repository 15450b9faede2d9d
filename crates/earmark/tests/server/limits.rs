//! Bad requests are refused within bounded memory, and good ones are answered meanwhile.

use std::net::TcpStream;
use std::sync::LazyLock;

use earmark_lab::{Earmark, stays_true};
use serde_json::json;

use crate::caller::{Caller, review, review_of};
use crate::tenant::{LAB, Tenant};

const MIB: usize = 1 << 20;
const NAMESPACE: &str = "limits";

static EARMARK: LazyLock<Earmark> = LazyLock::new(|| Tenant::new(NAMESPACE).earmark().start());

fn call(earmark: &Earmark) -> Caller {
    Caller::connect(earmark.webhook_address(), &LAB.authority()).unwrap()
}

fn counted(outcome: &str) -> u64 {
    EARMARK.metrics().count("earmark_admissions_total", &[("webhook", "owners"), ("outcome", outcome)])
}

#[test]
fn a_body_may_have_8_mib_and_not_a_byte_more() {
    let padding = 8 * MIB - review(NAMESPACE, 0).len();
    assert_eq!(call(&EARMARK).post(review(NAMESPACE, padding)).unwrap().status, 200);
    assert_eq!(call(&EARMARK).post(review(NAMESPACE, padding + 1)).unwrap().status, 413);
    assert!(counted("too_large") > 0);
}

#[test]
fn a_body_that_is_declared_too_large_is_refused_before_it_is_sent() {
    let mut caller = call(&EARMARK);
    caller.announce(1 << 30).unwrap();
    assert_eq!(caller.answer().unwrap().status, 413);
}

#[test]
fn a_body_in_chunks_is_read_up_to_the_same_limit() {
    for (padding, status) in [(0, 200), (8 * MIB, 413)] {
        let (mut caller, body) = (call(&EARMARK), review(NAMESPACE, padding));
        caller.send("POST /mutate-generic HTTP/1.1\r\nhost: earmark\r\ntransfer-encoding: chunked\r\n\r\n").unwrap();
        caller.send(format!("1\r\n{{\r\n{:x}\r\n{}\r\n0\r\n\r\n", body.len() - 1, &body[1..])).unwrap();
        assert_eq!(caller.answer().unwrap().status, status);
    }
}

#[test]
fn whatever_is_no_review_gets_400_and_the_connection_goes_on() {
    let good = review(NAMESPACE, 0);
    let bodies: [Vec<u8>; 8] = [
        Vec::new(),
        b"\xff\xfe{}".into(),
        b"{}".into(),
        good[..good.len() - 1].into(),
        good.replace("k8s.io/v1", "k8s.io/v1beta1").into(),
        good.replace(r#""uid":"u""#, r#""uid":1"#).into(),
        "[".repeat(MIB).into(),
        review_of(NAMESPACE, &json!("DEEP")).replace(r#""DEEP""#, &("[".repeat(100_000) + &"]".repeat(100_000))).into(),
    ];
    let mut caller = call(&EARMARK);
    for (index, body) in bodies.iter().enumerate() {
        let answer = caller.post(body).unwrap();
        assert_eq!(answer.status, 400, "body {index}: {}", answer.body);
    }
    assert!(caller.post(good).unwrap().is_patch());
    assert!(counted("malformed") >= 8);
    assert_eq!(caller.get("/mutate-generic").unwrap().status, 405);
    assert_eq!(caller.get("/metrics").unwrap().status, 404);
}

#[test]
fn an_object_that_cannot_be_understood_is_allowed_unchanged() {
    for object in [json!(null), json!(7), json!({"metadata": 7}), json!({"metadata": {"labels": "x"}})] {
        let reply = EARMARK.post("/mutate-generic", review_of(NAMESPACE, &object).as_bytes());
        assert_eq!(reply.body["response"], json!({"uid": "u", "allowed": true}), "{object}");
    }
}

#[test]
fn slow_headers_and_bodies_are_cut_off_and_an_idle_connection_is_not() {
    let [mut idle, mut silent, mut slow_headers, mut slow_body] = [(); 4].map(|()| call(&EARMARK));
    assert!(idle.post(review(NAMESPACE, 0)).unwrap().is_patch());
    assert!(slow_headers.post(review(NAMESPACE, 0)).unwrap().is_patch());
    slow_headers.send("POST /mutate-generic HTTP/1.1\r\n").unwrap();
    slow_body.announce(100).unwrap();

    assert!(silent.is_hung_up_on() && slow_headers.is_hung_up_on());
    assert_eq!(slow_body.answer().unwrap().status, 408);
    assert!(idle.post(review(NAMESPACE, 0)).unwrap().is_patch());
}

#[test]
fn oversized_headers_are_refused() {
    let mut caller = call(&EARMARK);
    caller.send(format!("POST /mutate-generic HTTP/1.1\r\npadding: {}", "x".repeat(16 << 10))).unwrap();
    assert_eq!(caller.answer().unwrap().status, 431);
}

#[test]
fn callers_that_hold_connections_and_memory_do_not_starve_good_ones() {
    let tenant = Tenant::new("crowded");
    let earmark = tenant.earmark().start();
    let at_rest = earmark.process().peak_rss();
    let good = |padding| call(&earmark).post(review(tenant.name, padding)).unwrap().is_patch();

    // More than the server keeps open, and it has no room to wait for.
    let crowd: Vec<_> = (0..600).map(|_| TcpStream::connect(earmark.webhook_address()).unwrap()).collect();
    assert!(good(0));
    drop(crowd);

    // Together 192 MiB, and none ever complete.
    let nearly_all = vec![b' '; 8 * MIB - 1];
    let hog = || {
        let mut caller = call(&earmark);
        _ = caller.announce(8 * MIB).and_then(|()| caller.send(&nearly_all));
        assert!(!caller.answer().is_ok_and(|answer| ![408, 503].contains(&answer.status)));
    };
    stays_true(
        "good reviews are answered",
        || good(0),
        || std::thread::scope(|scope| (0..24).for_each(|_| _ = scope.spawn(hog))),
    );
    let growth = earmark.process().peak_rss() - at_rest;
    assert!(growth < 96 * MIB as u64, "memory grew by {growth} bytes");

    // These reserve all the shared memory, so one of them has to give way.
    let mut stalled = [(); 4].map(|()| call(&earmark));
    for caller in &mut stalled {
        caller.announce(8 * MIB).unwrap();
    }
    assert!(good(200 << 10));
    assert_eq!(tenant.create("after"), "blue");
}
