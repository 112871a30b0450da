//! Where a field lies, and reading it from a record.

use core::ops::Range;

use crate::order::{ByteOrder, sign_extend};

/// What the declaration of a field says about it. The bits are those of libtraceevent's
/// `enum tep_format_flags`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FieldFlags(pub u32);

impl FieldFlags {
    /// It has brackets.
    pub const ARRAY: Self = Self(1);
    /// Its type has a `*`.
    pub const POINTER: Self = Self(2);
    /// The kernel says that it, or each element, is signed.
    pub const SIGNED: Self = Self(4);
    /// It is an array of bytes, which may or may not be text.
    pub const STRING: Self = Self(8);
    /// It holds the place and length of its data.
    pub const DYNAMIC: Self = Self(16);
    /// Its type has the word `long`.
    pub const LONG: Self = Self(32);
    /// The place of its data counts from the end of the field, not from the start of the record.
    pub const RELATIVE: Self = Self(256);

    /// Whether any bit of `flag` is set.
    #[inline]
    pub fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }

    /// Adds `flag` if `on` is true.
    pub fn set(&mut self, flag: Self, on: bool) {
        self.0 |= if on { flag.0 } else { 0 };
    }
}

/// Where a field lies in a record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// Its distance from the start of the record.
    pub offset: u32,
    /// Its size in bytes; for a dynamic field, the size of the word that locates the data.
    pub size: u32,
    /// What kind of field it is.
    pub flags: FieldFlags,
    /// It is the last field and has size 0, so it runs to the end of the record.
    pub trailing: bool,
}

impl Layout {
    /// Whether it is read as bytes rather than as one number.
    #[inline]
    pub fn is_array(&self) -> bool {
        self.flags.has(FieldFlags::ARRAY) || self.flags.has(FieldFlags::DYNAMIC) || self.trailing
    }

    /// Its value, extended with zeros. `None` if it is outside the record or its size is not 1, 2,
    /// 4 or 8.
    #[inline]
    pub fn unsigned(&self, record: &[u8], order: ByteOrder) -> Option<u64> {
        // The eight bytes that end with the field can be read without a branch on its size.
        let word_offset = (self.offset as usize).wrapping_add(self.size as usize).wrapping_sub(8);
        match order.u64(record, word_offset) {
            Some(word)
                if self.size <= 8
                    && 0b1_0001_0110 >> self.size & 1 != 0
                    && self.offset <= i32::MAX as u32 =>
            {
                let unused = 64 - 8 * self.size;
                Some(if order == ByteOrder::Big {
                    word << unused >> unused
                } else {
                    word >> unused
                })
            }
            _ => order.read(record, self.offset as usize, self.size as usize),
        }
    }

    /// Like [`Self::unsigned`], but a signed field is extended with its sign.
    // With the filter's `compute`, saves 5.6% of the instructions of filtering.
    #[inline(always)]
    pub fn extended(&self, record: &[u8], order: ByteOrder) -> Option<u64> {
        let value = self.unsigned(record, order)?;
        let signed = self.flags.has(FieldFlags::SIGNED);
        Some(if signed { sign_extend(value, self.size as usize) as u64 } else { value })
    }

    /// Where its data is said to lie, which may be outside the record. `None` if the record is too
    /// short to say.
    #[inline]
    pub fn extent(&self, record: &[u8], order: ByteOrder) -> Option<Range<usize>> {
        let offset = self.offset as usize;
        let end = offset.checked_add(self.size as usize)?;
        if !self.flags.has(FieldFlags::DYNAMIC) {
            return Some(offset..if self.trailing { record.len() } else { end });
        }
        let base = if self.flags.has(FieldFlags::RELATIVE) { end } else { 0 };
        if self.size == 2 {
            // The first kernels with dynamic fields stored a place and no length.
            return Some(base + usize::from(order.u16(record, offset)?)..record.len());
        }
        // Synthetic events declare eight bytes, and use the first four.
        let location = order.u32(record, offset).filter(|_| self.size >= 4)? as usize;
        let start = base + (location & 0xffff);
        Some(start..start + (location >> 16))
    }

    /// Where one string of a probe's array of strings lies.
    pub fn string(&self, index: u32) -> Self {
        Self { offset: self.offset.saturating_add(index.saturating_mul(4)), size: 4, ..*self }
    }

    /// Its data. `None` unless all of it is inside the record.
    #[inline]
    pub fn bytes<'a>(&self, record: &'a [u8], order: ByteOrder) -> Option<&'a [u8]> {
        record.get(self.extent(record, order)?)
    }
}
