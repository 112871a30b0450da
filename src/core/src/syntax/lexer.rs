//! The tokens of C.

use super::Span;
use crate::arithmetic::BinaryOp::{self, *};
use crate::text::is_word_byte;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    End,
    Word,
    Number,
    String,
    Character,
    /// One of `( ) [ ] { } , ; : ? . ~ ! =`.
    Mark(u8),
    Arrow,
    /// A binary operator, or the unary one of the same spelling.
    Operator(BinaryOp),
    /// `+=` and its kin.
    Update(BinaryOp),
    /// An unclosed quote, or a byte that C does not use.
    Bad,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) span: Span,
}

/// The first token at or after `at`.
#[inline]
pub(super) fn token_at(text: &[u8], mut at: usize) -> Token {
    while text.get(at).is_some_and(|&byte| byte <= b' ') {
        at += 1;
    }
    let (kind, len) = classify(text.get(at..).unwrap_or_default());
    Token { kind, span: Span { start: at as u32, end: (at + len) as u32 } }
}

#[inline]
fn classify(rest: &[u8]) -> (Kind, usize) {
    let Some(&first) = rest.first() else { return (Kind::End, 0) };
    let second = rest.get(1).copied().unwrap_or(0);
    let word_len = || rest.iter().position(|&byte| !is_word_byte(byte)).unwrap_or(rest.len());
    let (operator, len) = match (first, second) {
        (b'(' | b')' | b',' | b'{' | b'}' | b'[' | b']' | b';' | b':' | b'?' | b'.' | b'~', _) => {
            return (Kind::Mark(first), 1);
        }
        (b'a'..=b'z' | b'A'..=b'Z' | b'_', _) => return (Kind::Word, word_len()),
        (b'0'..=b'9', _) => return (Kind::Number, word_len()),
        (b'"', _) => return quoted(rest, Kind::String),
        (b'\'', _) => return quoted(rest, Kind::Character),
        (b'-', b'>') => return (Kind::Arrow, 2),
        (b'=', b'=') => return (Kind::Operator(Equal), 2),
        (b'!', b'=') => return (Kind::Operator(NotEqual), 2),
        (b'<', b'=') => return (Kind::Operator(LessOrEqual), 2),
        (b'>', b'=') => return (Kind::Operator(GreaterOrEqual), 2),
        (b'&', b'&') => return (Kind::Operator(And), 2),
        (b'|', b'|') => return (Kind::Operator(Or), 2),
        (b'=' | b'!', _) => return (Kind::Mark(first), 1),
        (b'<', b'<') => (ShiftLeft, 2),
        (b'>', b'>') => (ShiftRight, 2),
        (b'<', _) => (Less, 1),
        (b'>', _) => (Greater, 1),
        (b'*', _) => (Multiply, 1),
        (b'/', _) => (Divide, 1),
        (b'%', _) => (Remainder, 1),
        (b'+', _) => (Add, 1),
        (b'-', _) => (Subtract, 1),
        (b'&', _) => (BitAnd, 1),
        (b'^', _) => (BitXor, 1),
        (b'|', _) => (BitOr, 1),
        _ => return (Kind::Bad, 1),
    };
    match rest.get(len) {
        Some(b'=') => (Kind::Update(operator), len + 1),
        _ => (Kind::Operator(operator), len),
    }
}

#[inline]
fn quoted(rest: &[u8], kind: Kind) -> (Kind, usize) {
    let mut at = 1;
    while let Some(found) = rest.get(at..).and_then(|text| memchr::memchr2(rest[0], b'\\', text)) {
        at += found + 1;
        if rest[at - 1] != b'\\' {
            return (kind, at);
        }
        at += 1;
    }
    (Kind::Bad, rest.len())
}

/// What stands between the quotes of each literal in a run of adjacent string literals.
pub(super) fn string_parts(run: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let token = token_at(run, at);
        at = token.span.end as usize;
        (token.kind == Kind::String).then(|| &run[token.span.start as usize + 1..at - 1])
    })
}

/// Appends what the inside of a C literal stands for.
pub(super) fn unescape(mut escaped: &[u8], text: &mut Vec<u8>) {
    let code = |digits: &[u8], base, most: usize| {
        let len = digits.iter().take(most).take_while(|&&b| char::from(b).is_digit(base)).count();
        let value = digits[..len].iter().fold(0u8, |value, &digit| {
            value.wrapping_mul(base as u8) | char::from(digit).to_digit(base).unwrap_or(0) as u8
        });
        (value, len)
    };
    loop {
        let (byte, len) = match escaped {
            [] => return,
            [b'\\', b'x', digits @ ..] => {
                let (value, len) = code(digits, 16, usize::MAX);
                (value, len + 2)
            }
            [b'\\', b'0'..=b'7', ..] => {
                let (value, len) = code(&escaped[1..], 8, 3);
                (value, len + 1)
            }
            [b'\\', letter, ..] => match b"abefnrtv".iter().position(|known| known == letter) {
                Some(known) => (b"\x07\x08\x1b\x0c\n\r\t\x0b"[known], 2),
                None => (*letter, 2),
            },
            [byte, ..] => (*byte, 1),
        };
        text.push(byte);
        escaped = &escaped[len..];
    }
}
