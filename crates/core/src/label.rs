//! Label keys and values that the API server accepts. They exist only by parsing.

use std::{fmt, ops::Deref};

use crate::Text;

const MAX_NAME: usize = 63;
const MAX_PREFIX: usize = 253;

/// Why a string is no label key or value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Invalid {
    #[error("{0:?} is not a valid label key: its name {1}")]
    Name(String, &'static str),
    #[error(
        "{0:?} is not a valid label key: the part before '/' must be a lower-case DNS name of at most 253 characters"
    )]
    Prefix(String),
    #[error("{0:?} is not a valid label value: it {1}")]
    Value(String, &'static str),
}

/// A label key. Annotation and taint keys follow the same rule.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(Text);

impl Key {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        let name = match text.split_once('/') {
            Some((prefix, _)) if !is_dns_subdomain(prefix) => {
                return Err(Invalid::Prefix(excerpt(text)));
            }
            Some((_, name)) => name,
            None => text,
        };
        let fault = if name.is_empty() { Some("is empty") } else { fault(name) };
        fault.map_or_else(|| Ok(Self(text.into())), |fault| Err(Invalid::Name(excerpt(text), fault)))
    }
}

/// A label value, which may be empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(Text);

impl Value {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        fault(text).map_or_else(|| Ok(Self(text.into())), |fault| Err(Invalid::Value(excerpt(text), fault)))
    }
}

macro_rules! reads_as_text {
    ($($name:ident),*) => {$(
        impl $name {
            pub fn text(&self) -> Text {
                self.0.clone()
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    )*};
}
reads_as_text!(Key, Value);

/// Kubernetes' rule, which unlike DNS puts no limit on the length of one part.
pub fn is_dns_subdomain(text: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty()
            && !part.starts_with('-')
            && !part.ends_with('-')
            && part.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    text.len() <= MAX_PREFIX && text.split('.').all(is_part)
}

fn fault(text: &str) -> Option<&'static str> {
    let bytes = text.as_bytes();
    if !bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.')) {
        Some("may hold only ASCII letters, digits, '-', '_' and '.'")
    } else if bytes.len() > MAX_NAME {
        Some("is longer than 63 characters")
    } else if !bytes.first().into_iter().chain(bytes.last()).all(u8::is_ascii_alphanumeric) {
        Some("must start and end with a letter or digit")
    } else {
        None
    }
}

/// Keeps an error message short whatever the input was.
fn excerpt(text: &str) -> String {
    match text.char_indices().nth(100) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_follow_the_rule_of_kubernetes() {
        let long_part = format!("{}.io/a", "a".repeat(100));
        for good in ["a", "A_b.c-9", "ccloud/support-group", "1.2.3/x", &long_part, &"a".repeat(63)] {
            assert!(Key::parse(good).is_ok(), "{good}");
        }
        let long_prefix = format!("{}/a", "a".repeat(254));
        for bad in ["", "/a", "a/", "a/b/c", "A.io/x", "a..io/x", "a-.io/x", "-a", "ä", &long_prefix, &"a".repeat(64)]
        {
            assert!(Key::parse(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_value_may_be_empty_and_its_error_says_what_is_wrong() {
        assert!(Value::parse("").is_ok());
        let message = |text: &str| Value::parse(text).unwrap_err().to_string();
        assert!(message("Team A").contains("\"Team A\" is not a valid label value: it may hold only"));
        assert!(message("a-").contains("must start and end"));
        assert!(message(&"a".repeat(5000)).len() < 200);
    }
}
