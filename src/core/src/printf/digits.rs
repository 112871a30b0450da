//! Numbers as digits. Eight digits are made at once in a register and stored with one write.

use tep_bytes::digits::{self, ASCII_ZEROS, EIGHT_DIGITS, hex_pair, leading_zeros};

use crate::sink::Sink;

/// The digits of each number below 10,000, one in each byte, the most significant in the lowest.
static FOUR_DIGITS: [u32; 10_000] = {
    let (mut table, mut n) = ([0; 10_000], 0);
    while n < 10_000 {
        table[n as usize] = (digits::decimal_lanes(n) >> 32) as u32;
        n += 1;
    }
    table
};

/// [`digits::decimal_lanes`] by table, which the plugin files are too small to carry.
#[inline]
fn decimal_lanes(value: u32) -> u64 {
    let digits = |four: u32| u64::from(FOUR_DIGITS[four.min(9999) as usize]);
    digits(value / 10_000) | digits(value % 10_000) << 32
}

/// The same for a column, whose numbers are alike from line to line, so that a branch is predicted.
#[inline]
fn column_lanes(value: u32) -> u64 {
    match FOUR_DIGITS.get(value as usize) {
        Some(&digits) => u64::from(digits) << 32,
        None => decimal_lanes(value),
    }
}

/// Prints the first `count` of the eight hexadecimal digits of `value`.
#[inline]
fn put_first_hex_digits(value: u32, count: usize, out: &mut impl Sink) {
    out.put_block(&digits::hex_text(value), count);
}

#[inline]
fn put_lanes(ascii: u64, skip: usize, out: &mut impl Sink) {
    out.put_block(&(ascii >> (8 * skip)).to_le_bytes(), 8 - skip);
}

#[inline]
fn put_short_decimal(value: u32, out: &mut impl Sink) {
    let lanes = decimal_lanes(value);
    put_lanes(lanes | ASCII_ZEROS, leading_zeros(lanes), out);
}

/// Prints as `%llu` does.
// With `print::op::run`, saves 1 to 2% of the instructions of printing.
#[inline(always)]
pub fn put_unsigned(value: u64, out: &mut impl Sink) {
    if value < EIGHT_DIGITS {
        put_short_decimal(value as u32, out);
    } else {
        let upper = value / EIGHT_DIGITS;
        if upper < EIGHT_DIGITS {
            put_short_decimal(upper as u32, out);
        } else {
            put_short_decimal((upper / EIGHT_DIGITS) as u32, out);
            put_last_digits(upper % EIGHT_DIGITS, 8, out);
        }
        put_last_digits(value % EIGHT_DIGITS, 8, out);
    }
}

/// Prints the last `count` digits, 1 to 8, of a `value` below 10^8.
#[inline]
fn put_last_digits(value: u64, count: usize, out: &mut impl Sink) {
    put_lanes(decimal_lanes(value as u32) | ASCII_ZEROS, 8 - count, out);
}

/// Prints `value` with a point before its last `decimals` digits, and at least `width` bytes before
/// the point. `decimals` is 1 to 16.
// With `print::op::run`, saves 1 to 2% of the instructions of printing.
#[inline(always)]
pub fn put_fixed_point(value: u64, width: usize, decimals: u32, out: &mut impl Sink) {
    let unit = 10u64.pow(decimals);
    let (fraction, decimals) = (value % unit, decimals as usize);
    put_padded_unsigned(value / unit, width, b' ', out);
    out.put_byte(b'.');
    if decimals > 8 {
        put_last_digits(fraction / EIGHT_DIGITS, decimals - 8, out);
    }
    put_last_digits(fraction % EIGHT_DIGITS, decimals.min(8), out);
}

/// Prints as `%lld` does.
// With `print::op::run`, saves 1 to 2% of the instructions of printing.
#[inline(always)]
pub fn put_signed(value: i64, out: &mut impl Sink) {
    out.put_block(b"-", usize::from(value < 0));
    put_unsigned(value.unsigned_abs(), out);
}

/// Prints as `%llx` does.
#[inline]
pub fn put_hex(value: u64, out: &mut impl Sink) {
    put_hex_digits(value, 1, out);
}

/// Prints as `%0*llx` does, for a width of 1 to 16.
// With `print::op::run`, saves 1 to 2% of the instructions of printing.
#[inline(always)]
pub fn put_hex_digits(value: u64, width: u8, out: &mut impl Sink) {
    let (mut digits, mut count) = digits::significant_hex_digits(value, width);
    if count > 8 {
        put_first_hex_digits((digits >> 32) as u32, 8, out);
        (digits, count) = (digits << 32, count - 8);
    }
    put_first_hex_digits((digits >> 32) as u32, count, out);
}

/// Prints as `0x%llx` does.
#[inline]
pub fn put_prefixed_hex(value: u64, out: &mut impl Sink) {
    out.put_block(b"0x", 2);
    put_hex(value, out);
}

/// Prints as `%0*llx` does.
#[inline]
pub fn put_padded_hex(value: u64, width: usize, out: &mut impl Sink) {
    out.fill(b'0', width.saturating_sub(hex_len(value)));
    put_hex(value, out);
}

/// Prints as `%u` does, or with `leading_zeros` as `%03u`.
#[inline]
pub(super) fn put_byte_in_decimal(byte: u8, leading_zeros: bool, out: &mut impl Sink) {
    let lanes = column_lanes(byte.into());
    let skip = if leading_zeros { 5 } else { self::leading_zeros(lanes) };
    put_lanes(lanes | ASCII_ZEROS, skip, out);
}

/// Prints as `%02x` does.
#[inline]
pub fn put_hex_byte(byte: u8, out: &mut impl Sink) {
    out.put_block(hex_pair(byte), 2);
}

/// Whether a number has at most `width` digits, for a width of 1 to 8. A branch on this tells the
/// processor where the text will end long before the digits are known.
#[inline]
fn fits(value: u64, width: usize) -> bool {
    const LIMITS: [u32; 9] =
        [0, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    value < EIGHT_DIGITS && LIMITS.get(width).is_some_and(|&limit| value < limit.into())
}

/// Prints as `%0*llu` does if `fill` is `0`, and as `%*llu` does if it is a space.
// With `print::op::run`, saves 1 to 2% of the instructions of printing.
#[inline(always)]
pub fn put_padded_unsigned(value: u64, width: usize, fill: u8, out: &mut impl Sink) {
    if !fits(value, width) {
        if width > 8 {
            out.fill(fill, width.saturating_sub(decimal_len(value)));
        }
        return put_unsigned(value, out);
    }
    let lanes = column_lanes(value as u32);
    // Negating sets every bit above the first digit's lowest. Both kinds of padding are a subset of
    // the bits of a `0`.
    let marked = lanes | 1 << 56;
    let digits = (marked | marked.wrapping_neg()) & ASCII_ZEROS;
    put_lanes(lanes | digits | u64::from_le_bytes([fill; 8]), 8 - width, out);
}

/// Prints as `%-*llu` does.
// With `print::op::run`, saves 1 to 2% of the instructions of printing.
#[inline(always)]
pub fn put_left_aligned_unsigned(value: u64, width: usize, out: &mut impl Sink) {
    if !fits(value, width) {
        put_unsigned(value, out);
        if width > 8 {
            out.fill(b' ', width.saturating_sub(decimal_len(value)));
        }
        return;
    }
    let lanes = column_lanes(value as u32);
    // A space is a subset of the bits of every digit.
    let ascii = (lanes | ASCII_ZEROS) >> (8 * leading_zeros(lanes)) | u64::from_le_bytes([b' '; 8]);
    out.put_block(&ascii.to_le_bytes(), width);
}

#[inline]
pub(super) fn decimal_len(value: u64) -> usize {
    value.checked_ilog10().unwrap_or(0) as usize + 1
}

#[inline]
pub(super) fn hex_len(value: u64) -> usize {
    (value | 1).ilog2() as usize / 4 + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(print: impl FnOnce(&mut Vec<u8>)) -> String {
        let mut out = Vec::new();
        print(&mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn digits_agree_with_the_standard_library() {
        let edges = (0..64).map(|bit| 1u64 << bit).chain((0..20).map(|power| 10u64.pow(power)));
        let scattered = (0..4000u64).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (n % 64));
        for n in edges.flat_map(|n| [n - 1, n, n + 1]).chain(0..10_001).chain(scattered) {
            let width = (n % 23) as usize;
            let fixed = format!("{:5}.{:09}", n / 1_000_000_000, n % 1_000_000_000);
            assert_eq!(text(|out| put_fixed_point(n, 5, 9, out)), fixed);
            assert_eq!(text(|out| put_unsigned(n, out)), format!("{n}"));
            assert_eq!(text(|out| put_signed(n as i64, out)), format!("{}", n as i64));
            assert_eq!(text(|out| put_padded_hex(n, width, out)), format!("{n:0width$x}"));
            let digits = width % 16 + 1;
            assert_eq!(text(|out| put_hex_digits(n, digits as u8, out)), format!("{n:0digits$x}"));
            assert_eq!(text(|out| put_padded_unsigned(n, width, b' ', out)), format!("{n:width$}"));
            assert_eq!(
                text(|out| put_padded_unsigned(n, width, b'0', out)),
                format!("{n:0width$}")
            );
            assert_eq!(
                text(|out| put_left_aligned_unsigned(n, width, out)),
                format!("{n:<width$}")
            );
        }
    }
}
