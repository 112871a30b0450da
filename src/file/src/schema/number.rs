//! Reading a number from its place in a record.

use tep_core::ByteOrder;
use tep_core::format::Layout;
use tep_core::machine::sign_extend;

/// Reads one numeric field from [the bytes](crate::Event::bytes) of many records; made by
/// [`Field::number_reader`](crate::Field::number_reader). Unlike [`Event::bits`](crate::Event::bits), it
/// cannot check that a record is of the field's event type.
#[derive(Clone, Copy, Debug)]
pub struct NumberReader {
    offset: u32,
    /// 0 if the field is no number.
    size: u8,
    is_signed: bool,
    order: ByteOrder,
    /// The start of eight bytes that include the field, so that every size is read in the same way.
    word_offset: u32,
    /// How many bits of that word lie above the field, and how many are not the field's.
    bits_above: u8,
    other_bits: u8,
    /// Undoes the extension of the sign, if the field has none.
    mask: u64,
}

impl NumberReader {
    /// If the size is not that of a number, it never reads one.
    pub(crate) fn new(layout: Layout, is_signed: bool, order: ByteOrder) -> Self {
        let Layout { offset, size, .. } = layout;
        let size = if matches!(size, 1 | 2 | 4 | 8) { size as u8 } else { 0 };
        // The word ends with the field, since a record may end there too.
        let before = offset.min(8 - u32::from(size)) as u8;
        let other_bits = 64 - 8 * size.max(1);
        Self {
            offset,
            size,
            is_signed,
            order,
            word_offset: if size == 0 { u32::MAX } else { offset - u32::from(before) },
            bits_above: 8 * if order == ByteOrder::Big { before } else { 8 - size - before },
            other_bits,
            mask: if is_signed { u64::MAX } else { u64::MAX >> other_bits },
        }
    }

    /// The number in two's complement, or `None` if the record is too short.
    #[inline]
    pub fn read(&self, record: &[u8]) -> Option<u64> {
        let Some(word) = self.order.u64(record, self.word_offset as usize) else {
            return self.read_from_short(record);
        };
        let raised = word.wrapping_shl(self.bits_above.into()) as i64;
        Some(raised.wrapping_shr(self.other_bits.into()) as u64 & self.mask)
    }

    #[cold]
    fn read_from_short(self, record: &[u8]) -> Option<u64> {
        let size = usize::from(self.size);
        let number = self.order.read(record, self.offset as usize, size)?;
        Some(if self.is_signed { sign_extend(number, size) as u64 } else { number })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_plain_read_at_every_place_and_length() {
        let record = Vec::from_iter((0..20u8).map(|it| it.wrapping_mul(0x5b) ^ 0x81));
        for order in [ByteOrder::Little, ByteOrder::Big] {
            for (offset, size) in (0..20).flat_map(|offset| (0..10).map(move |size| (offset, size)))
            {
                let layout = Layout { offset, size, ..Layout::default() };
                for part in (0..=record.len()).map(|len| &record[..len]) {
                    let plain = order.read(part, offset as usize, size as usize);
                    let signed = plain.map(|it| sign_extend(it, size as usize) as u64);
                    assert_eq!(NumberReader::new(layout, false, order).read(part), plain);
                    assert_eq!(NumberReader::new(layout, true, order).read(part), signed);
                }
            }
        }
    }
}
