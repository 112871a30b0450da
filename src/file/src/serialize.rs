//! Records as serde sees them.

use serde::ser::{Serialize, SerializeMap, SerializeStruct, Serializer};

use crate::{Event, Lost, Record, Sample, Value};

/// As the [`Event`] or the [`Lost`] itself. Only the second has a member `lost`.
impl Serialize for Record<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Event(event) => event.serialize(serializer),
            Self::Lost(lost) => lost.serialize(serializer),
        }
    }
}

/// As a struct of `time`, `cpu`, `buffer`, `pid`, `comm`, `system`, `event`, `fields` and, in
/// perf.data, `sample`. `fields` maps each of the event's own fields to its [`Value`], or to none
/// if the record is too short to hold it.
///
/// ```
/// # let trace = tep_file::Trace::open("../../capi-tests/fixtures/markers.dat")?;
/// let marker = trace.select().event("print").records()?.last().unwrap()?;
/// let json = serde_json::to_value(&marker)?;
/// assert_eq!(json["system"], "ftrace");
/// assert!(json["fields"]["buf"].is_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
impl Serialize for Event<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let members = 8 + usize::from(self.sample().is_some());
        let mut event = serializer.serialize_struct("Event", members)?;
        event.serialize_field("time", &self.time())?;
        event.serialize_field("cpu", &self.cpu())?;
        event.serialize_field("buffer", &self.buffer())?;
        event.serialize_field("pid", &self.pid())?;
        event.serialize_field("comm", &self.comm().map(Value::Text))?;
        event.serialize_field("system", self.event_type().system())?;
        event.serialize_field("event", self.event_type().name())?;
        event.serialize_field("fields", &Fields(self))?;
        match self.sample() {
            Some(sample) => event.serialize_field("sample", sample)?,
            None => event.skip_field("sample")?,
        }
        event.end()
    }
}

struct Fields<'e>(&'e Event<'e>);

impl Serialize for Fields<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fields = self.0.event_type().fields();
        let mut map = serializer.serialize_map(Some(fields.len()))?;
        for field in fields {
            map.serialize_entry(field.name(), &field.read(self.0.bytes()))?;
        }
        map.end()
    }
}

/// As a number, a string, bytes or a sequence. Text that is not UTF-8 goes as bytes, so that
/// nothing of it is lost.
impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Unsigned(number) => serializer.serialize_u64(number),
            Self::Signed(number) => serializer.serialize_i64(number),
            Self::Text(bytes) | Self::Bytes(bytes) => match self.as_str() {
                Some(text) => serializer.serialize_str(text),
                None => serializer.serialize_bytes(bytes),
            },
            Self::Array(array) => serializer.collect_seq(array.iter()),
        }
    }
}

/// As a struct of `time`, `cpu`, `buffer`, and `lost`, which is the count.
impl Serialize for Lost {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut lost = serializer.serialize_struct("Lost", 4)?;
        lost.serialize_field("time", &self.time)?;
        lost.serialize_field("cpu", &self.cpu)?;
        lost.serialize_field("buffer", &self.buffer)?;
        lost.serialize_field("lost", &self.count)?;
        lost.end()
    }
}

/// As a struct of its public members.
impl Serialize for Sample {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut sample = serializer.serialize_struct("Sample", 9)?;
        sample.serialize_field("ip", &self.ip)?;
        sample.serialize_field("in_kernel", &self.in_kernel)?;
        sample.serialize_field("pid", &self.pid)?;
        sample.serialize_field("tid", &self.tid)?;
        sample.serialize_field("address", &self.address)?;
        sample.serialize_field("id", &self.id)?;
        sample.serialize_field("period", &self.period)?;
        sample.serialize_field("call_chain", &self.call_chain)?;
        sample.serialize_field("kernel_frames", &self.kernel_frames)?;
        sample.end()
    }
}
