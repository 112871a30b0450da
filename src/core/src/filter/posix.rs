//! The syntax of POSIX basic regular expressions, with GNU's extensions.
//!
//! One pass checks a pattern, bounds what it would cost the C library to compile, and writes it in
//! the syntax of the `regex` crate.

use std::fmt::Write;

use crate::limits::{MAX_REGEX_NESTING, MAX_REGEX_SIZE};
use crate::text::leading_number;

/// Why a regular expression is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RegexError {
    /// It is not well formed.
    #[error("{0}")]
    Syntax(&'static str),
    /// It is too large.
    #[error("it has more than {MAX_REGEX_SIZE} elements, with its repetitions written out")]
    TooLarge,
    /// It nests too deeply.
    #[error("its groups nest more than {MAX_REGEX_NESTING} deep")]
    TooDeep,
    /// It asks for something that can take the C library unbounded time or stack.
    #[error("{0}, which can take unbounded time")]
    Unbounded(&'static str),
    /// It has `\1` to `\9`, which the `regex` crate lacks.
    #[error("back-references are not supported")]
    BackReference,
    /// The engine refused it.
    #[error("{0}")]
    Engine(String),
}

use RegexError::Syntax;

/// The pattern for `regex::bytes::Regex` that matches what `pattern` matches in the C locale, without
/// regard to case.
pub fn translate_regex(pattern: &[u8]) -> Result<String, RegexError> {
    let translation = Translation::of(pattern)?;
    if translation.back_references > 0 {
        return Err(RegexError::BackReference);
    }
    Ok(translation.out)
}

pub(super) fn check(pattern: &[u8]) -> Result<(), RegexError> {
    Translation::of(pattern).map(drop)
}

/// Something that a repetition can follow.
#[derive(Clone, Copy)]
struct Atom {
    /// Where it starts in the output.
    start: usize,
    /// The size of the pattern, and the number of back-references, before it.
    size_before: usize,
    references_before: usize,
    repeated: bool,
}

#[derive(Default)]
struct Translation {
    out: String,
    size: usize,
    back_references: usize,
    last: Option<Atom>,
    open: Vec<Atom>,
}

impl Translation {
    fn of(pattern: &[u8]) -> Result<Self, RegexError> {
        let mut this = Self { out: "(?is-u)".to_owned(), ..Self::default() };
        let (mut rest, mut starts_branch) = (pattern, true);
        while !rest.is_empty() {
            let after = this.element(rest, starts_branch)?;
            starts_branch = matches!(rest, [b'\\', b'(' | b'|', ..]);
            rest = after;
            if this.size > MAX_REGEX_SIZE {
                return Err(RegexError::TooLarge);
            }
        }
        if this.open.is_empty() { Ok(this) } else { Err(Syntax("\\( is not closed")) }
    }

    /// Translates what `pattern` starts with, and returns the rest.
    fn element<'a>(
        &mut self,
        pattern: &'a [u8],
        starts_branch: bool,
    ) -> Result<&'a [u8], RegexError> {
        let can_repeat = self.last.is_some();
        let rest = &pattern[1..];
        match (pattern[0], rest) {
            (b'^', _) if starts_branch => self.mark("^"),
            (b'$', [] | [b'\\', b')' | b'|', ..]) => self.mark("$"),
            (b'.', _) => self.atom("."),
            (b'*', _) if can_repeat => self.repeat(0, None, false)?,
            (b'[', _) => return self.class(rest),
            (b'\\', []) => return Err(Syntax("it ends with a backslash")),
            (b'\\', [b'{', rest @ ..]) => return self.interval(rest),
            (b'\\', [escaped, rest @ ..]) => return self.escape(*escaped).map(|()| rest),
            (literal, _) => self.atom(&format!("\\x{literal:02x}")),
        }
        Ok(rest)
    }

    fn escape(&mut self, escaped: u8) -> Result<(), RegexError> {
        match escaped {
            b'(' if self.open.len() >= MAX_REGEX_NESTING => return Err(RegexError::TooDeep),
            b'(' => {
                self.open.push(self.here());
                self.mark("(?:");
            }
            b')' => {
                self.mark(")");
                self.last = Some(self.open.pop().ok_or(Syntax("\\) closes nothing"))?);
            }
            b'|' => self.mark("|"),
            b'+' if self.last.is_some() => self.repeat(1, None, true)?,
            b'?' if self.last.is_some() => self.repeat(0, Some(1), true)?,
            b'<' => self.mark("\\b{start}"),
            b'>' => self.mark("\\b{end}"),
            b'`' => self.mark("^"),
            b'\'' => self.mark("$"),
            b'b' | b'B' => self.mark(&format!("\\{}", char::from(escaped))),
            b'w' | b'W' | b's' | b'S' => self.atom(&format!("\\{}", char::from(escaped))),
            b'1'..=b'9' => {
                self.atom("");
                self.back_references += 1;
            }
            // The C library keeps the case of an escaped letter, and takes the text as upper case.
            b'a'..=b'z' => self.atom("[^\\x00-\\xff]"),
            literal => self.atom(&format!("\\x{literal:02x}")),
        }
        Ok(())
    }

    fn here(&self) -> Atom {
        Atom {
            start: self.out.len(),
            size_before: self.size,
            references_before: self.back_references,
            repeated: false,
        }
    }

    /// Writes something that cannot be repeated.
    fn mark(&mut self, text: &str) {
        self.atom(text);
        self.last = None;
    }

    fn atom(&mut self, text: &str) {
        self.last = Some(self.here());
        self.out.push_str(text);
        self.size += 1;
    }

    /// `stacks` says whether this repetition may follow another.
    fn repeat(&mut self, min: usize, max: Option<usize>, stacks: bool) -> Result<(), RegexError> {
        let atom = self.last.filter(|atom| stacks || !atom.repeated);
        let atom = atom.ok_or(Syntax("a repetition has nothing to repeat"))?;
        if self.back_references > atom.references_before {
            return Err(RegexError::Unbounded("it repeats a back-reference"));
        }
        if atom.repeated {
            self.out.insert_str(atom.start, "(?:");
            self.out.push(')');
        }
        let upper = max.map(|max| max.to_string()).unwrap_or_default();
        _ = write!(self.out, "{{{min},{upper}}}");
        let copies = max.unwrap_or(min + 1).max(1);
        self.size = atom.size_before + (self.size - atom.size_before) * copies + 1;
        self.last = Some(Atom { repeated: true, ..atom });
        Ok(())
    }

    /// Translates `m\}`, `m,\}`, `,n\}` or `m,n\}`.
    fn interval<'a>(&mut self, pattern: &'a [u8]) -> Result<&'a [u8], RegexError> {
        let count = |text: &'a [u8]| match leading_number(text, 10) {
            Some((count, rest)) => (Some(count.min(MAX_REGEX_SIZE as u64 + 1) as usize), rest),
            None => (None, text),
        };
        let (min, (max, rest)) = match count(pattern) {
            (min, [b',', rest @ ..]) => (min.unwrap_or(0), count(rest)),
            (Some(only), rest) => (only, (Some(only), rest)),
            (None, _) => return Err(Syntax("\\{ needs a count")),
        };
        let rest = rest.strip_prefix(b"\\}").ok_or(Syntax("\\{ is not closed"))?;
        if max.is_some_and(|max| max < min) {
            return Err(Syntax("the counts of \\{ \\} are in the wrong order"));
        }
        self.repeat(min, max, false).map(|()| rest)
    }

    /// Translates a bracket expression, from after its `[`.
    fn class<'a>(&mut self, pattern: &'a [u8]) -> Result<&'a [u8], RegexError> {
        const NAMES: [&str; 12] = [
            "alnum", "alpha", "blank", "cntrl", "digit", "graph", "lower", "print", "punct",
            "space", "upper", "xdigit",
        ];
        let (mut class, members) = match pattern.strip_prefix(b"^") {
            Some(members) => ("[^".to_owned(), members),
            None => ("[".to_owned(), pattern),
        };
        let mut rest = members;
        while rest.len() == members.len() || !rest.starts_with(b"]") {
            self.size += 1;
            if let Some(inside) = rest.strip_prefix(b"[:") {
                let found = NAMES.iter().find_map(|name| {
                    Some((name, inside.strip_prefix(name.as_bytes())?.strip_prefix(b":]")?))
                });
                let (name, after) = found.ok_or(Syntax("unknown character class"))?;
                _ = write!(class, "[:{name}:]");
                rest = after;
                continue;
            }
            if rest.len() < members.len() && matches!(rest, [b'-', next, ..] if *next != b']') {
                return Err(Syntax("a range has no start"));
            }
            let (low, after) = class_member(rest)?;
            let (high, after) = match after {
                [b'-', tail @ ..] if !tail.starts_with(b"]") => class_member(tail)?,
                _ => (low, after),
            };
            // Without regard to case, the C library takes both ends and the text as upper case.
            let (low, high) = (low.to_ascii_uppercase(), high.to_ascii_uppercase());
            if high < low {
                return Err(Syntax("the ends of a range are in the wrong order"));
            }
            for (low, high) in [(low, high.min(b'a' - 1)), (low.max(b'z' + 1), high)] {
                if low <= high {
                    _ = write!(class, "\\x{low:02x}-\\x{high:02x}");
                }
            }
            rest = after;
        }
        self.atom(&(class + "]"));
        Ok(&rest[1..])
    }
}

/// One byte of a bracket expression, and what follows it.
fn class_member(pattern: &[u8]) -> Result<(u8, &[u8]), RegexError> {
    match pattern {
        [b'[', b'.', byte, b'.', b']', rest @ ..] | [b'[', b'=', byte, b'=', b']', rest @ ..] => {
            Ok((*byte, rest))
        }
        [b'[', b'.' | b'=' | b':', ..] => Err(Syntax("bad element in [ ]")),
        [byte, rest @ ..] => Ok((*byte, rest)),
        [] => Err(Syntax("[ is not closed")),
    }
}
