//! Making filters, and matching records against them.

use std::ffi::{c_char, c_int};
use std::ptr::null_mut;

use tep_ctypes::tep_errno::{self, *};
use tep_ctypes::{tep_errno_int, tep_event_filter, tep_handle, tep_record};

use super::error::tep_strerror;
use super::handle::tep_ref;
use crate::ffi::{Call, Record, c_bytes, copy_truncated, guard, malloc_string};
use crate::state::filter::{Filter, match_record};
use crate::state::{error, handle};

/// Creates a filter with no rules, for the events of `tep`. It holds a reference to the handle.
///
/// Returns the filter, which `tep_filter_free` releases, or NULL on failure.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_filter_alloc(tep: *mut tep_handle) -> *mut tep_event_filter {
    // SAFETY: `tep` is NULL or a live handle.
    guard(null_mut(), |_| Call::hand_over(|| Filter::new(tep)).inspect(|_| unsafe { tep_ref(tep) }))
}

/// Frees a filter, and drops its reference to its handle.
///
/// # Safety
/// `filter` is NULL or a live filter that no other thread uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_filter_free(filter: *mut tep_event_filter) {
    // SAFETY: `filter` is NULL or a live filter, which owns a reference to its handle.
    guard((), |call| unsafe {
        let tep = call.take(filter)?.tep();
        handle::release(call, tep);
        Some(())
    });
}

/// Removes every rule of a filter.
///
/// # Safety
/// `filter` is NULL or a live filter that no other thread uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_filter_reset(filter: *mut tep_event_filter) {
    // SAFETY: `filter` is NULL or a filter that no other thread uses.
    guard((), |call| unsafe { call.get_mut(filter) }.map(Filter::clear));
}

/// Gives each event that `filter_str` selects a rule, in place of any that it has.
///
/// The string is `SELECTOR[,SELECTOR...][:EXPRESSION]`, as in
/// `sched/sched_switch: prev_pid > 100 && next_comm =~ "^ssh"`. A selector is `SYSTEM/EVENT`, or one
/// name that is tried against both; each name is a basic regular expression. Without an expression
/// every record of the events passes. A test of a field that an event lacks is false.
///
/// Returns 0, or a `tep_errno` that `tep_filter_strerror` explains. The rules are then unchanged.
///
/// # Safety
/// `filter` is a live filter that no other thread uses, and `filter_str` is a string. Either may be
/// NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_filter_add_filter_str(
    filter: *mut tep_event_filter,
    filter_str: *const c_char,
) -> tep_errno {
    // SAFETY: `filter` is NULL or a filter that no other thread uses; `filter_str` NULL or a string.
    guard(TEP_ERRNO__MEM_ALLOC_FAILED, |call| unsafe {
        let Some(current) = call.get(filter) else { return Some(TEP_ERRNO__NO_FILTER) };
        let parsed = current.parse(call, c_bytes(&filter_str).unwrap_or_default());
        Some(call.get_mut(filter)?.add(parsed))
    })
}

/// Copies to `buf` what was wrong with the last string given to `tep_filter_add_filter_str`, or, if
/// nothing more is known, the text of `err`. A text that does not fit is cut.
///
/// Returns 0, or -1 if `err` is not one of the library's error numbers or what was wrong is longer
/// than `buflen`.
///
/// # Safety
/// `filter` is NULL or a live filter. `buf` has room for `buflen` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_filter_strerror(
    filter: *mut tep_event_filter,
    err: tep_errno_int,
    buf: *mut c_char,
    buflen: usize,
) -> c_int {
    // SAFETY: `filter` is NULL or a live filter, and `buf` is NULL or has room for `buflen` bytes.
    guard(-1, |call| unsafe {
        error::message(err)?;
        match call.get(filter).and_then(Filter::message) {
            Some(message) if !buf.is_null() && buflen > 0 => {
                copy_truncated(message, buf, buflen);
                (message.len() <= buflen).then_some(0)
            }
            _ => Some(tep_strerror(null_mut(), err, buf, buflen)),
        }
    })
}

/// Returns 1 if a filter has a rule for the event `event_id`, and otherwise 0.
///
/// # Safety
/// `filter` is NULL or a live filter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_event_filtered(
    filter: *mut tep_event_filter,
    event_id: c_int,
) -> c_int {
    // SAFETY: `filter` is NULL or a live filter.
    guard(0, |call| Some(unsafe { call.get(filter)? }.covers(event_id).into()))
}

/// Removes the rule of a filter for the event `event_id`.
///
/// Returns 1, or 0 if there was none.
///
/// # Safety
/// `filter` is NULL or a live filter that no other thread uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_filter_remove_event(
    filter: *mut tep_event_filter,
    event_id: c_int,
) -> c_int {
    // SAFETY: `filter` is NULL or a filter that no other thread uses.
    guard(0, |call| Some(unsafe { call.get_mut(filter)? }.remove(event_id).into()))
}

/// Tests a record against the rule for its event. Any number of threads may do so on one filter.
///
/// Returns `TEP_ERRNO__FILTER_MATCH` if it passes, `TEP_ERRNO__FILTER_MISS` if it does not,
/// `TEP_ERRNO__FILTER_NOT_FOUND` if its event has no rule, and `TEP_ERRNO__NO_FILTER` if the filter
/// has no rules at all. Returns `TEP_ERRNO__NOT_A_NUMBER` if it does not pass and a test had no
/// answer: a field is outside the record or is not a number, or a divisor is 0. Returns
/// `TEP_ERRNO__MEM_ALLOC_FAILED` if memory ran out.
///
/// # Safety
/// `filter` is a live filter, and `record` is a valid record. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_filter_match(
    filter: *mut tep_event_filter,
    record: *mut tep_record,
) -> tep_errno {
    // SAFETY: `filter` is NULL or a live filter, and `record` is NULL or a valid record.
    guard(TEP_ERRNO__FILTER_NOT_FOUND, |call| unsafe {
        match_record(call, filter, Record::new(&record))
    })
}

/// Returns the rule of a filter for the event `event_id`, as an expression that parses to the same
/// rule again.
///
/// The caller releases the string with `free`. It is NULL if there is no such rule, or no memory.
///
/// # Safety
/// `filter` is NULL or a live filter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_filter_make_string(
    filter: *mut tep_event_filter,
    event_id: c_int,
) -> *mut c_char {
    // SAFETY: `filter` is NULL or a live filter.
    guard(null_mut(), |call| Some(malloc_string(&[&unsafe { call.get(filter)? }.text(event_id)?])))
}

/// Replaces the rules of `dest` with those of `source`. The two may belong to different handles:
/// events are found by system and name, and fields by name.
///
/// Returns 0, or -1 if a rule could not be copied. The other rules are copied even so. If
/// memory runs out it returns -1, and `dest` is unchanged.
///
/// # Safety
/// Each is NULL or a live filter. No other thread uses `dest`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_filter_copy(
    dest: *mut tep_event_filter,
    source: *mut tep_event_filter,
) -> c_int {
    // SAFETY: `dest` and `source` are each NULL or a live filter, and no other thread uses `dest`.
    guard(-1, |call| unsafe {
        let (rules, complete) = call.get(dest)?.translate(call, call.get(source)?).ok()?;
        call.get_mut(dest)?.replace(rules).ok()?;
        complete.then_some(0)
    })
}

/// Returns 1 if two filters have rules for the same event ids, and each has the same text in both.
/// Otherwise returns 0.
///
/// # Safety
/// Each is NULL or a live filter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_filter_compare(
    filter1: *mut tep_event_filter,
    filter2: *mut tep_event_filter,
) -> c_int {
    // SAFETY: `filter1` and `filter2` are each NULL or a live filter.
    guard(0, |call| unsafe { call.get(filter1)?.is_same(call.get(filter2)?) }.ok().map(c_int::from))
}
