//! A kernel printf format, split into literal text and conversions.

use super::Spec;

/// A conversion with the literal text before it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// The text before the `%`.
    pub literal: Box<[u8]>,
    /// The conversion.
    pub spec: Spec,
    /// For `%p`, the letters and digits after it.
    pub extension: Box<[u8]>,
}

/// A parsed format.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Template {
    /// The conversions in order.
    pub pieces: Vec<Piece>,
    /// The text after the last one.
    pub tail: Box<[u8]>,
}

enum Part<'a> {
    Literal(&'a [u8]),
    Conversion(Spec, &'a [u8]),
}

/// A conversion that the kernel does not have is literal text, and takes no argument.
fn parts(mut rest: &[u8]) -> impl Iterator<Item = Part<'_>> {
    std::iter::from_fn(move || {
        let whole = rest;
        if *whole.first()? != b'%' {
            let len = whole.iter().position(|&byte| byte == b'%').unwrap_or(whole.len());
            rest = &whole[len..];
            return Some(Part::Literal(&whole[..len]));
        }
        let mut bytes = whole[1..].iter();
        let spec = Spec::parse(|| bytes.next().copied().unwrap_or(0));
        rest = bytes.as_slice();
        Some(match spec.letter {
            b'%' => Part::Literal(b"%"),
            b'p' => {
                let extension;
                let len = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
                (extension, rest) = rest.split_at(len);
                Part::Conversion(spec, extension)
            }
            letter if spec.is_integer() || letter == b's' || letter == b'c' => {
                Part::Conversion(spec, b"")
            }
            _ => Part::Literal(&whole[..whole.len() - rest.len()]),
        })
    })
}

impl Template {
    /// Splits `format`, whose escapes are already undone.
    pub fn parse(format: &[u8]) -> Self {
        let (mut pieces, mut literal) = (Vec::new(), Vec::new());
        for part in parts(format) {
            match part {
                Part::Literal(text) => literal.extend_from_slice(text),
                Part::Conversion(spec, extension) => {
                    let literal = std::mem::take(&mut literal).into();
                    pieces.push(Piece { literal, spec, extension: extension.into() });
                }
            }
        }
        Self { pieces, tail: literal.into() }
    }

    /// Makes each `%.*s` a `%s`.
    pub(crate) fn drop_string_precisions(&mut self) {
        for Piece { spec, .. } in &mut self.pieces {
            if spec.letter == b's' && spec.flags == Spec::PRECISION | Spec::STAR_PRECISION {
                spec.flags = 0;
            }
        }
    }

    /// How many arguments `format` takes.
    pub fn argument_count(format: &[u8]) -> usize {
        let stars = Spec::STAR_WIDTH | Spec::STAR_PRECISION;
        parts(format)
            .map(|part| match part {
                Part::Literal(_) => 0,
                Part::Conversion(spec, _) => 1 + (spec.flags & stars).count_ones() as usize,
            })
            .sum()
    }
}

/// Undoes the escapes that the kernel writes in a format: `\n`, `\t`, `\r`, `\"` and `\\`. It writes
/// most formats with no escaping at all, so any other backslash is a real one.
pub fn unescape_format(mut escaped: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(escaped.len());
    loop {
        let byte;
        (byte, escaped) = match escaped {
            [] => return text,
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', b't', rest @ ..] => (b'\t', rest),
            [b'\\', b'r', rest @ ..] => (b'\r', rest),
            [b'\\', byte @ (b'"' | b'\\'), rest @ ..] | [byte, rest @ ..] => (*byte, rest),
        };
        text.push(byte);
    }
}
