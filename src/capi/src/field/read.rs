//! The exports that read the value of a field.

use std::ffi::{c_char, c_int, c_ulonglong, c_void};
use std::ptr::null_mut;

use tep_core::{ByteOrder, Sink};

use super::{Scope, find, layout_of};
use crate::ffi::{c_bytes, c_slice, guard, record_data, store};
use crate::handle::tep_handle;
use crate::seq::Seq;
use crate::types::{tep_event, tep_format_field, tep_record, trace_seq};

/// The byte order of the trace that an event is from; this machine's for a field that has no event.
///
/// # Safety
/// `event` is NULL or in a live handle.
#[inline(always)]
pub(super) unsafe fn order_of(event: *mut tep_event) -> ByteOrder {
    // SAFETY: the caller's promise.
    let handle = (!event.is_null()).then(|| unsafe { tep_handle::get((*event).tep) });
    handle.flatten().map_or(ByteOrder::HOST, tep_handle::order)
}

/// Writes `name` between two texts, if the caller asked for errors. Always `None`.
///
/// # Safety
/// `s` is a sequence, and `name` is a string. Either may be NULL.
#[cold]
pub(super) unsafe fn complain<T>(
    s: *mut trace_seq,
    err: c_int,
    (before, after): (&str, &str),
    name: *const c_char,
) -> Option<T> {
    if err != 0 {
        // SAFETY: the caller's promise.
        unsafe {
            let text = [before.as_bytes(), c_bytes(name).unwrap_or(b"(null)"), after.as_bytes()];
            Seq::write(s, |out| out.put(&text.concat()));
        }
    }
    None
}

const NOT_FOUND: (&str, &str) = ("<CANT FIND FIELD ", ">");
const UNREADABLE: (&str, &str) = (" ", "=INVALID");

/// Returns the number of `size` bytes at `ptr`, in the byte order of the trace. The result is 0 if
/// `size` is not 1, 2, 4 or 8. `ptr` need not be aligned.
///
/// # Safety
/// `tep` is NULL or a live handle. `ptr` is NULL or has `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_read_number(
    tep: *mut tep_handle,
    ptr: *const c_void,
    size: c_int,
) -> c_ulonglong {
    guard(0, || {
        // SAFETY: the caller's promise.
        let (handle, bytes) = unsafe { (tep_handle::get(tep), c_slice(ptr, size)) };
        handle.map_or(ByteOrder::HOST, tep_handle::order).read(bytes, 0, bytes.len())
    })
}

/// Stores in `*value` the number that `field` holds in the record `data`, extended with zeros.
///
/// Returns 0, or -1 if `field` is NULL or its size is not 1, 2, 4 or 8. This call is not told the
/// record's length; `tep_get_field_val` is, and checks it.
///
/// # Safety
/// `field` is NULL or valid, `data` is NULL or holds that field, and `value` is NULL or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_read_number_field(
    field: *mut tep_format_field,
    data: *const c_void,
    value: *mut c_ulonglong,
) -> c_int {
    if field.is_null() || data.is_null() {
        return -1;
    }
    // SAFETY: the caller's promise.
    guard(-1, || unsafe {
        let bytes = c_slice(data.byte_add(usize::try_from((*field).offset).ok()?), (*field).size);
        store(value, order_of((*field).event).read(bytes, 0, bytes.len())?);
        Some(0)
    })
}

/// # Safety
/// As for `tep_get_field_val`; `field` is valid.
#[inline(always)]
unsafe fn read_value(
    s: *mut trace_seq,
    field: Option<*mut tep_format_field>,
    name: *const c_char,
    record: *mut tep_record,
    val: *mut c_ulonglong,
    err: c_int,
) -> Option<c_int> {
    // SAFETY: the caller's promise.
    unsafe {
        let Some(field) = field else { return complain(s, err, NOT_FOUND, name) };
        let value = layout_of(field).unsigned(record_data(record)?, order_of((*field).event));
        store(val, value.or_else(|| complain(s, err, UNREADABLE, name))?);
    }
    Some(0)
}

/// Does what `tep_get_field_val` does, for a field that the caller has found. No header declares it.
///
/// # Safety
/// As for `tep_get_field_val`; `field` is NULL or valid.
#[unsafe(no_mangle)]
unsafe extern "C" fn get_field_val(
    s: *mut trace_seq,
    field: *mut tep_format_field,
    name: *const c_char,
    record: *mut tep_record,
    val: *mut c_ulonglong,
    err: c_int,
) -> c_int {
    // SAFETY: the caller's promise.
    guard(-1, || unsafe {
        read_value(s, (!field.is_null()).then_some(field), name, record, val, err)
    })
}

/// Returns the address of the data of the field `name` in a record, and stores its length in `*len`.
///
/// For a dynamic field these are of the data that it locates. A last field of size 0, such as a
/// trace marker's `buf`, runs to the end of the record. Common fields are not searched.
///
/// Returns NULL if there is no such field or it is not wholly inside the record; if `err` is not 0,
/// a message is then appended to `s`.
///
/// # Safety
/// `event` is in a live handle, `name` is a string, `record` is a valid record, `s` is a sequence,
/// and `len` is writable. Each may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_field_raw(
    s: *mut trace_seq,
    event: *mut tep_event,
    name: *const c_char,
    record: *mut tep_record,
    len: *mut c_int,
    err: c_int,
) -> *mut c_void {
    if event.is_null() {
        return null_mut();
    }
    // SAFETY: the caller's promise.
    guard(null_mut(), || unsafe {
        let field = find(event, name, Scope::Own).or_else(|| complain(s, err, NOT_FOUND, name))?;
        let bytes = layout_of(field).bytes(record_data(record)?, order_of(event));
        let bytes = bytes.or_else(|| complain(s, err, UNREADABLE, name))?;
        store(len, bytes.len() as c_int);
        Some(bytes.as_ptr().cast_mut().cast())
    })
}

/// Stores in `*val` the number that the field `name` holds in a record, extended with zeros.
/// Common fields are not searched.
///
/// Returns 0, or -1 if there is no such field, it is outside the record, or its size is not 1, 2, 4
/// or 8; if `err` is not 0, a message is then appended to `s`.
///
/// # Safety
/// `event` is in a live handle, `name` is a string, `record` is a valid record, `s` is a sequence,
/// and `val` is writable. Each may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_field_val(
    s: *mut trace_seq,
    event: *mut tep_event,
    name: *const c_char,
    record: *mut tep_record,
    val: *mut c_ulonglong,
    err: c_int,
) -> c_int {
    if event.is_null() {
        return -1;
    }
    // SAFETY: the caller's promise.
    guard(-1, || unsafe { read_value(s, find(event, name, Scope::Own), name, record, val, err) })
}

/// Stores in `*val` the number that the field `name` holds in a record, extended with zeros.
/// Only the common fields are searched.
///
/// Returns 0, or -1 if there is no such field, it is outside the record, or its size is not 1, 2, 4
/// or 8; if `err` is not 0, a message is then appended to `s`.
///
/// # Safety
/// `event` is in a live handle, `name` is a string, `record` is a valid record, `s` is a sequence,
/// and `val` is writable. Each may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_common_field_val(
    s: *mut trace_seq,
    event: *mut tep_event,
    name: *const c_char,
    record: *mut tep_record,
    val: *mut c_ulonglong,
    err: c_int,
) -> c_int {
    if event.is_null() {
        return -1;
    }
    // SAFETY: the caller's promise.
    guard(-1, || unsafe { read_value(s, find(event, name, Scope::Common), name, record, val, err) })
}

/// Stores in `*val` the number that the field `name` holds in a record, extended with zeros.
/// The common fields are searched first.
///
/// Returns 0, or -1 if there is no such field, it is outside the record, or its size is not 1, 2, 4
/// or 8; if `err` is not 0, a message is then appended to `s`.
///
/// # Safety
/// `event` is in a live handle, `name` is a string, `record` is a valid record, `s` is a sequence,
/// and `val` is writable. Each may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_any_field_val(
    s: *mut trace_seq,
    event: *mut tep_event,
    name: *const c_char,
    record: *mut tep_record,
    val: *mut c_ulonglong,
    err: c_int,
) -> c_int {
    if event.is_null() {
        return -1;
    }
    // SAFETY: the caller's promise.
    guard(-1, || unsafe { read_value(s, find(event, name, Scope::Any), name, record, val, err) })
}
