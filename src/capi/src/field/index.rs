//! Finding a field by name. Handlers do it for every field of every record.

use std::ops::Range;

use tep_core::format::Field;

const SLOTS: usize = 64;

/// For each hash of a name, the position of the first field with that hash.
pub(crate) struct FieldIndex([u8; SLOTS]);

impl FieldIndex {
    /// Marks a hash that no field has among the first 255. A search for it starts after those.
    const BEYOND: u8 = u8::MAX;

    pub(crate) fn new(fields: &[Field]) -> Self {
        let mut first = [Self::BEYOND; SLOTS];
        for (position, field) in fields.iter().enumerate().take(Self::BEYOND.into()).rev() {
            first[slot(field.name.as_bytes())] = position as u8;
        }
        Self(first)
    }

    /// The position of the first field called `name` within `range`.
    #[inline(always)]
    pub(crate) fn find(&self, fields: &[Field], range: Range<usize>, name: &[u8]) -> Option<usize> {
        let start = range.start.max(self.0[slot(name)].into());
        let candidates = fields.get(start..range.end)?;
        Some(start + candidates.iter().position(|field| field.name.as_bytes() == name)?)
    }
}

/// Names of one event often share a prefix or a suffix, but seldom both and their length.
#[inline(always)]
fn slot(name: &[u8]) -> usize {
    let byte = |byte: Option<&u8>| u32::from(byte.copied().unwrap_or(0));
    let key = byte(name.first()) | byte(name.last()) << 8 | (name.len() as u32) << 16;
    (key.wrapping_mul(0x9e37_79b1) >> (32 - SLOTS.ilog2())) as usize
}
