//! A task's descriptors, as far as the trace shows them.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Unknown;

/// The working directory is kept in a table of its own, under the number that stands for it.
pub(super) const AT_FDCWD: i32 = -100;

pub(super) type Name = Result<Arc<[u8]>, Unknown>;

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub name: Name,
    pub cloexec: Option<bool>,
    /// The [`UnattributedCloses::now`] at which it was seen to be opened, if it was.
    pub opened: Option<u64>,
}

impl Entry {
    pub fn unknown(reason: Unknown) -> Self {
        Self { name: Err(reason), cloexec: None, opened: None }
    }
}

/// trace.dat does not say which of the tasks that are older than the recording are threads of one
/// process. So when such a task closes a descriptor that it was not seen to open, it may be closing
/// that of any other such task. These are the last times at which that happened to each number.
#[derive(Default)]
pub(super) struct UnattributedCloses {
    /// The clock of these times, which counts events.
    pub now: u64,
    pub by_fd: foldhash::HashMap<i32, u64>,
    /// For closed ranges: the lowest descriptor of any, and the time of the last.
    ranges: Option<(i32, u64)>,
}

impl UnattributedCloses {
    fn last(&self, fd: i32) -> u64 {
        let in_range = self.ranges.filter(|(lowest, _)| fd >= *lowest).map_or(0, |(_, time)| time);
        self.by_fd.get(&fd).map_or(0, |time| *time).max(in_range)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Table {
    entries: BTreeMap<i32, Entry>,
    /// Why a descriptor that has no entry is unknown.
    pub otherwise: Unknown,
    /// Whether every task that shares it is known to.
    pub sharers_known: bool,
}

impl Table {
    pub fn new(otherwise: Unknown, sharers_known: bool) -> Self {
        Self { entries: BTreeMap::new(), otherwise, sharers_known }
    }

    pub fn get(&self, fd: i32, unattributed: &UnattributedCloses) -> Entry {
        match self.entries.get(&fd) {
            Some(Entry { opened: Some(time), .. })
                if !self.sharers_known && unattributed.last(fd) > *time =>
            {
                Entry::unknown(Unknown::OtherThread)
            }
            Some(entry) => entry.clone(),
            None => Entry::unknown(self.otherwise),
        }
    }

    pub fn set(&mut self, fd: i32, entry: Entry) {
        self.entries.insert(fd, entry);
    }

    /// Sets a descriptor that was in use, perhaps by an unknown sharer.
    pub fn replace(&mut self, fd: i32, entry: Entry, unattributed: &mut UnattributedCloses) {
        if !self.sharers_known && (fd == AT_FDCWD || self.get(fd, unattributed).opened.is_none()) {
            unattributed.by_fd.insert(fd, unattributed.now);
        }
        self.set(fd, entry);
    }

    pub fn change_range(
        &mut self,
        range: RangeInclusive<i32>,
        unattributed: &mut UnattributedCloses,
        change: impl Fn(&mut Entry),
    ) {
        if !self.sharers_known {
            let lowest = unattributed.ranges.map_or(i32::MAX, |(lowest, _)| lowest);
            unattributed.ranges = Some((lowest.min(*range.start()), unattributed.now));
        }
        self.entries.range_mut(range).for_each(|(_, entry)| change(entry));
    }

    /// Notes that descriptors were made whose numbers the trace does not show. They are not the
    /// standard three, unless those were seen to be closed.
    pub fn open_unseen(&mut self) {
        for fd in 0..3 {
            self.entries.entry(fd).or_insert(Entry::unknown(self.otherwise));
        }
        if self.otherwise == Unknown::BeforeRecording {
            self.otherwise = Unknown::UnseenOpen;
        }
    }

    /// A private copy, as fork and exec make.
    pub fn copy(&self, unattributed: &UnattributedCloses, sharers_known: bool) -> Self {
        let entries = self.entries.keys().map(|&fd| (fd, self.get(fd, unattributed))).collect();
        Self { entries, otherwise: self.otherwise, sharers_known }
    }

    pub fn exec(&mut self) {
        for entry in self.entries.values_mut() {
            match entry.cloexec {
                Some(true) => *entry = Entry::unknown(Unknown::UnseenOpen),
                None if entry.name.is_ok() => *entry = Entry::unknown(Unknown::CloseOnExec),
                _ => {}
            }
        }
    }
}

/// A table that several tasks may use. The lock only lets the tracker move between threads.
#[derive(Clone, Debug)]
pub(super) struct SharedTable(Arc<Mutex<Table>>);

impl SharedTable {
    pub fn new(table: Table) -> Self {
        Self(Arc::new(Mutex::new(table)))
    }

    pub fn lock(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
