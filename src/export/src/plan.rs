//! The columns of each kind of event. Every format has the same ones.

use std::collections::HashSet;
use std::sync::OnceLock;

use tep_file::{Container, Event, EventType, Trace, internals};

use crate::column::{Column, Integer, Origin, Part, Row, SAMPLE_MEMBERS, Type};
use crate::names::Namer;
use crate::{Descriptors, Files};

/// Names that Parquet gives to facts which the other formats keep elsewhere.
pub(crate) const PLACE_NAMES: [&str; 5] =
    ["common_host", "common_index", "common_time", "common_cpu", "common_buffer"];

pub(crate) struct Plans<'t> {
    pub trace: &'t Trace,
    with_text: bool,
    /// By the index of the event's type.
    with_descriptors: Vec<bool>,
}

impl<'t> Plans<'t> {
    pub fn new(trace: &'t Trace, with_text: bool, files: Option<&Files>) -> Self {
        let mut with_descriptors = vec![false; trace.event_types().len() + 1];
        for kind in trace.event_types() {
            with_descriptors[kind.index()] = files.is_some_and(|files| files.applies_to(kind));
        }
        Self { trace, with_text, with_descriptors }
    }

    #[inline]
    pub fn row<'a>(&'a self, event: &'a Event<'a>, descriptors: &'a Descriptors) -> Row<'a> {
        Row { event, descriptors, kernel: internals::kernel(self.trace) }
    }

    /// An empty place for something about each kind of event.
    pub fn per_kind<T>(&self) -> PerKind<T> {
        PerKind(self.with_descriptors.iter().map(|_| OnceLock::new()).collect())
    }

    /// Their names are identifiers, and differ by more than case.
    pub fn columns(&self, kind: &'t EventType) -> Vec<Column<'t>> {
        let mut names = UniqueNames::default();
        PLACE_NAMES.into_iter().for_each(|name| drop(names.claim(name)));
        let mut column =
            |name: &str, kind, origin| Column { name: names.claim(name), kind, origin };
        let mut columns = vec![
            column("common_pid", Type::Number(Integer::I32), Origin::Pid),
            column("common_comm", Type::Text, Origin::Comm),
        ];
        for field in kind.common_fields() {
            if !matches!(field.name(), "common_type" | "common_pid") {
                columns.push(column(field.name(), Type::of(field, false), Origin::Common(field)));
            }
        }
        // The kernel's own fields get the first choice of names.
        let mut fields = Vec::new();
        for field in kind.fields() {
            let namer = Namer::of(self.trace, kind, field);
            let value = Type::of(field, matches!(namer, Some(Namer::Symbol)));
            fields.push((column(field.name(), value, Origin::Field(field)), field, namer));
        }
        for (value, field, namer) in fields {
            let text = if let Type::Number(_) = value.kind { Type::Text } else { Type::Texts };
            let name = format!("{}_name", value.name);
            columns.push(value);
            columns.extend(namer.map(|namer| column(&name, text, Origin::Name(field, namer))));
        }
        // These keep their message in a form that only printing can read.
        let needs_text = kind.system() == "ftrace" && matches!(kind.name(), "bprint" | "bputs");
        if internals::format(kind).is_none() {
            columns.push(column("common_raw", Type::Bytes { len: None }, Origin::Raw));
        } else if self.with_text || needs_text {
            columns.push(column("common_text", Type::Text, Origin::Text));
        }
        let roles = if self.with_descriptors[kind.index()] { &Descriptors::ROLES[..] } else { &[] };
        for (index, role) in roles.iter().enumerate() {
            for (suffix, kind, part) in [
                ("fd", Type::Number(Integer::I32), Part::Number),
                ("name", Type::Text, Part::Name),
                ("unknown", Type::Text, Part::Unknown),
            ] {
                columns.push(column(
                    &format!("{role}_{suffix}"),
                    kind,
                    Origin::Descriptor(index, part),
                ));
            }
        }
        if matches!(self.trace.info().container, Container::Perf | Container::PerfPipe) {
            for (name, kind, member) in SAMPLE_MEMBERS {
                columns.push(column(&format!("perf_{name}"), kind, Origin::Sample(member)));
            }
        }
        columns
    }
}

/// Something about each kind of event, made when the kind first occurs. Threads can share it.
pub(crate) struct PerKind<T>(Vec<OnceLock<Box<T>>>);

impl<T> PerKind<T> {
    #[inline]
    pub fn get<'t>(&self, event: &Event<'t>, make: impl FnOnce(&'t EventType) -> T) -> &T {
        self.0[internals::type_index(event)].get_or_init(|| Box::new(make(event.event_type())))
    }

    pub fn made(&self, index: usize) -> Option<&T> {
        self.0[index].get().map(|made| &**made)
    }
}

/// Hands out names that SQL and case-blind file systems can tell apart.
#[derive(Default)]
pub(crate) struct UniqueNames {
    taken: HashSet<String>,
    /// The last suffix tried for each name, which keeps many repeats from taking quadratic time.
    suffixes: foldhash::HashMap<String, u32>,
}

impl UniqueNames {
    /// `wanted` as an identifier, with `_2`, `_3` and so on added if it is taken.
    pub fn claim(&mut self, wanted: &str) -> String {
        self.claim_as_is(&wanted.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
    }

    pub fn claim_as_is(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.to_ascii_lowercase()) {
            let suffix = self.suffixes.entry(wanted.to_ascii_lowercase()).or_insert(1);
            *suffix += 1;
            name = format!("{wanted}_{suffix}");
        }
        name
    }
}
