//! A call of `tep_print_event`: choosing the quick or the general way, and calling handlers.
//!
//! A thread may be cancelled inside a handler, and would then unwind through the library. So the
//! panic guard is left for each call of a handler, and entered again after it.
//!
//! Each way is a function of its own that takes its arguments in registers, so that the call pays
//! only for the one that it takes. All share the safety conditions of [`print_event`].

use std::ffi::c_char;

use tep_core::Sink;
use tep_core::printf::Spec;
use tep_ctypes::{tep_event, tep_handle, tep_record, trace_seq};

use super::OUT_OF_MEMORY;
use super::columns::Columns;
use super::line::Line;
use super::line_format::{Item, Kind};
use super::selector::{Selector, Selectors};
use crate::ffi::seq::SpareCapacity;
use crate::ffi::varargs::VaList;
use crate::ffi::{CText, Call, Record, Seq, guard};
use crate::state::event::Event;
use crate::state::handle::HandleRef;

/// # Safety
/// `tep` is a live handle, `s` an initialised sequence, `record` a record, and `fmt` a string that
/// `selectors` match. Each of the first four may be NULL.
#[inline]
pub(crate) unsafe fn print_event(
    tep: *mut tep_handle,
    s: *mut trace_seq,
    record: *mut tep_record,
    fmt: *const c_char,
    selectors: *mut VaList,
) {
    // SAFETY: the arguments are passed on as they came, and `fmt` is NULL or a string.
    unsafe {
        match CText::new(&fmt) {
            // This is how nearly everyone asks for the event's own text. It saves 320 instructions.
            Some(format) if format.starts_with(b"%s\0") => {
                print_one_text(tep, s, record, selectors)
            }
            Some(format) => print_columns(tep, s, record, format, selectors),
            None => {}
        }
    }
}

/// # Safety
/// As for [`print_event`] with the format `%s`.
#[inline(never)]
unsafe fn print_one_text(
    tep: *mut tep_handle,
    s: *mut trace_seq,
    record: *mut tep_record,
    selectors: *mut VaList,
) {
    // SAFETY: `tep`, `s` and `record` are each NULL or valid, and the one selector is a text.
    unsafe {
        let selector = Selectors::new(&selectors).take_text();
        let to_handle = guard(None, |call| {
            let mut out = Seq::new(&s)?;
            let mut line = Line::new(HandleRef::new(call, tep)?, Record::new(&record)?, &mut out)?;
            let needs_handler = line.print_text(selector, &Spec::default(), &mut out);
            out.terminate();
            needs_handler.then_some(Some(line.event.as_ptr()))
        });
        if let Some(event) = to_handle {
            call_handler(tep, s, record, event);
        }
    }
}

/// # Safety
/// As for [`print_event`].
#[inline(never)]
unsafe fn print_columns(
    tep: *mut tep_handle,
    s: *mut trace_seq,
    record: *mut tep_record,
    format: CText<'_>,
    selectors: *mut VaList,
) {
    let selectors = Selectors::new(&selectors);
    let try_quick_way = |call: &Call| {
        // SAFETY: `tep`, `record` and `s` are each NULL or valid.
        let (handle, record, mut out) =
            unsafe { (call.get(tep)?, Record::new(&record)?, Seq::new(&s)?) };
        let format = handle.line_formats.get_recent(format)?;
        let header = handle
            .events
            .common
            .usual_header(*record.sized_data()?.first_chunk()?, handle.order())?;
        let event = handle.events.by_id(header.event_id().into())?;
        let (columns, mut spare) =
            (Columns { header, record, event, comms: &handle.comms }, out.spare_capacity()?);
        // SAFETY: `selectors` match the format.
        let rest = unsafe { print_items(&format.items, &columns, selectors, &mut spare) };
        spare.terminate();
        Some(rest)
    };
    if let Some(rest) = guard(None, |call| Some(try_quick_way(call).unwrap_or(Some(Rest::WHOLE)))) {
        // SAFETY: the arguments are passed on as they came, and `rest` says which selectors are left.
        unsafe { print_rest(tep, s, record, format, selectors, rest) };
    }
}

/// Prints the items of a narrow format, until one needs the general way.
///
/// # Safety
/// `selectors` match `items`.
#[inline(always)] // Saves 100 instructions of a report line.
unsafe fn print_items<'s>(
    items: &[Item],
    columns: &Columns<'_>,
    selectors: Selectors<'s>,
    out: &mut SpareCapacity<'_>,
) -> Option<Rest<'s>> {
    let mut items = items.iter();
    while let Some(Item { literal, kind, spec }) = items.next() {
        literal.print(usize::MAX, out);
        // SAFETY: the next of `selectors` is of the kind that this item takes.
        let taken = unsafe {
            match kind {
                Kind::Literal => continue,
                Kind::Text(print) => match selectors.take_text() {
                    text if print(columns, text, spec, out).is_some() => continue,
                    text => Selector::Text(text),
                },
                Kind::Number(print) => match selectors.take_number() {
                    number if print(columns, number, spec, out).is_some() => continue,
                    number => Selector::Number(number),
                },
            }
        };
        return Some(Rest { items: items.len() + 1, taken: Some(taken) });
    }
    None
}

/// What is left to print of a format.
#[derive(Clone, Copy)]
struct Rest<'s> {
    /// Its last so many items, at most.
    items: usize,
    /// The first one's selector, if that has been taken and its literal text printed.
    taken: Option<Selector<'s>>,
}

impl Rest<'_> {
    const WHOLE: Self = Self { items: usize::MAX, taken: None };
}

/// Prints the rest of a format in the general way.
///
/// # Safety
/// As for [`print_event`]; the selectors before `rest` have been taken.
#[inline(never)]
unsafe fn print_rest<'s>(
    tep: *mut tep_handle,
    s: *mut trace_seq,
    record: *mut tep_record,
    format: CText<'_>,
    selectors: Selectors<'s>,
    mut rest: Rest<'s>,
) {
    // If a handler has to be called, this returns its event and how many items come after it.
    // SAFETY: `tep`, `s` and `record` are each NULL or valid, and `selectors` match the rest.
    let print_until_handler = |call: &mut Call, rest: Rest<'s>| unsafe {
        Seq::write(&s, |out| {
            let mut line = Line::new(HandleRef::new(call, tep)?, Record::new(&record)?, out)?;
            let format = line.handle.get().line_formats.get(format);
            let format = format.inspect_err(|_| out.put(OUT_OF_MEMORY)).ok()?;
            let items = &format.items[format.items.len().saturating_sub(rest.items)..];
            Some((line.event.as_ptr(), line.print(items, rest.taken, selectors, out)?))
        })
    };
    while let Some((event, items)) = guard(None, |call| print_until_handler(call, rest)) {
        // SAFETY: `event` is in the handle, and the others are passed on as they came.
        unsafe { call_handler(tep, s, record, event) };
        if items == 0 {
            return;
        }
        rest = Rest { items, taken: None };
    }
}

/// Has the event's handler print the record, and prints it by its format if the handler declines.
/// No caller has a guard, a borrow of the handle or anything to drop at this point.
///
/// # Safety
/// As for [`print_event`]; `event` is in the handle.
#[inline(never)]
unsafe fn call_handler(
    tep: *mut tep_handle,
    s: *mut trace_seq,
    record: *mut tep_record,
    event: *mut tep_event,
) {
    // SAFETY: `event` is valid, and a handler stays callable while it is registered.
    if unsafe {
        (*event).handler.is_some_and(|handler| handler(s, record, event, (*event).context) == 0)
    } {
        return;
    }
    // SAFETY: `tep`, `s` and `record` are each NULL or valid, and `event` is in the handle.
    guard((), |call| unsafe {
        let (event, record) = (Event::from_c(&event)?, Record::new(&record)?);
        let mut line =
            Line { handle: HandleRef::new(call, tep)?, event, record, data: record.data() };
        Seq::write(&s, |out| line.print_by_format(out))
    });
}
