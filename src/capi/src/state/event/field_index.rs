//! Finding a field by name. Handlers do it for every field of every record.

use std::num::NonZero;

use tep_core::format::EventFormat;

use super::Scope;
use crate::ffi::CText;

const SLOTS: usize = 16;
/// How many of an event's fields it knows.
pub(super) const INDEXED: usize = u32::BITS as usize;

/// Sets of fields, with a bit for each position.
pub(super) struct FieldIndex {
    /// By a hash of a name's first two bytes. It does not need the name's length, so a lookup usually
    /// costs one comparison.
    by_start: [u32; SLOTS],
    common: u32,
}

impl FieldIndex {
    pub(super) fn new(format: &EventFormat) -> Self {
        let (mut by_start, mut common) = ([0; SLOTS], 0);
        for (position, field) in format.fields.iter().enumerate().take(INDEXED) {
            let byte = |at: usize| field.name.as_bytes().get(at).copied().unwrap_or(0);
            by_start[slot([byte(0), byte(1)])] |= 1 << position;
            common |= u32::from(position < format.common_count) << position;
        }
        Self { by_start, common }
    }

    /// The positions in `scope`, in order, of the indexed fields that may be called `name`.
    #[inline]
    pub(super) fn candidates(&self, name: CText<'_>, scope: Scope) -> impl Iterator<Item = usize> {
        let mut set = self.by_start[slot(name.first_two())]
            & match scope {
                Scope::Common => self.common,
                Scope::Own => !self.common,
                Scope::Any => u32::MAX,
            };
        std::iter::from_fn(move || {
            let first = NonZero::new(set)?.trailing_zeros();
            set &= set - 1;
            Some(first as usize)
        })
    }
}

#[inline]
fn slot([first, second]: [u8; 2]) -> usize {
    (usize::from(first) + 3 * usize::from(second)) % SLOTS
}
