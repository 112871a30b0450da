//! Reading the value of a field.

use std::ffi::{c_char, c_int, c_ulonglong, c_void};
use std::ptr::null_mut;

use tep_ctypes::{tep_event, tep_format_field, tep_handle, tep_record, trace_seq};

use super::{complain, find};
use crate::ffi::{CField, Record, c_slice, guard, store};
use crate::state::event::Scope;
use crate::state::values::FieldError::{NotFound, Unreadable};
use crate::state::values::Reader;

/// The arguments of `tep_get_field_val` and its kin, but for the field.
struct ValueRequest {
    s: *mut trace_seq,
    name: *const c_char,
    record: *mut tep_record,
    val: *mut c_ulonglong,
    err: c_int,
}

impl ValueRequest {
    /// # Safety
    /// `s` is a sequence, `name` is a string, `record` is a valid record, and `val` is writable.
    /// Each may be NULL.
    #[inline]
    unsafe fn answer<'f>(self, find: impl FnOnce() -> Option<CField<'f>>) -> c_int {
        let Self { s, name, record, val, err } = self;
        // SAFETY: `s`, `name`, `record` and `val` are each NULL or valid.
        guard(-1, |call| unsafe {
            let Some(field) = find() else { return complain(s, err, NotFound, name) };
            let value = Reader::of(call, field).number(field, Record::new(&record)?);
            store(val, value.or_else(|| complain(s, err, Unreadable, name))?);
            Some(0)
        })
    }
}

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
    guard(0, |call| {
        // SAFETY: `tep` is NULL or a live handle, and `ptr` is NULL or has `size` bytes.
        let (handle, bytes) = unsafe { (call.get(tep), c_slice(&ptr, size)) };
        Reader(handle).order().read(bytes, 0, bytes.len())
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
    // SAFETY: `field` is NULL or valid, `data` is NULL or holds it, and `value` is NULL or writable.
    guard(-1, |call| unsafe {
        let field = CField::new(field, &field).filter(|_| !data.is_null())?;
        let layout = field.place();
        let start = data.byte_add(i32::try_from(layout.offset).ok()? as usize);
        let bytes = c_slice(&start, layout.size as c_int);
        store(value, Reader::of(call, field).order().read(bytes, 0, bytes.len())?);
        Some(0)
    })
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
    // SAFETY: `field`, `s`, `name`, `record` and `val` are each NULL or valid.
    unsafe { ValueRequest { s, name, record, val, err }.answer(|| CField::new(field, &field)) }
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
    // SAFETY: `event` is in a live handle; `s`, `name`, `record` and `len` are each NULL or valid.
    guard(null_mut(), |call| unsafe {
        let field = find(&event, name, Scope::Own).or_else(|| complain(s, err, NotFound, name))?;
        let bytes = Reader::of(call, field).bytes(field, Record::new(&record)?);
        let bytes = bytes.or_else(|| complain(s, err, Unreadable, name))?;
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
    // SAFETY: `event` is in a live handle; `s`, `name`, `record` and `val` are each NULL or valid.
    unsafe { ValueRequest { s, name, record, val, err }.answer(|| find(&event, name, Scope::Own)) }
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
    // SAFETY: `event` is in a live handle; `s`, `name`, `record` and `val` are each NULL or valid.
    unsafe {
        ValueRequest { s, name, record, val, err }.answer(|| find(&event, name, Scope::Common))
    }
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
    // SAFETY: `event` is in a live handle; `s`, `name`, `record` and `val` are each NULL or valid.
    unsafe { ValueRequest { s, name, record, val, err }.answer(|| find(&event, name, Scope::Any)) }
}
