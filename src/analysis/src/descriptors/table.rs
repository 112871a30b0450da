//! A task's descriptors, as far as the trace shows them.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Unknown;
use super::entries::{Change, Entries};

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
    by_fd: foldhash::HashMap<i32, u64>,
    /// The same, ordered by time.
    by_time: BTreeSet<(u64, i32)>,
    /// For closed ranges: the lowest descriptor of any, and the time of the last.
    ranges: Option<(i32, u64)>,
}

impl UnattributedCloses {
    /// The time of the last close of just this number, or 0.
    pub fn last_single(&self, fd: i32) -> u64 {
        self.by_fd.get(&fd).map_or(0, |time| *time)
    }

    pub fn set_last_single(&mut self, fd: i32, time: u64) {
        if let Some(old) = self.by_fd.insert(fd, time) {
            self.by_time.remove(&(old, fd));
        }
        self.by_time.insert((time, fd));
    }

    fn last(&self, fd: i32) -> u64 {
        let in_range = self.ranges.filter(|(lowest, _)| fd >= *lowest).map_or(0, |(_, time)| time);
        self.last_single(fd).max(in_range)
    }

    /// The numbers that were closed at `time` or later, unless they are more than `most` or a range.
    fn since(&self, time: u64, most: usize) -> Option<Vec<i32>> {
        let closes = self.by_time.range((time, i32::MIN)..).take(most + 1);
        let fds: Vec<_> = closes.map(|(_, fd)| *fd).collect();
        (fds.len() <= most && self.ranges.is_none_or(|(_, last)| last < time)).then_some(fds)
    }
}

/// A descriptor's key in [`Entries`]. The only negative one is `AT_FDCWD`.
fn key_of(fd: i32) -> u64 {
    u64::try_from(fd).map_or(0, |fd| fd + 1)
}

fn fd_of(key: u64) -> i32 {
    key.checked_sub(1).map_or(AT_FDCWD, |fd| fd as i32)
}

#[derive(Clone, Debug)]
pub(super) struct Table {
    entries: Entries,
    /// The entries show the unattributed closes from before this time.
    settled: u64,
    /// Why a descriptor that has no entry is unknown.
    pub otherwise: Unknown,
    /// Whether every task that shares it is known to.
    pub sharers_known: bool,
}

impl Table {
    pub fn new(otherwise: Unknown, sharers_known: bool) -> Self {
        Self { entries: Entries::default(), settled: 0, otherwise, sharers_known }
    }

    pub fn get(&self, fd: i32, unattributed: &UnattributedCloses) -> Entry {
        match self.entries.get(key_of(fd)) {
            Some(entry) if self.may_be_closed(fd, &entry, unattributed) => {
                Entry::unknown(Unknown::OtherThread)
            }
            Some(entry) => entry,
            None => Entry::unknown(self.otherwise),
        }
    }

    fn may_be_closed(&self, fd: i32, entry: &Entry, unattributed: &UnattributedCloses) -> bool {
        !self.sharers_known && entry.opened.is_some_and(|time| unattributed.last(fd) > time)
    }

    pub fn set(&mut self, fd: i32, entry: Entry) {
        self.entries.set(key_of(fd), entry);
    }

    /// Sets a descriptor that was in use, perhaps by an unknown sharer.
    pub fn replace(&mut self, fd: i32, entry: Entry, unattributed: &mut UnattributedCloses) {
        if !self.sharers_known && (fd == AT_FDCWD || self.get(fd, unattributed).opened.is_none()) {
            unattributed.set_last_single(fd, unattributed.now);
        }
        self.set(fd, entry);
    }

    pub fn change_range(
        &mut self,
        range: RangeInclusive<i32>,
        unattributed: &mut UnattributedCloses,
        change: Change,
    ) {
        if !self.sharers_known {
            let lowest = unattributed.ranges.map_or(i32::MAX, |(lowest, _)| lowest);
            unattributed.ranges = Some((lowest.min(*range.start()), unattributed.now));
        }
        self.entries.change(key_of(*range.start())..=key_of(*range.end()), change);
    }

    /// Whether it is known to be in use. The standard three are, unless they were seen to be closed.
    pub fn is_open(&self, fd: i32, unattributed: &UnattributedCloses) -> bool {
        let entry = self.get(fd, unattributed);
        entry.opened.is_some() || fd < 3 && entry.name != Err(Unknown::UnseenOpen)
    }

    /// Notes that descriptors were made whose numbers the trace does not show. They are not the
    /// standard three, unless those were seen to be closed.
    pub fn open_unseen(&mut self) {
        for fd in 0..3 {
            if self.entries.get(key_of(fd)).is_none() {
                self.set(fd, Entry::unknown(self.otherwise));
            }
        }
        if self.otherwise == Unknown::BeforeRecording {
            self.otherwise = Unknown::UnseenOpen;
        }
    }

    /// A private copy, as fork and exec make.
    pub fn copy(&mut self, unattributed: &UnattributedCloses, sharers_known: bool) -> Self {
        self.settle(unattributed);
        Self { sharers_known, ..self.clone() }
    }

    /// Writes the unattributed closes so far into the entries, since a copy does not look for them.
    fn settle(&mut self, unattributed: &UnattributedCloses) {
        if self.sharers_known {
            return;
        }
        let all = || self.entries.keys().into_iter().map(fd_of).collect();
        for fd in unattributed.since(self.settled, self.entries.len()).unwrap_or_else(all) {
            if self
                .entries
                .get(key_of(fd))
                .is_some_and(|it| self.may_be_closed(fd, &it, unattributed))
            {
                self.set(fd, Entry::unknown(Unknown::OtherThread));
            }
        }
        self.settled = unattributed.now;
    }

    pub fn exec(&mut self) {
        self.entries.change(0..=u64::MAX, Change::Exec);
    }
}

/// A table that several tasks may use. The lock only lets the tracker move between threads.
#[derive(Clone, Debug)]
pub(super) struct SharedTable(Arc<Mutex<Table>>);

impl SharedTable {
    pub fn new(table: Table) -> Self {
        Self(Arc::new(Mutex::new(table)))
    }

    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    pub fn lock(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
