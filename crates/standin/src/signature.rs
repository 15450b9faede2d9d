//! Checks AWS Signature Version 4.

use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use ring::{digest, hmac};

use crate::server::Call;
use crate::state::{Refusal, State, require};

pub const REGION: &str = "eu-west-1";
pub const ACCESS_KEY: &str = "permanent";
pub const SESSION_KEY: &str = "temporary";
pub const SECRET_KEY: &str = "secret-of-the-key";

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub fn check(call: &Call, service: &str, state: &State) -> Result<(), Refusal> {
    let authorization = call.header("authorization").strip_prefix("AWS4-HMAC-SHA256 ").unwrap_or_default();
    let field = |name| authorization.split(',').find_map(|field| field.trim().strip_prefix(name)).unwrap_or_default();
    let time = call.header("x-amz-date");
    let scope = format!("{}/{REGION}/{service}/aws4_request", time.get(..8).unwrap_or_default());
    let temporary = field("Credential=") == format!("{SESSION_KEY}/{scope}");
    require(
        temporary || field("Credential=") == format!("{ACCESS_KEY}/{scope}"),
        "the credential names the day, region and service",
    )?;

    let signed = field("SignedHeaders=");
    let needed = ["host", "x-amz-date"].into_iter().chain(temporary.then_some("x-amz-security-token"));
    require(
        needed.into_iter().all(|name| signed.split(';').any(|signed| signed == name)),
        "the host, time and token are signed",
    )?;
    let headers: Vec<_> = signed.split(';').map(|name| format!("{name}:{}\n", call.header(name))).collect();
    let encode = |text| utf8_percent_encode(text, RESERVED).to_string();
    let pairs = call.query();
    let mut query: Vec<_> = pairs.iter().map(|(key, value)| [encode(key), encode(value)]).collect();
    query.sort();
    let query: Vec<_> = query.iter().map(|pair| pair.join("=")).collect();
    let canonical = [
        call.head.method.as_str(),
        call.head.uri.path(),
        &query.join("&"),
        &headers.concat(),
        signed,
        &sha256(&call.body),
    ];

    let text = format!("AWS4-HMAC-SHA256\n{time}\n{scope}\n{}", sha256(canonical.join("\n").as_bytes()));
    let signature =
        scope.split('/').chain([text.as_str()]).fold(format!("AWS4{SECRET_KEY}").into_bytes(), |key, part| {
            hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), part.as_bytes()).as_ref().to_vec()
        });
    require(field("Signature=") == hex(&signature), "the signature matches")?;
    if temporary { state.check_token(call.header("x-amz-security-token")) } else { Ok(()) }
}

fn sha256(bytes: &[u8]) -> String {
    hex(digest::digest(&digest::SHA256, bytes).as_ref())
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, byte| {
        write!(text, "{byte:02x}").unwrap();
        text
    })
}
