//! The search for the symbol that holds an address.

use std::ops::RangeInclusive;

use super::Entry;
use super::buckets::AddressBuckets;
use crate::memory::{self, Lazy, OutOfMemory};

/// A symbol, its start and its size.
type Found = (Entry, u64, u64);

/// kallsyms lists the kernel's own symbols first and in order, and those of modules in none. The
/// first part is searched as it stands; the whole is sorted only when an address needs it. With
/// 562,000 symbols that saves 16% of the instructions of a short `trace-cmd report`.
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
    #[inline]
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
        let Ok(whole) = self.whole.get_or_build(|| Sorted::new(addresses, entries, self.ordered))
        else {
            return scan(addresses, entries, address);
        };
        let (position, start, size) = whole.buckets.search(&whole.starts, address)?;
        Some((whole.entries[position], start, size))
    }

    #[inline]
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
    /// Sorts the addresses after the first `ordered`, and merges them with those.
    fn new(addresses: &[u64], entries: &[Entry], ordered: usize) -> Result<Self, OutOfMemory> {
        let mut others = memory::collect((ordered..addresses.len()).map(|at| (addresses[at], at)))?;
        others.sort_unstable();
        let mut starts = memory::with_capacity(addresses.len())?;
        let mut firsts = memory::with_capacity(addresses.len())?;
        let mut add = |at: usize| {
            if starts.last() != Some(&addresses[at]) {
                starts.push(addresses[at]);
                firsts.push(entries[at]);
            }
        };
        let mut merged = 0;
        for (address, at) in others {
            while merged < ordered && addresses[merged] <= address {
                add(merged);
                merged += 1;
            }
            add(at);
        }
        (merged..ordered).for_each(add);
        Ok(Self { buckets: AddressBuckets::new(&starts)?, starts, entries: firsts })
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
