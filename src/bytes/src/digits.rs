//! Numbers as digits, eight at a time. The *lanes* of a number are its eight decimal digits, one in
//! each byte of a word, the most significant in the lowest.

/// The first number that has more than eight digits.
pub const EIGHT_DIGITS: u64 = 100_000_000;

/// What turns lanes into text.
pub const ASCII_ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// The lanes of a `value` below 10^8. Each step splits all its parts at once, and divides by
/// multiplying.
#[inline]
pub const fn decimal_lanes(value: u32) -> u64 {
    let fours = (value / 10_000) as u64 | ((value % 10_000) as u64) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7f_0000_007f;
    let twos = hundreds | (fours - hundreds * 100) << 16;
    let tens = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
    tens | (twos - tens * 10) << 8
}

/// How many of the eight lanes are leading zeros. The last one always counts as a digit.
#[inline]
pub fn leading_zeros(lanes: u64) -> usize {
    (lanes | 1 << 56).trailing_zeros() as usize / 8
}

/// The text of the lanes after the first `skip`, which is below 8, at the start of a block.
#[inline]
pub fn decimal_text(lanes: u64, skip: usize) -> [u8; 8] {
    ((lanes | ASCII_ZEROS) >> (8 * skip)).to_le_bytes()
}

/// The two hexadecimal digits of a byte.
#[inline]
pub fn hex_pair(byte: u8) -> &'static [u8; 2] {
    static PAIRS: [[u8; 2]; 256] = {
        let (mut table, mut byte) = ([[0; 2]; 256], 0);
        while byte < table.len() {
            table[byte] = [b"0123456789abcdef"[byte >> 4], b"0123456789abcdef"[byte & 0xf]];
            byte += 1;
        }
        table
    };
    &PAIRS[usize::from(byte)]
}

/// The eight hexadecimal digits of `value`.
#[inline]
pub fn hex_text(value: u32) -> [u8; 8] {
    let [[a, b], [c, d], [e, f], [g, h]] = value.to_be_bytes().map(|byte| *hex_pair(byte));
    [a, b, c, d, e, f, g, h]
}

/// Moves the digits that `%0*llx` prints, for a width of 1 to 16, to the top of the word, and
/// counts them.
#[inline]
pub fn significant_hex_digits(value: u64, width: u8) -> (u64, usize) {
    let lowest_of_width = 1u64.wrapping_shl(u32::from(width).wrapping_sub(1).wrapping_mul(4));
    let zeros = (value | lowest_of_width).leading_zeros() / 4;
    (value << (4 * zeros), 16 - zeros as usize)
}

#[cfg(test)]
mod tests {
    extern crate std;

    use super::*;

    #[test]
    fn every_half_of_eight_digits_is_right() {
        for value in (0..10_000).flat_map(|half| [half, half * 10_000, half * 10_001]) {
            assert_eq!(
                decimal_text(decimal_lanes(value), 0),
                std::format!("{value:08}").as_bytes()
            );
            assert_eq!(hex_text(value * 41), std::format!("{:08x}", value * 41).as_bytes());
        }
    }
}
