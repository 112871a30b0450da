//! Numbers as digits. Eight digits are made at once in a register and stored with one write.

use crate::sink::Sink;

const ASCII_ZEROS: u64 = 0x3030_3030_3030_3030;
const EIGHT_DIGITS: u64 = 100_000_000;

/// The eight decimal digits of `value`, one in each byte, the most significant in the lowest.
#[inline(always)]
fn decimal_lanes(value: u32) -> u64 {
    let halves = u64::from(value / 10_000) | u64::from(value % 10_000) << 32;
    // The multipliers divide by 100 and by 10, exactly, within each lane's range.
    let hundreds = ((halves * 10_486) >> 20) & 0x7f_0000_007f;
    let pairs = (halves - hundreds * 100) << 16 | hundreds;
    let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    (pairs - tens * 10) << 8 | tens
}

/// The eight hexadecimal digits of `value`, laid out as [`decimal_lanes`] does.
#[inline(always)]
fn hex_lanes(value: u32) -> u64 {
    let mut lanes = u64::from(value);
    lanes = (lanes | lanes << 16) & 0x0000_ffff_0000_ffff;
    lanes = (lanes | lanes << 8) & 0x00ff_00ff_00ff_00ff;
    lanes = (lanes | lanes << 4) & 0x0f0f_0f0f_0f0f_0f0f;
    lanes.swap_bytes()
}

#[inline(always)]
fn hex_ascii(lanes: u64) -> u64 {
    let letters = ((lanes + 0x0606_0606_0606_0606) >> 4) & 0x0101_0101_0101_0101;
    lanes + ASCII_ZEROS + letters * u64::from(b'a' - b'9' - 1)
}

/// How many of the eight lanes are leading zeros. The last one always counts as a digit.
#[inline(always)]
fn leading_zeros(lanes: u64) -> usize {
    (lanes | 1 << 56).trailing_zeros() as usize / 8
}

#[inline(always)]
fn put_lanes(ascii: u64, skip: usize, out: &mut impl Sink) {
    out.put_block(&(ascii >> (8 * skip)).to_le_bytes(), 8 - skip);
}

#[inline(always)]
fn put_short_decimal(value: u32, out: &mut impl Sink) {
    let lanes = decimal_lanes(value);
    put_lanes(lanes | ASCII_ZEROS, leading_zeros(lanes), out);
}

/// Prints as `%llu` does.
#[inline(always)]
pub fn put_unsigned(value: u64, out: &mut impl Sink) {
    if value < EIGHT_DIGITS { put_short_decimal(value as u32, out) } else { put_long(value, out) }
}

#[inline(never)]
fn put_long(value: u64, out: &mut impl Sink) {
    let upper = value / EIGHT_DIGITS;
    if upper < EIGHT_DIGITS {
        put_short_decimal(upper as u32, out);
    } else {
        put_short_decimal((upper / EIGHT_DIGITS) as u32, out);
        put_lanes(decimal_lanes((upper % EIGHT_DIGITS) as u32) | ASCII_ZEROS, 0, out);
    }
    put_lanes(decimal_lanes((value % EIGHT_DIGITS) as u32) | ASCII_ZEROS, 0, out);
}

/// Prints as `%lld` does.
#[inline(always)]
pub fn put_signed(value: i64, out: &mut impl Sink) {
    out.put_block(b"-", usize::from(value < 0));
    put_unsigned(value.unsigned_abs(), out);
}

/// Prints as `%llx` does.
#[inline(always)]
pub fn put_hex(value: u64, out: &mut impl Sink) {
    let (upper, lower) = ((value >> 32) as u32, hex_lanes(value as u32));
    if upper == 0 {
        put_lanes(hex_ascii(lower), leading_zeros(lower), out);
    } else {
        let upper = hex_lanes(upper);
        put_lanes(hex_ascii(upper), leading_zeros(upper), out);
        put_lanes(hex_ascii(lower), 0, out);
    }
}

/// Prints as `0x%llx` does.
#[inline(always)]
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

/// Prints as `%02x` does.
#[inline(always)]
pub fn put_hex_byte(byte: u8, out: &mut impl Sink) {
    let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
    out.put_block(&[digit(byte >> 4), digit(byte & 0xf)], 2);
}

/// Prints as `%0*llu` does if `fill` is `0`, and as `%*llu` does if it is a space.
#[inline(always)]
pub fn put_padded_unsigned(value: u64, width: usize, fill: u8, out: &mut impl Sink) {
    if value >= EIGHT_DIGITS || width > 8 {
        out.fill(fill, width.saturating_sub(decimal_len(value)));
        return put_unsigned(value, out);
    }
    let lanes = decimal_lanes(value as u32);
    let zeros = leading_zeros(lanes);
    let padding = (1u64 << (8 * zeros)) - 1;
    let ascii = (lanes | ASCII_ZEROS) & !padding | u64::from_le_bytes([fill; 8]) & padding;
    put_lanes(ascii, zeros.min(8 - width), out);
}

/// Prints as `%-*llu` does.
#[inline(always)]
pub fn put_left_aligned_unsigned(value: u64, width: usize, out: &mut impl Sink) {
    if value >= EIGHT_DIGITS || width > 8 {
        put_unsigned(value, out);
        return out.fill(b' ', width.saturating_sub(decimal_len(value)));
    }
    let lanes = decimal_lanes(value as u32);
    let zeros = leading_zeros(lanes);
    // A space is a subset of the bits of every digit.
    let ascii = (lanes | ASCII_ZEROS) >> (8 * zeros) | u64::from_le_bytes([b' '; 8]);
    out.put_block(&ascii.to_le_bytes(), width.max(8 - zeros));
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
            assert_eq!(text(|out| put_unsigned(n, out)), format!("{n}"));
            assert_eq!(text(|out| put_signed(n as i64, out)), format!("{}", n as i64));
            assert_eq!(text(|out| put_padded_hex(n, width, out)), format!("{n:0width$x}"));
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
