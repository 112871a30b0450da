//! The search for the symbol that holds an address.

use std::sync::atomic::{AtomicU32, Ordering};

use super::Entry;

/// The distinct addresses in order, built on the first lookup.
#[derive(Debug)]
pub(super) struct Index {
    addresses: Vec<u64>,
    /// For each address, the first entry that was added with it.
    pub(super) entries: Vec<u32>,
    /// Positions that recent lookups found, by a hash of the address. A hint is checked before use.
    hints: Box<[AtomicU32; Self::HINTS]>,
}

impl Index {
    const HINTS: usize = 4096;

    pub(super) fn new(all: &[Entry]) -> Self {
        let mut entries: Vec<u32> = (0..all.len() as u32).collect();
        entries.sort_by_key(|&entry| all[entry as usize].address);
        entries.dedup_by_key(|entry| all[*entry as usize].address);
        let addresses = entries.iter().map(|&entry| all[entry as usize].address).collect();
        Self { addresses, entries, hints: Box::new([const { AtomicU32::new(0) }; Self::HINTS]) }
    }

    /// The position, start and size of the symbol that holds `address`.
    #[inline]
    pub(super) fn find(&self, address: u64) -> Option<(usize, u64, u64)> {
        let hash = address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - Self::HINTS.ilog2());
        let hint = &self.hints[hash as usize];
        let position = hint.load(Ordering::Relaxed) as usize;
        if let Some(&[start, end]) = self.addresses.get(position..position + 2) {
            if (start..end).contains(&address) {
                return Some((position, start, end - start));
            }
        }
        let position = self.addresses.partition_point(|&start| start <= address).checked_sub(1)?;
        hint.store(position as u32, Ordering::Relaxed);
        let start = self.addresses[position];
        match self.addresses.get(position + 1) {
            Some(end) => Some((position, start, end - start)),
            // Nothing says where the highest symbol ends.
            None => (address == start).then_some((position, start, 0)),
        }
    }
}
