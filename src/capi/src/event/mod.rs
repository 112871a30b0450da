//! Events: the C struct of each, with what the library keeps behind it.

mod arena;
mod arguments;
mod handlers;
mod lookup;
mod parse;
mod table;

use std::ptr::NonNull;

pub(crate) use handlers::PendingHandlers;
pub(crate) use table::EventTable;
use tep_core::format::EventFormat;
use tep_core::sink::ShortText;

use crate::field::FieldIndex;
use crate::print::ProgramSlot;
use crate::types::{tep_event, tep_event_flag, tep_format_field};

/// What the library keeps about an event. Its members are private.
pub struct tep_print_parse {
    pub(crate) format: EventFormat,
    /// The C struct of each of `format.fields`, in one array.
    fields: *mut tep_format_field,
    pub(crate) index: FieldIndex,
    pub(crate) short_name: Option<ShortText>,
    pub(crate) program: ProgramSlot,
}

impl tep_print_parse {
    /// What lies behind an event; `None` for NULL and for a struct that the library did not make.
    ///
    /// # Safety
    /// `event` is NULL or valid, and its handle outlives `'a`.
    #[inline(always)]
    pub(crate) unsafe fn of<'a>(event: *const tep_event) -> Option<&'a Self> {
        // SAFETY: the caller's promise.
        (!event.is_null()).then(|| unsafe { (*event).print_fmt.print_cache.as_ref() })?
    }

    /// The C struct of `format.fields[index]`.
    #[inline(always)]
    pub(crate) fn field(&self, index: usize) -> *mut tep_format_field {
        self.fields.wrapping_add(index)
    }

    /// The position of a C struct in `format.fields`, if it is one of this event's.
    pub(crate) fn position(&self, field: *const tep_format_field) -> Option<usize> {
        let index = field.addr().checked_sub(self.fields.addr())? / size_of::<tep_format_field>();
        (index < self.format.fields.len()).then_some(index)
    }
}

/// The parsed format of an event that the library made.
///
/// # Safety
/// `event` is in a handle that outlives `'a`.
pub(crate) unsafe fn format_of<'a>(event: *const tep_event) -> &'a EventFormat {
    // SAFETY: the caller's promise.
    unsafe { &(*(*event).print_fmt.print_cache).format }
}

impl tep_event_flag {
    #[inline(always)]
    pub(crate) fn is_in(self, flags: std::ffi::c_int) -> bool {
        flags as u32 & self as u32 != 0
    }
}

/// Owns an event. The C structs lie in the table's arena; this frees what hangs from them.
struct Event {
    public: NonNull<tep_event>,
    private: NonNull<tep_print_parse>,
}

impl Event {
    fn pointer(&self) -> *mut tep_event {
        self.public.as_ptr()
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the private part came from a `Box`, the arena still lives, and an alias that is
        // not the name is NULL or from the caller's `malloc`.
        unsafe {
            let private = Box::from_raw(self.private.as_ptr());
            for field in (0..private.format.fields.len()).map(|index| private.field(index)) {
                if (*field).alias != (*field).name {
                    libc::free((*field).alias.cast());
                }
            }
        }
    }
}
