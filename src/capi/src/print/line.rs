//! `tep_print_event` and its format language.
//!
//! The format is the caller's memory, which it may reuse, so it is read afresh on each call.

use std::ffi::{c_char, c_int, c_void};

use tep_core::Sink;
use tep_core::format::Layout;
use tep_core::print::FAILED_PREFIX;
use tep_core::printf::{Spec, put_padded_unsigned};

use super::HandleHost;
use crate::event::tep_print_parse;
use crate::ffi::{c_bytes, guard, record_data};
use crate::field::print_fields;
use crate::handle::tep_handle;
use crate::seq::{FormatCursor, Seq};
use crate::types::tep_event_flag::*;
use crate::types::{tep_event, tep_record, trace_seq};
use crate::varargs::{VaList, tep_va_int, tep_va_pointer};

const PID: c_int = 1;
const TIME: c_int = 2;
const CPU: c_int = 3;

/// A call in progress.
struct Line {
    host: HandleHost,
    record: *mut tep_record,
    event: *mut tep_event,
    format: FormatCursor,
    selectors: *mut VaList,
}

/// The body of `tep_print_event`.
///
/// Printing pauses to call a handler, outside the panic guard and with nothing to drop. A thread can
/// so be cancelled, or exit, inside its handler.
///
/// # Safety
/// As for `tep_print_event`.
#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn tep_rs_print_event(
    tep: *mut tep_handle,
    s: *mut trace_seq,
    record: *mut tep_record,
    fmt: *const c_char,
    selectors: *mut VaList,
) {
    // SAFETY: the caller's promise.
    unsafe {
        let (Some(host), Some(data), false) =
            (HandleHost::new(tep), record_data(record), fmt.is_null())
        else {
            return;
        };
        let Some(event) = host.handle().events.by_record(data, host.handle().order()) else {
            return guard((), || Seq::write(s, |out| out.put(b"[UNKNOWN EVENT]")));
        };
        let mut line = Line { host, record, event, format: FormatCursor::new(fmt), selectors };
        let mut handler_declined = false;
        while guard(false, || Seq::write(s, |out| line.print(handler_declined, out))) {
            handler_declined = (*event)
                .handler
                .is_none_or(|handler| handler(s, record, event, (*event).context) != 0);
        }
    }
}

impl Line {
    #[inline(always)]
    fn data(&self) -> &[u8] {
        // SAFETY: the record is valid during the call.
        unsafe { record_data(self.record) }.unwrap_or_default()
    }

    /// Prints on from where it stopped. Returns whether it stopped again, for the handler.
    ///
    /// # Safety
    /// The selectors match the format.
    #[inline(always)]
    unsafe fn print(&mut self, handler_declined: bool, out: &mut Seq) -> bool {
        if handler_declined {
            self.print_info(out);
        }
        while self.format.copy_literal(out) {
            let spec = Spec::parse(|| self.format.next());
            // SAFETY: the caller's promise.
            unsafe {
                match spec.letter {
                    b's' if self.print_text(tep_va_pointer(self.selectors), &spec, out) => {
                        return true;
                    }
                    b's' => {}
                    _ if spec.is_integer() => {
                        self.print_number(tep_va_int(self.selectors), &spec, out)
                    }
                    b'%' => out.put_byte(b'%'),
                    _ => {
                        out.put(b"[UNKNOWN TYPE]");
                        break;
                    }
                }
            }
        }
        false
    }

    #[inline(always)]
    fn pid(&self) -> c_int {
        let handle = self.host.handle();
        let field: &Layout = &handle.events.common.pid;
        field.unsigned(self.data(), handle.order()).map_or(-1, |pid| pid as c_int)
    }

    #[inline(always)]
    fn print_number(&self, selector: c_int, spec: &Spec, out: &mut Seq) {
        // SAFETY: the record is valid during the call.
        let value = match selector {
            PID => self.pid(),
            // SAFETY: the record is valid during the call.
            CPU => unsafe { (*self.record).cpu },
            // SAFETY: as above.
            TIME => return print_time(unsafe { (*self.record).ts }, spec, out),
            _ => return,
        };
        spec.put_integer(value as u64, 4, out);
    }

    /// Returns whether the handler is to be called for it.
    ///
    /// # Safety
    /// `selector` is NULL or a string.
    #[inline(always)]
    unsafe fn print_text(&self, selector: *const c_void, spec: &Spec, out: &mut Seq) -> bool {
        // SAFETY: a difference ends the comparison, at the string's NUL at the latest.
        let byte = |at: usize| unsafe { *selector.cast::<u8>().add(at) };
        let is =
            |word: &[u8]| !selector.is_null() && (0..word.len()).all(|at| byte(at) == word[at]);
        let handle = self.host.handle();
        // SAFETY: the event is in the handle.
        let (flags, has_handler, private) = unsafe {
            ((*self.event).flags, (*self.event).handler.is_some(), tep_print_parse::of(self.event))
        };
        if is(b"INFO") {
            if is(b"INFO_RAW") || TEP_EVENT_FL_PRINTRAW.is_in(flags) {
                // SAFETY: the event is in the handle.
                unsafe { print_fields(self.event, self.data(), u64::MAX, true, out) };
            } else if has_handler && !TEP_EVENT_FL_NOHANDLE.is_in(flags) {
                return true;
            } else {
                self.print_info(out);
            }
        } else if is(b"COMM") {
            spec.put_string(handle.kernel.comms.name(self.pid()).to_bytes(), out);
        } else if is(b"NAME") {
            spec.put_string(private.map_or(b"", |private| private.format.name.as_bytes()), out);
        } else if is(b"LATENCY") {
            handle.events.common.print_latency(self.data(), handle.order(), out);
        } else {
            // SAFETY: the caller's promise.
            print_unknown_selector(unsafe { c_bytes(selector.cast()) }, out);
        }
        false
    }

    /// Prints the record by its print format.
    #[inline(never)]
    fn print_info(&self, out: &mut Seq) {
        // SAFETY: the event is in the handle.
        unsafe {
            match tep_print_parse::of(self.event) {
                Some(private) if !TEP_EVENT_FL_FAILED.is_in((*self.event).flags) => {
                    self.host.program(private).print(self.data(), &self.host, out);
                }
                _ => {
                    out.put(FAILED_PREFIX);
                    print_fields(self.event, self.data(), u64::MAX, false, out);
                }
            }
        }
    }
}

#[cold]
fn print_unknown_selector(selector: Option<&[u8]>, out: &mut Seq) {
    out.put(&[b"[UNKNOWN TEP TYPE ", selector.unwrap_or(b"(null)"), b"]"].concat());
}

/// `%A.Bd` divides by B, rounding to nearest, and shows A decimals.
#[inline(always)]
fn print_time(time: u64, spec: &Spec, out: &mut Seq) {
    let decimals = if spec.has(Spec::LEFT) { 0 } else { spec.width };
    // With the usual two spelt out, their divisions are by constants.
    match (decimals, spec.precision) {
        (6, 1000) => print_scaled_time(time, 6, 1000, out),
        (9, 0 | 1) => print_scaled_time(time, 9, 1, out),
        _ => print_scaled_time(time, decimals, spec.precision.max(1).into(), out),
    }
}

#[inline(always)]
fn print_scaled_time(time: u64, decimals: u32, divisor: u64, out: &mut Seq) {
    let time = time.saturating_add(divisor / 2) / divisor;
    // trace-cmd asks for 12 decimals when it means a plain integer 12 wide.
    if !(1..12).contains(&decimals) {
        return put_padded_unsigned(time, 12, b' ', out);
    }
    let unit = 10u64.pow(decimals);
    put_padded_unsigned(time / unit, 5, b' ', out);
    out.put_byte(b'.');
    put_padded_unsigned(time % unit, decimals as usize, b'0', out);
}
