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
use crate::ffi::guard;
use crate::types::{tep_event, tep_format_field};

/// The flags of a field. Raw printing clears one while other threads read them.
///
/// # Safety
/// `*field` points to a valid field for as long as it is borrowed.
#[inline]
unsafe fn shared_flags(field: &*mut tep_format_field) -> &AtomicUsize {
    const { assert!(size_of::<c_ulong>() == size_of::<usize>()) };
    // SAFETY: `*field` is valid during the borrow, and `flags` has the layout of a `usize`.
    unsafe { AtomicUsize::from_ptr((&raw mut (**field).flags).cast()) }
}

/// Where a field lies according to its C struct, which the caller may have changed.
///
/// # Safety
/// `field` points to a valid field.
#[inline(always)]
pub(crate) unsafe fn layout_of(field: *mut tep_format_field) -> Layout {
    // SAFETY: `field` is valid until this returns.
    unsafe {
        Layout {
            offset: (*field).offset as u32,
            size: (*field).size as u32,
            flags: FieldFlags(shared_flags(&field).load(Ordering::Relaxed) as u32),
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
    // SAFETY: `event` is NULL or in a handle that lives until this returns.
    let private = unsafe { tep_print_parse::of(event) }.filter(|_| !name.is_null())?;
    let format = &private.format;
    let range = match scope {
        Scope::Common => 0..format.common_count,
        Scope::Own => format.common_count..format.fields.len(),
        Scope::Any => 0..format.fields.len(),
    };
    // SAFETY: `range` is within the event's indexed fields, and `name` is a string, not NULL.
    unsafe { private.index.find(private.field(0), range, name) }
}

/// The list as a NULL-ended array from `malloc`; NULL if memory ran out.
///
/// # Safety
/// `first` is NULL or starts a valid list.
unsafe fn list(first: *mut tep_format_field) -> *mut *mut tep_format_field {
    let some = |field: *mut tep_format_field| (!field.is_null()).then_some(field);
    // SAFETY: `field` is a member of the list at `first`, whose links are NULL or valid.
    let fields = || std::iter::successors(some(first), |&field| some(unsafe { (*field).next }));
    let count = fields().count();
    // SAFETY: unless it is NULL, `array` has room for `count` pointers and the NULL after them.
    unsafe {
        let array = libc::calloc(count + 1, size_of_val(&first)).cast::<*mut tep_format_field>();
        if !array.is_null() {
            fields().zip(0..count).for_each(|(field, index)| array.add(index).write(field));
        }
        array
    }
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
    // SAFETY: `event` is NULL or in a live handle, and `name` is NULL or a string.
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
    // SAFETY: `event` is NULL or in a live handle, and `name` is NULL or a string.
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
    // SAFETY: `event` is NULL or in a live handle, so its list of fields is valid.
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
    // SAFETY: `event` is NULL or in a live handle, so its list of fields is valid.
    guard(null_mut(), || unsafe { Some(list(event.as_ref()?.format.fields)) })
}
