//! The tokens of a filter expression.

use std::ops::Range;

use super::{Arithmetic, Comparison, ErrorKind, FilterError};
use crate::text::is_word_byte;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Name,
    Number,
    /// Backslashes stay in the text: they belong to the pattern.
    Quoted {
        text: Vec<u8>,
        single: bool,
    },
    Compare(Comparison),
    Compute(Arithmetic),
    Regex {
        negated: bool,
    },
    Glob,
    And,
    Or,
    Not,
    Open,
    Close,
    End,
}

impl Token {
    pub(super) fn is_operator(&self) -> bool {
        use Token::*;
        matches!(self, Compare(_) | Compute(_) | Regex { .. } | Glob | And | Or | Not)
    }
}

/// The token at or after `from`, and the bytes that it takes.
pub(super) fn token_at(text: &[u8], from: usize) -> Result<(Token, Range<usize>), FilterError> {
    let rest = text[from..].trim_ascii_start();
    let start = text.len() - rest.len();
    let fail = |kind, len| Err(FilterError::new(kind, start..start + len));
    let (token, len) = match rest {
        [] => (Token::End, 0),
        [first, ..] if is_word_byte(*first) => {
            let len = rest.iter().take_while(|&&byte| is_word_byte(byte)).count();
            (if first.is_ascii_digit() { Token::Number } else { Token::Name }, len)
        }
        [b'"' | b'\'', ..] => match quoted(rest) {
            Some(found) => found,
            None => return fail(ErrorKind::UnclosedString, rest.len()),
        },
        [b'&', b'&', ..] => (Token::And, 2),
        [b'|', b'|', ..] => (Token::Or, 2),
        [b'=', b'=', ..] => (Token::Compare(Comparison::Equal), 2),
        [b'!', b'=', ..] => (Token::Compare(Comparison::NotEqual), 2),
        [b'<', b'=', ..] => (Token::Compare(Comparison::AtMost), 2),
        [b'>', b'=', ..] => (Token::Compare(Comparison::AtLeast), 2),
        [b'=', b'~', ..] => (Token::Regex { negated: false }, 2),
        [b'!', b'~', ..] => (Token::Regex { negated: true }, 2),
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => return fail(unknown(&rest[..3]), 3),
        [b'<', b'<', ..] => (Token::Compute(Arithmetic::ShiftLeft), 2),
        [b'>', b'>', ..] => (Token::Compute(Arithmetic::ShiftRight), 2),
        [b'<', ..] => (Token::Compare(Comparison::Less), 1),
        [b'>', ..] => (Token::Compare(Comparison::Greater), 1),
        [b'+', ..] => (Token::Compute(Arithmetic::Add), 1),
        [b'-', ..] => (Token::Compute(Arithmetic::Subtract), 1),
        [b'*', ..] => (Token::Compute(Arithmetic::Multiply), 1),
        [b'/', ..] => (Token::Compute(Arithmetic::Divide), 1),
        [b'%', ..] => (Token::Compute(Arithmetic::Remainder), 1),
        [b'&', ..] => (Token::Compute(Arithmetic::And), 1),
        [b'|', ..] => (Token::Compute(Arithmetic::Or), 1),
        [b'^', ..] => (Token::Compute(Arithmetic::Xor), 1),
        [b'~', ..] => (Token::Glob, 1),
        [b'!', ..] => (Token::Not, 1),
        [b'(', ..] => (Token::Open, 1),
        [b')', ..] => (Token::Close, 1),
        [b',', ..] => return fail(ErrorKind::Comma, 1),
        [_, tail @ ..] => {
            let len = 1 + tail.iter().take(3).take_while(|&&byte| byte & 0xc0 == 0x80).count();
            return fail(unknown(&rest[..len]), len);
        }
    };
    Ok((token, start..start + len))
}

fn unknown(operator: &[u8]) -> ErrorKind {
    ErrorKind::UnknownOperator(String::from_utf8_lossy(operator).into_owned())
}

/// Reads the string that `source` starts with. Strings in double quotes join, as in C.
fn quoted(source: &[u8]) -> Option<(Token, usize)> {
    let quote = source[0];
    let (mut text, mut rest) = (Vec::new(), source);
    loop {
        let len = find_quote(&rest[1..], quote)?;
        text.extend(&rest[1..=len]);
        rest = &rest[len + 2..];
        if quote != b'"' || !rest.trim_ascii_start().starts_with(b"\"") {
            let token = Token::Quoted { text, single: quote == b'\'' };
            return Some((token, source.len() - rest.len()));
        }
        rest = rest.trim_ascii_start();
    }
}

/// The position of the first `quote` that no backslash protects.
pub(super) fn find_quote(text: &[u8], quote: u8) -> Option<usize> {
    let mut at = 0;
    while *text.get(at)? != quote {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    Some(at)
}
