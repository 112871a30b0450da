//! Finding and listing events, and reading the common fields of a record.

use std::ffi::{c_char, c_int};
use std::ptr::null_mut;

use tep_ctypes::{tep_event, tep_event_sort_type_int, tep_handle, tep_record};

use crate::ffi::{Record, c_bytes, guard};
use crate::state::event::Event;

/// Returns the event with this id, or NULL.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_find_event(tep: *mut tep_handle, id: c_int) -> *mut tep_event {
    // SAFETY: `tep` is NULL or a live handle.
    guard(null_mut(), |call| unsafe { call.get(tep)? }.events.look_up_id(id).map(Event::as_ptr))
}

/// Returns the event `name` of the system `sys`, or NULL. If `sys` is NULL and several systems have
/// the name, the result is the event that was looked up last, or else the one with the lowest id.
/// If several events have its id, records with that id are from then on taken to be its own.
///
/// # Safety
/// `tep` is a live handle, and `sys` and `name` are strings. Each may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_find_event_by_name(
    tep: *mut tep_handle,
    sys: *const c_char,
    name: *const c_char,
) -> *mut tep_event {
    // SAFETY: `tep` is NULL or a live handle, and `sys` and `name` are NULL or strings.
    guard(null_mut(), |call| unsafe {
        call.get(tep)?.events.look_up_name(c_bytes(&sys), c_bytes(&name)?).map(Event::as_ptr)
    })
}

/// Returns the event that a record belongs to, or NULL if it is unknown or the size is negative.
///
/// # Safety
/// `tep` is a live handle, and `record` is a valid record. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_find_event_by_record(
    tep: *mut tep_handle,
    record: *mut tep_record,
) -> *mut tep_event {
    // SAFETY: `tep` is NULL or a live handle, and `record` is NULL or a valid record.
    guard(null_mut(), |call| unsafe {
        call.get(tep)?.look_up_event(Record::new(&record)?).map(Event::as_ptr)
    })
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
    // SAFETY: `event` is not NULL, so it is in a live handle; `record` is NULL or a valid record.
    !event.is_null() && unsafe { tep_data_type((*event).tep, record) == (*event).id }
}

/// Returns the number of events in a handle.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_events_count(tep: *mut tep_handle) -> c_int {
    // SAFETY: `tep` is NULL or a live handle.
    guard(0, |call| Some(unsafe { call.get(tep)? }.events.len() as c_int))
}

/// Returns the event at `index` in the order of ids, or NULL if there are not that many.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_event(tep: *mut tep_handle, index: c_int) -> *mut tep_event {
    guard(null_mut(), |call| {
        // SAFETY: `tep` is NULL or a live handle.
        unsafe { call.get(tep)? }.events.nth_by_id(index as usize).map(Event::as_ptr)
    })
}

/// Returns the event with the lowest id, or NULL if there is none.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_first_event(tep: *mut tep_handle) -> *mut tep_event {
    // SAFETY: `tep` is NULL or a live handle.
    unsafe { tep_get_event(tep, 0) }
}

/// Returns all events as a NULL-ended array in the order `sort_type`, a `tep_event_sort_type`.
///
/// The handle owns the array. The next call fills it again, or returns a new one if it has become
/// too small; the old one then stays readable. Threads should use `tep_list_events_copy`. The result
/// is NULL if memory ran out.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_list_events(
    tep: *mut tep_handle,
    sort_type: tep_event_sort_type_int,
) -> *mut *mut tep_event {
    // SAFETY: `tep` is NULL or a live handle.
    guard(null_mut(), |call| unsafe { call.get(tep)? }.events.lend_list(call, sort_type).ok())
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
    // SAFETY: `tep` is NULL or a live handle.
    guard(null_mut(), |call| Some(unsafe { call.get(tep)? }.events.copy_list(sort_type)))
}

/// Returns the id of a record's event.
///
/// The result is -1 if no event has been parsed.
///
/// # Safety
/// `tep` is a live handle, and `rec` is a valid record. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_data_type(tep: *mut tep_handle, rec: *mut tep_record) -> c_int {
    // SAFETY: `tep` is NULL or a live handle, and `rec` is NULL or a valid record.
    guard(-1, |call| unsafe { call.get(tep)?.event_id(Record::new(&rec)?) })
}

/// Returns the pid of the task that was running when a record was made.
///
/// The result is -1 if no event has been parsed.
///
/// # Safety
/// `tep` is a live handle, and `rec` is a valid record. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_data_pid(tep: *mut tep_handle, rec: *mut tep_record) -> c_int {
    // SAFETY: `tep` is NULL or a live handle, and `rec` is NULL or a valid record.
    guard(-1, |call| unsafe {
        call.get(tep)?.common_value(Record::new(&rec)?, |common| &common.pid)
    })
}

/// Returns the `common_preempt_count` of a record.
///
/// The result is -1 if no event has been parsed.
///
/// # Safety
/// `tep` is a live handle, and `rec` is a valid record. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_data_preempt_count(
    tep: *mut tep_handle,
    rec: *mut tep_record,
) -> c_int {
    // SAFETY: `tep` is NULL or a live handle, and `rec` is NULL or a valid record.
    guard(-1, |call| unsafe {
        call.get(tep)?.common_value(Record::new(&rec)?, |common| &common.preempt_count)
    })
}

/// Returns the `trace_flag_type` bits of a record.
///
/// The result is -1 if no event has been parsed.
///
/// # Safety
/// `tep` is a live handle, and `rec` is a valid record. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_data_flags(tep: *mut tep_handle, rec: *mut tep_record) -> c_int {
    // SAFETY: `tep` is NULL or a live handle, and `rec` is NULL or a valid record.
    guard(-1, |call| unsafe {
        call.get(tep)?.common_value(Record::new(&rec)?, |common| &common.flags)
    })
}
