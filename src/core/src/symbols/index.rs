//! The search for the symbol that holds an address.

use std::ops::RangeInclusive;

use super::Entry;
use super::buckets::AddressBuckets;
use crate::memory::{self, Lazy, OutOfMemory};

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
    ordered_buckets: AddressBuckets,
    whole: Lazy<Sorted>,
}

/// Each address, with the first symbol that has it.
#[derive(Debug)]
struct Sorted {
    starts: Vec<u64>,
    entries: Vec<Entry>,
    buckets: AddressBuckets,
}

impl Index {
    pub(super) fn new(addresses: &[u64]) -> Result<Self, OutOfMemory> {
        let descent = addresses.windows(2).position(|pair| pair[0] > pair[1]);
        let ordered = descent.map_or(addresses.len(), |at| at + 1);
        let bounds = |(low, high): (u64, u64), &at: &u64| (low.min(at), high.max(at));
        let (lowest, highest) = addresses[ordered..].iter().fold((u64::MAX, 0), bounds);
        let ordered_buckets = AddressBuckets::new(&addresses[..ordered])?;
        Ok(Self { ordered, others: lowest..=highest, ordered_buckets, whole: Lazy::default() })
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
        let Ok(whole) = self.whole.get_or_build(|| Sorted::new(addresses, entries)) else {
            return scan(addresses, entries, address);
        };
        let (position, start, size) = whole.buckets.search(&whole.starts, address)?;
        Some((whole.entries[position], start, size))
    }

    #[inline(always)]
    fn find_in_ordered(&self, starts: &[u64], entries: &[Entry], address: u64) -> Option<Found> {
        let (last, start, size) = self.ordered_buckets.search(starts, address)?;
        // Aliases are few, unless kallsyms was read without the right to see addresses.
        let first = match starts[..last].iter().rev().take(8).position(|&other| other != start) {
            Some(aliases) => last - aliases,
            None => starts[..last].partition_point(|&other| other < start),
        };
        Some((entries[first], start, size))
    }
}

impl Sorted {
    fn new(addresses: &[u64], entries: &[Entry]) -> Result<Self, OutOfMemory> {
        let mut order = memory::collect(addresses.iter().copied().zip(0..addresses.len() as u32))?;
        order.sort_unstable();
        order.dedup_by_key(|&mut (address, _)| address);
        let entries = memory::collect(order.iter().map(|&(_, at)| entries[at as usize]))?;
        let starts = memory::collect(order.into_iter().map(|(address, _)| address))?;
        Ok(Self { buckets: AddressBuckets::new(&starts)?, starts, entries })
    }
}

/// Gives the answer of an index when there is no memory for one.
#[cold]
pub(super) fn scan(addresses: &[u64], entries: &[Entry], address: u64) -> Option<Found> {
    let start = addresses.iter().copied().filter(|&start| start <= address).max()?;
    let end = addresses.iter().copied().filter(|&end| end > address).min();
    let size = end.or((start == address).then_some(start))? - start;
    Some((entries[addresses.iter().position(|&other| other == start)?], start, size))
}
