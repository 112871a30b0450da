//! Puts perf's records in time order.
//!
//! perf copies each CPU's buffer in turn, and then marks the end of a round. A later round can
//! still hold records older than this round's newest, but none older than the last round's newest:
//!
//! ```text
//! round 1: cpu0 [1 2 5]  cpu1 [3 4]     newest is 5
//! round 2: cpu0 [7 9]    cpu1 [4 6 8]   now everything up to 5 is known
//! ```

use std::collections::VecDeque;

pub(super) struct Sorter<T> {
    /// Each item's time and weight. The first `ready` are sorted, and nothing can precede them.
    items: VecDeque<(u64, u32, T)>,
    ready: usize,
    newest: u64,
    newest_of_last_round: u64,
    weight: u64,
}

impl<T> Sorter<T> {
    pub fn new() -> Self {
        Self { items: VecDeque::new(), ready: 0, newest: 0, newest_of_last_round: 0, weight: 0 }
    }

    /// Adds an item that keeps `bytes` of the file in memory.
    pub fn push(&mut self, time: u64, bytes: usize, item: T) {
        let weight = (bytes + size_of::<(u64, u32, T)>()) as u32;
        self.weight += u64::from(weight);
        self.newest = self.newest.max(time);
        self.items.push_back((time, weight, item));
    }

    pub fn finish_round(&mut self) {
        let known = std::mem::replace(&mut self.newest_of_last_round, self.newest);
        self.release(known);
    }

    /// Makes every item up to `time` ready. Items of equal time keep the file's order.
    pub fn release(&mut self, time: u64) {
        let items = self.items.make_contiguous();
        items.sort_by_key(|item| item.0);
        self.ready = items.partition_point(|item| item.0 <= time);
    }

    pub fn pop(&mut self) -> Option<(u64, T)> {
        self.ready = self.ready.checked_sub(1)?;
        let (time, weight, item) = self.items.pop_front()?;
        self.weight -= u64::from(weight);
        Some((time, item))
    }

    /// The memory that waiting items hold.
    pub fn weight(&self) -> u64 {
        self.weight
    }
}
