//! Printing fields without the print format's text.

use std::ffi::{c_char, c_int, c_ulonglong, c_void};

use tep_ctypes::{tep_event, tep_format_field, tep_record, trace_seq};

use super::{complain, find};
use crate::exports::seq::trace_seq_printf;
use crate::ffi::{CField, Call, Record, Seq, c_slice, guard};
use crate::state::event::{Event, Scope};
use crate::state::handle::HandleRef;
use crate::state::print;
use crate::state::values::{FieldError, Reader};

/// # Safety
/// `s` is a sequence, and `event` is in a live handle. Either may be NULL.
unsafe fn print_selected(s: *mut trace_seq, event: *mut tep_event, data: &[u8], selected: u64) {
    // SAFETY: `s` is NULL or a sequence, and `event` is NULL or in a live handle.
    guard((), |call| unsafe {
        Seq::write(&s, |out| {
            let event = Event::from_c(&event)?;
            print::print_fields(
                &mut HandleRef::new(call, event.tep())?,
                event,
                data,
                selected,
                false,
                out,
            );
            Some(())
        })?
    });
}

/// The number in the field `name`; or `None`, with a message in `s` if `err` asks for one.
///
/// # Safety
/// `s` is a sequence, `event` is in a live handle, `name` is a string, and `record` is a valid
/// record. Each may be NULL.
unsafe fn value_to_print(
    call: &Call,
    s: *mut trace_seq,
    event: *mut tep_event,
    name: *const c_char,
    record: *mut tep_record,
    err: c_int,
) -> Option<c_ulonglong> {
    // SAFETY: `s`, `event`, `name` and `record` are each NULL or valid.
    unsafe {
        find(&event, name, Scope::Own)
            .and_then(|field| Reader::of(call, field).number(field, Record::new(&record)?))
            .or_else(|| complain(s, err, FieldError::Unprintable, name))
    }
}

/// Appends ` name=value` for each field of a record of `event`, but for the common ones.
///
/// A number is converted as the event's print format converts it. An array of bytes prints as text
/// if it is printable, and any other array as `ARRAY[01, 02]`.
///
/// # Safety
/// `s` is a sequence, `data` has `size` bytes, and `event` is in a live handle. Each may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_print_fields(
    s: *mut trace_seq,
    data: *mut c_void,
    size: c_int,
    event: *mut tep_event,
) {
    // SAFETY: `s` and `event` are each NULL or valid, and `data` is NULL or has `size` bytes.
    unsafe { print_selected(s, event, c_slice(&data, size), u64::MAX) }
}

/// Does what `tep_print_fields` does, for a record.
///
/// # Safety
/// `s` is a sequence, `record` is a valid record, and `event` is in a live handle. Each may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_record_print_fields(
    s: *mut trace_seq,
    record: *mut tep_record,
    event: *mut tep_event,
) {
    // SAFETY: `s`, `record` and `event` are each NULL or valid.
    unsafe { tep_record_print_selected_fields(s, record, event, u64::MAX) }
}

/// Does what `tep_record_print_fields` does, for the fields whose bit is set in `select_mask`. Bit 0
/// is the first field after the common ones; bit 63 also stands for all later fields.
///
/// # Safety
/// `s` is a sequence, `record` is a valid record, and `event` is in a live handle. Each may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_record_print_selected_fields(
    s: *mut trace_seq,
    record: *mut tep_record,
    event: *mut tep_event,
    select_mask: c_ulonglong,
) {
    // SAFETY: `s`, `record` and `event` are each NULL or valid.
    unsafe {
        if let Some(record) = Record::new(&record) {
            print_selected(s, event, record.data(), select_mask);
        }
    }
}

/// Appends the value of one field of the record `data`, as `tep_print_fields` prints it.
///
/// # Safety
/// `s` is a sequence, `data` has `size` bytes, and `field` is valid. Each may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_print_field_content(
    s: *mut trace_seq,
    data: *mut c_void,
    size: c_int,
    field: *mut tep_format_field,
) {
    // SAFETY: `s` and `field` are each NULL or valid, and `data` is NULL or has `size` bytes. The
    // event of a field is NULL or in a live handle.
    guard((), |call| unsafe {
        let field = CField::new(field, &field)?;
        let c_event = field.event();
        let handle = c_event.as_ref().and_then(|event| HandleRef::new(call, event.tep));
        Seq::write(&s, |out| {
            print::print_field(handle, Event::from_c(&c_event), field, c_slice(&data, size), out)
        })
    });
}

/// Deprecated: does what `tep_print_field_content` does without being told the record's length, so
/// it has to trust the record. A last field of size 0 is read up to its first NUL if it is made of
/// bytes, and is otherwise empty.
///
/// # Safety
/// `s` is a sequence, `data` is a whole record, and `field` is valid. Each may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_print_field(
    s: *mut trace_seq,
    data: *mut c_void,
    field: *mut tep_format_field,
) {
    // SAFETY: `field` is NULL or valid, and `data` is NULL or a whole record of its event.
    let size = guard(None, |call| unsafe {
        let field = CField::new(field, &field).filter(|_| !data.is_null())?;
        let text_len = |offset, limit| libc::strnlen(data.byte_add(offset).cast(), limit);
        let len = Reader::of(call, field).printed_len(
            field,
            Event::from_c(&field.event()),
            |len| c_slice(&data, len),
            text_len,
        )?;
        Some(len.try_into().ok())
    });
    if let Some(size) = size {
        // SAFETY: `s` is NULL or a sequence, `field` is valid, and the record `data` has `size` bytes.
        unsafe { tep_print_field_content(s, data, size, field) };
    }
}

/// Appends the number in the field `name`, as the one argument of the printf format `fmt`. It is
/// passed as an `unsigned long long`.
///
/// Returns what `trace_seq_printf` does, or -1 if the field cannot be read; if `err` is not 0, a
/// message is then appended.
///
/// # Safety
/// `s` is a sequence, `fmt` takes at most that argument, `event` is in a live handle, `name` is a
/// string, and `record` is a valid record.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_print_num_field(
    s: *mut trace_seq,
    fmt: *const c_char,
    event: *mut tep_event,
    name: *const c_char,
    record: *mut tep_record,
    err: c_int,
) -> c_int {
    // SAFETY: `s`, `event`, `name` and `record` are each NULL or valid, and `fmt` takes that number.
    guard(-1, |call| unsafe {
        Some(trace_seq_printf(s, fmt, value_to_print(call, s, event, name, record, err)?))
    })
}

/// Appends the address in the field `name` as the one string argument of the printf format `fmt`:
/// `function/0xOFFSET`, or the address if no function holds it.
///
/// Returns what `trace_seq_printf` does, or -1 if the field cannot be read; if `err` is not 0, a
/// message is then appended.
///
/// # Safety
/// `s` is a sequence, `fmt` takes at most that argument, `event` is in a live handle, `name` is a
/// string, and `record` is a valid record.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_print_func_field(
    s: *mut trace_seq,
    fmt: *const c_char,
    event: *mut tep_event,
    name: *const c_char,
    record: *mut tep_record,
    err: c_int,
) -> c_int {
    // SAFETY: `s`, `event`, `name` and `record` are each NULL or valid, and `fmt` takes a string.
    guard(-1, |call| unsafe {
        let address = value_to_print(call, s, event, name, record, err)?;
        let text = print::function_text(&mut HandleRef::new(call, (*event).tep)?, address).ok()?;
        Some(trace_seq_printf(s, fmt, text.as_ptr()))
    })
}
