//! The columns of each kind of event. Every format has the same ones.

use std::collections::HashSet;
use std::sync::OnceLock;

use tep_analysis::descriptors::{Descriptors, Tracker};
use tep_file::{EventType, Trace, TypeMap};

use crate::column::{Column, DescriptorPart, Integer, Origin, SAMPLE_MEMBERS, Type};

/// Names that Parquet gives to facts which the other formats keep elsewhere.
pub(crate) const PLACE_NAMES: [&str; 5] =
    ["common_host", "common_index", "common_time", "common_cpu", "common_buffer"];

pub(crate) struct Plans<'t> {
    pub trace: &'t Trace,
    with_text: bool,
    with_descriptors: TypeMap<bool>,
}

/// Something about each kind of event, made when the kind first occurs. Threads can share it.
pub(crate) type PerKind<T> = TypeMap<OnceLock<Box<T>>>;

impl<'t> Plans<'t> {
    pub fn new(trace: &'t Trace, with_text: bool, tracker: Option<&Tracker>) -> Self {
        let applies = |kind| tracker.is_some_and(|tracker| tracker.applies_to(kind));
        Self { trace, with_text, with_descriptors: TypeMap::new(trace.schema(), applies) }
    }

    /// The columns of one kind of event. Their names differ by more than case.
    pub fn columns(&self, kind: &'t EventType) -> Vec<Column<'t>> {
        let schema = self.trace.schema();
        let meaning_of = |field| schema.meaning(field).expect("`kind` is of this trace");
        let mut names = UniqueNames::default();
        PLACE_NAMES.into_iter().for_each(|name| drop(names.claim(name)));
        let mut column = |name: &str, kind, origin| Column::new(names.claim(name), kind, origin);
        let mut columns = vec![
            column("common_pid", Type::Number(Integer::I32), Origin::Pid),
            column("common_comm", Type::Text, Origin::Comm),
        ];
        for field in kind.common_fields() {
            if !matches!(field.name(), "common_type" | "common_pid") {
                columns.push(column(
                    field.name(),
                    Type::of(&meaning_of(field)),
                    Origin::Common(field),
                ));
            }
        }
        // The kernel's own fields get the first choice of names.
        let mut fields = Vec::new();
        for field in kind.fields() {
            let meaning = meaning_of(field);
            fields.push((column(field.name(), Type::of(&meaning), Origin::Field(field)), meaning));
        }
        for (value, meaning) in fields {
            let text = if let Type::Number(_) = value.kind { Type::Text } else { Type::Texts };
            let name = format!("{}_name", value.name);
            columns.push(value);
            columns.extend(meaning.has_names().then(|| column(&name, text, Origin::Name(meaning))));
        }
        // These keep their message in a form that only printing can read.
        let needs_text = kind.system() == "ftrace" && matches!(kind.name(), "bprint" | "bputs");
        if !kind.has_format() {
            columns.push(column("common_raw", Type::Bytes { len: None }, Origin::Raw));
        } else if self.with_text || needs_text {
            columns.push(column("common_text", Type::Text, Origin::Text));
        }
        if kind.has_open_end() {
            columns.push(column("common_extra", Type::Bytes { len: None }, Origin::Extra));
        }
        let roles = if self.with_descriptors[kind] { &Descriptors::ROLES[..] } else { &[] };
        for (index, role) in roles.iter().enumerate() {
            for (suffix, kind, part) in [
                ("fd", Type::Number(Integer::I32), DescriptorPart::Number),
                ("name", Type::Text, DescriptorPart::Name),
                ("unknown", Type::Text, DescriptorPart::Unknown),
            ] {
                columns.push(column(
                    &format!("{role}_{suffix}"),
                    kind,
                    Origin::Descriptor(index, part),
                ));
            }
        }
        if self.trace.info().is_perf() {
            for (name, kind, member) in SAMPLE_MEMBERS {
                columns.push(column(&format!("perf_{name}"), kind, Origin::Sample(member)));
            }
        }
        columns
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
    /// `wanted`, with `_2`, `_3` and so on added if it is taken.
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.to_ascii_lowercase()) {
            let suffix = self.suffixes.entry(wanted.to_ascii_lowercase()).or_insert(1);
            *suffix += 1;
            name = format!("{wanted}_{suffix}");
        }
        name
    }
}
