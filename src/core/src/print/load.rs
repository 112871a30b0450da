//! Integers at a fixed place in a record, and runs of their bits.

use super::context::{Evaluated, Fault};
use crate::arithmetic::Int;
use crate::machine::ByteOrder;

/// A run of bits, read without a branch on its size: the eight bytes that end with its integer are
/// loaded, and two shifts cut it out and extend it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Load {
    word_offset: u32,
    order: ByteOrder,
    left_shift: u8,
    right_shift: u8,
    signed: bool,
    /// No shift or mask has been folded into it.
    pub(super) is_whole: bool,
}

impl Load {
    /// `None` within the first eight bytes of a record, where no word ends with it.
    pub(super) fn new(offset: u64, int: Int, order: ByteOrder) -> Option<Self> {
        let word_offset =
            u32::try_from(offset.checked_add(int.size.into())?.checked_sub(8)?).ok()?;
        let right_shift = 64 - 8 * int.size;
        let left_shift = if order == ByteOrder::Big { right_shift } else { 0 };
        Some(Self {
            word_offset,
            order,
            left_shift,
            right_shift,
            signed: int.signed,
            is_whole: true,
        })
    }

    fn width(self) -> u8 {
        64 - self.right_shift
    }

    /// Its low `count` bits, 1 to 64, extended as `signed` says; if one load can give them.
    fn low_bits(self, count: u8, signed: bool) -> Option<Self> {
        let Some(dropped) = self.width().checked_sub(count) else {
            return (signed || !self.signed).then_some(self);
        };
        let left_shift = self.left_shift + dropped;
        Some(Self { left_shift, right_shift: 64 - count, signed, ..self })
    }

    /// The same load followed by a conversion, if one load can do both.
    pub(super) fn converted(self, int: Int) -> Option<Self> {
        self.low_bits(8 * int.size, int.signed)
    }

    /// The same for `& mask`.
    pub(super) fn masked(self, mask: u64) -> Option<Self> {
        let count = mask.trailing_ones();
        let part = Self { is_whole: false, ..self };
        (count != 0 && count == mask.count_ones()).then(|| part.low_bits(count as u8, false))?
    }

    /// The same for `>> count` in the type `int`.
    pub(super) fn shifted_right(self, count: u64, int: Int) -> Option<Self> {
        let load = self.converted(int).filter(|load| count < load.width().into())?;
        Some(Self { right_shift: load.right_shift + count as u8, is_whole: false, ..load })
    }

    /// Whether its top bit is always clear.
    pub(super) fn is_never_negative(self) -> bool {
        !self.signed && self.width() < 64
    }

    /// The same load in its quickest form, if it has one and is extended as `signed` says.
    pub(super) fn direct(self, signed: bool) -> Option<DirectLoad> {
        let is_direct = self.order == ByteOrder::Little
            && (self.signed == signed || self.width() == 64)
            && (self.left_shift == 0 || !signed);
        is_direct.then_some(DirectLoad {
            mask: u64::MAX >> self.right_shift,
            word_offset: self.word_offset,
            shift: self.right_shift - self.left_shift,
        })
    }

    #[inline]
    pub(super) fn read(&self, record: &[u8]) -> Evaluated<u64> {
        let word = self.order.u64(record, self.word_offset as usize).ok_or(Fault::Outside)?;
        let top = word << self.left_shift;
        let (signed, unsigned) = ((top as i64 >> self.right_shift) as u64, top >> self.right_shift);
        Ok(if self.signed { signed } else { unsigned })
    }
}

/// A little-endian [`Load`] that takes one shift. It saves 1.0 to 1.3% of the instructions of printing.
#[derive(Clone, Copy, Debug)]
pub(super) struct DirectLoad {
    mask: u64,
    word_offset: u32,
    shift: u8,
}

impl DirectLoad {
    #[inline]
    fn word(&self, record: &[u8]) -> Option<u64> {
        let start = self.word_offset as usize;
        Some(u64::from_le_bytes(*record.get(start..start.wrapping_add(8))?.first_chunk()?))
    }

    #[inline]
    pub(super) fn unsigned(&self, record: &[u8]) -> Option<u64> {
        Some(self.word(record)? >> self.shift & self.mask)
    }

    #[inline]
    pub(super) fn signed(&self, record: &[u8]) -> Option<i64> {
        Some(self.word(record)? as i64 >> self.shift)
    }
}
