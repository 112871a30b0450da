//! The kinds of event in a file, found by id without parsing their formats.

use tep_core::Machine;
use tep_core::format::{CommonFields, EventFormat};

use crate::error::{FirstFault, nearest};
use crate::metadata::{EVENT_FORMATS, FormatText};
use crate::perf::Attr;
use crate::{Error, EventType};

/// The index of the type that stands for every id which the file does not describe.
const UNKNOWN: u32 = 0;

pub(crate) struct Catalog {
    types: Vec<EventType>,
    /// Indexes into `types`, by the id that records carry and by perf's attribute.
    by_id: Vec<u32>,
    by_attr: Vec<u32>,
    pub common: CommonFields,
}

impl Catalog {
    pub fn new(
        machine: Machine,
        formats: Vec<FormatText>,
        attrs: &[Attr],
        fault: &mut FirstFault,
    ) -> Self {
        let mut types = Vec::with_capacity(1 + formats.len());
        types.push(EventType::without_format(0, "unknown".into(), machine));
        let mut by_id = Vec::new();
        for format in formats {
            let Some((name, id)) = name_and_id(&format.text) else {
                let cause = format!("a format of {:?} has no name or id", format.system);
                fault.note(Error::damaged(EVENT_FORMATS, format.offset, cause));
                continue;
            };
            by_id.resize(by_id.len().max(usize::from(id) + 1), UNKNOWN);
            // perf repeats a format for an event that was asked for twice.
            if by_id[usize::from(id)] == UNKNOWN {
                by_id[usize::from(id)] = types.len() as u32;
                types.push(EventType::new(types.len(), name, id, format, machine));
            }
        }
        let any_format = types.iter().find_map(|kind| kind.peek_format());
        let common = any_format.as_ref().map(CommonFields::of).unwrap_or_default();
        let mut catalog = Self { types, by_id, by_attr: Vec::new(), common };
        for attr in attrs {
            let mut index = attr.tracepoint().map_or(UNKNOWN, |id| catalog.index_of_id(id));
            if index == UNKNOWN {
                index = catalog.types.len() as u32;
                catalog.types.push(EventType::without_format(index as usize, attr.name(), machine));
            }
            catalog.by_attr.push(index);
        }
        catalog
    }

    #[inline(always)]
    pub fn index_of_id(&self, id: u64) -> u32 {
        usize::try_from(id).ok().and_then(|id| self.by_id.get(id)).map_or(UNKNOWN, |index| *index)
    }

    #[inline(always)]
    pub fn index_of_record(&self, record: &[u8], machine: Machine) -> u32 {
        let id = self.common.event_id.unsigned(record, machine.order);
        id.map_or(UNKNOWN, |id| self.index_of_id(id))
    }

    pub fn index_of_attr(&self, attr: usize) -> u32 {
        self.by_attr[attr]
    }

    /// Every type, by its index.
    #[inline(always)]
    pub fn all(&self) -> &[EventType] {
        &self.types
    }

    pub fn described(&self) -> &[EventType] {
        &self.types[1..]
    }

    pub fn unknown_event(&self, name: &str) -> Error {
        let nearest = nearest(name, self.described().iter().map(EventType::to_string));
        Error::UnknownEvent { name: name.to_owned(), nearest }
    }

    /// The error of the first format that was needed and could not be parsed.
    pub fn fault(&self) -> Option<Error> {
        self.types.iter().find_map(EventType::fault)
    }
}

/// The first two lines of a format, which spare parsing thousands that no record uses.
fn name_and_id(text: &[u8]) -> Option<(String, u16)> {
    let mut lines = text.splitn(3, |&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let mut value = |key: &[u8]| std::str::from_utf8(lines.next()?.strip_prefix(key)?).ok();
    let quick = value(b"name: ").zip(value(b"ID: ").and_then(|id| id.parse().ok()));
    quick.map(|(name, id)| (name.trim().to_owned(), id)).or_else(|| {
        let format = EventFormat::parse("", text).ok()?;
        Some((format.name, format.id.try_into().ok()?))
    })
}
