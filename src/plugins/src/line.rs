//! A handler's view of one record: checked reads of its fields, and buffered text.

use crate::handler::Binding;
use crate::host::{Field, Host, Record, Storage};

/// Enough for a usual line, which then reaches the host in one piece.
const BUFFER: usize = 160;

pub(crate) struct Line<'a, 't> {
    pub binding: &'a Binding,
    pub record: Record<'a>,
    /// Call [`Self::flush`] before letting it write.
    pub host: &'a mut dyn Host<'t>,
    len: usize,
    buffer: [u8; BUFFER],
}

impl<'a, 't> Line<'a, 't> {
    pub fn new(binding: &'a Binding, record: Record<'a>, host: &'a mut dyn Host<'t>) -> Self {
        Self { binding, record, host, len: 0, buffer: [0; BUFFER] }
    }

    /// The first `N` fields that the handler needs.
    #[inline]
    pub fn fields<const N: usize>(&self) -> [Option<Field>; N] {
        core::array::from_fn(|index| self.binding.fields.get(index).copied().flatten())
    }

    /// The number in `size` bytes at the start of `bytes`.
    #[inline]
    pub fn read(&self, bytes: &[u8], size: usize) -> Option<u64> {
        let little = match size {
            4 => u32::from_le_bytes(*bytes.first_chunk()?).into(),
            8 => u64::from_le_bytes(*bytes.first_chunk()?),
            2 => u16::from_le_bytes(*bytes.first_chunk()?).into(),
            1 => u64::from(*bytes.first()?),
            _ => return None,
        };
        Some(if self.record.big_endian { little.swap_bytes() >> (64 - 8 * size) } else { little })
    }

    /// A field's number in the top bits of a word, and how many bits lie below it.
    #[inline(always)]
    fn top_aligned(&self, field: Option<Field>) -> (u64, u32) {
        let Some(field) = field else { return (0, 0) };
        let unused = 64u32.wrapping_sub(field.size.wrapping_mul(8));
        // One load serves every size: the common fields put 8 bytes before any field's end.
        let end = field.offset.wrapping_add(field.size) as usize;
        let word = match self.record.data.get(..end).and_then(<[u8]>::last_chunk) {
            Some(&word) if self.record.big_endian => u64::from_be_bytes(word).wrapping_shl(unused),
            Some(&word) => u64::from_le_bytes(word),
            None => self.near_start(field).wrapping_shl(unused),
        };
        (word, unused)
    }

    #[cold]
    #[inline(never)]
    fn near_start(&self, field: Field) -> u64 {
        self.read(self.tail(Some(field)), field.size as usize).unwrap_or(0)
    }

    /// A field's number without its sign; 0 for an absent field.
    #[inline]
    pub fn unsigned(&self, field: Option<Field>) -> u64 {
        let (word, unused) = self.top_aligned(field);
        word.wrapping_shr(unused)
    }

    /// A field's bits as a signed number, whatever its declared type.
    #[inline]
    pub fn signed(&self, field: Option<Field>) -> i64 {
        let (word, unused) = self.top_aligned(field);
        (word as i64).wrapping_shr(unused)
    }

    /// A field's number, signed if the format says so.
    #[inline]
    pub fn value(&self, field: Option<Field>) -> i64 {
        match field {
            Some(Field { signed: true, .. }) => self.signed(field),
            _ => self.unsigned(field) as i64,
        }
    }

    /// The bytes from a field's offset to the record's end.
    #[inline]
    pub fn tail(&self, field: Option<Field>) -> &'a [u8] {
        field.and_then(|field| self.record.data.get(field.offset as usize..)).unwrap_or_default()
    }

    /// The bytes of an array, if they lie inside the record.
    #[inline]
    pub fn contents(&self, field: Field) -> Option<&'a [u8]> {
        let tail = self.tail(Some(field));
        let base = match field.storage {
            Storage::Inline => return tail.get(..field.size as usize),
            Storage::Dynamic => self.record.data,
            Storage::Relative => tail.get(4..)?,
        };
        let location = self.read(tail, 4)? as usize;
        base.get(location & 0xffff..)?.get(..location >> 16)
    }

    /// The bytes of an array before its first NUL.
    #[inline]
    pub fn string(&self, field: Option<Field>) -> &'a [u8] {
        let bytes = field.and_then(|field| self.contents(field)).unwrap_or_default();
        bytes.get(..string_len(bytes)).unwrap_or(bytes)
    }

    pub fn flush(&mut self) {
        if let Some(text @ [_, ..]) = self.buffer.get(..self.len) {
            self.host.put(text);
        }
        self.len = 0;
    }

    #[inline(always)]
    pub fn bytes(&mut self, text: &[u8]) -> &mut Self {
        match self.buffer.get_mut(self.len..).and_then(|free| free.get_mut(..text.len())) {
            Some(room) => {
                room.copy_from_slice(text);
                self.len += text.len();
            }
            None => self.overflow(text),
        }
        self
    }

    #[cold]
    #[inline(never)]
    fn overflow(&mut self, text: &[u8]) {
        self.flush();
        self.host.put(text);
    }

    #[inline(always)]
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes())
    }

    pub fn spaces(&mut self, mut count: usize) -> &mut Self {
        while count > 0 {
            let Some(room) = self.room::<32>() else { break };
            room.fill(b' ');
            self.len += count.min(32);
            count -= count.min(32);
        }
        self
    }

    /// The next `N` bytes of the buffer, which is first flushed if it has fewer.
    #[inline]
    fn room<const N: usize>(&mut self) -> Option<&mut [u8; N]> {
        if self.len > BUFFER - N {
            self.flush();
        }
        self.buffer.get_mut(self.len..)?.first_chunk_mut()
    }

    /// Writes the last `count` digits of `value`.
    #[inline(always)]
    fn digits<const BASE: u64>(&mut self, mut value: u64, count: usize) -> &mut Self {
        if let Some(room) = self.room::<20>().and_then(|room| room.get_mut(..count)) {
            for digit in room.iter_mut().rev() {
                *digit = b"0123456789abcdef"[(value % BASE) as usize];
                value /= BASE;
            }
            self.len += count;
        }
        self
    }

    /// `%0*llu`
    #[inline(never)]
    pub fn padded_decimal(&mut self, value: u64, width: usize) -> &mut Self {
        let count = value.checked_ilog10().map_or(1, |log| log as usize + 1);
        self.digits::<10>(value, count.max(width))
    }

    /// `%llu`
    pub fn decimal(&mut self, value: u64) -> &mut Self {
        if value >= 100_000_000 {
            return self.padded_decimal(value, 1);
        }
        let digits = eight_digits(value);
        // The bit set here keeps the last digit, for 0.
        let zeros = (digits | 1 << 56).trailing_zeros() / 8;
        if let Some(room) = self.room() {
            *room = ((digits | u64::from_le_bytes([b'0'; 8])) >> (8 * zeros)).to_le_bytes();
            self.len += 8 - zeros as usize;
        }
        self
    }

    /// `%lld`
    #[inline(always)]
    pub fn signed_decimal(&mut self, value: i64) -> &mut Self {
        if value < 0 {
            self.text("-");
        }
        self.decimal(value.unsigned_abs())
    }

    /// `%0*llx`
    pub fn padded_hex(&mut self, value: u64, width: usize) -> &mut Self {
        let count = value.checked_ilog2().map_or(1, |log| log as usize / 4 + 1);
        self.digits::<16>(value, count.max(width))
    }

    /// `%llx`
    #[inline]
    pub fn hex(&mut self, value: u64) -> &mut Self {
        self.padded_hex(value, 1)
    }
}

/// The decimal digits of a number below 10^8, one in each byte, the first in the lowest. Each step
/// splits all its lanes at once, dividing by multiplication.
#[inline]
fn eight_digits(value: u64) -> u64 {
    let fours = (value / 10_000) | (value % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7f_0000_007f;
    let twos = hundreds | (fours - hundreds * 100) << 16;
    let tens = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
    tens | (twos - tens * 10) << 8
}

/// The number of bytes before the first NUL, looking at eight at a time.
#[inline]
fn string_len(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let (mut len, mut rest) = (0, bytes);
    while let Some((&word, after)) = rest.split_first_chunk() {
        let word = u64::from_le_bytes(word);
        let nuls = word.wrapping_sub(ONES) & !word & ONES << 7;
        if nuls != 0 {
            return len + nuls.trailing_zeros() as usize / 8;
        }
        (len, rest) = (len + 8, after);
    }
    len + rest.iter().take_while(|&&byte| byte != 0).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_of_eight_digits_is_right() {
        for value in (0..10_000).flat_map(|half| [half, half * 10_000, half * 10_001]) {
            let digits = eight_digits(value).to_le_bytes().map(|digit| digit + b'0');
            assert_eq!(digits, alloc::format!("{value:08}").as_bytes());
        }
    }

    #[test]
    fn a_string_ends_at_its_first_nul() {
        for len in 0..20 {
            let mut bytes = [0x80, 1, 0xff, b'a'].repeat(5);
            assert_eq!(string_len(&bytes[..len]), len);
            bytes[len] = 0;
            bytes[19] = 0;
            assert_eq!(string_len(&bytes), len);
        }
    }
}
