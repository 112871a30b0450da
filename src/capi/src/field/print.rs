//! The exports that print fields without the print format's text.

use std::ffi::{c_char, c_int, c_ulonglong, c_void};
use std::sync::atomic::Ordering;

use tep_core::Sink;
use tep_core::format::{FieldFlags, Layout};
use tep_core::print::{Content, RawPrinter, print_field, put_field_name};
use tep_core::printf::{put_hex, put_padded_hex};

use super::read::{complain, order_of};
use super::{Scope, find, layout_of, shared_flags};
use crate::event::tep_print_parse;
use crate::ffi::{c_slice, guard, record_data};
use crate::print::HandleHost;
use crate::seq::{Seq, trace_seq_printf};
use crate::symbols::find_symbol;
use crate::types::{tep_event, tep_format_field, tep_record, trace_seq};

/// Prints the fields of one event by their C structs, which the caller may have changed.
struct FieldPrinter<'a> {
    host: HandleHost,
    event: &'a tep_print_parse,
    raw: RawPrinter<'a>,
}

impl FieldPrinter<'_> {
    /// # Safety
    /// `event` is NULL or in a handle that outlives the result.
    unsafe fn new(event: *mut tep_event, with_addresses: bool) -> Option<Self> {
        // SAFETY: the caller's promise.
        let (private, host) =
            unsafe { (tep_print_parse::of(event)?, HandleHost::new((*event).tep)?) };
        Some(Self {
            raw: RawPrinter::new(host.program(private), with_addresses),
            host,
            event: private,
        })
    }

    fn print(&mut self, position: usize, record: &[u8], out: &mut Seq) {
        let field = self.event.field(position);
        // SAFETY: the field is the event's.
        unsafe {
            note_content(
                field,
                self.raw.print(position, &layout_of(field), record, &self.host, out),
            )
        };
    }
}

/// # Safety
/// `field` is valid.
unsafe fn note_content(field: *mut tep_format_field, content: Content) {
    // SAFETY: the caller's promise.
    let (flags, string) = (unsafe { shared_flags(&field) }, FieldFlags::STRING.0 as usize);
    if content == Content::Binary && flags.load(Ordering::Relaxed) & string != 0 {
        flags.fetch_and(!string, Ordering::Relaxed);
    }
}

/// Prints ` name=value` for each of an event's own fields whose bit is set in `selected`.
///
/// # Safety
/// `event` is NULL or in a live handle.
#[inline(never)]
pub(crate) unsafe fn print_fields(
    event: *mut tep_event,
    record: &[u8],
    selected: u64,
    with_addresses: bool,
    out: &mut Seq,
) {
    // SAFETY: the caller's promise.
    let Some(mut printer) = (unsafe { FieldPrinter::new(event, with_addresses) }) else { return };
    let format = &printer.event.format;
    for (index, field) in format.own_fields().iter().enumerate() {
        if selected >> index.min(63) & 1 != 0 {
            put_field_name(field.name.as_bytes(), out);
            printer.print(format.common_count + index, record, out);
        }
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
    // SAFETY: the caller's promise.
    guard((), || unsafe {
        Seq::write(s, |out| print_fields(event, c_slice(data, size), u64::MAX, false, out))
    });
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
    // SAFETY: the caller's promise.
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
    // SAFETY: the caller's promise.
    guard((), || unsafe {
        let data = record_data(record)?;
        Seq::write(s, |out| print_fields(event, data, select_mask, false, out))
    });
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
    if field.is_null() {
        return;
    }
    // SAFETY: the caller's promise.
    guard((), || unsafe {
        let (record, event) = (c_slice(data, size), (*field).event);
        // The field may be one that the caller made.
        let own = FieldPrinter::new(event, false)
            .and_then(|printer| Some((printer.event.position(field)?, printer)));
        Seq::write(s, |out| match own {
            Some((position, mut printer)) => printer.print(position, record, out),
            None => {
                note_content(field, print_field(&layout_of(field), record, order_of(event), out))
            }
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
    const ASSUMED_SIZE: usize = 4096;
    if data.is_null() || field.is_null() {
        return;
    }
    // SAFETY: the caller's promise.
    guard((), || unsafe {
        let layout = layout_of(field);
        let fixed_end =
            |layout: &Layout| (layout.offset as usize).saturating_add(layout.size as usize);
        let mut size = fixed_end(&layout);
        if layout.trailing && layout.flags.has(FieldFlags::STRING) {
            size += libc::strnlen(data.byte_add(size).cast(), ASSUMED_SIZE.saturating_sub(size));
        } else if !layout.trailing {
            // A conversion may take its width from another field.
            let others =
                tep_print_parse::of((*field).event).map_or(&[][..], |event| &event.format.fields);
            size = others.iter().map(|other| fixed_end(&other.layout)).fold(size, usize::max);
            let data_end = layout.extent(c_slice(data, size), order_of((*field).event))?.end;
            size = size.max(data_end.min(ASSUMED_SIZE));
        }
        tep_print_field_content(s, data, size.try_into().ok()?, field);
        Some(())
    });
}

/// # Safety
/// As for `tep_print_num_field`.
unsafe fn value_to_print(
    s: *mut trace_seq,
    event: *mut tep_event,
    name: *const c_char,
    record: *mut tep_record,
    err: c_int,
) -> Option<c_ulonglong> {
    // SAFETY: the caller's promise.
    unsafe {
        find(event, name, Scope::Own)
            .and_then(|field| layout_of(field).unsigned(record_data(record)?, order_of(event)))
            .or_else(|| complain(s, err, ("CAN'T FIND FIELD \"", "\""), name))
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
    // SAFETY: the caller's promise.
    guard(-1, || unsafe {
        Some(trace_seq_printf(s, fmt, value_to_print(s, event, name, record, err)?))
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
    // SAFETY: the caller's promise; the text gets a NUL.
    guard(-1, || unsafe {
        let address = value_to_print(s, event, name, record, err)?;
        let mut text = Vec::with_capacity(128);
        match find_symbol((*event).tep, address) {
            Some(symbol) => {
                text.put(symbol.name);
                text.put(b"/0x");
                put_hex(address.wrapping_sub(symbol.start), &mut text);
            }
            None => {
                text.put(b"0x");
                put_padded_hex(address, 8, &mut text);
            }
        }
        text.push(0);
        Some(trace_seq_printf(s, fmt, text.as_ptr()))
    })
}
