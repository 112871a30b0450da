//! One event.

use std::borrow::Cow;
use std::fmt;

use tep_core::print::{ConversionUse, Entry};

use crate::source::Bytes;
use crate::{Error, EventType, Field, Result, Sample, Symbol, Trace, Value};

/// Stands for a perf sample's CPU where it was not recorded.
const NO_CPU: u32 = u32::MAX;

/// Something that the kernel recorded: a tracepoint, a marker, a function call, a perf sample.
///
/// An event is cheap to clone, and may be kept or sent to another thread for as long as its trace
/// lives. It shares the block of the file that it came from, some 40 KB, and keeps that in memory.
#[derive(Clone)]
pub struct Event<'t> {
    pub(crate) trace: &'t Trace,
    time: u64,
    data: Bytes<'t>,
    sample: Option<Box<Sample>>,
    cpu: u32,
    pub(crate) type_index: u32,
    buffer: u16,
}

impl<'t> Event<'t> {
    #[inline(always)]
    pub(crate) fn from_page(
        trace: &'t Trace,
        buffer: u16,
        cpu: u32,
        time: u64,
        data: Bytes<'t>,
    ) -> Self {
        let type_index = trace.catalog.index_of_record(&data, trace.machine);
        Self { trace, time, data, sample: None, cpu, type_index, buffer }
    }

    pub(crate) fn from_sample(
        trace: &'t Trace,
        attr: usize,
        cpu: Option<u32>,
        time: u64,
        data: Bytes<'t>,
        sample: Sample,
    ) -> Self {
        let (cpu, type_index) = (cpu.unwrap_or(NO_CPU), trace.catalog.index_of_attr(attr));
        Self { trace, time, data, sample: Some(Box::new(sample)), cpu, type_index, buffer: 0 }
    }

    /// What kind of event it is. If the file does not say, the kind is called `unknown`.
    #[inline]
    pub fn event_type(&self) -> &'t EventType {
        &self.trace.catalog.all()[self.type_index as usize]
    }

    /// When it happened, with the file's corrections and offsets applied. The unit is the
    /// nanosecond if [`Info::nanoseconds`](crate::Info::nanoseconds) says so.
    #[inline]
    pub fn time(&self) -> u64 {
        self.time
    }

    /// The CPU that it happened on. Only perf samples can lack one.
    #[inline]
    pub fn cpu(&self) -> Option<u32> {
        (self.cpu != NO_CPU).then_some(self.cpu)
    }

    /// Its buffer, as an index into [`Info::buffers`](crate::Info::buffers).
    #[inline]
    pub fn buffer(&self) -> usize {
        self.buffer.into()
    }

    /// The task that was running, as the kernel numbers it: user space calls this the thread id.
    #[inline]
    pub fn pid(&self) -> Option<i32> {
        self.sample.as_ref().and_then(|sample| sample.tid).or_else(|| {
            let has_common_fields = self.sample.is_none() || self.event_type().id().is_some();
            let pid = self.trace.catalog.common.pid.unsigned(&self.data, self.trace.machine.order);
            pid.filter(|_| has_common_fields).map(|pid| pid as i32)
        })
    }

    /// The name of that task, if the file has it. perf.data gives the name at the time of the
    /// event. trace.dat has one name for each pid, the last that the kernel saw.
    #[inline]
    pub fn comm(&self) -> Option<&[u8]> {
        match (&self.sample, self.pid()?) {
            (Some(sample), _) => sample.comm.as_deref(),
            (None, 0) => Some(b"<idle>"),
            (None, pid) => self.trace.kernel().comms.get(pid).map(|name| name.to_bytes()),
        }
    }

    /// The value of the field called `name`, which may be a common one such as `common_flags`.
    pub fn field(&self, name: &str) -> Result<Value<'_>> {
        self.value(self.event_type().field(name)?)
    }

    /// The value of a field of this event's [type](Self::event_type), without a search by name.
    ///
    /// ```
    /// # use tep_file::{Record, Trace};
    /// # let trace = Trace::open("../../capi-tests/fixtures/markers.dat")?;
    /// for record in trace.records() {
    ///     let Record::Event(event) = record? else { continue };
    ///     for field in event.event_type().fields() {
    ///         println!("{} = {}", field.name(), event.value(field)?);
    ///     }
    /// }
    /// # Ok::<(), tep_file::Error>(())
    /// ```
    #[inline]
    pub fn value(&self, field: &Field) -> Result<Value<'_>> {
        field.read(&self.data).ok_or_else(|| Error::FieldOutsideRecord {
            name: field.name().to_owned(),
            size: self.data.len(),
        })
    }

    /// The names that the print format gives a field's value: one for a symbolic value, and one
    /// for each flag that is set. Values and bits that it does not name are left out.
    ///
    /// ```
    /// # use tep_file::{Record, Trace};
    /// # let trace = Trace::open("../../capi-tests/fixtures/markers.dat")?;
    /// let state = trace.event_type("sched_switch")?.field("prev_state")?;
    /// for record in trace.select().filter("sched_switch: prev_state == 1").records()? {
    ///     if let Record::Event(switch) = record? {
    ///         assert_eq!(switch.names(state), ["S"]);
    ///     }
    /// }
    /// # Ok::<(), tep_file::Error>(())
    /// ```
    pub fn names(&self, field: &Field) -> Vec<Cow<'t, str>> {
        let Some(program) = self.trace.program(self.event_type()) else { return Vec::new() };
        let mut names = Vec::new();
        for used in program.usage().tables.iter().filter(|used| used.field == field.index) {
            let Some(mut value) = used.value(&self.data, self.trace.kernel()) else { continue };
            let name = |entry: &'t Entry| String::from_utf8_lossy(entry.name());
            if used.table.delimiter().is_none() {
                names.extend(used.table.find(value).map(name));
                continue;
            }
            // Each mask takes its bits away, so of overlapping masks the earlier wins.
            for entry in used.table.entries() {
                if entry.key != 0 && value & entry.key == entry.key {
                    value &= !entry.key;
                    names.push(name(entry));
                }
            }
        }
        names
    }

    /// The kernel symbol that a field points into, if the print format shows the field as one.
    /// [`Trace::symbol`] looks up any address, such as a frame of a stack.
    pub fn symbol(&self, field: &Field) -> Option<Symbol<'t>> {
        let shows_symbol = |used: &ConversionUse| {
            let is_symbol = matches!(*used.extension, [b's' | b'S' | b'f' | b'F' | b'B', ..]);
            used.field == field.index && used.is_whole_field && is_symbol
        };
        let conversions = &self.trace.program(self.event_type())?.usage().conversions;
        let address = field.address(&self.data).filter(|_| conversions.iter().any(shows_symbol))?;
        self.trace.symbol(address)
    }

    /// Appends the event's text, as its print format gives it, without a final newline. This is
    /// what `trace-cmd report -N` shows after the event's name. An event without a format has none.
    #[inline]
    pub fn write_text(&self, out: &mut Vec<u8>) {
        let Some(program) = self.trace.program(self.event_type()) else { return };
        let start = out.len();
        program.print(&self.data, self.trace.kernel(), out);
        if out[start..].ends_with(b"\n") {
            out.pop();
        }
    }

    /// [The event's text](Self::write_text), with `U+FFFD` for bytes that are not UTF-8.
    ///
    /// ```
    /// # use tep_file::{Record, Trace};
    /// # let trace = Trace::open("../../capi-tests/fixtures/markers.dat")?;
    /// for record in trace.select().event("sched_switch").records()? {
    ///     if let Record::Event(switch) = record? {
    ///         assert!(switch.text().starts_with("prev_comm="));
    ///     }
    /// }
    /// # Ok::<(), tep_file::Error>(())
    /// ```
    pub fn text(&self) -> String {
        let mut text = Vec::new();
        self.write_text(&mut text);
        String::from_utf8(text)
            .unwrap_or_else(|text| String::from_utf8_lossy(text.as_bytes()).into())
    }

    /// The record as the kernel wrote it, in the traced machine's byte order and with any padding.
    /// It is empty for a perf sample that has no payload.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.data
    }

    /// What perf recorded with it; `None` in trace.dat.
    #[inline]
    pub fn sample(&self) -> Option<&Sample> {
        self.sample.as_deref()
    }
}

impl fmt::Debug for Event<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Event")
            .field("type", &format_args!("{}", self.event_type()))
            .field("time", &self.time)
            .field("cpu", &self.cpu())
            .field("buffer", &self.buffer)
            .field("pid", &self.pid())
            .finish_non_exhaustive()
    }
}
