//! A call of `tep_print_event`: choosing the quick or the general way, and calling handlers.
//!
//! Each way is a function of its own that takes its arguments in registers, so that the call pays
//! only for the one that it takes.

use std::cell::OnceCell;
use std::ffi::{CStr, c_char};

use tep_core::Sink;
use tep_core::format::UsualHeader;
use tep_core::printf::Spec;

use super::HandleHost;
use super::columns::Columns;
use super::line::{Line, print_info};
use super::line_format::{Item, Kind, LineFormat};
use super::selector::{Selector, Word};
use crate::ffi::{guard, record_data, record_start};
use crate::handle::tep_handle;
use crate::seq::{Seq, SpareCapacity};
use crate::types::{tep_event, tep_record, trace_seq};
use crate::varargs::{VaList, tep_va_int};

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
    if fmt.is_null() {
        return;
    }
    // SAFETY: the caller's promise.
    unsafe {
        // This is how nearly everyone asks for the event's own text.
        if Word::new(fmt).starts_with(b"%s\0") {
            print_one_text(tep, s, record, selectors);
        } else {
            print_columns(tep, s, record, fmt, selectors);
        }
    }
}

/// # Safety
/// As for `tep_print_event` with the format `%s`.
#[inline(never)]
unsafe fn print_one_text(
    tep: *mut tep_handle,
    s: *mut trace_seq,
    record: *mut tep_record,
    selectors: *mut VaList,
) {
    // SAFETY: the caller's promise.
    unsafe {
        let word = Word::take(selectors);
        let to_handle = guard(None, || {
            let mut out = Seq::new(s)?;
            let line = Line::new(tep, record, &mut out)?;
            let needs_handler = line.print_text(word, &Spec::default(), &mut out);
            out.terminate();
            needs_handler.then_some(Some(line.event))
        });
        if let Some(event) = to_handle {
            call_handler(tep, s, record, event);
        }
    }
}

/// # Safety
/// As for `tep_print_event`; `fmt` is not NULL.
#[inline(never)]
unsafe fn print_columns(
    tep: *mut tep_handle,
    s: *mut trace_seq,
    record: *mut tep_record,
    fmt: *const c_char,
    selectors: *mut VaList,
) {
    // SAFETY: the caller's promise.
    let try_quick_way = || unsafe {
        let handle = tep_handle::get(tep)?;
        let format = handle.line_formats.get_recent(fmt)?;
        let (header, event) = usual_record(handle, record)?;
        let mut out = Seq::new(s)?;
        let mut spare = out.spare_capacity()?;
        let columns = Columns::new(header, record, event, &handle.kernel.comms);
        let rest = print_items(&format.items, &columns, selectors, &mut spare);
        spare.terminate();
        Some(rest)
    };
    if let Some(rest) = guard(None, || Some(try_quick_way().unwrap_or(Some(Rest::WHOLE)))) {
        // SAFETY: the caller's promise.
        unsafe { Call { tep, s, record, fmt, selectors }.finish(rest) };
    }
}

/// The common fields and the event of a record, if it is laid out as usual and its event is known.
///
/// # Safety
/// `record` is NULL or valid.
#[inline(always)]
unsafe fn usual_record(
    handle: &tep_handle,
    record: *const tep_record,
) -> Option<(UsualHeader, *mut tep_event)> {
    // SAFETY: the caller's promise.
    let start = unsafe { record_start(record)? };
    let header = handle.events.common.usual_header(start, handle.order())?;
    let event = handle.events.by_small_id(header.event_id());
    (!event.is_null()).then_some((header, event))
}

/// Prints the items of a narrow format, until one needs the general way.
///
/// # Safety
/// The selectors match the items.
#[inline(always)]
unsafe fn print_items(
    items: &[Item],
    columns: &Columns<'_>,
    selectors: *mut VaList,
    out: &mut SpareCapacity<'_>,
) -> Option<Rest> {
    let mut items = items.iter();
    while let Some(Item { literal, kind, spec }) = items.next() {
        literal.print(usize::MAX, out);
        // SAFETY: the caller's promise.
        let taken = unsafe {
            match kind {
                Kind::Literal => continue,
                Kind::Text(print) => match Word::take(selectors) {
                    word if print(columns, word, spec, out).is_some() => continue,
                    word => Selector::Text(word),
                },
                Kind::Number(print) => match tep_va_int(selectors) {
                    number if print(columns, number, spec, out).is_some() => continue,
                    number => Selector::Number(number),
                },
            }
        };
        return Some(Rest { items: items.len() + 1, taken: Some(taken) });
    }
    None
}

/// The arguments of `tep_print_event`. The methods' safety rests on what its caller promises.
struct Call {
    tep: *mut tep_handle,
    s: *mut trace_seq,
    record: *mut tep_record,
    fmt: *const c_char,
    selectors: *mut VaList,
}

/// What is left to print of a format.
#[derive(Clone, Copy)]
struct Rest {
    /// Its last so many items, at most.
    items: usize,
    /// The first one's selector, if that has been taken and its literal text printed.
    taken: Option<Selector>,
}

impl Rest {
    const WHOLE: Self = Self { items: usize::MAX, taken: None };
}

impl Call {
    /// # Safety
    /// See the type; the selectors before the rest have been taken.
    #[inline(never)]
    unsafe fn finish(&self, mut rest: Rest) {
        // SAFETY: the caller's promise.
        unsafe {
            while let Some((event, items)) = guard(None, || Some(self.print_until_handler(rest))) {
                call_handler(self.tep, self.s, self.record, event);
                if items == 0 {
                    return;
                }
                rest = Rest { items, taken: None };
            }
        }
    }

    /// If a handler has to be called, returns its event and how many items come after it.
    ///
    /// # Safety
    /// As for [`Self::finish`].
    unsafe fn print_until_handler(&self, rest: Rest) -> Option<(*mut tep_event, usize)> {
        // SAFETY: the caller's promise.
        unsafe {
            Seq::write(self.s, |out| {
                let (line, uncached) = (Line::new(self.tep, self.record, out)?, OnceCell::new());
                let text = CStr::from_ptr(self.fmt);
                let cached = tep_handle::get(self.tep)?.line_formats.get(text);
                let format =
                    cached.unwrap_or_else(|| uncached.get_or_init(|| LineFormat::parse(text)));
                let items = &format.items[format.items.len().saturating_sub(rest.items)..];
                Some((line.event, line.print(items, rest.taken, self.selectors, out)?))
            })?
        }
    }
}

/// Has the event's handler print the record, and prints it by its format if the handler declines.
/// The call is outside the panic guard, with nothing to drop in any caller, so a thread can be
/// cancelled or exit inside its handler.
///
/// # Safety
/// As for `tep_print_event`; `event` is in the handle.
#[inline(never)]
unsafe fn call_handler(
    tep: *mut tep_handle,
    s: *mut trace_seq,
    record: *mut tep_record,
    event: *mut tep_event,
) {
    // SAFETY: the caller's promise; whoever registered the handler vouched for it.
    unsafe {
        if (*event).handler.is_none_or(|handler| handler(s, record, event, (*event).context) != 0) {
            guard((), || {
                let (host, data) = (HandleHost::new(tep)?, record_data(record)?);
                Seq::write(s, |out| print_info(host, event, data, out))
            });
        }
    }
}
