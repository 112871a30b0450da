//! Regular expressions: the plain ones that need no engine, and the engine for the rest.

use std::sync::Arc;

use crate::memory::HashMap;

use super::{RegexError, posix};

/// An engine for POSIX basic regular expressions, with GNU's extensions, that ignores case.
///
/// [`translate_regex`](super::translate_regex) gives the same expression for `regex::bytes::Regex`.
pub trait Regex: Sized {
    /// Compiles a pattern, whose syntax and size have been checked.
    fn compile(pattern: &[u8]) -> Result<Self, RegexError>;
    /// Whether the pattern matches anywhere in `text`, which has no NUL.
    fn is_match(&self, text: &[u8]) -> bool;
}

/// A compiled regular expression.
#[derive(Debug)]
pub enum Pattern<R> {
    /// Words with `.*` between them.
    Plain(Plain),
    /// Anything else.
    Engine(R),
}

impl<R: Regex> Pattern<R> {
    #[inline]
    pub(super) fn is_match(&self, text: &[u8]) -> bool {
        match self {
            Self::Plain(plain) => plain.is_match(text),
            Self::Engine(engine) => engine.is_match(text),
        }
    }
}

/// The patterns of one filter string, so that all its events share each.
pub(super) struct Patterns<R>(HashMap<Vec<u8>, Arc<Pattern<R>>>);

impl<R> Default for Patterns<R> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<R: Regex> Patterns<R> {
    pub(super) fn compile(&mut self, source: &[u8]) -> Result<Arc<Pattern<R>>, RegexError> {
        if let Some(known) = self.0.get(source) {
            return Ok(known.clone());
        }
        let pattern = Arc::new(match Plain::parse(source) {
            Some(plain) => Pattern::Plain(plain),
            None => Pattern::Engine(posix::check(source).and_then(|()| R::compile(source))?),
        });
        self.0.insert(source.to_vec(), pattern.clone());
        Ok(pattern)
    }
}

/// `^start.*word.*word.*end$`, where any part may be empty; or with no `.*`, `^start$`.
#[derive(Debug)]
pub struct Plain {
    start: Vec<u8>,
    words: Vec<Vec<u8>>,
    end: Option<Vec<u8>>,
}

impl Plain {
    /// Only ASCII is plain: what other bytes match depends on the locale.
    fn parse(source: &[u8]) -> Option<Self> {
        let (mut rest, mut words) = match source.strip_prefix(b"^") {
            Some(rest) => (rest, Vec::new()),
            None => (source, vec![Vec::new()]),
        };
        let mut word = Vec::new();
        loop {
            rest = match rest {
                [b'$'] => break,
                [] => {
                    words.push(std::mem::take(&mut word));
                    break;
                }
                [b'.', b'*', rest @ ..] => {
                    words.push(std::mem::take(&mut word));
                    rest
                }
                [b'\\', byte @ (b'.' | b'*' | b'[' | b'\\' | b'^' | b'$'), rest @ ..] => {
                    word.push(*byte);
                    rest
                }
                [b'.' | b'*' | b'[' | b'\\' | b'^' | b'$' | 0x80.., ..] => return None,
                [byte, rest @ ..] => {
                    word.push(*byte);
                    rest
                }
            };
        }
        if words.is_empty() {
            return Some(Self { start: word, words, end: None });
        }
        let start = words.remove(0);
        words.retain(|word| !word.is_empty());
        Some(Self { start, words, end: Some(word) })
    }

    #[inline]
    fn is_match(&self, text: &[u8]) -> bool {
        let Some(end) = &self.end else { return text.eq_ignore_ascii_case(&self.start) };
        let Some(end_at) = text.len().checked_sub(end.len()).filter(|&at| at >= self.start.len())
        else {
            return false;
        };
        let middle = &text[self.start.len()..end_at];
        text[..self.start.len()].eq_ignore_ascii_case(&self.start)
            && text[end_at..].eq_ignore_ascii_case(end)
            && self.words.iter().try_fold(middle, |rest, word| after(word, rest)).is_some()
    }
}

/// What follows the first occurrence in `text` of `word`, which is not empty.
#[inline]
fn after<'a>(word: &[u8], text: &'a [u8]) -> Option<&'a [u8]> {
    let first = word[0] | 0x20;
    let is_word = |here: &[u8]| here[0] | 0x20 == first && here.eq_ignore_ascii_case(word);
    Some(&text[text.windows(word.len()).position(is_word)? + word.len()..])
}
