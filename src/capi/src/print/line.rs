//! `tep_print_event`.

use std::cell::OnceCell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{NonNull, null_mut};

use tep_core::Sink;
use tep_core::print::FAILED_PREFIX;
use tep_core::printf::{Spec, put_fixed_point, put_padded_unsigned};
use tep_core::sink::BURST_SIZE;

use super::HandleHost;
use super::line_format::{Item, Kind, LineFormat, NARROW_ITEM};
use crate::event::tep_print_parse;
use crate::ffi::{c_bytes, guard, record_data};
use crate::field::print_fields;
use crate::handle::tep_handle;
use crate::seq::Seq;
use crate::types::tep_event_flag::*;
use crate::types::{tep_event, tep_record, trace_seq};
use crate::varargs::{VaList, tep_va_int, tep_va_pointer};

const PID: c_int = 1;
const TIME: c_int = 2;
const CPU: c_int = 3;

/// A call in progress.
#[derive(Clone, Copy)]
struct Line<'a> {
    host: HandleHost,
    event: *mut tep_event,
    record: *mut tep_record,
    data: &'a [u8],
}

/// The body of `tep_print_event`.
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
    let call = Call { tep, s, record, fmt, selectors };
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(pause) = guard(None, || Some(call.start())) {
            call.finish(pause);
        }
    }
}

/// The arguments of `tep_print_event`. The methods' safety rests on what its caller promises.
struct Call {
    tep: *mut tep_handle,
    s: *mut trace_seq,
    record: *mut tep_record,
    fmt: *const c_char,
    selectors: *mut VaList,
}

/// Where printing stopped to have a handler called.
#[derive(Clone, Copy)]
struct Pause {
    event: NonNull<tep_event>,
    items_left: usize,
}

impl Call {
    /// # Safety
    /// See the type; `event` is in the handle.
    #[inline(always)]
    unsafe fn line(&self, event: *mut tep_event) -> Option<Line<'_>> {
        // SAFETY: the caller's promise.
        unsafe {
            Some(Line {
                host: HandleHost::new(self.tep)?,
                event,
                record: self.record,
                data: record_data(self.record)?,
            })
        }
    }

    /// Prints until the format ends or a handler has to be called.
    ///
    /// # Safety
    /// See the type.
    #[inline(never)]
    unsafe fn start(&self) -> Option<Pause> {
        // SAFETY: the caller's promise.
        unsafe {
            let mut line = self.line(null_mut()).filter(|_| !self.fmt.is_null())?;
            let (handle, mut out) = (tep_handle::get(self.tep)?, Seq::new(self.s)?);
            let Some(event) = handle.events.by_record(line.data, handle.order()) else {
                return print_unknown_event(self.s);
            };
            line.event = event;
            // This is how nearly everyone asks for the event's own text.
            let items_left = if Selector(self.fmt.cast()).is(b"%s\0") {
                let selector = Selector::new(tep_va_pointer(self.selectors));
                line.print_text(selector, &Spec::default(), &mut out).then_some(0)
            } else {
                match handle.line_formats.get(self.fmt) {
                    Some(format) => line.print(&format.items, self.selectors, &mut out),
                    None => return self.resume(event, usize::MAX),
                }
            };
            out.terminate();
            Some(Pause { items_left: items_left?, event: NonNull::new(event)? })
        }
    }

    /// Like [`Self::start`], for the last `items_left` items of the format at most.
    ///
    /// # Safety
    /// See the type; the selectors of the items before those have been taken.
    #[cold]
    #[inline(never)]
    unsafe fn resume(&self, event: *mut tep_event, items_left: usize) -> Option<Pause> {
        // SAFETY: the caller's promise.
        unsafe {
            let (line, uncached) = (self.line(event)?, OnceCell::new());
            let cached = line.host.handle().line_formats.get(self.fmt);
            let format = cached.unwrap_or_else(|| {
                uncached.get_or_init(|| LineFormat::parse(CStr::from_ptr(self.fmt)))
            });
            let items = &format.items[format.items.len().saturating_sub(items_left)..];
            let items_left = Seq::write(self.s, |out| line.print(items, self.selectors, out))??;
            Some(Pause { event: NonNull::new(event)?, items_left })
        }
    }

    /// Calls the handler, and prints the rest. The call is outside the panic guard, with nothing to
    /// drop, so a thread can be cancelled or exit inside its handler.
    ///
    /// # Safety
    /// See the type.
    #[inline(never)]
    unsafe fn finish(&self, mut pause: Pause) {
        let event = pause.event.as_ptr();
        loop {
            // SAFETY: the caller's promise; whoever registered the handler vouched for it.
            let next = unsafe {
                let handled = (*event).handler.is_some_and(|handler| {
                    handler(self.s, self.record, event, (*event).context) == 0
                });
                guard(None, || {
                    if !handled {
                        let line = self.line(event)?;
                        Seq::write(self.s, |out| line.print_info(out));
                    }
                    (pause.items_left > 0).then(|| self.resume(event, pause.items_left))
                })
            };
            let Some(next) = next else { return };
            pause = next;
        }
    }
}

/// # Safety
/// `s` is NULL or a sequence.
#[cold]
unsafe fn print_unknown_event(s: *mut trace_seq) -> Option<Pause> {
    // SAFETY: the caller's promise.
    unsafe { Seq::write(s, |out| out.put(b"[UNKNOWN EVENT]")) };
    None
}

/// An argument that takes more than a burst to print.
enum Long {
    Number(c_int),
    Text(Selector),
}

impl Line<'_> {
    /// If it stops for the handler to be called, returns how many items are left.
    ///
    /// # Safety
    /// The selectors match the items.
    #[inline(always)]
    unsafe fn print(self, items: &[Item], selectors: *mut VaList, out: &mut Seq) -> Option<usize> {
        let mut items = items.iter();
        let mut burst = out.burst()?;
        while let Some(Item { literal, literal_len, kind, is_narrow, spec }) = items.next() {
            burst.put_block(literal, (*literal_len).into());
            let long = match kind {
                Kind::Literal => None,
                // SAFETY: the caller's promise.
                Kind::Number => match unsafe { tep_va_int(selectors) } {
                    TIME => {
                        // SAFETY: the record is valid during the call.
                        print_time(unsafe { (*self.record).ts }, spec, &mut burst);
                        None
                    }
                    selector if *is_narrow => {
                        self.print_number(selector, spec, &mut burst);
                        None
                    }
                    selector => Some(Long::Number(selector)),
                },
                Kind::Text => {
                    // SAFETY: the caller's promise.
                    let selector = Selector::new(unsafe { tep_va_pointer(selectors) });
                    let printed =
                        *is_narrow && self.print_short_text(selector, spec, &mut burst).is_some();
                    (!printed).then_some(Long::Text(selector))
                }
            };
            if long.is_none() && burst.text().len() <= BURST_SIZE - NARROW_ITEM {
                continue;
            }
            drop(burst);
            match long {
                Some(Long::Number(selector)) => self.print_wide_number(selector, spec, out),
                Some(Long::Text(selector)) if self.print_text(selector, spec, out) => {
                    return Some(items.len());
                }
                _ => {}
            }
            burst = out.burst()?;
        }
        None
    }

    #[inline(always)]
    fn pid(self) -> c_int {
        let handle = self.host.handle();
        handle.events.common.read_pid(self.data, handle.order()).unwrap_or(-1)
    }

    #[inline(always)]
    fn print_number(self, selector: c_int, spec: &Spec, out: &mut impl Sink) {
        // SAFETY: the record is valid during the call.
        let value = unsafe {
            match selector {
                PID => self.pid(),
                CPU => (*self.record).cpu,
                _ => return,
            }
        };
        spec.put_integer((value as u32).into(), 4, out);
    }

    #[cold]
    fn print_wide_number(self, selector: c_int, spec: &Spec, out: &mut Seq) {
        self.print_number(selector, spec, out);
    }

    /// The usual cases, whose text is short. `None`, with nothing printed, for any other.
    #[inline(always)]
    fn print_short_text(self, selector: Selector, spec: &Spec, out: &mut impl Sink) -> Option<()> {
        let handle = self.host.handle();
        let text = match selector.first_letter() {
            b'C' if selector.is(b"COMM") => handle.kernel.comms.short_name(self.pid())?,
            // SAFETY: the event is in the handle.
            b'N' if selector.is(b"NAME") => unsafe {
                tep_print_parse::of(self.event)?.short_name.as_ref()?
            },
            b'L' if selector.is(b"LATENCY") => {
                handle.events.common.print_latency(self.data, handle.order(), out);
                return Some(());
            }
            _ => return None,
        };
        spec.put_short_string(text, out);
        Some(())
    }

    /// Returns whether the handler is to be called for it.
    #[inline(always)]
    fn print_text(self, selector: Selector, spec: &Spec, out: &mut Seq) -> bool {
        if !selector.is(b"INFO") {
            self.print_long_text(selector, spec, out);
            return false;
        }
        // SAFETY: the event is in the handle.
        unsafe {
            let flags = (*self.event).flags;
            if selector.is(b"INFO_RAW") || TEP_EVENT_FL_PRINTRAW.is_in(flags) {
                print_fields(self.event, self.data, u64::MAX, true, out);
            } else if (*self.event).handler.is_some() && !TEP_EVENT_FL_NOHANDLE.is_in(flags) {
                return true;
            } else {
                self.print_info(out);
            }
        }
        false
    }

    #[inline(never)]
    fn print_long_text(self, selector: Selector, spec: &Spec, out: &mut Seq) {
        let handle = self.host.handle();
        // SAFETY: the event is in the handle, and the selector is a string.
        let (name, selector_text) =
            unsafe { (c_bytes((*self.event).name), c_bytes(selector.0.cast())) };
        if selector.is(b"COMM") {
            spec.put_string(handle.kernel.comms.name(self.pid()).to_bytes(), out);
        } else if selector.is(b"NAME") {
            spec.put_string(name.unwrap_or_default(), out);
        } else if selector.is(b"LATENCY") {
            handle.events.common.print_latency(self.data, handle.order(), out);
        } else {
            out.put(&[b"[UNKNOWN TEP TYPE ", selector_text.unwrap_or_default(), b"]"].concat());
        }
    }

    /// Prints the record by its print format.
    #[inline(never)]
    fn print_info(self, out: &mut Seq) {
        // SAFETY: the event is in the handle.
        unsafe {
            match tep_print_parse::of(self.event) {
                Some(private) if !TEP_EVENT_FL_FAILED.is_in((*self.event).flags) => {
                    self.host.program(private).print(self.data, &self.host, out);
                }
                _ => {
                    out.put(FAILED_PREFIX);
                    print_fields(self.event, self.data, u64::MAX, false, out);
                }
            }
        }
    }
}

/// The argument of a `%s`: a string, which is known by how it starts.
#[derive(Clone, Copy)]
struct Selector(*const u8);

impl Selector {
    #[inline(always)]
    fn new(argument: *const c_void) -> Self {
        Self(if argument.is_null() { c"(null)".as_ptr().cast() } else { argument.cast() })
    }

    #[inline(always)]
    fn first_letter(self) -> u8 {
        // SAFETY: a string has at least its NUL.
        unsafe { *self.0 }
    }

    #[inline(always)]
    fn is<const N: usize>(self, word: &[u8; N]) -> bool {
        let mut at = 0;
        // SAFETY: a difference ends the comparison, at the string's NUL at the latest.
        while at < N && unsafe { *self.0.add(at) } == word[at] {
            at += 1;
        }
        at == N
    }
}

/// `%A.Bd` divides by B, rounding to nearest, and shows A decimals.
#[inline(always)]
fn print_time(time: u64, spec: &Spec, out: &mut impl Sink) {
    let decimals = if spec.has(Spec::LEFT) { 0 } else { spec.width };
    // With the usual two spelt out, their divisions are by constants.
    match (decimals, spec.precision) {
        (6, 1000) => print_scaled_time(time, 6, 1000, out),
        (9, 0 | 1) => print_scaled_time(time, 9, 1, out),
        _ => print_scaled_time(time, decimals, spec.precision.max(1).into(), out),
    }
}

#[inline(always)]
fn print_scaled_time(time: u64, decimals: u32, divisor: u64, out: &mut impl Sink) {
    let time = time.saturating_add(divisor / 2) / divisor;
    // trace-cmd asks for 12 decimals when it means a plain integer 12 wide.
    if !(1..12).contains(&decimals) {
        return put_padded_unsigned(time, 12, b' ', out);
    }
    put_fixed_point(time, 5, decimals, out);
}
