//! One event.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use crate::input::Bytes;
use crate::naming::{Comm, comm_text};
use crate::{Error, EventType, Field, Flags, Meaning, Result, Sample, Schema, Symbol, Value};

/// Stands for a perf sample's CPU where it was not recorded.
const NO_CPU: u32 = u32::MAX;

/// Something that the kernel recorded: a tracepoint, a marker, a function call, a perf sample.
///
/// An event is cheap to clone, and may be kept or sent to another thread for as long as its trace
/// lives; an [`OwnedRecord`](crate::OwnedRecord) for longer. It shares the block of the file that it
/// came from, some 40 KB, and keeps that in memory.
#[derive(Clone)]
pub struct Event<'t> {
    pub(crate) schema: &'t Schema,
    pub(crate) kind: &'t EventType,
    pub(crate) recorded: Recorded<'t>,
}

/// The part of an event that is not in its schema.
#[derive(Clone)]
pub(crate) struct Recorded<'t> {
    pub time: u64,
    pub data: Bytes<'t>,
    pub sample: Option<Arc<Sample>>,
    pub cpu: u32,
    pub buffer: u16,
    /// A sample has its own.
    pub comm: Comm,
}

impl<'t> Event<'t> {
    pub(crate) fn from_sample(
        schema: &'t Schema,
        attr: usize,
        cpu: Option<u32>,
        time: u64,
        data: Bytes<'t>,
        sample: Sample,
    ) -> Self {
        let (cpu, sample) = (cpu.unwrap_or(NO_CPU), Some(Arc::new(sample)));
        let recorded = Recorded { time, data, sample, cpu, buffer: 0, comm: Comm::Saved };
        Self { schema, kind: schema.catalog.type_of_attr(attr), recorded }
    }

    /// The schema of its trace.
    #[inline]
    pub fn schema(&self) -> &'t Schema {
        self.schema
    }

    /// What kind of event it is. If the file does not say, the kind is called `unknown`.
    #[inline]
    pub fn event_type(&self) -> &'t EventType {
        self.kind
    }

    /// When it happened, with the file's corrections and offsets applied. The unit is the
    /// nanosecond if [`Info::nanoseconds`](crate::Info::nanoseconds) says so.
    #[inline]
    pub fn time(&self) -> u64 {
        self.recorded.time
    }

    /// The CPU that it happened on. Only perf samples can lack one.
    #[inline]
    pub fn cpu(&self) -> Option<u32> {
        (self.recorded.cpu != NO_CPU).then_some(self.recorded.cpu)
    }

    /// Its buffer, as an index into [`Info::buffers`](crate::Info::buffers).
    #[inline]
    pub fn buffer(&self) -> usize {
        self.recorded.buffer.into()
    }

    /// The task that was running, as the kernel numbers it: user space calls this the thread id.
    #[inline]
    pub fn pid(&self) -> Option<i32> {
        match self.sample() {
            Some(sample) if sample.tid.is_some() || self.kind.id().is_none() => sample.tid,
            _ => self.schema.catalog.pid_in(self.kind, self.bytes()),
        }
    }

    /// The state of the CPU: whether it was in an interrupt, and the like. Samples of perf's
    /// counters have none.
    #[inline]
    pub fn flags(&self) -> Option<Flags> {
        Some(Flags(self.common(&self.schema.catalog.common.flags)? as u8))
    }

    /// How many times over preemption was disabled: the low half of `common_preempt_count`.
    pub fn preempt_count(&self) -> Option<u8> {
        Some(self.common(&self.schema.catalog.common.preempt_count)? as u8 & 0xf)
    }

    /// How many times over migration was disabled: the high half of `common_preempt_count`, which
    /// Linux fills in since 5.15.
    pub fn migrate_disable_count(&self) -> Option<u8> {
        Some(self.common(&self.schema.catalog.common.preempt_count)? as u8 >> 4)
    }

    /// The symbols and strings at the addresses that they had when it was recorded.
    #[inline]
    pub(crate) fn kernel(&self) -> &'t tep_core::Kernel {
        self.schema.kernel_of(self.buffer())
    }

    /// One of the fields that every record of ftrace starts with.
    // The five forced inlinings on the path of `tep report` together save 1.4% of its instructions.
    #[inline(always)]
    fn common(&self, layout: &tep_core::format::Layout) -> Option<u64> {
        let is_of_ftrace =
            self.kind.has_task && (self.sample().is_none() || self.kind.id().is_some());
        layout.unsigned(self.bytes(), self.schema.machine.order).filter(|_| is_of_ftrace)
    }

    /// The name of that task, if the file has it. perf.data gives the name at the time of the
    /// event, and so does trace.dat [on request](crate::Selection::with_names_at_the_time).
    /// Otherwise trace.dat has one name for each pid, the last that the kernel saw.
    #[inline]
    pub fn comm(&self) -> Option<&[u8]> {
        match (self.sample(), self.pid()?) {
            (Some(sample), _) => sample.comm.as_deref(),
            (None, 0) => Some(b"<idle>"),
            (None, pid) => match &self.recorded.comm {
                Comm::Shown(name) => Some(comm_text(name)),
                Comm::Saved => self.schema.task_names().get(pid),
                Comm::Unknown => None,
            },
        }
    }

    /// The value of the field called `name`, which may be a common one such as `common_flags`.
    pub fn field(&self, name: &str) -> Result<Value<'_>> {
        self.value(self.event_type().field(name)?)
    }

    /// The value of a field of this event's [type](Self::event_type), without a search by name.
    ///
    /// A field of another type gives [`Error::ForeignField`]. Two kinds of field serve for several
    /// types, where they are laid out alike: the common ones, and those of the same event in another
    /// trace.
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
        if !self.can_read(field) {
            return Err(field.foreign_to(self.kind));
        }
        field.read(self.bytes()).ok_or_else(|| self.too_short_for(field))
    }

    /// The [value](Self::value) of a field that is a number, in two's complement. It is `None` for
    /// any other field, and where `value` gives an error.
    #[inline]
    pub fn bits(&self, field: &Field) -> Option<u64> {
        field.number.read(self.bytes()).filter(|_| self.can_read(field))
    }

    #[inline]
    pub(crate) fn can_read(&self, field: &Field) -> bool {
        field.owner == self.kind.key || self.kind.counterpart(field).is_some()
    }

    #[cold]
    fn too_short_for(&self, field: &Field) -> Error {
        Error::FieldOutsideRecord { name: field.name().to_owned(), size: self.bytes().len() }
    }

    fn meaning(&self, field: &Field) -> Option<Meaning<'t>> {
        Some(Meaning::new(self.schema, self.kind, self.kind.counterpart(field)?))
    }

    /// The names of a field's value, which are those that `tep export` writes:
    ///
    /// | The field is | Names |
    /// |---|---|
    /// | A symbolic value | Its name |
    /// | Flags | One for each that is set |
    /// | `prev_state` of `sched_switch` | The same, or `R` for a task that can run, or `R+` if it was preempted |
    /// | The address of a symbol, or of a constant string | `function+0x1c`, or the string |
    /// | A system call's number, or its result | The call, or the error: `openat`, `ENOENT` |
    /// | A kernel stack | One for each frame, empty if that has no symbol |
    ///
    /// Values and bits that nothing names are left out. A field that [`value`](Self::value) refuses
    /// has no names. To name many events, find the field's [`Meaning`] once.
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
        let names = self.meaning(field).map(|meaning| meaning.names(self));
        names.into_iter().flatten().map(Cow::Owned).collect()
    }

    /// The kernel symbol that a field points into, if the print format shows the field as one.
    /// [`Schema::symbol`] looks up any address, such as a frame of a stack.
    pub fn symbol(&self, field: &Field) -> Option<Symbol<'t>> {
        self.meaning(field).filter(Meaning::is_symbol)?;
        let address = field.address(self.bytes())?;
        self.kernel().symbols.find(address).map(|symbol| Symbol::new(symbol, address))
    }

    /// Appends the event's text, as its print format gives it, without a final newline. This is
    /// what `trace-cmd report -N` shows after the event's name. An event without a format has none.
    #[inline]
    pub fn write_text(&self, out: &mut Vec<u8>) {
        let Some(program) = self.schema.program(self.event_type()) else { return };
        let start = out.len();
        program.print(self.bytes(), self.kernel(), out);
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
        &self.recorded.data
    }

    /// What perf recorded with it; `None` in trace.dat.
    #[inline]
    pub fn sample(&self) -> Option<&Sample> {
        self.recorded.sample.as_deref()
    }

    /// The same, for a symbolizer to fill in its [locations](Sample::locations). Clones of the event
    /// keep theirs.
    pub fn sample_mut(&mut self) -> Option<&mut Sample> {
        self.recorded.sample.as_mut().map(Arc::make_mut)
    }
}

impl fmt::Debug for Event<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Event")
            .field("type", &format_args!("{}", self.event_type()))
            .field("time", &self.recorded.time)
            .field("cpu", &self.cpu())
            .field("buffer", &self.recorded.buffer)
            .field("pid", &self.pid())
            .finish_non_exhaustive()
    }
}
