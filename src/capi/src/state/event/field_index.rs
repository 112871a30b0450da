//! Finding a field by name. Handlers do it for every field of every record.

use std::ops::Range;

use tep_core::format::Field;

use crate::ffi::CText;

const SLOTS: usize = 16;
const INDEXED: usize = u32::BITS as usize;

/// For each hash of a name's first two bytes, the set of those among the first 32 fields that have it.
/// The hash does not need the name's length, so a lookup usually costs one comparison.
pub(super) struct FieldIndex([u32; SLOTS]);

impl FieldIndex {
    pub(super) fn new(fields: &[Field]) -> Self {
        let mut sets = [0; SLOTS];
        for (position, field) in fields.iter().enumerate().take(INDEXED) {
            let byte = |at: usize| field.name.as_bytes().get(at).copied().unwrap_or(0);
            sets[slot([byte(0), byte(1)])] |= 1 << position;
        }
        Self(sets)
    }

    /// Gives `try_field` each position in `range` whose field may be called `name`, until it has a
    /// result.
    #[inline]
    pub(super) fn find<T>(
        &self,
        name: CText<'_>,
        range: Range<usize>,
        try_field: impl Fn(usize) -> Option<T>,
    ) -> Option<T> {
        let below = |position: usize| ((1u64 << position.min(INDEXED)) - 1) as u32;
        let mut candidates =
            self.0[slot(name.first_two())] & below(range.end) & !below(range.start);
        while candidates != 0 {
            if let Some(found) = try_field(candidates.trailing_zeros() as usize) {
                return Some(found);
            }
            candidates &= candidates - 1;
        }
        (range.start.max(INDEXED)..range.end).find_map(try_field)
    }
}

#[inline]
fn slot(start: [u8; 2]) -> usize {
    (u32::from(u16::from_le_bytes(start)).wrapping_mul(0x9e37_79b1) >> (32 - SLOTS.ilog2()))
        as usize
}
