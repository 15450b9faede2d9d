//! Passes JSON on with its long strings shortened. A parser buffers each string that it reads and one
//! byte for each level of nesting, so this bounds its memory whatever the input unpacks to.

use std::{
    collections::VecDeque,
    io::{self, BufRead, Read},
};

/// A string keeps this much of its start, and once to twice as much of its end.
const KEPT: usize = 32 << 10;
const DEEPEST: usize = 10_000;

pub(crate) struct BoundedJson<R> {
    input: R,
    scanner: Scanner,
}

#[derive(Default)]
struct Scanner {
    output: VecDeque<u8>,
    depth: usize,
    string: Option<OpenString>,
}

/// A string as it is written, escapes and all, of which the closing quote has yet to come.
#[derive(Default)]
struct OpenString {
    /// Its start, the last piece but one, and the piece that is being read.
    pieces: [Vec<u8>; 3],
    escape: Escape,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Escape {
    #[default]
    None,
    Backslash,
    /// How many digits of a `\u` escape are left.
    Digits(u8),
}

impl<R> BoundedJson<R> {
    pub fn new(input: R) -> Self {
        Self { input, scanner: Scanner::default() }
    }
}

impl<R: BufRead> Read for BoundedJson<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.scanner.output.is_empty() {
            let chunk = self.input.fill_buf()?;
            let length = chunk.len();
            if length == 0 {
                return if self.scanner.string.is_some() { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(0) };
            }
            for byte in chunk {
                self.scanner.push(*byte)?;
            }
            self.input.consume(length);
        }
        self.scanner.output.read(buffer)
    }
}

impl Scanner {
    fn push(&mut self, byte: u8) -> io::Result<()> {
        match (&mut self.string, byte) {
            (Some(string), b'"') if string.escape == Escape::None => {
                self.output.extend(string.pieces.iter().flatten());
                self.string = None;
            }
            (Some(string), _) => return string.push(byte),
            (None, b'"') => self.string = Some(OpenString::default()),
            (None, b'[' | b'{') if self.depth == DEEPEST => return Err(io::ErrorKind::InvalidData.into()),
            (None, b'[' | b'{') => self.depth += 1,
            (None, b']' | b'}') => self.depth = self.depth.saturating_sub(1),
            (None, _) => {}
        }
        self.output.push_back(byte);
        Ok(())
    }
}

impl OpenString {
    fn push(&mut self, byte: u8) -> io::Result<()> {
        let length = self.pieces[2].len();
        if length >= KEPT && self.is_between_characters(byte) {
            let finished = std::mem::take(&mut self.pieces[2]);
            self.pieces[usize::from(!self.pieces[0].is_empty())] = finished;
        } else if length >= 2 * KEPT {
            return Err(io::ErrorKind::InvalidData.into());
        }
        self.pieces[2].push(byte);
        self.escape = match (self.escape, byte) {
            (Escape::None, b'\\') => Escape::Backslash,
            (Escape::Backslash, b'u') => Escape::Digits(4),
            (Escape::Digits(left @ 2..), _) => Escape::Digits(left - 1),
            _ => Escape::None,
        };
        Ok(())
    }

    /// Whether a cut before `next` splits no escape, no UTF-8 sequence and no surrogate pair.
    fn is_between_characters(&self, next: u8) -> bool {
        let continues_utf8 = next & 0b1100_0000 == 0b1000_0000;
        let opens_pair =
            matches!(self.pieces[2][..], [.., b'\\', b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', _, _]);
        self.escape == Escape::None && !continues_utf8 && !opens_pair
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(json: &str) -> serde_json::Result<Vec<String>> {
        serde_json::from_reader(io::BufReader::new(BoundedJson::new(json.as_bytes())))
    }

    #[test]
    fn a_long_string_keeps_both_ends_and_is_cut_between_characters() {
        for unit in ["a", "é", "😀", r"\n", r"\\", r#"\""#, r"\u003c", r"\ud83d\ude00"] {
            for start in ["<", "<-", "<--"] {
                let strings = read(&format!(r#"["{start}{}>", "next"]"#, unit.repeat(8 * KEPT / unit.len()))).unwrap();
                assert!(strings[0].starts_with(start) && strings[0].ends_with('>'), "{unit}");
                assert!(strings[0].len() <= 3 * KEPT + 64 && strings[1] == "next", "{unit}");
            }
        }
    }

    #[test]
    fn a_short_string_is_unchanged_and_endless_nesting_is_refused() {
        let text = "x".repeat(3 * KEPT);
        assert_eq!(read(&format!(r#"["{text}", "[{{"]"#)).unwrap(), [&text, "[{"]);
        assert!(io::read_to_string(BoundedJson::new("[".repeat(DEEPEST + 1).as_bytes())).is_err());
    }
}
