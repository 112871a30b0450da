//! Event handlers, and their binding to a format.

use alloc::collections::TryReserveError;
use alloc::vec::Vec;
use core::ffi::CStr;

use tep_bytes::{FieldFlags, Layout};

use crate::host::{Format, Host, Record};
use crate::line::Line;
use crate::table::{Table, TableNeed};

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

    fn find(&self, format: &dyn Format) -> Option<Layout> {
        let field = format.layout(self.name).or_else(|| format.layout(self.older_name?))?;
        let usable = match self.kind {
            _ if field.flags.has(FieldFlags::DYNAMIC) => self.kind == Kind::Array,
            Kind::Number => matches!(field.size, 1 | 2 | 4 | 8),
            Kind::Array | Kind::Tail => true,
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
    tables: &'static [TableNeed],
    /// The print format says more than the handler, if it has the kernel's types.
    defers_to_btf: bool,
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
        Self {
            system,
            event,
            effect: Effect::None,
            needs,
            tables: &[],
            defers_to_btf: false,
            print,
        }
    }

    pub(crate) const fn changing(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    pub(crate) const fn with_tables(self, tables: &'static [TableNeed]) -> Self {
        Self { tables, ..self }
    }

    pub(crate) const fn deferring_to_btf(self) -> Self {
        Self { defers_to_btf: true, ..self }
    }

    /// Looks up the fields and tables, once for all records. `None` if the event's print format
    /// should be used: it lacks a field that the handler needs, as on another architecture or kernel
    /// version, or it says more than the handler can, or memory ran out.
    pub fn bind(&self, format: &dyn Format) -> Option<Binding> {
        self.try_bind(format).ok()?
    }

    /// Like [`Self::bind`], but a lack of memory is an error, so that the caller can try again.
    pub fn try_bind(&self, format: &dyn Format) -> Result<Option<Binding>, TryReserveError> {
        if self.defers_to_btf && format.has_kernel_types() {
            return Ok(None);
        }
        let mut binding = Binding {
            print: self.print,
            fields: [None; MAX_FIELDS],
            tables: Vec::new(),
            shortest_record: 0,
            has_dynamic_field: false,
        };
        for (need, slot) in self.needs.iter().zip(&mut binding.fields) {
            *slot = need.find(format);
            match slot {
                None if need.required => return Ok(None),
                Some(field) if need.kind != Kind::Tail => {
                    let end = u64::from(field.offset) + u64::from(field.size);
                    binding.shortest_record = binding.shortest_record.max(end);
                    binding.has_dynamic_field |= field.flags.has(FieldFlags::DYNAMIC);
                }
                _ => {}
            }
        }
        binding.tables.try_reserve_exact(self.tables.len())?;
        for need in self.tables {
            binding.tables.push(Table::new(need, format)?);
        }
        Ok(Some(binding))
    }
}

/// A handler, ready for the records of one format.
#[derive(Clone, Debug)]
pub struct Binding {
    print: Print,
    pub(crate) fields: [Option<Layout>; MAX_FIELDS],
    pub(crate) tables: Vec<Table>,
    shortest_record: u64,
    has_dynamic_field: bool,
}

impl Binding {
    /// Prints a record. One too short for its fields is left to the print format.
    pub fn print(&self, record: &Record<'_>, host: &mut dyn Host<'_>) -> Outcome {
        if (record.data.len() as u64) < self.shortest_record {
            return Outcome::PrintFormat;
        }
        if self.has_dynamic_field && !self.holds_dynamic_fields(record) {
            return Outcome::PrintFormat;
        }
        let mut line = Line::new(self, *record, host);
        let outcome = (self.print)(&mut line);
        line.flush();
        outcome
    }

    #[inline(never)]
    fn holds_dynamic_fields(&self, record: &Record<'_>) -> bool {
        let mut dynamic =
            self.fields.iter().flatten().filter(|it| it.flags.has(FieldFlags::DYNAMIC));
        dynamic.all(|field| field.bytes(record.data, record.order()).is_some())
    }
}
