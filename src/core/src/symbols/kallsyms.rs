//! The lines of `/proc/kallsyms`. A kernel with its modules has half a million.

use crate::memory::OutOfMemory;
use crate::text::{self, LineError, TableError};

pub(super) struct Line<'a> {
    pub(super) address: u64,
    pub(super) kind: u8,
    pub(super) name: &'a [u8],
    pub(super) module: Option<&'a [u8]>,
}

/// Passes each line to `take`, but for the bad ones. The error names the first of those.
#[inline]
pub(super) fn read<'a>(
    text: &'a [u8],
    mut take: impl FnMut(Line<'a>) -> Result<(), OutOfMemory>,
) -> Result<(), TableError> {
    let mut rest = text::without_bom(text);
    let line_end = text::line_end(rest);
    // What followed the name on the line before, which is nearly always what follows on this one.
    let (mut ending, mut module): (&[u8], _) = (b"\n", None);
    let mut first_bad = None;
    for number in 1.. {
        let start = usual_start(rest);
        if let Some((address, kind, name, after)) = start {
            if let Some(next) = after.strip_prefix(ending) {
                take(Line { address, kind, name, module })?;
                rest = next;
                continue;
            }
        }

        let Some(whole) = text::take_until(line_end, &mut rest) else { break };
        if whole.iter().all(|&byte| byte == 0 || byte.is_ascii_whitespace()) {
            continue;
        }
        let Some(line) = any_line(whole) else {
            let expected = "an address, a type and a name";
            first_bad.get_or_insert_with(|| LineError::new(number, whole, expected));
            continue;
        };
        if let Some((.., after)) = start.filter(|_| !rest.is_empty()) {
            (ending, module) = (&after[..after.len() - rest.len()], line.module);
        }
        take(line)?;
    }
    first_bad.map_or(Ok(()), |error| Err(error.into()))
}

/// The address, type and name of a line that is spaced as the kernel does it, and what follows them.
#[inline]
fn usual_start(text: &[u8]) -> Option<(u64, u8, &[u8], &[u8])> {
    let (first, rest) = text.split_first_chunk()?;
    let (mut address, mut rest) = (u64::from(eight_hex_digits(*first)?), rest);
    if *rest.first()? != b' ' {
        let second;
        (second, rest) = rest.split_first_chunk()?;
        address = address << 32 | u64::from(eight_hex_digits(*second)?);
    }
    let [b' ', kind @ b'!'..=b'~', b' ', rest @ ..] = rest else { return None };
    let (name, after) = rest.split_at(word_len(rest).filter(|&len| len > 0)?);
    after[0].is_ascii_whitespace().then_some((address, *kind, name, after))
}

const EACH_BYTE: u64 = u64::from_le_bytes([1; 8]);

/// Reads eight lower-case digits at once.
#[inline]
fn eight_hex_digits(digits: [u8; 8]) -> Option<u32> {
    let ascii = u64::from_be_bytes(digits);
    let letters = ascii >> 6 & EACH_BYTE;
    let values = ((ascii & (0x0f * EACH_BYTE)) + 9 * letters) & (0x0f * EACH_BYTE);
    // They were digits if their values spell them.
    let above_nine = (values + 6 * EACH_BYTE) >> 4 & EACH_BYTE;
    if values + 0x30 * EACH_BYTE + 39 * above_nine != ascii {
        return None;
    }
    let pairs = (values | values >> 4) & 0x00ff_00ff_00ff_00ff;
    let quads = (pairs | pairs >> 8) & 0x0000_ffff_0000_ffff;
    Some((quads | quads >> 16) as u32)
}

/// The position of the first blank or control character. `None` near the end of the text.
#[inline]
fn word_len(text: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        let word = u64::from_le_bytes(*text.get(at..)?.first_chunk()?);
        let blanks = word.wrapping_sub(0x21 * EACH_BYTE) & !word & (0x80 * EACH_BYTE);
        if blanks != 0 {
            return Some(at + blanks.trailing_zeros() as usize / 8);
        }
        at += 8;
    }
}

fn any_line(line: &[u8]) -> Option<Line<'_>> {
    let (address, rest) = text::leading_hex(line.trim_ascii())?;
    let [b' ' | b'\t', rest @ ..] = rest else { return None };
    let (kind, rest) = match (rest, rest.trim_ascii_start()) {
        // Some kernels wrote a NUL as the type of a module's symbol, and some tools a space.
        (_, &[kind, b' ' | b'\t', ref rest @ ..]) | (&[kind @ b' ', b' ', ref rest @ ..], _) => {
            (kind, rest)
        }
        _ => return None,
    };
    let rest = rest.trim_ascii_start();
    let (name, after) =
        rest.split_at(rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len()));
    if name.is_empty() || name.contains(&0) {
        return None;
    }
    let module = after.trim_ascii_start().strip_prefix(b"[");
    let module = module.and_then(|module| module.split(|&byte| byte == b']').next());
    Some(Line { address, kind, name, module })
}
