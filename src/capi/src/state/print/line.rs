//! The general way to print the conversions of `tep_print_event`.

use std::ffi::c_int;

use tep_core::print::{FAILED_PREFIX, TOO_WIDE};
use tep_core::printf::Spec;
use tep_core::sink::{Scratch, Sink};
use tep_ctypes::tep_event_flag::*;

use super::columns::{put_time, time_scale};
use super::line_format::{Item, Kind};
use super::print_fields;
use super::selector::{CPU, PID, Selector, Selectors, TIME};
use crate::ffi::{CText, Record, Seq};
use crate::state::event::Event;
use crate::state::handle::HandleRef;

/// A record that is being printed.
pub(super) struct Line<'c> {
    pub(super) handle: HandleRef<'c>,
    pub(super) event: &'c Event,
    pub(super) record: Record<'c>,
    pub(super) data: &'c [u8],
}

impl<'c> Line<'c> {
    /// Finds the record's event. If there is none, it says so in `out`.
    #[inline]
    pub(super) fn new(
        handle: HandleRef<'c>,
        record: Record<'c>,
        out: &mut Seq<'_>,
    ) -> Option<Self> {
        let data = record.data();
        let Some(event) = handle.event_of(data) else {
            print_unknown_event(out);
            return None;
        };
        Some(Self { handle, event, record, data })
    }

    /// If it stops for the handler to be called, returns how many items are left.
    ///
    /// # Safety
    /// `taken` and then `selectors` match `items`.
    pub(super) unsafe fn print<'s>(
        &mut self,
        items: &[Item],
        mut taken: Option<Selector<'s>>,
        selectors: Selectors<'s>,
        out: &mut Seq<'_>,
    ) -> Option<usize> {
        let mut items = items.iter();
        while let Some(Item { literal, kind, spec }) = items.next() {
            // SAFETY: the next of `selectors` is of the kind that this item takes.
            let selector = taken.take().or_else(|| unsafe {
                literal.print(usize::MAX, out);
                match kind {
                    Kind::Literal => None,
                    Kind::Number(_) => Some(Selector::Number(selectors.take_number())),
                    Kind::Text(_) => Some(Selector::Text(selectors.take_text())),
                }
            });
            match selector {
                Some(Selector::Number(number)) => self.print_number(number, spec, out),
                Some(Selector::Text(text)) if self.print_text(text, spec, out) => {
                    return Some(items.len());
                }
                _ => {}
            }
        }
        None
    }

    fn pid(&self) -> c_int {
        let handle = self.handle.get();
        handle.events.common.read_pid(self.data, handle.order()).unwrap_or(-1)
    }

    fn print_number(&self, selector: c_int, spec: &Spec, out: &mut Seq<'_>) {
        let value = match selector {
            PID => self.pid(),
            CPU => self.record.cpu(),
            TIME => {
                let (decimals, divisor) = time_scale(spec);
                return put_time(self.record.time(), decimals, divisor.into(), out);
            }
            _ => return,
        };
        if spec.is_too_wide() {
            return out.put(TOO_WIDE);
        }
        spec.put_integer((value as u32).into(), 4, out);
    }

    /// Returns whether the handler is to be called for it. A record too short for its common fields
    /// is kept from handlers, whose getters would take its size as not set.
    #[inline(always)] // With `print_by_format` and `with_program`, saves 20 instructions a line.
    pub(super) fn print_text(
        &mut self,
        selector: CText<'_>,
        spec: &Spec,
        out: &mut Seq<'_>,
    ) -> bool {
        if !selector.starts_with(b"INFO") {
            self.print_label(selector, spec, out);
            return false;
        }
        let flags = self.event.flags();
        if selector.starts_with(b"INFO_RAW") || TEP_EVENT_FL_PRINTRAW.is_in(flags) {
            print_fields(&mut self.handle, self.event, self.data, u64::MAX, true, out);
        } else if self.event.handler().function.is_some()
            && !TEP_EVENT_FL_NOHANDLE.is_in(flags)
            && self.record.has_size()
        {
            return true;
        } else {
            self.print_by_format(out);
        }
        false
    }

    #[inline(never)]
    fn print_label(&self, selector: CText<'_>, spec: &Spec, out: &mut Seq<'_>) {
        let handle = self.handle.get();
        if spec.is_too_wide() {
            out.put(TOO_WIDE);
        } else if selector.starts_with(b"COMM") {
            handle.comms.read_name(self.pid(), |name| spec.put_string(name, out));
        } else if selector.starts_with(b"NAME") {
            spec.put_string(self.event.c_name(), out);
        } else if selector.starts_with(b"LATENCY") {
            handle.events.common.print_latency(self.data, handle.order(), out);
        } else {
            let mut text = Scratch::default();
            [b"[UNKNOWN TEP TYPE ", selector.bytes(), b"]"].iter().for_each(|part| text.put(part));
            out.put(text.text());
        }
    }

    /// Prints the record by its print format.
    #[inline(always)] // With `print_text` and `with_program`, saves 20 instructions a line.
    pub(super) fn print_by_format(&mut self, out: &mut Seq<'_>) {
        let data = self.data;
        if TEP_EVENT_FL_FAILED.is_in(self.event.flags()) {
            out.put(FAILED_PREFIX);
            print_fields(&mut self.handle, self.event, data, u64::MAX, false, out);
        } else {
            self.handle
                .with_program(self.event, out, |program, host, out| program.print(data, host, out));
        }
    }
}

#[cold]
fn print_unknown_event(out: &mut Seq<'_>) {
    out.put(b"[UNKNOWN EVENT]");
    out.terminate();
}
