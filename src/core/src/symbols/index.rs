//! The search for the symbol that holds an address.

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use super::Entry;
use super::guide::Guide;

/// A symbol, its start and its size.
type Found = (Entry, u64, u64);

/// kallsyms lists the kernel's own symbols first and in order, and those of modules in none. The
/// first part is searched as it stands; the whole is sorted only when an address needs it.
#[derive(Debug)]
pub(super) struct Index {
    /// How many of the first addresses are in order.
    ordered: usize,
    /// The lowest and highest of the others.
    others: RangeInclusive<u64>,
    ordered_guide: Guide,
    whole: OnceLock<Sorted>,
}

/// Each address, with the first symbol that has it.
#[derive(Debug)]
struct Sorted {
    starts: Vec<u64>,
    entries: Vec<Entry>,
    guide: Guide,
}

impl Index {
    pub(super) fn new(addresses: &[u64]) -> Self {
        let descent = addresses.windows(2).position(|pair| pair[0] > pair[1]);
        let ordered = descent.map_or(addresses.len(), |at| at + 1);
        let bounds = |(low, high): (u64, u64), &at: &u64| (low.min(at), high.max(at));
        let (lowest, highest) = addresses[ordered..].iter().fold((u64::MAX, 0), bounds);
        let ordered_guide = Guide::new(&addresses[..ordered]);
        Self { ordered, others: lowest..=highest, ordered_guide, whole: OnceLock::new() }
    }

    /// `addresses` are those that the index was made from, and `entries` their symbols.
    #[inline(always)]
    pub(super) fn find(&self, addresses: &[u64], entries: &[Entry], address: u64) -> Option<Found> {
        if self.whole.get().is_none() {
            let found = self.find_in_ordered(&addresses[..self.ordered], entries, address);
            let is_clear_of_others = |(_, start, size): Found| {
                size > 0 && (start + size <= *self.others.start() || start >= *self.others.end())
            };
            if self.ordered == addresses.len() || found.is_some_and(is_clear_of_others) {
                return found;
            }
            // NULL is looked up often, and is not worth a sort.
            if address < addresses[0].min(*self.others.start()) {
                return None;
            }
        }
        let whole = self.whole.get_or_init(|| Sorted::new(addresses, entries));
        let (position, start, size) = whole.guide.search(&whole.starts, address)?;
        Some((whole.entries[position], start, size))
    }

    #[inline(always)]
    fn find_in_ordered(&self, starts: &[u64], entries: &[Entry], address: u64) -> Option<Found> {
        let (last, start, size) = self.ordered_guide.search(starts, address)?;
        // Aliases are few, unless kallsyms was read without the right to see addresses.
        let first = match starts[..last].iter().rev().take(8).position(|&other| other != start) {
            Some(aliases) => last - aliases,
            None => starts[..last].partition_point(|&other| other < start),
        };
        Some((entries[first], start, size))
    }
}

impl Sorted {
    fn new(addresses: &[u64], entries: &[Entry]) -> Self {
        let mut order: Vec<(u64, u32)> = addresses.iter().copied().zip(0..).collect();
        order.sort_by_key(|&(address, _)| address);
        order.dedup_by_key(|&mut (address, _)| address);
        let entries = order.iter().map(|&(_, position)| entries[position as usize]).collect();
        let starts: Vec<_> = order.into_iter().map(|(address, _)| address).collect();
        Self { guide: Guide::new(&starts), starts, entries }
    }
}
