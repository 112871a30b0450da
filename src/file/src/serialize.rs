//! Records as serde sees them.

use serde::ser::{Serialize, SerializeMap, SerializeStruct, Serializer};

use crate::{Event, Lost, Mapping, Record, Sample, TaskChange, TaskChangeKind, Value};

/// As what it holds. A member `event`, `lost`, `task` or `path` tells which that is.
impl Serialize for Record<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Event(event) => event.serialize(serializer),
            Self::Lost(lost) => lost.serialize(serializer),
            Self::Task(change) => change.serialize(serializer),
            Self::Mapping(mapping) => mapping.serialize(serializer),
        }
    }
}

/// As a struct of `time`, `cpu`, `buffer`, `pid`, `comm`, `system`, `event`, `fields` and, in
/// perf.data, `sample`. `fields` maps each of the event's own fields to its [`Value`], or to none
/// if the record is too short to hold it or it is [unread](crate::Field::is_unread).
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
            let value = field.read(self.0.bytes()).filter(|_| !field.is_unread(self.0));
            map.serialize_entry(field.name(), &value)?;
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
            Self::Strings(strings) => {
                serializer.collect_seq(strings.iter().map(|it| it.map(Value::Text)))
            }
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

/// As a struct of `time`, `pid`, `tid`, `task` (`fork`, `exec`, `rename` or `exit`), and `name`,
/// `parent_pid` and `parent_tid`, each of which is none where it does not apply.
impl Serialize for TaskChange {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (kind, name, parent) = match &self.kind {
            TaskChangeKind::Fork { parent_pid, parent_tid } => {
                ("fork", None, Some((parent_pid, parent_tid)))
            }
            TaskChangeKind::Exec { name } => ("exec", Some(Value::Text(name)), None),
            TaskChangeKind::Rename { name } => ("rename", Some(Value::Text(name)), None),
            TaskChangeKind::Exit => ("exit", None, None),
        };
        let mut change = serializer.serialize_struct("TaskChange", 7)?;
        change.serialize_field("time", &self.time)?;
        change.serialize_field("pid", &self.pid)?;
        change.serialize_field("tid", &self.tid)?;
        change.serialize_field("task", kind)?;
        change.serialize_field("name", &name)?;
        change.serialize_field("parent_pid", &parent.map(|(pid, _)| pid))?;
        change.serialize_field("parent_tid", &parent.map(|(_, tid)| tid))?;
        change.end()
    }
}

/// As a struct of its members, with the build id in hexadecimal.
impl Serialize for Mapping {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let build_id = self.build_id.as_deref().map(|id| Value::Bytes(id).to_string());
        let mut mapping = serializer.serialize_struct("Mapping", 9)?;
        mapping.serialize_field("time", &self.time)?;
        mapping.serialize_field("pid", &self.pid)?;
        mapping.serialize_field("tid", &self.tid)?;
        mapping.serialize_field("start", &self.start)?;
        mapping.serialize_field("len", &self.len)?;
        mapping.serialize_field("file_offset", &self.file_offset)?;
        mapping.serialize_field("path", &Value::Text(&self.path))?;
        mapping.serialize_field("is_executable", &self.is_executable)?;
        mapping.serialize_field("build_id", &build_id)?;
        mapping.end()
    }
}
