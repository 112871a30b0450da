//! The syntax of POSIX basic regular expressions, with GNU's extensions.
//!
//! One pass checks a pattern, bounds what it would cost the C library to compile, and writes it in
//! the syntax of the `regex` crate.

use std::fmt::Write;

use super::regex_cost::Cost;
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
    #[error("{0}, which is over the limit on work")]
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
    if translation.level.cost().references > 0 {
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
    cost: Cost,
    repeated: bool,
}

/// The whole pattern, or a group, as far as it has been read.
#[derive(Default)]
struct Level {
    /// Where it starts in the output.
    start: usize,
    /// Its alternatives before the current one.
    earlier: Option<Cost>,
    /// The current alternative, but for `last`.
    sequence: Cost,
    last: Option<Atom>,
}

impl Level {
    fn current(&self) -> Cost {
        self.sequence.then(self.last.map_or(Cost::default(), |atom| atom.cost))
    }

    fn cost(&self) -> Cost {
        self.earlier.map_or(self.current(), |earlier| earlier.or(self.current()))
    }
}

#[derive(Default)]
struct Translation {
    out: String,
    level: Level,
    outer: Vec<Level>,
}

impl Translation {
    fn of(pattern: &[u8]) -> Result<Self, RegexError> {
        let mut this = Self { out: "(?is-u)".to_owned(), ..Self::default() };
        let (mut rest, mut starts_branch) = (pattern, true);
        while !rest.is_empty() {
            let after = this.element(rest, starts_branch)?;
            starts_branch = matches!(rest, [b'\\', b'(' | b'|', ..]);
            rest = after;
            this.level.cost().check()?;
        }
        if this.outer.is_empty() { Ok(this) } else { Err(Syntax("\\( is not closed")) }
    }

    /// Translates what `pattern` starts with, and returns the rest.
    fn element<'a>(
        &mut self,
        pattern: &'a [u8],
        starts_branch: bool,
    ) -> Result<&'a [u8], RegexError> {
        let can_repeat = self.level.last.is_some();
        let rest = &pattern[1..];
        match (pattern[0], rest) {
            (b'^', _) if starts_branch => self.anchor("^"),
            (b'$', [] | [b'\\', b')' | b'|', ..]) => self.anchor("$"),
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
            b'(' if self.outer.len() >= MAX_REGEX_NESTING => return Err(RegexError::TooDeep),
            b'(' => {
                let inner = Level { start: self.out.len(), ..Level::default() };
                self.outer.push(std::mem::replace(&mut self.level, inner));
                self.out.push_str("(?:");
            }
            b')' => {
                let outer = self.outer.pop().ok_or(Syntax("\\) closes nothing"))?;
                let inner = std::mem::replace(&mut self.level, outer);
                self.append(inner.start, ")", inner.cost().grouped());
            }
            b'|' => {
                let (start, earlier) = (self.level.start, Some(self.level.cost()));
                self.level = Level { start, earlier, ..Level::default() };
                self.out.push('|');
            }
            b'+' if self.level.last.is_some() => self.repeat(1, None, true)?,
            b'?' if self.level.last.is_some() => self.repeat(0, Some(1), true)?,
            b'<' => self.anchor("\\b{start}"),
            b'>' => self.anchor("\\b{end}"),
            b'`' => self.anchor("^"),
            b'\'' => self.anchor("$"),
            b'b' | b'B' => self.anchor(&format!("\\{}", char::from(escaped))),
            b'w' | b'W' | b's' | b'S' => self.atom(&format!("\\{}", char::from(escaped))),
            b'1'..=b'9' => self.append(self.out.len(), "", Cost::reference()),
            // The C library keeps the case of an escaped letter, and takes the text as upper case.
            b'a'..=b'z' => self.atom("[^\\x00-\\xff]"),
            literal => self.atom(&format!("\\x{literal:02x}")),
        }
        Ok(())
    }

    /// Writes the end of an atom that began at `start`.
    fn append(&mut self, start: usize, text: &str, cost: Cost) {
        self.level.sequence = self.level.current();
        self.level.last = Some(Atom { start, cost, repeated: false });
        self.out.push_str(text);
    }

    fn atom(&mut self, text: &str) {
        self.append(self.out.len(), text, Cost::character(1));
    }

    /// No repetition can follow an anchor.
    fn anchor(&mut self, text: &str) {
        self.level.sequence = self.level.current().then(Cost::anchor());
        self.level.last = None;
        self.out.push_str(text);
    }

    /// `stacks` says whether this repetition may follow another.
    fn repeat(&mut self, min: usize, max: Option<usize>, stacks: bool) -> Result<(), RegexError> {
        let atom = self.level.last.filter(|atom| stacks || !atom.repeated);
        let atom = atom.ok_or(Syntax("a repetition has nothing to repeat"))?;
        if atom.repeated {
            self.out.insert_str(atom.start, "(?:");
            self.out.push(')');
        }
        let upper = max.map(|max| max.to_string()).unwrap_or_default();
        _ = write!(self.out, "{{{min},{upper}}}");
        self.level.last =
            Some(Atom { cost: atom.cost.repeated(min, max)?, repeated: true, ..atom });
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
        self.append(self.out.len(), &(class + "]"), Cost::character(members.len() - rest.len()));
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
