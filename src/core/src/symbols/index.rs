//! The search for the symbol that holds an address.

use std::ops::RangeInclusive;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

/// The position among those added, the start and the size of a symbol.
type Found = (usize, u64, u64);

/// kallsyms lists the kernel's own symbols first and in order, and those of modules in none. The
/// first part is searched as it stands; the whole is sorted only when an address needs it.
#[derive(Debug)]
pub(super) struct Index {
    /// How many of the first addresses are in order.
    ordered: usize,
    /// The lowest and highest of the others.
    others: RangeInclusive<u64>,
    ordered_hints: Hints,
    whole: OnceLock<Sorted>,
}

#[derive(Debug)]
struct Sorted {
    /// Each address, with the position of the first symbol that has it.
    symbols: Vec<(u64, u32)>,
    hints: Hints,
}

impl Index {
    pub(super) fn new(addresses: &[u64]) -> Self {
        let ordered = addresses
            .windows(2)
            .position(|pair| pair[0] > pair[1])
            .map_or(addresses.len(), |at| at + 1);
        let bounds =
            |(low, high): (u64, u64), &address: &u64| (low.min(address), high.max(address));
        let (lowest, highest) = addresses[ordered..].iter().fold((u64::MAX, 0), bounds);
        Self {
            ordered,
            others: lowest..=highest,
            ordered_hints: Hints::new(),
            whole: OnceLock::new(),
        }
    }

    /// `addresses` are those that the index was made from.
    #[inline]
    pub(super) fn find(&self, addresses: &[u64], address: u64) -> Option<Found> {
        if let Some(whole) = self.whole.get() {
            return whole.find(address);
        }
        let found = self.find_in_ordered(&addresses[..self.ordered], address);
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
        self.whole.get_or_init(|| Sorted::new(addresses)).find(address)
    }

    #[inline(always)]
    fn find_in_ordered(&self, starts: &[u64], address: u64) -> Option<Found> {
        let (last, start, size) = self.ordered_hints.search(starts, |&start| start, address)?;
        // Aliases are few, unless kallsyms was read without the right to see addresses.
        let first = match starts[..last].iter().rev().take(8).position(|&other| other != start) {
            Some(aliases) => last - aliases,
            None => starts[..last].partition_point(|&other| other < start),
        };
        Some((first, start, size))
    }
}

impl Sorted {
    fn new(addresses: &[u64]) -> Self {
        let mut symbols: Vec<_> = addresses.iter().copied().zip(0..).collect();
        symbols.sort_by_key(|&(address, _)| address);
        symbols.dedup_by_key(|&mut (address, _)| address);
        Self { symbols, hints: Hints::new() }
    }

    #[inline(always)]
    fn find(&self, address: u64) -> Option<Found> {
        let (position, start, size) =
            self.hints.search(&self.symbols, |&(start, _)| start, address)?;
        Some((self.symbols[position].1 as usize, start, size))
    }
}

/// What recent searches found, by a hash of the address. A hint is checked before it is used.
#[derive(Debug)]
struct Hints(Box<[AtomicU32; Self::COUNT]>);

impl Hints {
    const COUNT: usize = 1 << 14;

    fn new() -> Self {
        Self(Box::new([const { AtomicU32::new(0) }; Self::COUNT]))
    }

    /// Finds the last symbol whose start is not above `address`.
    #[inline(always)]
    fn search<T>(
        &self,
        symbols: &[T],
        start_of: impl Fn(&T) -> u64,
        address: u64,
    ) -> Option<Found> {
        let hash = address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - Self::COUNT.ilog2());
        let hint = &self.0[hash as usize];
        let start_at = |position: usize| symbols.get(position).map(&start_of);

        let mut last = hint.load(Ordering::Relaxed) as usize;
        if !(start_at(last)? <= address && start_at(last + 1).is_none_or(|end| address < end)) {
            last = symbols.partition_point(|symbol| start_of(symbol) <= address).checked_sub(1)?;
            hint.store(last as u32, Ordering::Relaxed);
        }
        let start = start_at(last)?;
        let size = match start_at(last + 1) {
            Some(end) => end - start,
            // Nothing says where the highest symbol ends.
            None => (address == start).then_some(0)?,
        };
        Some((last, start, size))
    }
}
