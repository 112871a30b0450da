//! Helpers for the text files of tracefs, as the kernel writes them and as people save them.

/// The text up to its first NUL.
#[inline]
pub fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}

/// The text without the byte-order mark that some editors put first.
pub fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text)
}

/// Takes the first line off `text`, without its line end. `None` at the end of the text.
#[inline]
pub fn take_line<'a>(text: &mut &'a [u8]) -> Option<&'a [u8]> {
    take_until(b'\n', text)
}

/// What ends the lines of a file: a newline, or in a file that has none, a carriage return.
pub(crate) fn line_end(text: &[u8]) -> u8 {
    if memchr::memchr(b'\n', text).is_some() { b'\n' } else { b'\r' }
}

#[inline]
pub(crate) fn take_until<'a>(line_end: u8, text: &mut &'a [u8]) -> Option<&'a [u8]> {
    if text.is_empty() {
        return None;
    }
    let end = memchr::memchr(line_end, text).unwrap_or(text.len());
    let line = &text[..end];
    *text = text.get(end + 1..).unwrap_or_default();
    Some(line.strip_suffix(b"\r").unwrap_or(line))
}

/// The lines of a file that are not blank, each with its number, counted from 1.
pub fn numbered_lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut rest = without_bom(until_nul(text));
    let end = line_end(rest);
    (1..)
        .zip(std::iter::from_fn(move || take_until(end, &mut rest)))
        .filter(|(_, line)| !is_blank(line))
}

/// Whether the text is only white space.
#[inline]
pub fn is_blank(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_whitespace)
}

/// The value of each byte as a hexadecimal digit, or 255.
const DIGITS: [u8; 256] = {
    let mut table = [u8::MAX; 256];
    let mut value = 0;
    while value < 16 {
        table[b"0123456789abcdef"[value] as usize] = value as u8;
        table[b"0123456789ABCDEF"[value] as usize] = value as u8;
        value += 1;
    }
    table
};

/// Reads the digits that `text` starts with, in a base up to 16, and returns the rest too.
/// `None` if there is no digit or the number exceeds 64 bits.
#[inline]
pub fn leading_number(text: &[u8], base: u8) -> Option<(u64, &[u8])> {
    let (mut value, mut len) = (0u64, 0);
    for &byte in text {
        let digit = DIGITS[usize::from(byte)];
        if digit >= base {
            break;
        }
        value = value.checked_mul(base.into())?.checked_add(digit.into())?;
        len += 1;
    }
    (len > 0).then(|| (value, &text[len..]))
}

/// Like [`leading_number`] in base 16, with an optional `0x`.
#[inline]
pub fn leading_hex(text: &[u8]) -> Option<(u64, &[u8])> {
    leading_number(text.strip_prefix(b"0x").unwrap_or(text), 16)
}

/// Like [`leading_number`], with the base chosen by C's prefixes.
#[inline]
pub fn leading_c_number(text: &[u8]) -> Option<(u64, &[u8])> {
    match text {
        [b'0', b'x' | b'X', digits @ ..] => leading_number(digits, 16),
        [b'0', b'b' | b'B', digits @ ..] => leading_number(digits, 2),
        [b'0', ..] => leading_number(text, 8),
        _ => leading_number(text, 10),
    }
}

/// Whether the byte can be part of a C identifier.
#[inline]
pub fn is_word_byte(byte: u8) -> bool {
    const WORD: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0;
        while byte < 256 {
            table[byte] = (byte as u8).is_ascii_alphanumeric() || byte as u8 == b'_';
            byte += 1;
        }
        table
    };
    WORD[usize::from(byte)]
}

/// A line of a tracefs file that could not be understood.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {number} is not {expected}: {text:?}")]
#[non_exhaustive]
pub struct LineError {
    /// The line's number, counted from 1.
    pub number: usize,
    /// What such a line should hold.
    pub expected: &'static str,
    /// The start of the line.
    pub text: String,
}

impl LineError {
    /// Describes the bad `line`.
    #[cold]
    pub fn new(number: usize, line: &[u8], expected: &'static str) -> Self {
        Self { number, expected, text: excerpt(line) }
    }
}

/// Why a table, such as `kallsyms`, was not read whole.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TableError {
    /// A line is bad.
    #[error(transparent)]
    Line(#[from] LineError),
    /// Memory ran out.
    #[error(transparent)]
    Memory(#[from] crate::memory::OutOfMemory),
}

/// The start of `text`, for a message.
pub fn excerpt(text: &[u8]) -> String {
    String::from_utf8_lossy(&text[..text.len().min(60)]).into_owned()
}
