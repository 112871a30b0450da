//! A kind of event, whose format is parsed when it is first needed.

use std::fmt;
use std::sync::OnceLock;

use tep_core::Machine;
use tep_core::format::EventFormat;
use tep_core::print::Program;

use super::catalog::TypeKey;
use crate::metadata::{EVENT_FORMATS, FormatText};
use crate::{Error, Field, Result, Suggestions};

/// A kind of event, such as `sched:sched_switch`, which is also how it is displayed.
pub struct EventType {
    pub(crate) key: TypeKey,
    name: String,
    id: Option<u16>,
    /// Whether its records have the pid and the flags. Those of an unknown type are taken to.
    pub(crate) has_task: bool,
    source: FormatText,
    pub(crate) machine: Machine,
    parsed: OnceLock<Option<Result<Box<Parsed>, Box<Error>>>>,
}

pub(crate) struct Parsed {
    pub format: EventFormat,
    fields: Vec<Field>,
    pub program: OnceLock<Program>,
}

impl EventType {
    pub(crate) fn new(
        key: TypeKey,
        name: String,
        id: u16,
        source: FormatText,
        machine: Machine,
    ) -> Self {
        Self {
            key,
            name,
            id: Some(id),
            has_task: source.has_task(),
            source,
            machine,
            parsed: OnceLock::new(),
        }
    }

    pub(crate) fn without_format(
        key: TypeKey,
        system: &str,
        name: String,
        machine: Machine,
    ) -> Self {
        let source = FormatText { system: system.into(), text: Box::default(), offset: 0 };
        Self { key, name, id: None, has_task: true, source, machine, parsed: OnceLock::from(None) }
    }

    /// The same type, with nothing parsed or compiled yet.
    pub(crate) fn afresh(&self) -> Self {
        let parsed = if self.id.is_some() { OnceLock::new() } else { OnceLock::from(None) };
        Self { name: self.name.clone(), source: self.source.clone(), parsed, ..*self }
    }

    /// Its group, such as `sched`; empty for perf's counters, such as `cycles`.
    #[inline]
    pub fn system(&self) -> &str {
        &self.source.system
    }

    /// Its name within the system.
    #[inline]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number that the traced kernel gave it, if it has a format.
    #[inline]
    pub fn id(&self) -> Option<u16> {
        self.id
    }

    /// A number that no other kind in this trace has, and that is at most the length of
    /// [`Trace::event_types`](crate::Trace::event_types). A [`TypeMap`](crate::TypeMap) is a table
    /// that it indexes.
    #[inline]
    pub fn index(&self) -> usize {
        self.key.index()
    }

    /// Whether it has a format that can be read. perf's counters and the type `unknown` have none.
    pub fn has_format(&self) -> bool {
        self.parsed().is_some()
    }

    /// Its own fields, in the order of its format.
    #[inline]
    pub fn fields(&self) -> &[Field] {
        self.parsed().map_or(&[], |parsed| &parsed.fields[parsed.format.common_count..])
    }

    /// The fields that all events start with.
    pub fn common_fields(&self) -> &[Field] {
        self.parsed().map_or(&[], |parsed| &parsed.fields[..parsed.format.common_count])
    }

    /// The field called `name`, common or its own.
    pub fn field(&self, name: &str) -> Result<&Field> {
        let all = || self.fields().iter().chain(self.common_fields());
        all().find(|field| field.name() == name).ok_or_else(|| {
            let nearest = Suggestions::new(name, all().map(Field::name)).into();
            self.fault().unwrap_or(Error::UnknownField { name: name.to_owned(), nearest })
        })
    }

    /// Whether its records can go on after their fields: those of user events hold whatever the
    /// program wrote. An EventHeader event declares only its header.
    pub fn has_open_end(&self) -> bool {
        self.has_format() && matches!(self.system(), "user_events" | "user_events_multi")
    }

    /// What follows the last field and its data in `record`, which is [one](crate::Event::bytes) of
    /// this type, with any padding. It is empty if the type has no [open end](Self::has_open_end),
    /// or if there are only as many zeros as padding could be.
    pub fn undeclared_bytes<'r>(&self, record: &'r [u8]) -> &'r [u8] {
        let ends = self.common_fields().iter().chain(self.fields()).map(|field| field.end(record));
        let rest = record.get(ends.max().unwrap_or(0)..).unwrap_or_default();
        let is_padding = rest.len() < 8 && rest.iter().all(|&byte| byte == 0);
        if self.has_open_end() && !is_padding { rest } else { &[] }
    }

    /// Its `format` file from tracefs; empty if it has none.
    pub fn format_text(&self) -> &[u8] {
        &self.source.text
    }

    /// Whether this crate supplied its format, because the kernel has no file for it. That is so
    /// for `ftrace:blktrace`, the record of the `blk` tracer.
    pub fn is_built_in(&self) -> bool {
        self.source.offset == FormatText::BUILT_IN
    }

    /// Its own counterpart of a field of another type, if that reads the same bytes in the same way:
    /// a common field, or a field of the same event in another schema.
    #[cold]
    pub(crate) fn counterpart(&self, foreign: &Field) -> Option<&Field> {
        let parsed = self.parsed()?;
        let own = parsed.fields.get(foreign.index)?;
        let is_related =
            foreign.index < parsed.format.common_count || own.owner_name == foreign.owner_name;
        (is_related && own.reads_like(foreign)).then_some(own)
    }

    #[inline]
    pub(crate) fn parsed(&self) -> Option<&Parsed> {
        self.parsed.get_or_init(|| Some(self.parse())).as_ref()?.as_deref().ok()
    }

    #[cold]
    fn parse(&self) -> Result<Box<Parsed>, Box<Error>> {
        let format = self.source.parse().map_err(|cause| {
            Error::damaged(EVENT_FORMATS, self.source.offset, format!("{self}: {cause}"))
        })?;
        let fields = Field::all_of(self, &format, self.machine);
        Ok(Box::new(Parsed { format, fields, program: OnceLock::new() }))
    }

    /// Its format, parsed afresh. Damage in it is not noted, since no record has needed it.
    pub(crate) fn peek_format(&self) -> Option<EventFormat> {
        self.source.parse().ok()
    }

    /// Why its format could not be parsed, if that has been tried.
    pub(crate) fn fault(&self) -> Option<Error> {
        self.parsed.get()?.as_ref()?.as_ref().err().map(|error| Error::clone(error))
    }
}

impl fmt::Display for EventType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.system() {
            "" => f.pad(&self.name),
            system => f.pad(&format!("{system}:{}", self.name)),
        }
    }
}

impl fmt::Debug for EventType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "EventType({self})")
    }
}
