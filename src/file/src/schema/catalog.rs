//! The kinds of event in a schema, found by id without parsing their formats.

use std::sync::atomic::{AtomicUsize, Ordering};

use tep_core::Machine;
use tep_core::format::CommonFields;

use crate::error::FirstFault;
use crate::metadata::{EVENT_FORMATS, FormatText};
use crate::perf::Attr;
use crate::{Arch, Error, EventType, NamePattern, NumberReader};

/// The index of the type that stands for every id which the file does not describe.
const UNKNOWN: u32 = 0;

/// Tells an event type from all others in the process: the number of its catalog in the high half,
/// and its index there in the low half.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TypeKey(u64);

impl TypeKey {
    fn first_of_new_catalog() -> Self {
        static CATALOGS: AtomicUsize = AtomicUsize::new(0);
        Self((CATALOGS.fetch_add(1, Ordering::Relaxed) as u64) << 32)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as u32 as usize
    }

    /// Its index in the catalog whose first key is `first`; out of all bounds if it is another's.
    #[inline]
    pub fn position_after(self, first: Self) -> usize {
        self.0.wrapping_sub(first.0).try_into().unwrap_or(usize::MAX)
    }
}

pub(crate) struct Catalog {
    types: Vec<EventType>,
    /// Indexes into `types`, by the id that records carry and by perf's attribute.
    by_id: Vec<u32>,
    by_attr: Vec<u32>,
    pub common: CommonFields,
    /// The two of those that a pass reads in every record.
    id: NumberReader,
    pid: NumberReader,
    /// Whose system call numbers its events have.
    pub arch: Option<Arch>,
}

impl Catalog {
    pub fn new(
        machine: Machine,
        arch: Option<Arch>,
        formats: Vec<FormatText>,
        attrs: &[Attr],
        fault: &mut FirstFault,
    ) -> Self {
        let first = TypeKey::first_of_new_catalog();
        let key = |index: usize| TypeKey(first.0 + index as u64);
        let mut types = Vec::with_capacity(1 + formats.len());
        types.push(EventType::without_format(first, "", "unknown".into(), machine));
        let mut by_id = Vec::new();
        for format in formats {
            let Some((name, id)) = format.name_and_id() else {
                let cause = format!("a format of {:?} has no name or id", format.system);
                fault.note(Error::damaged(EVENT_FORMATS, format.offset, cause));
                continue;
            };
            by_id.resize(by_id.len().max(usize::from(id) + 1), UNKNOWN);
            // perf repeats a format for an event that was asked for twice.
            if by_id[usize::from(id)] == UNKNOWN {
                by_id[usize::from(id)] = types.len() as u32;
                types.push(EventType::new(key(types.len()), name, id, format, machine));
            }
        }
        let with_task = types.iter().filter(|kind| kind.has_task);
        let any_format = with_task.chain(&types).find_map(EventType::peek_format);
        let common = any_format.as_ref().map(CommonFields::of).unwrap_or_default();
        let [id, pid] =
            [common.event_id, common.pid].map(|it| NumberReader::new(it, false, machine.order));
        let mut catalog = Self { types, by_id, by_attr: Vec::new(), common, id, pid, arch };
        for attr in attrs {
            let mut index = attr.tracepoint().map_or(UNKNOWN, |id| catalog.index_of_id(id));
            if index == UNKNOWN {
                index = catalog.types.len() as u32;
                let name = attr.name();
                let split = name.split_once(':').filter(|_| attr.tracepoint().is_some());
                let (system, name) = split.unwrap_or(("", &name));
                let key = key(index as usize);
                catalog.types.push(EventType::without_format(key, system, name.into(), machine));
            }
            catalog.by_attr.push(index);
        }
        catalog
    }

    /// The same types under the same keys, with nothing parsed or compiled yet.
    pub fn afresh(&self) -> Self {
        let types = self.types.iter().map(EventType::afresh).collect();
        let (by_id, by_attr) = (self.by_id.clone(), self.by_attr.clone());
        Self { types, by_id, by_attr, ..*self }
    }

    #[inline]
    fn index_of_id(&self, id: u64) -> u32 {
        usize::try_from(id).ok().and_then(|id| self.by_id.get(id)).map_or(UNKNOWN, |index| *index)
    }

    #[inline]
    pub fn type_of_record(&self, record: &[u8]) -> &EventType {
        &self.types[self.index_of_record(record)]
    }

    #[inline]
    pub fn index_of_record(&self, record: &[u8]) -> usize {
        self.id.read(record).map_or(UNKNOWN, |id| self.index_of_id(id)) as usize
    }

    /// The task in a record of ftrace.
    #[inline]
    pub fn pid_in(&self, kind: &EventType, record: &[u8]) -> Option<i32> {
        Some(self.pid.read(record).filter(|_| kind.has_task)? as i32)
    }

    pub fn type_of_attr(&self, attr: usize) -> &EventType {
        &self.types[self.by_attr[attr] as usize]
    }

    /// `None` if the key is from another catalog.
    pub fn by_key(&self, key: TypeKey) -> Option<&EventType> {
        self.types.get(key.position_after(self.types[0].key))
    }

    /// Every type, by its index.
    #[inline]
    pub fn all(&self) -> &[EventType] {
        &self.types
    }

    pub fn described(&self) -> &[EventType] {
        &self.types[1..]
    }

    pub fn unknown_event(&self, name: &str) -> Error {
        let plain = |kind: &EventType| match kind.id() {
            Some(_) => kind.to_string(),
            None => super::plain_names(kind.name()).1.to_owned(),
        };
        NamePattern::new(name).unknown_among(self.described().iter().map(plain))
    }

    /// The error of the first format that was needed and could not be parsed.
    pub fn fault(&self) -> Option<Error> {
        self.types.iter().find_map(EventType::fault)
    }
}
