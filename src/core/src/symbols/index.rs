//! The search for the symbol that holds an address.

use std::ops::RangeInclusive;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Entry;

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

/// Keeps the search of a sorted list of addresses within the processor's caches.
#[derive(Debug)]
struct Guide {
    /// What recent searches found, in pairs by a hash of the address: the address's low half, then a
    /// position. A hint is checked before it is used.
    hints: Box<[[AtomicU64; 2]; Self::HINT_PAIRS]>,
    /// The first address of each group.
    groups: Vec<u64>,
}

impl Guide {
    const HINT_PAIRS: usize = 1 << 12;
    const GROUP: usize = 16;

    fn new(starts: &[u64]) -> Self {
        let groups = starts.iter().copied().step_by(Self::GROUP).collect();
        Self {
            hints: Box::new([const { [const { AtomicU64::new(0) }; 2] }; Self::HINT_PAIRS]),
            groups,
        }
    }

    /// The position, start and size of the last symbol whose start is not above `address`.
    #[inline(always)]
    fn search(&self, starts: &[u64], address: u64) -> Option<(usize, u64, u64)> {
        let hash = address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - Self::HINT_PAIRS.ilog2());
        let [newer, older] = &self.hints[hash as usize];
        let (tag, newest) = (address << 32, newer.load(Ordering::Relaxed));
        for hint in [newest, older.load(Ordering::Relaxed)] {
            let Ok(position) = u32::try_from(hint ^ tag) else { continue };
            if let Some(&[start, end, ..]) = starts.get(position as usize..) {
                if (start..end).contains(&address) {
                    return Some((position as usize, start, end - start));
                }
            }
        }

        let first =
            Self::GROUP * self.groups.partition_point(|&start| start <= address).checked_sub(1)?;
        // Counting loads the group's cache lines at once, where halving would wait for each.
        let others = starts[first + 1..].iter().take(Self::GROUP - 1);
        let last = first + others.filter(|&&start| start <= address).count();
        older.store(newest, Ordering::Relaxed);
        newer.store(tag | last as u64, Ordering::Relaxed);
        match starts[last..] {
            [start, end, ..] => Some((last, start, end - start)),
            // Nothing says where the highest symbol ends.
            [start] if start == address => Some((last, start, 0)),
            _ => None,
        }
    }
}
