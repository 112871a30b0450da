//! A handler's view of one record: checked reads of its fields, and buffered text.

use tep_bytes::digits::{self, EIGHT_DIGITS};
use tep_bytes::{FieldFlags, Layout, sign_extend};

use crate::handler::Binding;
use crate::host::{Host, Record};
use crate::table::Table;

/// Enough for a usual line, which then reaches the host in one piece.
const BUFFER: usize = 160;

pub(crate) struct Line<'a, 't> {
    binding: &'a Binding,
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
    pub fn fields<const N: usize>(&self) -> [&'a Option<Layout>; N] {
        core::array::from_fn(|index| self.binding.fields.get(index).unwrap_or(&None))
    }

    /// The tables that the handler needs.
    #[inline]
    pub fn tables(&self) -> &'a [Table] {
        &self.binding.tables
    }

    /// A field's number without its sign; 0 for an absent field.
    #[inline]
    pub fn unsigned(&self, field: &Option<Layout>) -> u64 {
        let Some(Layout { offset, size, .. }) = *field else { return 0 };
        self.record.order().read(self.record.data, offset as usize, size as usize).unwrap_or(0)
    }

    /// A field's bits as a signed number, whatever its declared type.
    #[inline]
    pub fn signed(&self, field: &Option<Layout>) -> i64 {
        let Some(Layout { size, .. }) = field else { return 0 };
        sign_extend(self.unsigned(field), *size as usize)
    }

    /// A field's number, signed if the format says so.
    #[inline]
    pub fn value(&self, field: &Option<Layout>) -> i64 {
        match field {
            Some(it) if it.flags.has(FieldFlags::SIGNED) => self.signed(field),
            _ => self.unsigned(field) as i64,
        }
    }

    /// The bytes from a field's offset to the record's end.
    #[inline]
    pub fn tail(&self, field: &Option<Layout>) -> &'a [u8] {
        field.and_then(|field| self.record.data.get(field.offset as usize..)).unwrap_or_default()
    }

    /// The bytes of an array, if they lie inside the record.
    #[inline]
    pub fn contents(&self, field: &Option<Layout>) -> Option<&'a [u8]> {
        field.as_ref()?.bytes(self.record.data, self.record.order())
    }

    /// The bytes of an array before its first NUL.
    #[inline]
    pub fn string(&self, field: &Option<Layout>) -> &'a [u8] {
        let bytes = self.contents(field).unwrap_or_default();
        bytes.get(..string_len(bytes)).unwrap_or(bytes)
    }

    #[inline]
    pub fn flush(&mut self) {
        if let Some(text @ [_, ..]) = self.buffer.get(..self.len) {
            self.host.put(text);
        }
        self.len = 0;
    }

    #[inline]
    pub fn bytes(&mut self, text: &[u8]) -> &mut Self {
        match self.buffer.get_mut(self.len..).and_then(|free| free.get_mut(..text.len())) {
            Some(room) => {
                room.copy_from_slice(text);
                self.len += text.len();
            }
            None => self.put_unbuffered(text),
        }
        self
    }

    #[cold]
    #[inline(never)]
    fn put_unbuffered(&mut self, text: &[u8]) {
        self.flush();
        self.host.put(text);
    }

    #[inline]
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes())
    }

    /// The next `N` bytes of the buffer, which is first flushed if it has fewer.
    #[inline]
    fn room<const N: usize>(&mut self) -> Option<&mut [u8; N]> {
        if self.len > BUFFER - N {
            self.put_unbuffered(&[]);
        }
        self.buffer.get_mut(self.len..)?.first_chunk_mut()
    }

    /// Appends the first `len` bytes of `block`, with one copy of fixed size.
    #[inline]
    fn block<const N: usize>(&mut self, block: [u8; N], len: usize) -> &mut Self {
        if let Some(room) = self.room() {
            *room = block;
            self.len += len;
        }
        self
    }

    pub fn spaces(&mut self, mut count: usize) -> &mut Self {
        while count > 0 {
            self.block([b' '; 32], count.min(32));
            count -= count.min(32);
        }
        self
    }

    /// `%0*llu`, for a width of 1 to 8.
    #[inline]
    pub fn padded_decimal(&mut self, value: u64, width: usize) -> &mut Self {
        if value >= EIGHT_DIGITS {
            return self.long_decimal(value);
        }
        let lanes = digits::decimal_lanes(value as u32);
        let skip = digits::leading_zeros(lanes).min(8 - width);
        self.block(digits::decimal_text(lanes, skip), 8 - skip)
    }

    #[inline(never)]
    fn long_decimal(&mut self, value: u64) -> &mut Self {
        let lanes = digits::decimal_lanes((value % EIGHT_DIGITS) as u32);
        self.decimal(value / EIGHT_DIGITS).block(digits::decimal_text(lanes, 0), 8)
    }

    /// `%llu`
    pub fn decimal(&mut self, value: u64) -> &mut Self {
        self.padded_decimal(value, 1)
    }

    /// `%lld`
    #[inline]
    pub fn signed_decimal(&mut self, value: i64) -> &mut Self {
        if value < 0 {
            self.text("-");
        }
        self.decimal(value.unsigned_abs())
    }

    /// `%0*llx`, for a width of 1 to 16.
    pub fn padded_hex(&mut self, value: u64, width: u8) -> &mut Self {
        let (top, count) = digits::significant_hex_digits(value, width);
        if let Some(room) = self.room::<16>() {
            for (pair, byte) in
                room.chunks_exact_mut(2).zip(top.to_be_bytes()).take(count.div_ceil(2))
            {
                pair.copy_from_slice(digits::hex_pair(byte));
            }
            self.len += count;
        }
        self
    }

    /// `%llx`
    #[inline]
    pub fn hex(&mut self, value: u64) -> &mut Self {
        self.padded_hex(value, 1)
    }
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
