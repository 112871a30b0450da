//! What a field's number means: the names from its print format's tables, or a kernel symbol.

use tep_core::Kernel;
use tep_core::print::{ConversionUse, TableUse};
use tep_file::{Event, EventType, Field, FieldKind, Trace, Value, internals};

#[derive(Clone, Debug)]
pub(crate) enum Namer<'t> {
    Tables(Vec<&'t TableUse>),
    /// `sched_switch`'s `prev_state`, whose table has neither "running" nor "preempted".
    TaskState(&'t TableUse),
    Symbol,
    /// A pointer to one of the kernel's constant strings.
    String,
}

impl<'t> Namer<'t> {
    /// For an array, this is the namer of each element.
    pub fn of(trace: &'t Trace, kind: &'t EventType, field: &Field) -> Option<Self> {
        let place = (kind.system(), kind.name(), field.name());
        if !matches!(field.kind(), FieldKind::Signed | FieldKind::Unsigned) {
            let is_array = matches!(field.kind(), FieldKind::Array { .. });
            return (is_array && place == ("ftrace", "kernel_stack", "caller"))
                .then_some(Self::Symbol);
        }
        let (usage, index) =
            (internals::program(trace, kind)?.usage(), internals::field_index(field));
        let tables: Vec<_> = usage.tables.iter().filter(|used| used.field == index).collect();
        let shown = |test: fn(&ConversionUse) -> bool| {
            usage
                .conversions
                .iter()
                .any(|used| used.field == index && used.is_whole_field && test(used))
        };
        match tables[..] {
            [table] if place == ("sched", "sched_switch", "prev_state") => {
                Some(Self::TaskState(table))
            }
            [_, ..] => Some(Self::Tables(tables)),
            [] if shown(|used| {
                matches!(*used.extension, [b's' | b'S' | b'f' | b'F' | b'B', ..])
            }) =>
            {
                Some(Self::Symbol)
            }
            [] => shown(|used| used.spec.letter == b's').then_some(Self::String),
        }
    }

    /// Appends the name of `value`, which `event` holds; nothing if it has none.
    #[inline]
    pub fn write(&self, event: &Event, value: u64, kernel: &Kernel, out: &mut Vec<u8>) {
        let start = out.len();
        match self {
            Self::Tables(tables) => {
                tables.iter().for_each(|table| write_entries(table, event, kernel, start, out));
            }
            Self::TaskState(table) => {
                write_entries(table, event, kernel, start, out);
                let highest = table.table.entries().last().map_or(0, |entry| entry.key);
                if value & (highest << 1).wrapping_sub(1) == 0 {
                    out.push(b'R');
                }
                if value & highest << 1 != 0 {
                    out.push(b'+');
                }
            }
            Self::Symbol => write_symbol(address(value, kernel), kernel, out),
            Self::String => {
                let string = kernel.find_string(address(value, kernel));
                out.extend_from_slice(string.map_or(&[], |string| string.text()));
            }
        }
    }
}

/// The bits of a number, with any sign extended.
#[inline]
pub(crate) fn bits(value: Value) -> Option<u64> {
    match value {
        Value::Unsigned(number) => Some(number),
        Value::Signed(number) => Some(number as u64),
        _ => None,
    }
}

/// Some formats keep an address in a signed `long`.
fn address(value: u64, kernel: &Kernel) -> u64 {
    if kernel.machine.long_size == 4 { value & 0xffff_ffff } else { value }
}

#[inline]
fn write_symbol(address: u64, kernel: &Kernel, out: &mut Vec<u8>) {
    // Some kernels have per-CPU symbols at 0, but a null pointer does not mean them.
    let Some(symbol) = kernel.symbols.find(address).filter(|_| address != 0) else { return };
    out.extend_from_slice(symbol.name);
    let offset = address.wrapping_sub(symbol.start);
    if offset != 0 {
        out.extend_from_slice(b"+0x");
        let digit = |place: u32| b"0123456789abcdef"[(offset >> (4 * place)) as usize & 0xf];
        out.extend((0..=offset.ilog2() / 4).rev().map(digit));
    }
}

/// Adds to the names that begin at `start`.
#[inline]
fn write_entries(used: &TableUse, event: &Event, kernel: &Kernel, start: usize, out: &mut Vec<u8>) {
    let Some(mut value) = used.value(event.bytes(), kernel) else { return };
    let mut add = |name: &[u8]| {
        if out.len() > start && !name.is_empty() {
            out.push(b'|');
        }
        out.extend_from_slice(name);
    };
    if used.table.delimiter().is_none() {
        return used.table.find(value).into_iter().for_each(|entry| add(entry.name()));
    }
    // Each mask takes its bits away, so of overlapping masks the earlier wins.
    for entry in used.table.entries() {
        if value == 0 {
            break;
        }
        if entry.key != 0 && value & entry.key == entry.key {
            value &= !entry.key;
            add(entry.name());
        }
    }
}
