//! Event handlers, and their binding to a format.

use core::ffi::CStr;

use crate::host::{Field, Format, Host, Record, Storage};
use crate::line::Line;
use crate::sched::StateLetters;

/// The most fields that a handler uses.
pub(crate) const MAX_FIELDS: usize = 14;

/// What is left to do after a handler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Nothing: the record is printed.
    Done,
    /// The event's own print format follows whatever the handler wrote.
    PrintFormat,
}

/// What printing a record changes, and so whether the order of printing matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing. Records may be printed in any order, or skipped.
    None,
    /// The indentation of later records of the same CPU.
    CallStacks,
    /// The names of tasks. The handler's own text does not depend on the order.
    TaskNames,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Number,
    /// A fixed or dynamic array.
    Array,
    /// Whatever lies between the field's offset and the record's end.
    Tail,
}

/// A field that a handler uses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Need {
    name: &'static CStr,
    older_name: Option<&'static CStr>,
    kind: Kind,
    required: bool,
}

pub(crate) const fn number(name: &'static CStr) -> Need {
    Need { name, older_name: None, kind: Kind::Number, required: true }
}

pub(crate) const fn array(name: &'static CStr) -> Need {
    Need { kind: Kind::Array, ..number(name) }
}

pub(crate) const fn tail(name: &'static CStr) -> Need {
    Need { kind: Kind::Tail, ..number(name) }
}

impl Need {
    pub(crate) const fn optional(self) -> Self {
        Self { required: false, ..self }
    }

    pub(crate) const fn once_named(self, name: &'static CStr) -> Self {
        Self { older_name: Some(name), ..self }
    }

    fn find(&self, format: &dyn Format) -> Option<Field> {
        let field = format.field(self.name).or_else(|| format.field(self.older_name?))?;
        let usable = match (self.kind, field.storage) {
            (Kind::Number, Storage::Inline) => matches!(field.size, 1 | 2 | 4 | 8),
            (_, Storage::Inline) => true,
            (kind, _) => kind == Kind::Array && field.size == 4,
        };
        usable.then_some(field)
    }
}

/// Prints the records of one event.
#[derive(Debug)]
pub struct Handler {
    /// The event's system.
    pub system: &'static CStr,
    /// The event's name.
    pub event: &'static CStr,
    /// What printing changes.
    pub effect: Effect,
    needs: &'static [Need],
    print: Print,
}

/// Gets the fields in the order of the handler's needs. Only an optional one can be `None`.
pub(crate) type Print = fn(&mut Line<'_, '_>) -> Outcome;

impl Handler {
    pub(crate) const fn new(
        system: &'static CStr,
        event: &'static CStr,
        needs: &'static [Need],
        print: Print,
    ) -> Self {
        assert!(needs.len() <= MAX_FIELDS);
        Self { system, event, effect: Effect::None, needs, print }
    }

    pub(crate) const fn changing(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    /// Looks up the fields, once for all records. `None` if the event lacks one that the handler
    /// needs, as on another architecture or kernel version: its print format should then be used.
    pub fn bind(&self, format: &dyn Format) -> Option<Binding> {
        let mut binding = Binding {
            print: self.print,
            fields: [None; MAX_FIELDS],
            shortest_record: 0,
            has_dynamic_field: false,
            states: StateLetters::of(format),
        };
        for (need, slot) in self.needs.iter().zip(&mut binding.fields) {
            *slot = need.find(format);
            match slot {
                None if need.required => return None,
                Some(field) if need.kind != Kind::Tail => {
                    let end = u64::from(field.offset) + u64::from(field.size);
                    binding.shortest_record = binding.shortest_record.max(end);
                    binding.has_dynamic_field |= field.storage != Storage::Inline;
                }
                _ => {}
            }
        }
        Some(binding)
    }
}

/// A handler, ready for the records of one format.
#[derive(Clone, Debug)]
pub struct Binding {
    print: Print,
    pub(crate) fields: [Option<Field>; MAX_FIELDS],
    shortest_record: u64,
    has_dynamic_field: bool,
    pub(crate) states: StateLetters,
}

impl Binding {
    /// Prints a record. One too short for its fields is left to the print format.
    pub fn print(&self, record: &Record<'_>, host: &mut dyn Host<'_>) -> Outcome {
        if (record.data.len() as u64) < self.shortest_record {
            return Outcome::PrintFormat;
        }
        let mut line = Line::new(self, *record, host);
        if self.has_dynamic_field {
            let mut dynamic = self.fields.iter().flatten().filter(|f| f.storage != Storage::Inline);
            if dynamic.any(|&field| line.contents(field).is_none()) {
                return Outcome::PrintFormat;
            }
        }
        let outcome = (self.print)(&mut line);
        line.flush();
        outcome
    }
}
