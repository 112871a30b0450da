//! Finding and listing the fields of an event.

mod print;
mod read;

use std::ffi::{c_char, c_int};
use std::ptr::null_mut;

use tep_ctypes::{tep_event, tep_format_field, trace_seq};

use crate::ffi::{CField, CText, Seq, c_bytes, guard, malloc_list};
use crate::state::event::{Event, Scope};
use crate::state::values::FieldError;

/// # Safety
/// `event` is in a live handle, and `name` is a string. Either may be NULL.
#[inline]
unsafe fn find(event: &*mut tep_event, name: *const c_char, scope: Scope) -> Option<CField<'_>> {
    // SAFETY: `event` is NULL or in a live handle, and `name` is NULL or a string.
    unsafe { Event::from_c(event)?.find_field(CText::new(&name)?, scope) }
}

/// Appends the message for `error` to `s`, if `err` asks for it. Always `None`.
///
/// # Safety
/// `s` is a sequence, and `name` is a string. Either may be NULL.
#[cold]
unsafe fn complain<T>(
    s: *mut trace_seq,
    err: c_int,
    error: FieldError,
    name: *const c_char,
) -> Option<T> {
    if err != 0 {
        // SAFETY: `s` is NULL or a sequence, and `name` is NULL or a string.
        unsafe { Seq::write(&s, |out| error.print(c_bytes(&name), out)) };
    }
    None
}

/// # Safety
/// `first` is NULL or starts a list of fields.
unsafe fn list(first: *mut tep_format_field) -> *mut *mut tep_format_field {
    // SAFETY: `first` is NULL or starts a list of fields.
    let first = unsafe { CField::new(first, &first) };
    malloc_list(std::iter::successors(first, |field| field.next()).map(CField::as_ptr))
}

/// Returns the common field of an event that is called `name`, or NULL.
///
/// # Safety
/// `event` is in a live handle, and `name` is a string. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_find_common_field(
    event: *mut tep_event,
    name: *const c_char,
) -> *mut tep_format_field {
    // SAFETY: `event` is NULL or in a live handle, and `name` is NULL or a string.
    guard(null_mut(), |_| unsafe { find(&event, name, Scope::Common) }.map(CField::as_ptr))
}

/// Returns the field of an event, other than a common one, that is called `name`, or NULL.
///
/// # Safety
/// `event` is in a live handle, and `name` is a string. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_find_field(
    event: *mut tep_event,
    name: *const c_char,
) -> *mut tep_format_field {
    // SAFETY: `event` is NULL or in a live handle, and `name` is NULL or a string.
    guard(null_mut(), |_| unsafe { find(&event, name, Scope::Own) }.map(CField::as_ptr))
}

/// Returns the field of an event, common or not, that is called `name`, or NULL.
///
/// # Safety
/// `event` is in a live handle, and `name` is a string. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_find_any_field(
    event: *mut tep_event,
    name: *const c_char,
) -> *mut tep_format_field {
    // SAFETY: `event` is NULL or in a live handle, and `name` is NULL or a string.
    guard(null_mut(), |_| unsafe { find(&event, name, Scope::Any) }.map(CField::as_ptr))
}

/// Returns the common fields of an event as a NULL-ended array.
///
/// The caller releases the array, and not the fields, with `free`. It is NULL on failure.
///
/// # Safety
/// `event` is NULL or in a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_event_common_fields(
    event: *mut tep_event,
) -> *mut *mut tep_format_field {
    // SAFETY: `event` is NULL or in a live handle, so its list of fields is valid.
    guard(null_mut(), |_| unsafe { Some(list(event.as_ref()?.format.common_fields)) })
}

/// Returns the fields of an event, but for the common ones, as a NULL-ended array.
///
/// The caller releases the array, and not the fields, with `free`. It is NULL on failure.
///
/// # Safety
/// `event` is NULL or in a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_event_fields(event: *mut tep_event) -> *mut *mut tep_format_field {
    // SAFETY: `event` is NULL or in a live handle, so its list of fields is valid.
    guard(null_mut(), |_| unsafe { Some(list(event.as_ref()?.format.fields)) })
}
