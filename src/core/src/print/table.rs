//! The tables of `__print_symbolic` and `__print_flags`.

use super::literal::Literal;
use crate::limits::MAX_RECORD_TEXT;
use crate::printf::put_prefixed_hex;
use crate::sink::Sink;
use crate::sort;

/// A number and its name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The value, or for flags the mask.
    pub key: u64,
    name: Literal,
}

impl Entry {
    pub(super) fn new(key: u64, name: &[u8]) -> Self {
        Self { key, name: Literal::new(name) }
    }

    /// Its name.
    pub fn name(&self) -> &[u8] {
        self.name.bytes()
    }
}

/// Names for the values or the bits of a number.
#[derive(Debug)]
pub struct Table {
    entries: Vec<Entry>,
    kind: Kind,
}

#[derive(Debug)]
enum Kind {
    /// The entries are sorted by key.
    Symbols,
    /// The entries keep their order.
    Flags { delimiter: Literal },
}

impl Table {
    /// Of entries with the same key the first wins. The kernel takes an empty name for none.
    pub(super) fn symbols(entries: Vec<Entry>) -> Self {
        let mut numbered: Vec<_> = entries.into_iter().enumerate().collect();
        sort::by_key(&mut numbered, |(position, entry)| (entry.key, *position));
        let mut entries: Vec<_> = numbered.into_iter().map(|(_, entry)| entry).collect();
        entries.dedup_by_key(|entry| entry.key);
        entries.retain(|entry| !entry.name().is_empty());
        Self { entries, kind: Kind::Symbols }
    }

    pub(super) fn flags(entries: Vec<Entry>, delimiter: &[u8]) -> Self {
        Self { entries, kind: Kind::Flags { delimiter: Literal::new(delimiter) } }
    }

    /// The entries whose keys are known: by key for symbols, as written for flags.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// What stands between two flags; `None` for a table of symbols.
    pub fn delimiter(&self) -> Option<&[u8]> {
        match &self.kind {
            Kind::Symbols => None,
            Kind::Flags { delimiter } => Some(delimiter.bytes()),
        }
    }

    /// The entry of a table of symbols that has this key.
    #[inline]
    pub fn find(&self, key: u64) -> Option<&Entry> {
        // Most tables count up from 0.
        let guess = self.entries.get(key as usize).filter(|entry| entry.key == key);
        guess.or_else(|| {
            self.entries.get(self.entries.binary_search_by_key(&key, |entry| entry.key).ok()?)
        })
    }

    /// Prints the names for a value, and in hex whatever has none.
    #[inline]
    pub fn print(&self, value: u64, out: &mut impl Sink) {
        match &self.kind {
            Kind::Symbols => match self.find(value) {
                Some(entry) => entry.name.print(out),
                None => put_prefixed_hex(value, out),
            },
            Kind::Flags { .. } if value == 0 => {}
            Kind::Flags { delimiter } => self.print_flags(value, delimiter, out),
        }
    }

    /// Each mask takes its bits away, so of overlapping masks the earlier wins.
    fn print_flags(&self, mut left: u64, delimiter: &Literal, out: &mut impl Sink) {
        let (mut is_first, limit) = (true, out.text().len().saturating_add(MAX_RECORD_TEXT));
        for entry in &self.entries {
            if left & entry.key == entry.key {
                left &= !entry.key;
                if !std::mem::take(&mut is_first) {
                    delimiter.print(out);
                }
                entry.name.print(out);
                if left == 0 || out.text().len() > limit {
                    break;
                }
            }
        }
        if left != 0 {
            if !is_first {
                delimiter.print(out);
            }
            put_prefixed_hex(left, out);
        }
    }
}
