//! The text of a trace marker, in the form that Android's atrace and Perfetto use.

use std::str::FromStr;

/// What a program wrote to `trace_marker`. A name need not be UTF-8, and may hold a `|`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Marker<'a> {
    /// `B|process|name` opens a span on its thread.
    Begin { process: i32, name: &'a [u8] },
    /// `E|process`, or just `E`, closes the innermost one.
    End { process: Option<i32> },
    /// `S|process|name|id` opens a span that any thread may close.
    Start { process: i32, name: &'a [u8], id: i64 },
    /// `F|process|name|id` closes it.
    Finish { process: i32, name: &'a [u8], id: i64 },
    /// `C|process|name|value`
    Counter { process: i32, name: &'a [u8], value: f64 },
    /// `I|process|name`
    Instant { process: i32, name: &'a [u8] },
    /// Anything else.
    Text(&'a [u8]),
}

impl<'a> Marker<'a> {
    /// Reads the field `buf` of `ftrace:print`. The end of its line is dropped.
    pub fn parse(text: &'a [u8]) -> Self {
        let text = text.strip_suffix(b"\n").unwrap_or(text);
        let text = text.strip_suffix(b"\r").unwrap_or(text);
        Self::structured(text).unwrap_or(Self::Text(text))
    }

    fn structured(text: &'a [u8]) -> Option<Self> {
        let mut parts = text.splitn(3, is_bar);
        let (letter, process) = (parts.next()?, parts.next().unwrap_or_default());
        if letter == b"E" && process.is_empty() {
            return Some(Self::End { process: None });
        }
        let (process, rest) = (number(process)?, parts.next());
        Some(match letter {
            b"B" => Self::Begin { process, name: rest? },
            b"E" => Self::End { process: Some(process) },
            b"I" => Self::Instant { process, name: rest? },
            b"S" => named_number(rest?).map(|(name, id)| Self::Start { process, name, id })?,
            b"F" => named_number(rest?).map(|(name, id)| Self::Finish { process, name, id })?,
            b"C" => {
                let (name, value) = named_number::<f64>(rest?).filter(|it| it.1.is_finite())?;
                Self::Counter { process, name, value }
            }
            _ => return None,
        })
    }
}

fn is_bar(byte: &u8) -> bool {
    *byte == b'|'
}

fn number<T: FromStr>(text: &[u8]) -> Option<T> {
    std::str::from_utf8(text.trim_ascii()).ok()?.parse().ok()
}

/// `name|number`. Chrome adds `|category` to that.
fn named_number<T: FromStr>(text: &[u8]) -> Option<(&[u8], T)> {
    let split = |text: &[u8]| {
        let bar = text.iter().rposition(is_bar)?;
        Some((bar, number(&text[bar + 1..])))
    };
    let (bar, number) = match split(text)? {
        (bar, None) => split(&text[..bar])?,
        found => found,
    };
    Some((&text[..bar], number?))
}

#[cfg(test)]
mod tests {
    use super::Marker::{self, *};

    #[test]
    fn reads_each_form_and_leaves_the_rest_as_text() {
        let (process, name) = (7, &b"a|b"[..]);
        for (text, expected) in [
            ("B|7|a|b\n", Begin { process, name }),
            ("B|7|a|b\r\n", Begin { process, name }),
            ("E\n", End { process: None }),
            ("E|", End { process: None }),
            ("E|7|a", End { process: Some(7) }),
            ("S|7|a|b|-3", Start { process, name, id: -3 }),
            ("F|7|a|b|3|category", Finish { process, name, id: 3 }),
            ("C|7|a|b|1.5\n", Counter { process, name, value: 1.5 }),
            ("I|7|a|b", Instant { process, name }),
        ] {
            assert_eq!(Marker::parse(text.as_bytes()), expected);
        }
        for text in ["", "End", "E|rror", "B|7", "B|x|a", "S|7|a", "C|7|a|nan", "X|7|a"] {
            assert_eq!(Marker::parse(text.as_bytes()), Text(text.as_bytes()));
        }
    }
}
