//! What a print format says about its fields, and what it needs that the trace lacks.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Table;
use super::context::Context;
use super::number::Number;
use crate::Kernel;
use crate::printf::Spec;

/// A table that the print format applies to a value computed from a field.
#[derive(Debug)]
#[non_exhaustive]
pub struct TableUse {
    /// The position among the event's fields of the one that the value is mainly made from.
    pub field: usize,
    /// The table.
    pub table: Arc<Table>,
    pub(super) value: Number,
    /// Nonzero for the records that it is applied to.
    pub(super) condition: Number,
}

impl TableUse {
    /// The value that is looked up for this record, if it can be computed. `None` too if the print
    /// format does not apply the table to this record.
    pub fn value(&self, record: &[u8], kernel: &Kernel) -> Option<u64> {
        let context = Context::new(record, kernel.machine, kernel);
        self.condition.evaluate(&context).ok().filter(|applies| *applies != 0)?;
        self.value.evaluate(&context).ok()
    }

    /// Whether that value is a field as it stands, not a part or a function of one.
    pub fn is_whole_field(&self) -> bool {
        matches!(self.value, Number::Field(load) if load.is_whole)
    }
}

/// A conversion whose argument is computed from a field.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ConversionUse {
    /// The position among the event's fields of the first one that the argument depends on.
    pub field: usize,
    /// The conversion.
    pub spec: Spec,
    /// For `%p`, the letters after it.
    pub extension: Box<[u8]>,
    /// Whether the argument is that field itself, but for casts.
    pub is_whole_field: bool,
}

/// How a print format uses its event's fields.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Usage {
    /// Its flag and symbol tables, in order.
    pub tables: Vec<TableUse>,
    /// Its conversions, in order.
    pub conversions: Vec<ConversionUse>,
    /// The identifiers, types and members that nothing in the trace defines.
    pub unknown_names: BTreeSet<String>,
    /// The kernel helpers that are not available, and so print as `name(values)`.
    pub unknown_helpers: BTreeSet<String>,
    /// Whether some value prints as `?`, for at least some records.
    pub prints_unknown: bool,
    /// Whether compiling looked for an identifier among the symbols, so that adding symbols may
    /// change the program.
    pub consulted_symbols: bool,
}
