//! The names in the task column of trace.dat, which are those that trace-cmd shows.

use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tep_file::TaskNames;

/// The names that the kernel saved and, for other tasks, the first name that a printed scheduling
/// event gives them. They belong to one report, so printing leaves the trace as it was.
pub(super) struct ShownNames<'t> {
    saved: &'t TaskNames,
    /// Only the thread that fills a batch uses them, so the lock is never waited for.
    learnt: Mutex<TaskNames>,
}

/// A task's name. Most are borrowed, which spares the threads a shared reference count.
pub(super) enum TaskName<'t> {
    Saved(&'t [u8]),
    Learnt(Arc<[u8]>),
}

impl<'t> ShownNames<'t> {
    pub fn new(saved: &'t TaskNames) -> Self {
        Self { saved, learnt: Mutex::default() }
    }

    // The five forced inlinings on the path of `tep report` together save 1.4% of its instructions.
    #[inline(always)]
    pub fn get(&self, pid: i32) -> TaskName<'t> {
        match self.saved(pid) {
            Some(name) => TaskName::Saved(name),
            None => {
                self.learnt().get_shared(pid).map_or(TaskName::Saved(b"<...>"), TaskName::Learnt)
            }
        }
    }

    /// Names a task, unless it has a name.
    #[inline]
    pub fn learn(&self, pid: i32, name: &[u8]) {
        if self.saved(pid).is_none() {
            self.learnt().set_if_unknown(pid, name);
        }
    }

    #[inline]
    fn saved(&self, pid: i32) -> Option<&'t [u8]> {
        if pid == 0 { Some(b"<idle>") } else { self.saved.get(pid) }
    }

    fn learnt(&self) -> MutexGuard<'_, TaskNames> {
        self.learnt.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Deref for TaskName<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Saved(name) => name,
            Self::Learnt(name) => name,
        }
    }
}
