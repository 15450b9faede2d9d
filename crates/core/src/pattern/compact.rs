//! A tenant's regular expression. A cluster may have tens of thousands, of which few ever meet a name that could match.
//!
//! A `Regex` takes tens of kilobytes, and grows as it is used. This keeps only the text that a match must contain, and
//! an automaton of a known size once a name has had that text.

use std::sync::OnceLock;

use regex_automata::{
    Anchored, Input,
    nfa::thompson::{self, NFA, WhichCaptures, pikevm::PikeVM},
};
use regex_syntax::{
    ParserBuilder,
    hir::{Hir, HirKind, Look},
};

use crate::Text;

/// The most that one may compile to.
const LARGEST: usize = 64 << 10;
/// More would narrow a search no further.
const MOST_CLUES: usize = 8;

/// Texts of which every match contains at least one: `pay-` for `pay-.*`, or `dev` and `prod` for `.*(dev|prod)`.
pub type Clue = Box<[Text]>;

#[derive(Debug)]
pub(super) struct Compact {
    pub clues: Box<[Clue]>,
    /// In bytes, once it is compiled.
    pub size: usize,
    automaton: OnceLock<Option<Box<PikeVM>>>,
}

impl Compact {
    pub fn new(text: &str) -> Result<Self, String> {
        let (hir, is_unicode) = parse(text)?;
        let mut clues = clues(&hir);
        clues.sort_by_key(|clue| std::cmp::Reverse(shortest(clue)));
        clues.truncate(MOST_CLUES);
        let size = compile(hir)?.memory_usage();
        // Unicode's classes are slow to read even where they compile to little.
        let size = if is_unicode { LARGEST } else { size };
        Ok(Self { clues: clues.into(), size, automaton: OnceLock::new() })
    }

    /// `text` is the one that this was made from.
    pub fn is_match(&self, text: &str, name: &str) -> bool {
        if !self.clues.iter().all(|clue| clue.iter().any(|part| name.contains(part.as_str()))) {
            return false;
        }
        let build = || PikeVM::new_from_nfa(compile(parse(text).ok()?.0).ok()?).ok().map(Box::new);
        let Some(automaton) = self.automaton.get_or_init(build) else { return false };
        automaton.is_match(&mut automaton.create_cache(), Input::new(name).anchored(Anchored::Yes))
    }
}

/// Also says whether it needs Unicode, as one that names a class such as `\p{L}` does.
fn parse(text: &str) -> Result<(Hir, bool), String> {
    let parse = |unicode| match ParserBuilder::new().unicode(unicode).utf8(false).build().parse(text) {
        Ok(hir) => Ok((hir, unicode)),
        Err(error) => Err(super::cause(&error)),
    };
    parse(false).or_else(|_| parse(true))
}

fn compile(hir: Hir) -> Result<NFA, String> {
    let config = NFA::config().utf8(false).which_captures(WhichCaptures::None).nfa_size_limit(Some(LARGEST));
    let whole = Hir::concat(vec![Hir::look(Look::Start), hir, Hir::look(Look::End)]);
    thompson::Compiler::new().configure(config).build_from_hir(&whole).map_err(|error| match error.size_limit() {
        Some(limit) => format!("compiled, it exceeds the size limit of {} KiB", limit >> 10),
        None => error.to_string(),
    })
}

fn clues(hir: &Hir) -> Vec<Clue> {
    match hir.kind() {
        HirKind::Literal(literal) => str::from_utf8(&literal.0).into_iter().map(|text| [text.into()].into()).collect(),
        HirKind::Repetition(repetition) if repetition.min == 0 => Vec::new(),
        HirKind::Alternation(branches) => {
            let best = branches.iter().map(|branch| clues(branch).into_iter().max_by_key(|clue| shortest(clue)));
            best.collect::<Option<Vec<_>>>().into_iter().map(|each| each.concat().into()).collect()
        }
        other => other.subs().iter().flat_map(clues).collect(),
    }
}

fn shortest(clue: &[Text]) -> usize {
    clue.iter().map(Text::len).min().unwrap_or(0)
}
