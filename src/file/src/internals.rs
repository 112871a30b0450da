//! The core's objects behind the public types, for the other crates of this workspace. Nothing here
//! is covered by the crate's promise of stability.

use tep_core::format::{CommonFields, EventFormat};
use tep_core::print::Program;
use tep_core::{Kernel, Machine};

pub use crate::error::nearest;
pub use crate::filter::Filter;
use crate::records::Pass;
use crate::trace::Body;
use crate::{Event, EventType, Field, Record, Records, Trace};

/// The traced machine's byte order and long size.
#[inline]
pub fn machine(trace: &Trace) -> Machine {
    trace.machine
}

/// Symbols, strings, task names and BTF. The first call loads them, which takes tens of
/// milliseconds: make it on one thread while another starts on the records.
#[inline]
pub fn kernel(trace: &Trace) -> &Kernel {
    trace.kernel()
}

/// Where the pid, the flags and the like lie in every record.
#[inline]
pub fn common_fields(trace: &Trace) -> &CommonFields {
    &trace.catalog.common
}

/// The parsed format. `None` for perf's counters, for unknown events and for a damaged format.
#[inline]
pub fn format(event_type: &EventType) -> Option<&EventFormat> {
    event_type.parsed().map(|parsed| &parsed.format)
}

/// The print format, compiled with [`kernel`] as its host, and so without the plugins' functions.
/// Its `usage()` has the symbol and flag tables, and says how each field is printed.
#[inline]
pub fn program<'t>(trace: &'t Trace, event_type: &'t EventType) -> Option<&'t Program> {
    trace.program(event_type)
}

/// The position of a field among those of [`format`], which is how `usage()` refers to it.
#[inline]
pub fn field_index(field: &Field) -> usize {
    field.index
}

/// [`EventType::index`] of an event's type, without touching the type. 0 is the unknown type.
#[inline]
pub fn type_index(event: &Event) -> usize {
    event.type_index as usize
}

/// Whether the file has factors that turn TSC ticks into nanoseconds, which have been applied.
pub fn converts_tsc(trace: &Trace) -> bool {
    matches!(&trace.body, Body::Dat(dat) if dat.converts_tsc())
}

/// In trace.dat, the event that follows `event` in its buffer, on any selected CPU; `event` must be
/// the latest that `records` gave. If `take` accepts the follower, `records` will leave it out.
/// This is how the function graph folds a call and its return into one line.
#[inline]
pub fn next_in_buffer<'t>(
    records: &mut Records<'t>,
    event: &Event,
    take: impl FnOnce(&Event<'t>) -> bool,
) -> Option<Event<'t>> {
    let Pass::Dat(merge) = &mut records.pass else { return None };
    merge.next_in_buffer(event.buffer(), take)
}

/// The next record, without the cost of a `Result` for each. After the last, the iterator still
/// gives the error, if there is one.
#[inline(always)]
pub fn next_record<'t>(records: &mut Records<'t>) -> Option<Record<'t>> {
    records.next_record()
}

/// How many bytes `records` has loaded so far, after decompression. Events keep their part of that
/// in memory, so whoever collects batches by hand should end one when this has grown by some MiB.
#[inline]
pub fn loaded_bytes(records: &Records) -> u64 {
    records.loaded_bytes()
}
