//! The exports that find and list the fields of an event.

mod index;
mod print;
mod read;

use std::ffi::{c_char, c_ulong};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) use index::FieldIndex;
pub(crate) use print::print_fields;
use tep_core::format::{FieldFlags, Layout};

use crate::event::tep_print_parse;
use crate::ffi::{guard, malloc_list};
use crate::types::{tep_event, tep_format_field};

/// The flags of a field. Raw printing clears one while other threads read them.
///
/// # Safety
/// `field` is valid during `'a`.
#[inline(always)]
unsafe fn shared_flags<'a>(field: *mut tep_format_field) -> &'a AtomicUsize {
    const { assert!(size_of::<c_ulong>() == size_of::<usize>()) };
    // SAFETY: the caller's promise; the member has the size and alignment of a `usize`.
    unsafe { AtomicUsize::from_ptr((&raw mut (*field).flags).cast()) }
}

/// Where a field lies according to its C struct, which the caller may have changed.
///
/// # Safety
/// `field` is valid.
#[inline(always)]
pub(crate) unsafe fn layout_of(field: *mut tep_format_field) -> Layout {
    // SAFETY: the caller's promise.
    unsafe {
        Layout {
            offset: (*field).offset as u32,
            size: (*field).size as u32,
            flags: FieldFlags(shared_flags(field).load(Ordering::Relaxed) as u32),
            trailing: (*field).size == 0 && (*field).next.is_null(),
        }
    }
}

/// Which fields of an event a lookup sees.
#[derive(Clone, Copy)]
enum Scope {
    Common,
    Own,
    Any,
}

/// # Safety
/// `event` is in a live handle, and `name` is a string. Either may be NULL.
#[inline(always)]
unsafe fn find(
    event: *mut tep_event,
    name: *const c_char,
    scope: Scope,
) -> Option<*mut tep_format_field> {
    // SAFETY: the caller's promise.
    let private = unsafe { tep_print_parse::of(event) }.filter(|_| !name.is_null())?;
    let format = &private.format;
    let range = match scope {
        Scope::Common => 0..format.common_count,
        Scope::Own => format.common_count..format.fields.len(),
        Scope::Any => 0..format.fields.len(),
    };
    // SAFETY: the index, the fields and the range are the event's.
    unsafe { private.index.find(private.field(0), range, name) }
}

/// # Safety
/// `first` is NULL or starts a valid list.
unsafe fn list(first: *mut tep_format_field) -> *mut *mut tep_format_field {
    let some = |field: *mut tep_format_field| (!field.is_null()).then_some(field);
    // SAFETY: the caller's promise.
    let fields = std::iter::successors(some(first), |&field| some(unsafe { (*field).next }));
    malloc_list(&fields.collect::<Vec<_>>())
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
    // SAFETY: the caller's promise.
    guard(null_mut(), || unsafe { find(event, name, Scope::Common) })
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
    // SAFETY: the caller's promise.
    guard(null_mut(), || unsafe { find(event, name, Scope::Own) })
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
    // SAFETY: the caller's promise.
    guard(null_mut(), || unsafe { find(event, name, Scope::Any) })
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
    // SAFETY: the caller's promise.
    guard(null_mut(), || unsafe { Some(list(event.as_ref()?.format.common_fields)) })
}

/// Returns the fields of an event, but for the common ones, as a NULL-ended array.
///
/// The caller releases the array, and not the fields, with `free`. It is NULL on failure.
///
/// # Safety
/// `event` is NULL or in a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_event_fields(event: *mut tep_event) -> *mut *mut tep_format_field {
    // SAFETY: the caller's promise.
    guard(null_mut(), || unsafe { Some(list(event.as_ref()?.format.fields)) })
}
