//! Finding a field by name. Handlers do it for every field of every record.

use std::ffi::c_char;
use std::ops::Range;

use tep_core::format::Field;

use crate::types::tep_format_field;

const SLOTS: usize = 16;
const INDEXED: usize = u32::BITS as usize;

/// For each hash of a name's first two bytes, the set of those among the first 32 fields that have it.
/// The hash does not need the name's length, so a lookup usually costs one comparison.
pub(crate) struct FieldIndex([u32; SLOTS]);

impl FieldIndex {
    pub(crate) fn new(fields: &[Field]) -> Self {
        let mut sets = [0; SLOTS];
        for (position, field) in fields.iter().enumerate().take(INDEXED) {
            let byte = |at: usize| field.name.as_bytes().get(at).copied().unwrap_or(0);
            sets[slot(byte(0), byte(1))] |= 1 << position;
        }
        Self(sets)
    }

    /// The first field called `name` within `range`.
    ///
    /// # Safety
    /// `fields` are the C structs of the indexed fields, `range` is within them, and `name` is a string.
    #[inline(always)]
    pub(crate) unsafe fn find(
        &self,
        fields: *mut tep_format_field,
        range: Range<usize>,
        name: *const c_char,
    ) -> Option<*mut tep_format_field> {
        let below = |position: usize| ((1u64 << position.min(INDEXED)) - 1) as u32;
        // SAFETY: the caller's promise; a string that is not empty has a second byte.
        unsafe {
            let first = *name as u8;
            let second = *name.add(usize::from(first != 0)) as u8;
            let mut candidates =
                self.0[slot(first, second)] & below(range.end) & !below(range.start);
            while candidates != 0 {
                let field = fields.add(candidates.trailing_zeros() as usize);
                if is_same((*field).name, name) {
                    return Some(field);
                }
                candidates &= candidates - 1;
            }
            let mut others =
                (range.start.max(INDEXED)..range.end).map(|position| fields.add(position));
            others.find(|&field| is_same((*field).name, name))
        }
    }
}

#[inline(always)]
fn slot(first: u8, second: u8) -> usize {
    (u32::from(u16::from_le_bytes([first, second])).wrapping_mul(0x9e37_79b1)
        >> (32 - SLOTS.ilog2())) as usize
}

/// Names are short and often freshly written, which stalls the wide loads of the C library's `strcmp`.
///
/// # Safety
/// Both are strings.
#[inline(always)]
unsafe fn is_same(a: *const c_char, b: *const c_char) -> bool {
    // SAFETY: the comparison ends at the first NUL of either.
    unsafe {
        let mut at = 0;
        while *a.add(at) == *b.add(at) {
            if *a.add(at) == 0 {
                return true;
            }
            at += 1;
        }
    }
    false
}
