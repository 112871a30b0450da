//! Tables that narrow the search of a sorted list of addresses to a few neighbours.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::memory::{self, OutOfMemory};

const MOST_HINT_PAIRS: usize = 1 << 12;

/// A wider gap between two addresses starts a new region, so that no buckets are spent on it.
const WIDEST_GAP: u64 = 16 << 20;

/// How many addresses are searched without a branch. Most buckets have fewer.
const WINDOW: usize = 8;

/// Addresses that lie close together, such as the kernel's or the modules', cut into equal buckets.
#[derive(Debug)]
struct Region {
    start: u64,
    /// A bucket spans 2 to this power.
    shift: u32,
    first_bucket: usize,
    last_bucket: usize,
}

#[derive(Debug)]
pub(super) struct AddressBuckets {
    /// What recent searches found, in pairs by a hash of the address: the address's low half, then a
    /// position. A hint is checked before it is used. They save 15 instructions of a report line, and
    /// the cache misses of a search. Their number is a power of two.
    hints: Vec<[AtomicU64; 2]>,
    regions: Vec<Region>,
    /// How many addresses lie before each bucket; then how many there are.
    before: Vec<u32>,
}

impl AddressBuckets {
    pub(super) fn new(starts: &[u64]) -> Result<Self, OutOfMemory> {
        let (mut regions, mut counted) = (Vec::new(), 0);
        // A region has no more buckets than addresses.
        let mut before = memory::with_capacity(starts.len() + 1)?;
        for addresses in starts.chunk_by(|a, b| b - a <= WIDEST_GAP) {
            let (start, first_bucket) = (addresses[0], before.len());
            let span = addresses[addresses.len() - 1] - start;
            let shift = (span / addresses.len() as u64).max(1).ilog2() + 1;
            let bucket = |address: u64| first_bucket + ((address - start) >> shift) as usize;
            let last_bucket = bucket(start + span);
            before.resize(last_bucket + 1, 0);
            addresses.iter().for_each(|&address| before[bucket(address)] += 1);
            for count in &mut before[first_bucket..] {
                counted += std::mem::replace(count, counted);
            }
            memory::push(&mut regions, Region { start, shift, first_bucket, last_bucket })?;
        }
        before.push(counted);
        let hint_pairs = (4 * starts.len()).clamp(1, MOST_HINT_PAIRS).next_power_of_two();
        let hints = memory::collect((0..hint_pairs).map(|_| Default::default()))?;
        Ok(Self { hints, regions, before })
    }

    /// The position, start and size of the last symbol whose start is not above `address`. `starts`
    /// are those that the buckets were made from.
    #[inline]
    pub(super) fn search(&self, starts: &[u64], address: u64) -> Option<(usize, u64, u64)> {
        let [newer, older] = self.hints.get(hash(address) & self.hints.len().wrapping_sub(1))?;
        let (tag, newest) = (address << 32, newer.load(Ordering::Relaxed));
        for hint in [newest, older.load(Ordering::Relaxed)] {
            let Ok(position) = u32::try_from(hint ^ tag) else { continue };
            if let Some(&[start, end, ..]) = starts.get(position as usize..) {
                if (start..end).contains(&address) {
                    return Some((position as usize, start, end - start));
                }
            }
        }

        let last = self.last_reached(starts, address)?;
        older.store(newest, Ordering::Relaxed);
        newer.store(tag | last as u64, Ordering::Relaxed);
        match starts[last..] {
            [start, end, ..] => Some((last, start, end - start)),
            // Nothing says where the highest symbol ends.
            [start] if start == address => Some((last, start, 0)),
            _ => None,
        }
    }

    #[inline]
    fn last_reached(&self, starts: &[u64], address: u64) -> Option<usize> {
        let is_reached = |start: &u64| *start <= address;
        let regions = self.regions.partition_point(|region| is_reached(&region.start));
        let region = self.regions.get(regions.wrapping_sub(1))?;
        let buckets_in = (address - region.start) >> region.shift;
        let bucket = region.first_bucket
            + buckets_in.min((region.last_bucket - region.first_bucket) as u64) as usize;
        let &[first, end] = self.before.get(bucket..)?.first_chunk()?;
        let (first, end) = (first as usize, end as usize);

        let reached = match starts.get(first..)?.first_chunk::<WINDOW>() {
            Some(window) if end - first <= WINDOW => {
                window.iter().filter(|at| is_reached(at)).count()
            }
            _ => starts[first..end].partition_point(is_reached),
        };
        Some(first + reached - 1)
    }
}

/// One multiplication would send evenly spaced addresses to a few hints, for some spacings.
#[inline]
fn hash(address: u64) -> usize {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let once = address.wrapping_mul(GOLDEN_RATIO);
    ((once ^ once >> 32).wrapping_mul(GOLDEN_RATIO) >> (64 - MOST_HINT_PAIRS.ilog2())) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_plain_search_however_the_addresses_lie() {
        let scatter = |n: u64| n.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let layouts: [&dyn Fn(u64) -> u64; 6] = [
            &|_| 0,
            &|n| 0x1000 + n * 64,
            &scatter,
            &|n| scatter(n) >> (n % 64),
            &|n| u64::MAX - n / 20 * WIDEST_GAP,
            &|n| ((n % 3) << 40) + (scatter(n) >> 54) * (n % 7),
        ];
        for (layout, count) in layouts.iter().flat_map(|at| [0, 1, 2, 9, 700].map(|n| (at, n))) {
            let mut starts: Vec<u64> = (0..count).map(layout).collect();
            starts.sort_unstable();
            let buckets = AddressBuckets::new(&starts).unwrap();
            assert!(buckets.before.len() <= starts.len() + 1);
            let near =
                |at: &u64| [at.wrapping_sub(1), *at, at.wrapping_add(1), at ^ 0xfff, at ^ 1 << 30];
            for address in starts.iter().chain(&[0, u64::MAX]).flat_map(near) {
                let last = starts.partition_point(|&start| start <= address).checked_sub(1);
                let expected = last.filter(|&at| at + 1 < starts.len() || starts[at] == address);
                let [first, hinted] = [(); 2].map(|()| Some(buckets.search(&starts, address)?.0));
                assert_eq!((first, hinted), (expected, expected));
            }
        }
    }
}
