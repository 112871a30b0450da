//! The exports that find and list events, and read the common fields of a record.

use std::ffi::{c_char, c_int};
use std::ptr::null_mut;
use std::sync::PoisonError;
use std::sync::atomic::Ordering;

use tep_core::ByteOrder;
use tep_core::format::CommonFields;

use super::format_of;
use crate::ffi::{c_bytes, guard, malloc_list, record_data};
use crate::handle::tep_handle;
use crate::types::tep_event_sort_type::*;
use crate::types::{tep_event, tep_event_sort_type_int, tep_record};

/// Runs a lookup, and remembers its result for `tep_find_event_by_name`.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[inline(always)]
unsafe fn look_up(
    tep: *mut tep_handle,
    find: impl FnOnce(&tep_handle) -> Option<*mut tep_event>,
) -> *mut tep_event {
    guard(null_mut(), || {
        // SAFETY: the caller's promise.
        let handle = unsafe { tep_handle::get(tep)? };
        find(handle).inspect(|&event| handle.events.last_found.store(event, Ordering::Relaxed))
    })
}

/// Returns the event with this id, or NULL.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_find_event(tep: *mut tep_handle, id: c_int) -> *mut tep_event {
    // SAFETY: the caller's promise.
    unsafe { look_up(tep, |handle| handle.events.by_id(id)) }
}

/// Returns the event `name` of the system `sys`, or NULL. If `sys` is NULL and several systems have
/// the name, the result is the event that was looked up last, or else the one with the lowest id.
///
/// # Safety
/// `tep` is a live handle, and `sys` and `name` are strings. Each may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_find_event_by_name(
    tep: *mut tep_handle,
    sys: *const c_char,
    name: *const c_char,
) -> *mut tep_event {
    // SAFETY: the caller's promise.
    unsafe { look_up(tep, |handle| handle.events.by_name(c_bytes(sys), c_bytes(name)?)) }
}

/// Returns the event that a record belongs to, or NULL if it is unknown or the record is too short.
///
/// # Safety
/// `tep` is a live handle, and `record` is a valid record. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_find_event_by_record(
    tep: *mut tep_handle,
    record: *mut tep_record,
) -> *mut tep_event {
    // SAFETY: the caller's promise.
    unsafe { look_up(tep, |handle| handle.events.by_record(record_data(record)?, handle.order())) }
}

/// Returns whether a record belongs to `event`.
///
/// # Safety
/// `record` is a valid record, and `event` is in a live handle. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_record_is_event(
    record: *mut tep_record,
    event: *mut tep_event,
) -> bool {
    // SAFETY: the caller's promise.
    !event.is_null() && unsafe { tep_data_type((*event).tep, record) == (*event).id }
}

/// Returns the number of events in a handle.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_events_count(tep: *mut tep_handle) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { tep_handle::get(tep) }.map_or(0, |handle| handle.events.len() as c_int)
}

/// Returns the event at `index` in the order of ids, or NULL if there are not that many.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_event(tep: *mut tep_handle, index: c_int) -> *mut tep_event {
    guard(null_mut(), || {
        // SAFETY: the caller's promise.
        unsafe { tep_handle::get(tep)? }.events.in_id_order().get(index as usize).copied()
    })
}

/// Returns the event with the lowest id, or NULL if there is none.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_first_event(tep: *mut tep_handle) -> *mut tep_event {
    // SAFETY: the caller's promise.
    unsafe { tep_get_event(tep, 0) }
}

fn sorted(handle: &tep_handle, sort_type: c_int) -> Vec<*mut tep_event> {
    let mut events = handle.events.in_id_order().to_vec();
    // SAFETY: the events are in this handle.
    let names = |event| unsafe { (&format_of(event).system, &format_of(event).name) };
    if sort_type == TEP_EVENT_SORT_SYSTEM as c_int {
        events.sort_by_cached_key(|&event| names(event));
    } else if sort_type == TEP_EVENT_SORT_NAME as c_int {
        events.sort_by_cached_key(|&event| (names(event).1, names(event).0));
    }
    events
}

/// Returns all events as a NULL-ended array in the order `sort_type`, a `tep_event_sort_type`.
///
/// The handle owns the array. The next call sorts it again in place, or returns a new one if events
/// were added; the old one then stays readable. Threads should use `tep_list_events_copy`.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_list_events(
    tep: *mut tep_handle,
    sort_type: tep_event_sort_type_int,
) -> *mut *mut tep_event {
    guard(null_mut(), || {
        // SAFETY: the caller's promise.
        let handle = unsafe { tep_handle::get(tep)? };
        let mut events = sorted(handle, sort_type);
        events.push(null_mut());
        let mut lists = handle.events.lists.lock().unwrap_or_else(PoisonError::into_inner);
        match lists.last_mut() {
            Some(list) if *list == events => {}
            Some(list) if list.len() == events.len() => list.copy_from_slice(&events),
            _ => lists.push(events),
        }
        Some(lists.last_mut()?.as_mut_ptr())
    })
}

/// Returns all events as `tep_list_events` does, in an array that the caller releases with `free`.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_list_events_copy(
    tep: *mut tep_handle,
    sort_type: tep_event_sort_type_int,
) -> *mut *mut tep_event {
    // SAFETY: the caller's promise.
    guard(null_mut(), || Some(malloc_list(&sorted(unsafe { tep_handle::get(tep)? }, sort_type))))
}

/// # Safety
/// `tep` is a live handle, and `record` is a valid record. Either may be NULL.
#[inline(always)]
unsafe fn common_value(
    tep: *mut tep_handle,
    record: *mut tep_record,
    read: impl FnOnce(&CommonFields, &[u8], ByteOrder) -> Option<c_int>,
) -> c_int {
    guard(-1, || {
        // SAFETY: the caller's promise.
        let (handle, data) = unsafe { (tep_handle::get(tep)?, record_data(record)?) };
        read(&handle.events.common, data, handle.order())
    })
}

/// Returns the id of a record's event.
///
/// The result is -1 if no event has been parsed, or if the record is too short.
///
/// # Safety
/// `tep` is a live handle, and `rec` is a valid record. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_data_type(tep: *mut tep_handle, rec: *mut tep_record) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { common_value(tep, rec, CommonFields::read_event_id) }
}

/// Returns the pid of the task that was running when a record was made.
///
/// The result is -1 if no event has been parsed, or if the record is too short.
///
/// # Safety
/// `tep` is a live handle, and `rec` is a valid record. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_data_pid(tep: *mut tep_handle, rec: *mut tep_record) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { common_value(tep, rec, CommonFields::read_pid) }
}

/// Returns the `common_preempt_count` of a record.
///
/// The result is -1 if no event has been parsed, or if the record is too short.
///
/// # Safety
/// `tep` is a live handle, and `rec` is a valid record. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_data_preempt_count(
    tep: *mut tep_handle,
    rec: *mut tep_record,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        common_value(tep, rec, |common, data, order| {
            Some(common.preempt_count.unsigned(data, order)? as c_int)
        })
    }
}

/// Returns the `trace_flag_type` bits of a record.
///
/// The result is -1 if no event has been parsed, or if the record is too short.
///
/// # Safety
/// `tep` is a live handle, and `rec` is a valid record. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_data_flags(tep: *mut tep_handle, rec: *mut tep_record) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        common_value(tep, rec, |common, data, order| {
            Some(common.flags.unsigned(data, order)? as c_int)
        })
    }
}
