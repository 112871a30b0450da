//! Turning a `format` file into an event.

use std::ffi::{c_char, c_ulong};
use std::ptr::null_mut;

use tep_ctypes::tep_errno::{self, *};
use tep_ctypes::{tep_event, tep_handle};

use crate::ffi::{c_bytes, c_slice, guard, store};
use crate::state::handle::HandleRef;

/// Parses the text of an event's `format` file, and adds the event to the handle under the system
/// `sys`. The text is copied. Ids and names may repeat. A different format takes over an id,
/// as when the kernel gives a removed probe's id to the next one.
///
/// Returns 0, also when only the print format is bad: the event then has `TEP_EVENT_FL_FAILED` and
/// prints its raw fields. Otherwise it adds nothing and returns `TEP_ERRNO__MEM_ALLOC_FAILED` for a
/// bad name or if memory ran out, `TEP_ERRNO__READ_ID_FAILED` or `TEP_ERRNO__READ_FORMAT_FAILED`.
///
/// # Safety
/// `tep` is a live handle that no other thread uses, `buf` has `size` bytes, and `sys` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_parse_event(
    tep: *mut tep_handle,
    buf: *const c_char,
    size: c_ulong,
    sys: *const c_char,
) -> tep_errno {
    // SAFETY: the arguments meet the same conditions there, and no event is asked for.
    unsafe { tep_parse_format(tep, null_mut(), buf, size, sys) }
}

/// Does what `tep_parse_event` does, and stores the new event in `*eventp`, or NULL on failure.
///
/// # Safety
/// As for `tep_parse_event`; `eventp` is NULL or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_parse_format(
    tep: *mut tep_handle,
    eventp: *mut *mut tep_event,
    buf: *const c_char,
    size: c_ulong,
    sys: *const c_char,
) -> tep_errno {
    // SAFETY: `tep` is NULL or a handle that no other thread uses, `eventp` is NULL or writable,
    // `buf` has `size` bytes, and `sys` is NULL or a string.
    guard(TEP_ERRNO__PARSE_EVENT_FAILED, |call| unsafe {
        store(eventp, null_mut());
        let parsed = HandleRef::new(call, tep)?.parse_event(c_bytes(&sys)?, c_slice(&buf, size));
        Some(parsed.map(|event| store(eventp, event)).err().unwrap_or(TEP_ERRNO__SUCCESS))
    })
}
