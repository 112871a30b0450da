//! Puts perf's records in time order.
//!
//! perf copies each CPU's buffer in turn, and then marks the end of a round. A later round can
//! still hold records older than this round's newest, but should hold none older than the last
//! round's newest:
//!
//! ```text
//! round 1: cpu0 [1 2 5]  cpu1 [3 4]     newest is 5
//! round 2: cpu0 [7 9]    cpu1 [4 6 8]   now everything up to 5 is known
//! ```
//!
//! A CPU that stalls between taking a sample's time and writing it breaks that rule, so more rounds
//! wait while they are small. When the rounds are too large for memory, or the recorder marks none,
//! the waiting records go to a temporary file in sorted runs, which are then merged.

use std::collections::VecDeque;

use super::frames::Frame;
use super::runs::Runs;
use crate::{Error, Result, limits};

/// So many rounds wait, as long as they take no more than so much memory.
const SPARE_ROUNDS: usize = 16;
const SPARE_BYTES: u64 = 32 << 20;
/// With more than this in memory, a run is written. A fuzzer's small files should get there too.
const RUN_BYTES: u64 = if cfg!(fuzzing) { 2 << 10 } else { 128 << 20 };
/// Runs may take this many times the size of the file, which may be compressed.
const MOST_EXPANSION: u64 = 64;

/// A record that waits for its turn.
pub(super) struct Waiting<'t> {
    pub time: u64,
    pub frame: Frame<'t>,
    /// The index of its attribute.
    pub attr: u32,
}

impl Waiting<'_> {
    fn weight(&self) -> u64 {
        (self.frame.bytes.len() + size_of::<Self>()) as u64
    }
}

pub(super) struct Sorter<'t> {
    /// The first `sorted` are in order, and the first `ready` of those may be given.
    items: VecDeque<Waiting<'t>>,
    sorted: usize,
    ready: usize,
    /// The memory that `items` hold.
    weight: u64,
    /// Records that came before all of `items` in the file. Those up to `released` may be given.
    runs: Runs,
    released: u64,
    run_bytes: u64,
    /// How many more bytes may be written to runs.
    allowance: u64,
    /// Why a run could not be written. That matters only if memory does not suffice.
    failure: Option<Error>,
    newest: u64,
    /// For each round that still waits, the newest time at its end and what it added to `weight`.
    rounds: VecDeque<(u64, u64)>,
    round_weight: u64,
}

impl<'t> Sorter<'t> {
    pub fn new(file_size: u64) -> Self {
        Self {
            items: VecDeque::new(),
            sorted: 0,
            ready: 0,
            weight: 0,
            runs: Runs::default(),
            released: 0,
            run_bytes: RUN_BYTES,
            allowance: file_size.saturating_mul(MOST_EXPANSION),
            failure: None,
            newest: 0,
            rounds: VecDeque::new(),
            round_weight: 0,
        }
    }

    /// Adds a record, when none is ready. After an error all are ready, whatever may still come.
    #[inline]
    pub fn push(&mut self, item: Waiting<'t>) -> Result<()> {
        let place = item.frame.place;
        self.weight += item.weight();
        self.round_weight += item.weight();
        self.newest = self.newest.max(item.time);
        self.items.push_back(item);
        if self.weight <= self.run_bytes {
            return Ok(());
        }
        self.make_room(place).inspect_err(|_| self.release(self.newest))
    }

    #[cold]
    fn make_room(&mut self, place: u64) -> Result<()> {
        let Some(allowance) = self.allowance.checked_sub(self.weight) else {
            let held = limits::HELD.check(self.weight, place).map(drop);
            return held.map_err(|limit| self.failure.take().unwrap_or(limit));
        };
        self.sort();
        if let Err(failure) = self.runs.add(self.items.iter()) {
            (self.allowance, self.failure) = (0, Some(failure));
            return Ok(());
        }
        self.items.clear();
        (self.allowance, self.sorted, self.weight) = (allowance, 0, 0);
        Ok(())
    }

    /// The latest time so far.
    pub fn newest(&self) -> u64 {
        self.newest
    }

    pub fn finish_round(&mut self) {
        self.rounds.push_back((self.newest, std::mem::take(&mut self.round_weight)));
        let mut known = None;
        while self.rounds.len() > SPARE_ROUNDS
            || self.rounds.len() > 1 && self.rounds.iter().map(|it| it.1).sum::<u64>() > SPARE_BYTES
        {
            known = self.rounds.pop_front();
        }
        if let Some((time, _)) = known {
            self.release(time);
        }
    }

    /// Makes every record up to `time` ready. Those of equal time keep the file's order.
    pub fn release(&mut self, time: u64) {
        self.sort();
        self.ready = self.items.partition_point(|item| item.time <= time);
        self.released = time;
    }

    /// Sorts in the new records, which as a rule reach back only a little.
    fn sort(&mut self) {
        let items = self.items.make_contiguous();
        let (old, new) = items.split_at(self.sorted);
        let Some(earliest) = new.iter().map(|item| item.time).min() else { return };
        let settled = old.partition_point(|item| item.time <= earliest);
        items[settled..].sort_by_key(|item| item.time);
        self.sorted = items.len();
    }

    /// The next record that is ready. An error loses the rest of one run.
    #[inline]
    pub fn pop(&mut self) -> Option<Result<Waiting<'t>>> {
        let in_memory = self.items.front().filter(|_| self.ready > 0);
        let until = in_memory.map_or(self.released, |item| item.time);
        if self.runs.next_time().is_some_and(|time| time <= until) {
            return self.runs.pop();
        }
        self.ready = self.ready.checked_sub(1)?;
        self.sorted -= 1;
        let item = self.items.pop_front()?;
        self.weight -= item.weight();
        Some(Ok(item))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each record's place is its position in the file, and its bytes repeat that.
    fn sorted(mut sorter: Sorter<'static>, rounds: &[Vec<u64>]) -> Vec<(u64, u64)> {
        let (mut given, mut place) = (Vec::new(), 0u64);
        let mut drain = |sorter: &mut Sorter| {
            while let Some(item) = sorter.pop() {
                let Waiting { time, frame, attr } = item.unwrap();
                assert_eq!(*frame.bytes, frame.place.to_le_bytes().repeat(9));
                assert_eq!((frame.kind, frame.misc, attr), (9, 2, 7));
                given.push((time, frame.place));
            }
        };
        for round in rounds {
            for &time in round {
                let bytes = place.to_le_bytes().repeat(9).into();
                let frame = Frame { kind: 9, misc: 2, place, bytes };
                sorter.push(Waiting { time, frame, attr: 7 }).unwrap();
                assert!(sorter.weight <= sorter.run_bytes);
                place += 1;
                drain(&mut sorter);
            }
            sorter.finish_round();
            drain(&mut sorter);
        }
        sorter.release(u64::MAX);
        drain(&mut sorter);
        given
    }

    #[test]
    fn rounds_too_large_for_memory_come_in_the_same_order() {
        // In each round, 7 CPUs cover the same stretch of time, with many ties.
        let round = |n: u64| (0..700).map(|at| 1 + n * 250 + at % 100 * 3 + at / 100 % 2).collect();
        let rounds: Vec<Vec<u64>> = (0..40).map(round).collect();
        let mut expected: Vec<_> = rounds.concat().into_iter().zip(0..).collect();
        expected.sort();
        for run_bytes in [5_000, 200_000, RUN_BYTES] {
            let sorter = Sorter { run_bytes, ..Sorter::new(1 << 30) };
            assert!(sorted(sorter, &rounds) == expected, "runs of {run_bytes} bytes");
        }
    }
}
