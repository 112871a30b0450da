//! A map that threads read without locking while another adds to it.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

/// Storage doubles at each level, so this many cover every 32-bit index.
const LEVELS: usize = 27;
const FIRST_LEVEL_BITS: u32 = 6;

/// Maps 32-bit keys to values that never move and are never dropped before the map is.
///
/// A full index is replaced by one twice as large, and kept, because a reader may still be in it.
#[derive(Debug)]
pub(crate) struct SharedMap<V> {
    values: [OnceLock<Box<[OnceLock<V>]>>; LEVELS],
    value_count: AtomicUsize,
    /// Open-addressed tables. A slot is 0, or a key in the high half and 1 + a value's position.
    indexes: [OnceLock<Box<[AtomicU64]>>; LEVELS],
    current_index: AtomicUsize,
    /// Held while adding; counts the keys.
    writer: Mutex<usize>,
}

impl<V> Default for SharedMap<V> {
    fn default() -> Self {
        Self {
            values: [const { OnceLock::new() }; LEVELS],
            value_count: AtomicUsize::new(0),
            indexes: [const { OnceLock::new() }; LEVELS],
            current_index: AtomicUsize::new(0),
            writer: Mutex::new(0),
        }
    }
}

/// What to do when a key is added again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OnDuplicate {
    /// Drop the new value.
    Refuse,
    /// Store the new value, but leave the key on the old one.
    Shadow,
    /// Store the new value and move the key to it.
    Replace,
}

impl<V> SharedMap<V> {
    #[inline(always)]
    pub(crate) fn get(&self, key: u32) -> Option<&V> {
        let index = self.indexes.get(self.current_index.load(Ordering::Acquire))?.get()?;
        let (_, entry) = probe(index, key);
        self.value((entry as u32).checked_sub(1)? as usize)
    }

    /// How many values were ever stored.
    pub(crate) fn len(&self) -> usize {
        self.value_count.load(Ordering::Acquire)
    }

    /// The value that was stored `position`th.
    #[inline(always)]
    pub(crate) fn value(&self, position: usize) -> Option<&V> {
        let (level, offset) = place(position);
        self.values.get(level)?.get()?.get(offset)?.get()
    }

    /// Stores what `make` returns, given its position. Returns whether it did.
    pub(crate) fn insert(&self, key: u32, on: OnDuplicate, make: impl FnOnce(usize) -> V) -> bool {
        let mut key_count = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
        let (slot, entry) = probe(self.index_with_room(*key_count + 1), key);
        if entry != 0 && on == OnDuplicate::Refuse {
            return false;
        }
        let position = self.len();
        let (level, offset) = place(position);
        self.values[level].get_or_init(|| filled(level))[offset].get_or_init(|| make(position));
        self.value_count.store(position + 1, Ordering::Release);
        if entry == 0 || on == OnDuplicate::Replace {
            slot.store(u64::from(key) << 32 | (position as u64 + 1), Ordering::Release);
        }
        *key_count += usize::from(entry == 0);
        true
    }

    fn index_with_room(&self, keys: usize) -> &[AtomicU64] {
        let level = self.current_index.load(Ordering::Relaxed);
        let index = self.indexes[level].get_or_init(|| filled(level));
        if keys * 2 <= index.len() {
            return index;
        }
        let larger = self.indexes[level + 1].get_or_init(|| filled(level + 1));
        for entry in index.iter().map(|slot| slot.load(Ordering::Relaxed)).filter(|&e| e != 0) {
            probe(larger, (entry >> 32) as u32).0.store(entry, Ordering::Relaxed);
        }
        self.current_index.store(level + 1, Ordering::Release);
        larger
    }
}

fn filled<T: Default>(level: usize) -> Box<[T]> {
    std::iter::repeat_with(T::default).take(1 << FIRST_LEVEL_BITS << level).collect()
}

/// The level and offset of a value.
#[inline]
fn place(position: usize) -> (usize, usize) {
    let shifted = position + (1 << FIRST_LEVEL_BITS);
    ((shifted.ilog2() - FIRST_LEVEL_BITS) as usize, shifted - (1 << shifted.ilog2()))
}

/// The slot that holds `key`, or the free one where it belongs, with its content.
#[inline(always)]
fn probe(index: &[AtomicU64], key: u32) -> (&AtomicU64, u64) {
    let mut at = (u64::from(key).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize;
    loop {
        let slot = &index[at & (index.len() - 1)];
        let entry = slot.load(Ordering::Acquire);
        if entry == 0 || (entry >> 32) as u32 == key {
            return (slot, entry);
        }
        at = at.wrapping_add(1);
    }
}
