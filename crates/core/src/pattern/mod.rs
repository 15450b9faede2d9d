//! Regular expressions for names.

mod compact;

use std::{
    hash::{Hash, Hasher},
    sync::Arc,
};

use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::hir::{Class, Hir, HirKind};

pub(crate) use self::compact::Clue;
use self::compact::Compact;
use crate::Text;

/// Names are ASCII, so `\w` and `\d` are too. With their Unicode meaning, `[\w-]{1,20}` takes a megabyte.
#[derive(Clone, Debug)]
pub struct Pattern {
    text: Text,
    form: Form,
}

#[derive(Clone, Debug)]
enum Form {
    /// A plain name, which is compared as it is.
    Name,
    Regex(Arc<Regex>),
    Compact(Arc<Compact>),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{pattern:?} is not a valid regular expression: {cause}")]
pub struct Invalid {
    pattern: String,
    pub(crate) cause: String,
}

/// The regex crate's own limit on the size of a compiled pattern.
const LARGE: usize = 10 << 20;

impl Pattern {
    /// Matches if it is found anywhere in a name.
    pub fn anywhere(text: &str) -> Result<Self, Invalid> {
        Ok(Self { text: text.into(), form: Form::Regex(compile(text, text, LARGE)?) })
    }

    /// Matches whole names.
    pub fn whole(text: &str) -> Result<Self, Invalid> {
        Self::anchored(text, LARGE)
    }

    /// Like [`Self::whole`], for a pattern that a tenant wrote. It may compile to 64 KiB at most, and has no groups.
    pub fn small(text: &str) -> Result<Self, Invalid> {
        if is_plain(text) {
            return Ok(Self { text: text.into(), form: Form::Name });
        }
        let compact = Compact::new(text).map_err(|cause| Invalid { pattern: text.into(), cause })?;
        Ok(Self { text: text.into(), form: Form::Compact(Arc::new(compact)) })
    }

    /// Matches whole names, and may compile to `limit` bytes.
    pub(crate) fn anchored(text: &str, limit: usize) -> Result<Self, Invalid> {
        if is_plain(text) {
            return Ok(Self { text: text.into(), form: Form::Name });
        }
        // It is checked alone first, because `a)|(b` is valid once it is wrapped.
        compile(text, text, limit)?;
        Ok(Self { text: text.into(), form: Form::Regex(compile(text, &format!("^(?:{text})$"), limit)?) })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The only name that it matches, if it is written as that name.
    pub fn plain_name(&self) -> Option<&str> {
        matches!(self.form, Form::Name).then_some(&self.text)
    }

    pub fn is_match(&self, name: &str) -> bool {
        match &self.form {
            Form::Name => self.text == name,
            Form::Regex(regex) => regex.is_match(name.as_bytes()),
            Form::Compact(compact) => compact.is_match(&self.text, name),
        }
    }

    /// The bytes that a [small](Self::small) one compiles to.
    pub(crate) fn size(&self) -> usize {
        if let Form::Compact(compact) = &self.form { compact.size } else { 0 }
    }

    /// What every match of a [small](Self::small) one contains.
    pub(crate) fn clues(&self) -> &[Clue] {
        if let Form::Compact(compact) = &self.form { &compact.clues } else { &[] }
    }

    /// What the first group that takes part matched, or all of `text` if the pattern has no such group.
    pub fn extract<'t>(&self, text: &'t str) -> Option<&'t str> {
        let Form::Regex(regex) = &self.form else { return self.is_match(text).then_some(text) };
        let groups = regex.captures(text.as_bytes())?;
        groups.iter().skip(1).flatten().next().map_or(Some(text), |group| text.get(group.range()))
    }

    /// Whether it can match a text that has only `allowed` characters.
    pub fn fits(&self, allowed: fn(char) -> bool) -> bool {
        regex_syntax::parse(&self.text).ok().is_none_or(|hir| fits(&hir, allowed))
    }

    /// Whether it can match a text that has a `wanted` character.
    pub fn can_contain(&self, wanted: fn(char) -> bool) -> bool {
        regex_syntax::parse(&self.text).ok().is_none_or(|hir| can_contain(&hir, wanted))
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Pattern {}

impl Hash for Pattern {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

fn is_plain(text: &str) -> bool {
    text.chars().all(|char| char == '-' || !regex_syntax::is_meta_character(char))
}

fn compile(written: &str, pattern: &str, limit: usize) -> Result<Arc<Regex>, Invalid> {
    let build = |unicode| RegexBuilder::new(pattern).unicode(unicode).size_limit(limit).build();
    // A pattern that names a Unicode class, such as `\p{L}`, gets what it asks for.
    let regex = build(false).or_else(|_| build(true));
    regex.map(Arc::new).map_err(|error| Invalid { pattern: written.into(), cause: cause(&error) })
}

/// Without the lines that repeat the pattern.
fn cause(error: &impl std::fmt::Display) -> String {
    error.to_string().lines().last().unwrap_or_default().replace("error: ", "")
}

fn fits(hir: &Hir, allowed: fn(char) -> bool) -> bool {
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.iter().all(|&byte| allowed(byte.into())),
        HirKind::Class(class) => has_ascii(class, allowed),
        HirKind::Repetition(repetition) if repetition.min == 0 => true,
        HirKind::Alternation(branches) => branches.iter().any(|branch| fits(branch, allowed)),
        other => other.subs().iter().all(|part| fits(part, allowed)),
    }
}

fn can_contain(hir: &Hir, wanted: fn(char) -> bool) -> bool {
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.iter().any(|&byte| wanted(byte.into())),
        HirKind::Class(class) => has_ascii(class, wanted),
        other => other.subs().iter().any(|part| can_contain(part, wanted)),
    }
}

fn has_ascii(class: &Class, wanted: fn(char) -> bool) -> bool {
    match class {
        Class::Unicode(class) => class.iter().any(|range| (range.start()..=range.end().min('\x7f')).any(wanted)),
        Class::Bytes(class) => class.iter().any(|range| (range.start()..=range.end()).map(char::from).any(wanted)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_pattern_matches_no_part_of_a_name() {
        for text in ["pay-eu", "pay-.u", "x|pay-eu", r"\p{L}+-eu", r"[\w-]{6}"] {
            for pattern in [Pattern::whole(text).unwrap(), Pattern::small(text).unwrap()] {
                let names = ["pay-eu", "pay-eu2", "2pay-eu"];
                assert_eq!(names.map(|name| pattern.is_match(name)), [true, false, false], "{text}");
            }
        }
        assert!(Pattern::anywhere("ay-").unwrap().is_match("pay-eu"));
        assert!(Pattern::whole("a)|(b").is_err() && Pattern::small("a)|(b").is_err());
    }

    proptest::proptest! {
        #[test]
        fn a_tenants_pattern_matches_what_any_other_would(
            text in r"(\(\?i\))?([abB-]|ab|\.|\[ab\]|\\w|\\b|\(a\|b-\|\)|\(ab\|-\)|[|*+?^$]|\{2\}){1,6}",
            names in proptest::collection::vec("[ab-]{0,5}", 40),
        ) {
            let matches = |pattern: Pattern| names.iter().map(|name| pattern.is_match(name)).collect::<Vec<_>>();
            assert_eq!(Pattern::small(&text).ok().map(matches), Pattern::whole(&text).ok().map(matches));
        }
    }

    #[test]
    fn word_characters_stay_small_and_a_tenants_pattern_has_a_limit() {
        assert!(Pattern::small(r"[\w-]{1,63}").is_ok());
        assert!(Pattern::small("(a{100}){100}").unwrap_err().to_string().contains("size limit of 64 KiB"));
    }

    #[test]
    fn the_first_group_that_takes_part_is_extracted() {
        let pattern = Pattern::whole("group:default/(.+)|team-(.+)|platform").unwrap();
        let texts = ["group:default/pay", "team-ml", "platform", "user:default/x"];
        assert_eq!(texts.map(|text| pattern.extract(text)), [Some("pay"), Some("ml"), Some("platform"), None]);
    }
}
