//! Events: the C struct of each, with what the library keeps behind it.

mod arena;
mod arguments;
mod field_index;
mod lists;
mod parse;
mod table;

use std::ffi::c_int;
use std::ptr::NonNull;

use field_index::{FieldIndex, INDEXED};
pub(crate) use table::EventTable;
use tep_core::format::EventFormat;
use tep_core::limits::MAX_PRINT_FORMAT_LEN;
use tep_core::memory::OutOfMemory;
use tep_core::sink::ShortText;
use tep_ctypes::{tep_event, tep_format_field, tep_handle};

use super::handlers::Handler;
use crate::ffi::memory::Loan;
use crate::ffi::{CField, CText};

/// What the library keeps about an event. It neither changes nor moves until its handle is freed.
/// What callers may write is in the C structs, and is read afresh each time.
pub(crate) struct Event {
    pub(crate) format: EventFormat,
    /// Its C struct, in the table's arena. `print_fmt.print_cache` points back here.
    public: NonNull<tep_event>,
    /// The C struct of each of `format.fields`, in one array in the arena.
    fields: *mut tep_format_field,
    field_index: FieldIndex,
    pub(super) short_name: Option<ShortText>,
    /// How many events were parsed before it.
    index: usize,
    /// The newest earlier event whose name has the same hash.
    earlier_namesake: Option<usize>,
}

/// Which fields of an event a lookup sees.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    Common,
    Own,
    Any,
}

impl Event {
    /// What lies behind a C struct; `None` for NULL and for one that the library did not make.
    ///
    /// # Safety
    /// `event` is NULL or valid, and its handle stays live while `event` is borrowed.
    #[inline]
    pub(crate) unsafe fn from_c(event: &*mut tep_event) -> Option<&Self> {
        // SAFETY: `event` is valid, and its `print_cache` is NULL or an event of a live handle.
        unsafe { (*NonNull::new(*event)?.as_ptr()).print_fmt.print_cache.cast::<Self>().as_ref() }
    }

    /// Covers the parsing and compiling of a print format. One past the limit is not parsed.
    pub(super) fn loan_for_print_format(format: &EventFormat) -> Result<Loan, OutOfMemory> {
        let len = format.print_text.as_ref().map(|text| text.len());
        Loan::for_text(
            len.filter(|&len| len <= MAX_PRINT_FORMAT_LEN).unwrap_or(0) + format.fields.len(),
        )
    }

    #[inline]
    pub(crate) fn as_ptr(&self) -> *mut tep_event {
        self.public.as_ptr()
    }

    #[inline]
    pub(super) fn index(&self) -> usize {
        self.index
    }

    #[inline]
    pub(crate) fn tep(&self) -> *mut tep_handle {
        // SAFETY: the C struct lives as long as `self`.
        unsafe { (*self.as_ptr()).tep }
    }

    /// Its `TEP_EVENT_FL_*` bits.
    #[inline]
    pub(super) fn flags(&self) -> c_int {
        // SAFETY: the C struct lives as long as `self`.
        unsafe { (*self.as_ptr()).flags }
    }

    #[inline]
    pub(super) fn handler(&self) -> Handler {
        // SAFETY: the C struct lives as long as `self`.
        unsafe { Handler { function: (*self.as_ptr()).handler, context: (*self.as_ptr()).context } }
    }

    /// The name in its C struct.
    pub(super) fn c_name(&self) -> &[u8] {
        // SAFETY: the C struct lives as long as `self`, and its name is NULL or a string.
        unsafe { CText::owned_by((*self.as_ptr()).name, self) }.map_or(b"", CText::bytes)
    }

    /// The address of the C struct of `format.fields[position]`.
    #[inline]
    pub(super) fn field(&self, position: usize) -> *mut tep_format_field {
        self.fields.wrapping_add(position)
    }

    /// The C struct of `format.fields[position]`.
    #[inline]
    pub(super) fn c_field(&self, position: usize) -> Option<CField<'_>> {
        if position >= self.format.fields.len() {
            return None;
        }
        // SAFETY: the array has a struct for each field, and lives as long as `self`.
        unsafe { CField::new(self.field(position), self) }
    }

    /// The position of a C struct in `format.fields`, if it is one of this event's.
    pub(super) fn position(&self, field: CField<'_>) -> Option<usize> {
        let distance = field.as_ptr().addr().checked_sub(self.fields.addr())?;
        Some(distance / size_of::<tep_format_field>()).filter(|&at| at < self.format.fields.len())
    }

    /// The first field called `name`.
    #[inline]
    pub(crate) fn find_field(&self, name: CText<'_>, scope: Scope) -> Option<CField<'_>> {
        self.find_indexed_field(name, scope).or_else(|| self.find_later_field(name, scope))
    }

    /// The same among the first fields, which in nearly every event are all.
    #[inline]
    fn find_indexed_field(&self, name: CText<'_>, scope: Scope) -> Option<CField<'_>> {
        // SAFETY: each candidate has a field and a C struct, which lives as `self` does. A field's name
        // has no NUL.
        self.field_index.candidates(name, scope).find_map(|at| unsafe {
            let is_it = name.is_name(self.format.fields.get_unchecked(at).name.as_bytes());
            is_it.then(|| CField::new(self.field(at), self).unwrap_unchecked())
        })
    }

    #[cold]
    fn find_later_field(&self, name: CText<'_>, scope: Scope) -> Option<CField<'_>> {
        let (common, all) = (self.format.common_count, self.format.fields.len());
        let (start, end) = match scope {
            Scope::Common => (0, common),
            Scope::Own => (common, all),
            Scope::Any => (0, all),
        };
        let is_it = |at: &usize| self.format.fields[*at].name.as_bytes() == name.bytes();
        self.c_field((start.max(INDEXED)..end).find(is_it)?)
    }
}

impl Drop for Event {
    /// Frees the aliases that the caller stored. The table drops its events before its arena.
    fn drop(&mut self) {
        for field in (0..self.format.fields.len()).map(|position| self.field(position)) {
            // SAFETY: `field` is in the arena, and an alias that is not the name is NULL or from
            // the caller's `malloc`.
            unsafe {
                if (*field).alias != (*field).name {
                    libc::free((*field).alias.cast());
                }
            }
        }
    }
}
