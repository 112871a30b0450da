//! Which file each process has at which addresses, through fork, exec and remapping.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use tep_file::{Mapping, TaskChange, TaskChangeKind};

use super::binaries::BinaryId;

/// The kernel's default limit for all of a process's mappings, of which few hold code.
const MOST_IN_PROCESS: usize = 1 << 16;
const MOST_IN_ALL: usize = 1 << 22;
/// Samples can follow the end of their process, so this many ended ones are kept.
const MOST_ENDED: usize = 1024;

#[derive(Clone, Copy)]
pub(super) struct Range {
    start: u64,
    end: u64,
    file_offset: u64,
    pub binary: BinaryId,
}

impl Range {
    pub fn file_offset_of(self, address: u64) -> u64 {
        self.file_offset.wrapping_add(address - self.start)
    }
}

#[derive(Default)]
struct Process {
    /// In order, without overlaps. A child shares its parent's until either maps something.
    ranges: Arc<Vec<Range>>,
    threads: HashSet<i32>,
}

#[derive(Default)]
pub(super) struct Spaces {
    processes: HashMap<i32, Process>,
    ended: VecDeque<i32>,
    /// The ranges in memory; shared ones count once.
    held: usize,
    has_overflowed: bool,
}

impl Spaces {
    pub fn find(&self, pid: i32, address: u64) -> Option<Range> {
        let ranges = &self.processes.get(&pid)?.ranges;
        let first_above = ranges.partition_point(|range| range.end <= address);
        ranges.get(first_above).filter(|range| range.start <= address).copied()
    }

    /// A fork that `is_made_up` did not happen then, so the child inherits nothing.
    pub fn change(&mut self, change: &TaskChange, is_made_up: bool) {
        let TaskChange { pid, tid, .. } = *change;
        match change.kind {
            TaskChangeKind::Fork { parent_pid, .. } if parent_pid != pid && !is_made_up => {
                let ranges = self.processes.get(&parent_pid).map(|it| Arc::clone(&it.ranges));
                self.remove(pid);
                self.processes.entry(pid).or_default().ranges = ranges.unwrap_or_default();
            }
            TaskChangeKind::Exec { .. } => self.remove(pid),
            TaskChangeKind::Exit => return self.end_thread(pid, tid),
            _ => {}
        }
        self.processes.entry(pid).or_default().threads.insert(tid);
    }

    /// `binary` is `None` for a mapping without code, which only ends what it overlaps.
    pub fn map(&mut self, mapping: &Mapping, binary: Option<BinaryId>) {
        let (start, end) = (mapping.start, mapping.start.saturating_add(mapping.len));
        let shared = &mut self.processes.entry(mapping.pid).or_default().ranges;
        let first = shared.partition_point(|range| range.end <= start);
        let covered = first..shared.partition_point(|range| range.start < end);
        if start == end || covered.is_empty() && binary.is_none() {
            return;
        }
        let overlapped = &shared[covered.clone()];
        let before = overlapped.first().filter(|it| it.start < start);
        let after = overlapped.last().filter(|it| it.end > end);
        let pieces = [
            before.map(|it| Range { end: start, ..*it }),
            binary.map(|binary| Range { start, end, file_offset: mapping.file_offset, binary }),
            after.map(|it| Range { start: end, file_offset: it.file_offset_of(end), ..*it }),
        ];

        self.held -= if Arc::strong_count(shared) == 1 { shared.len() } else { 0 };
        if shared.len() >= MOST_IN_PROCESS || self.held + shared.len() >= MOST_IN_ALL {
            // Leaving out the new mapping would give its addresses the names of the old one.
            (*shared, self.has_overflowed) = (Arc::default(), true);
            return;
        }
        Arc::make_mut(shared).splice(covered, pieces.into_iter().flatten());
        self.held += shared.len();
    }

    /// Whether mappings were forgotten to stay within the limits.
    pub fn has_overflowed(&self) -> bool {
        self.has_overflowed
    }

    fn end_thread(&mut self, pid: i32, tid: i32) {
        let Some(process) = self.processes.get_mut(&pid) else { return };
        if process.threads.remove(&tid) && process.threads.is_empty() {
            self.ended.push_back(pid);
        }
        if self.ended.len() > MOST_ENDED {
            // Its pid may belong to a new process by now.
            let is_over =
                |pid: &i32| self.processes.get(pid).is_some_and(|it| it.threads.is_empty());
            if let Some(oldest) = self.ended.pop_front().filter(is_over) {
                self.remove(oldest);
            }
        }
    }

    fn remove(&mut self, pid: i32) {
        let ranges = self.processes.remove(&pid).and_then(|it| Arc::into_inner(it.ranges));
        self.held -= ranges.map_or(0, |ranges| ranges.len());
    }
}
