//! The names that an event's own print format gives to the values or the bits of a field.

use alloc::collections::{BinaryHeap, TryReserveError};
use alloc::vec::Vec;

use crate::host::{Format, TableKind, TableQuery};
use crate::line::Line;

/// A value whose name libtraceevent's plugin has built in. Scripts parse that plugin's text, so its
/// spelling is kept wherever the format says the same, or nothing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BuiltIn {
    key: u32,
    spelling: &'static str,
    /// The same name as formats have it, in any letter case.
    in_formats: &'static str,
}

pub(crate) const fn built_in(key: u32, spelling: &'static str) -> BuiltIn {
    respelled(key, spelling, spelling)
}

pub(crate) const fn respelled(
    key: u32,
    spelling: &'static str,
    in_formats: &'static str,
) -> BuiltIn {
    BuiltIn { key, spelling, in_formats }
}

/// A table that a handler uses.
#[derive(Debug)]
pub(crate) struct TableNeed {
    pub query: TableQuery,
    pub built_in: &'static [BuiltIn],
}

/// Names lie in the order of their entries, so sorting keeps the first of equal keys first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    /// The fields that have tables hold no more than 32 bits of meaning.
    key: u32,
    name_start: usize,
    name_end: usize,
}

/// Symbols sorted by key, or flags in the format's order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Table {
    entries: Vec<Entry>,
    names: Vec<u8>,
    /// The bits that the format shows in hex when no entry names them.
    shown_bits: u32,
}

impl Table {
    /// Takes the format's entries, and then the built-in ones: all for symbols, and for flags only
    /// if the format has none.
    pub fn new(need: &TableNeed, format: &dyn Format) -> Result<Self, TryReserveError> {
        let (mut table, mut outcome, mut is_whole) = (Self::default(), Ok(()), true);
        let shown_bits = format.table(&need.query, &mut |key, name| {
            // A negative key stands for its low bits, as a negative field does.
            let fits = |key: &u64| *key >> 32 == 0 || i32::try_from(*key as i64).is_ok();
            is_whole &= key.is_some();
            let Some(key) = key.filter(|key| fits(key) && outcome.is_ok()) else { return };
            let is_same = |it: &&BuiltIn| {
                it.key == key as u32 && it.in_formats.as_bytes().eq_ignore_ascii_case(name)
            };
            let name = need.built_in.iter().find(is_same).map_or(name, |it| it.spelling.as_bytes());
            outcome = table.push(key as u32, name);
        });
        outcome?;
        // Where the mask is not known, a whole table is taken to name all that the format shows.
        let names_all = is_whole && !table.entries.is_empty();
        table.shown_bits = shown_bits.unwrap_or(if names_all { 0 } else { u64::MAX }) as u32;

        let is_symbolic = need.query.kind == TableKind::Symbols;
        if is_symbolic || table.entries.is_empty() {
            need.built_in.iter().try_for_each(|it| table.push(it.key, it.spelling.as_bytes()))?;
        }
        if is_symbolic {
            // This sort allocates nothing, and adds the least code to the plugin files.
            table.entries = BinaryHeap::from(table.entries).into_sorted_vec();
        }
        Ok(table)
    }

    fn push(&mut self, key: u32, name: &[u8]) -> Result<(), TryReserveError> {
        self.entries.try_reserve(1)?;
        self.names.try_reserve(name.len())?;
        let name_start = self.names.len();
        self.names.extend_from_slice(name);
        self.entries.push(Entry { key, name_start, name_end: self.names.len() });
        Ok(())
    }

    fn name(&self, entry: &Entry) -> &[u8] {
        self.names.get(entry.name_start..entry.name_end).unwrap_or_default()
    }

    /// The name of a value in a table of symbols.
    pub fn symbol(&self, value: u32) -> Option<&[u8]> {
        let entry = self.entries.get(self.entries.partition_point(|entry| entry.key < value))?;
        (entry.key == value).then(|| self.name(entry))
    }

    /// Prints the names of the flags in `bits`, and then in hex any others that the format shows.
    /// `first` precedes the first, and `delimiter` each later one. Returns whether there were any.
    // Inlined, the delimiters are constants: 3% fewer instructions in the sched_switch plugin.
    #[inline(always)]
    pub fn print_flags(
        &self,
        mut bits: u32,
        [first, delimiter]: [&str; 2],
        line: &mut Line<'_, '_>,
    ) -> bool {
        let mut any = false;
        for entry in &self.entries {
            if bits == 0 {
                break;
            }
            if bits & entry.key == entry.key && entry.key != 0 {
                let line = if any { line.text(delimiter) } else { line.text(first) };
                match self.name(entry) {
                    // A copy of known length needs no call.
                    &[letter] => line.bytes(&[letter]),
                    name => line.bytes(name),
                };
                (bits, any) = (bits & !entry.key, true);
            }
        }
        let unnamed = bits & self.shown_bits;
        if unnamed != 0 {
            line.text(if any { delimiter } else { first }).text("0x").hex(unnamed.into());
        }
        any || unnamed != 0
    }
}
