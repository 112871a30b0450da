//! What is needed to understand records, apart from where they come from.

mod builder;
mod catalog;
mod event_type;
mod field;
mod meaning;
mod number;
mod pattern;
mod tables;
mod task_names;
mod text_fields;
mod type_map;

use std::fmt;
use std::sync::{Arc, OnceLock, Weak};

use tep_core::print::Program;
use tep_core::{ByteOrder, Kernel, Machine};

pub use self::builder::SchemaBuilder;
pub(crate) use self::catalog::{Catalog, TypeKey};
pub use self::event_type::EventType;
pub use self::field::{Field, FieldKind};
pub use self::meaning::{Meaning, NameTable, Unresolved};
pub use self::number::NumberReader;
pub use self::pattern::NamePattern;
pub(crate) use self::pattern::plain_names;
pub(crate) use self::tables::Tables;
pub use self::task_names::TaskNames;
pub use self::type_map::TypeMap;
use crate::{Result, Symbol};

/// What gives records their meaning: the event formats, and the traced kernel's symbols, strings,
/// types and task names.
///
/// [`Trace::schema`](crate::Trace::schema) gives that of a file, and [`Schema::builder`] makes one
/// from the files of tracefs. A schema never changes, and is shared by [`Arc`]. Its parts are parsed
/// when first needed, so the schema of a file keeps that file open.
pub struct Schema {
    pub(crate) machine: Machine,
    pub(crate) catalog: Catalog,
    tables: OnceLock<Tables>,
    load_tables: Arc<dyn Fn() -> Tables + Send + Sync>,
    /// Lets an event, which only borrows its schema, become an [`OwnedRecord`](crate::OwnedRecord).
    this: Weak<Self>,
}

impl Schema {
    pub(crate) fn new(
        machine: Machine,
        catalog: Catalog,
        load_tables: impl Fn() -> Tables + Send + Sync + 'static,
    ) -> Arc<Self> {
        let (tables, load_tables) = (OnceLock::new(), Arc::new(load_tables));
        Arc::new_cyclic(|this| Self { machine, catalog, tables, load_tables, this: this.clone() })
    }

    /// A schema of the same formats, whose tables are loaded now and go through `amend`.
    pub(crate) fn amended(
        &self,
        amend: impl FnOnce(&mut Tables) -> Result<()>,
    ) -> Result<Arc<Self>> {
        let mut tables = (self.load_tables)();
        amend(&mut tables)?;
        Ok(Arc::new_cyclic(|this| Self {
            machine: self.machine,
            catalog: self.catalog.afresh(),
            tables: tables.into(),
            load_tables: Arc::clone(&self.load_tables),
            this: this.clone(),
        }))
    }

    /// Starts a schema that is not from a file.
    pub fn builder() -> SchemaBuilder {
        SchemaBuilder::new()
    }

    /// Whether the traced machine is big-endian.
    pub fn is_big_endian(&self) -> bool {
        self.machine.order == ByteOrder::Big
    }

    /// The size of the traced kernel's `long`: 4 or 8.
    pub fn long_size(&self) -> u8 {
        self.machine.long_size
    }

    /// Every kind of event that is described, whether or not it occurs.
    pub fn event_types(&self) -> &[EventType] {
        self.catalog.described()
    }

    /// The first kind of event that `name` [matches](NamePattern). The error for a name that none
    /// has offers the nearest.
    pub fn event_type(&self, name: &str) -> Result<&EventType> {
        let pattern = NamePattern::new(name);
        let found = self.event_types().iter().find(|kind| pattern.matches_type(kind));
        found.ok_or_else(|| self.catalog.unknown_event(name))
    }

    /// What a field's values stand for. Fails if the field is from another schema.
    pub fn meaning<'s>(&'s self, field: &'s Field) -> Result<Meaning<'s>> {
        let kind =
            self.catalog.by_key(field.owner).ok_or_else(|| field.foreign_to("this schema"))?;
        Ok(Meaning::new(self, kind, field))
    }

    /// What the print format of one of this schema's event types needs and does not have.
    pub fn unresolved(&self, kind: &EventType) -> Unresolved {
        let program = self.catalog.by_key(kind.key).and_then(|own| self.program(own));
        program.map(Unresolved::of).unwrap_or_default()
    }

    /// The kernel symbol that holds `address`. perf.data seldom has any.
    pub fn symbol(&self, address: u64) -> Option<Symbol<'_>> {
        self.kernel().symbols.find(address).map(|symbol| Symbol::new(symbol, address))
    }

    /// The one name that the kernel saved for each task, which is the last that it saw.
    #[inline]
    pub fn task_names(&self) -> &TaskNames {
        &self.tables().task_names
    }

    /// Parses the symbols, strings, types and task names now, and not when they are first needed.
    /// That takes tens of milliseconds, so one thread may do it while another starts on the records.
    /// The error is the first damage in them; all that precedes it can still be used.
    pub fn load(&self) -> Result<()> {
        self.tables().first_fault().map_or(Ok(()), Err)
    }

    /// The first damage in a table or a format that has been needed so far.
    pub fn check(&self) -> Result<()> {
        let in_tables = self.tables.get().and_then(Tables::first_fault);
        in_tables.or_else(|| self.catalog.fault()).map_or(Ok(()), Err)
    }

    /// The compiled print format of one of this schema's event types, if it has a format.
    #[inline]
    pub(crate) fn program<'s>(&'s self, kind: &'s EventType) -> Option<&'s Program> {
        let parsed = kind.parsed()?;
        Some(parsed.program.get_or_init(|| Program::compile(&parsed.format, self.kernel())))
    }

    #[inline]
    pub(crate) fn kernel(&self) -> &Kernel {
        &self.tables().kernel
    }

    /// The kernel as it lay in the boot that `buffer` was recorded in.
    #[inline]
    pub(crate) fn kernel_of(&self, buffer: usize) -> &Kernel {
        let tables = self.tables();
        let earlier = tables.earlier_boots.iter().find(|(kept, _)| *kept == buffer);
        earlier.map_or(&tables.kernel, |(_, kernel)| kernel)
    }

    pub(crate) fn is_of_earlier_boot(&self, buffer: usize) -> bool {
        self.tables().earlier_boots.iter().any(|(kept, _)| *kept == buffer)
    }

    #[inline]
    fn tables(&self) -> &Tables {
        self.tables.get_or_init(&*self.load_tables)
    }

    pub(crate) fn to_arc(&self) -> Arc<Self> {
        self.this.upgrade().expect("a schema exists only inside its `Arc`")
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Schema")
            .field("machine", &self.machine)
            .field("event_types", &self.event_types().len())
            .finish_non_exhaustive()
    }
}
