//! One event.

use std::fmt;

use crate::source::Bytes;
use crate::{Error, EventType, Field, Result, Sample, Trace, Value};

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
