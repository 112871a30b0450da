//! The general way to print the conversions of `tep_print_event`.

use std::ffi::c_int;

use tep_core::Sink;
use tep_core::print::{FAILED_PREFIX, TOO_WIDE};
use tep_core::printf::Spec;

use super::HandleHost;
use super::columns::{put_time, time_scale};
use super::line_format::{Item, Kind};
use super::selector::{CPU, PID, Selector, TIME, Word};
use crate::event::tep_print_parse;
use crate::ffi::{c_bytes, record_data};
use crate::field::print_fields;
use crate::handle::tep_handle;
use crate::seq::Seq;
use crate::types::tep_event_flag::*;
use crate::types::{tep_event, tep_record};
use crate::varargs::{VaList, tep_va_int};

/// A record that is being printed.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    host: HandleHost,
    pub(super) event: *mut tep_event,
    record: *mut tep_record,
    data: &'a [u8],
}

impl Line<'_> {
    /// Finds the record's event. If there is none, it says so in `out`.
    ///
    /// # Safety
    /// `tep` and `record` are NULL or valid, and outlive the result.
    #[inline(always)]
    pub(super) unsafe fn new(
        tep: *mut tep_handle,
        record: *mut tep_record,
        out: &mut Seq,
    ) -> Option<Self> {
        // SAFETY: the caller's promise.
        let (host, data) = unsafe { (HandleHost::new(tep)?, record_data(record)?) };
        let Some(event) = host.handle().events.by_record(data, host.handle().order()) else {
            print_unknown_event(out);
            return None;
        };
        Some(Self { host, event, record, data })
    }

    /// If it stops for the handler to be called, returns how many items are left.
    ///
    /// # Safety
    /// `taken` and the selectors match the items.
    pub(super) unsafe fn print(
        &self,
        items: &[Item],
        mut taken: Option<Selector>,
        selectors: *mut VaList,
        out: &mut Seq,
    ) -> Option<usize> {
        let mut items = items.iter();
        while let Some(Item { literal, kind, spec }) = items.next() {
            // SAFETY: the caller's promise.
            let selector = taken.take().or_else(|| unsafe {
                literal.print(usize::MAX, out);
                match kind {
                    Kind::Literal => None,
                    Kind::Number(_) => Some(Selector::Number(tep_va_int(selectors))),
                    Kind::Text(_) => Some(Selector::Text(Word::take(selectors))),
                }
            });
            match selector {
                Some(Selector::Number(number)) => self.print_number(number, spec, out),
                Some(Selector::Text(word)) if self.print_text(word, spec, out) => {
                    return Some(items.len());
                }
                _ => {}
            }
        }
        None
    }

    fn pid(&self) -> c_int {
        let handle = self.host.handle();
        handle.events.common.read_pid(self.data, handle.order()).unwrap_or(-1)
    }

    fn print_number(&self, selector: c_int, spec: &Spec, out: &mut Seq) {
        // SAFETY: the record is valid during the call.
        let value = unsafe {
            match selector {
                PID => self.pid(),
                CPU => (*self.record).cpu,
                TIME => {
                    let (decimals, divisor) = time_scale(spec);
                    return put_time((*self.record).ts, decimals, divisor.into(), out);
                }
                _ => return,
            }
        };
        if spec.is_too_wide() {
            return out.put(TOO_WIDE);
        }
        spec.put_integer((value as u32).into(), 4, out);
    }

    /// Returns whether the handler is to be called for it.
    #[inline(always)]
    pub(super) fn print_text(&self, word: Word, spec: &Spec, out: &mut Seq) -> bool {
        if !word.starts_with(b"INFO") {
            self.print_label(word, spec, out);
            return false;
        }
        // SAFETY: the event is in the handle.
        unsafe {
            let flags = (*self.event).flags;
            if word.starts_with(b"INFO_RAW") || TEP_EVENT_FL_PRINTRAW.is_in(flags) {
                print_fields(self.event, self.data, u64::MAX, true, out);
            } else if (*self.event).handler.is_some() && !TEP_EVENT_FL_NOHANDLE.is_in(flags) {
                return true;
            } else {
                print_info(self.host, self.event, self.data, out);
            }
        }
        false
    }

    #[inline(never)]
    fn print_label(self, word: Word, spec: &Spec, out: &mut Seq) {
        let handle = self.host.handle();
        // SAFETY: the event is in the handle, and the selector is a string.
        let (name, selector_text) =
            unsafe { (c_bytes((*self.event).name), c_bytes(word.as_ptr())) };
        if spec.is_too_wide() {
            out.put(TOO_WIDE);
        } else if word.starts_with(b"COMM") {
            spec.put_string(handle.kernel.comms.name(self.pid()).to_bytes(), out);
        } else if word.starts_with(b"NAME") {
            spec.put_string(name.unwrap_or_default(), out);
        } else if word.starts_with(b"LATENCY") {
            handle.events.common.print_latency(self.data, handle.order(), out);
        } else {
            out.put(&[b"[UNKNOWN TEP TYPE ", selector_text.unwrap_or_default(), b"]"].concat());
        }
    }
}

/// Prints a record by its print format.
///
/// # Safety
/// `event` is in the handle.
#[inline(always)]
pub(super) unsafe fn print_info(
    host: HandleHost,
    event: *mut tep_event,
    data: &[u8],
    out: &mut Seq,
) {
    // SAFETY: the caller's promise.
    unsafe {
        match tep_print_parse::of(event) {
            Some(private) if !TEP_EVENT_FL_FAILED.is_in((*event).flags) => {
                host.program(private).print(data, &host, out);
            }
            _ => {
                out.put(FAILED_PREFIX);
                print_fields(event, data, u64::MAX, false, out);
            }
        }
    }
}

#[cold]
fn print_unknown_event(out: &mut Seq) {
    out.put(b"[UNKNOWN EVENT]");
    out.terminate();
}
