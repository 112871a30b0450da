//! What a thread is doing, and how long it did each.

use tep_file::{Event, Field};

/// What the scheduler knows a thread to be doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    /// It is on a CPU, though an interrupt may be running in its place.
    Running,
    /// It waits for a CPU.
    Runnable,
    /// It is asleep, stopped, or an idle kernel thread.
    Sleeping,
    /// It is in the state `D`, most often for I/O or a lock.
    Uninterruptible,
    /// It has ended.
    Dead,
}

impl State {
    /// The state in which `sched_switch` leaves a task. `field` is its `prev_state`, whose bits differ
    /// between kernels. This allocates, so keep the answer for each value.
    pub fn after_switch(event: &Event, field: &Field) -> Self {
        let letters = event.names(field);
        let has = |any: &[&str]| letters.iter().any(|letter| any.contains(&&**letter));
        match event.bits(field) {
            Some(0) => Self::Runnable,
            _ if has(&["R", "R+"]) => Self::Runnable,
            _ if has(&["X", "Z", "x"]) => Self::Dead,
            // Before Linux 4.14, an idle kernel thread is `D|N`.
            _ if has(&["D"]) && !has(&["N"]) => Self::Uninterruptible,
            Some(2) if letters.is_empty() => Self::Uninterruptible,
            _ => Self::Sleeping,
        }
    }
}

/// The time that a thread spent in each [`State`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct States {
    /// On a CPU.
    pub running: u64,
    /// Waiting for a CPU.
    pub runnable: u64,
    /// Asleep.
    pub sleeping: u64,
    /// In uninterruptible sleep.
    pub uninterruptible: u64,
}

impl States {
    /// What output calls each of [the four](Self::all).
    pub const NAMES: [&'static str; 4] = ["running", "runnable", "sleeping", "uninterruptible"];

    /// In the order of [`Self::NAMES`].
    #[inline]
    pub fn all(self) -> [u64; 4] {
        [self.running, self.runnable, self.sleeping, self.uninterruptible]
    }

    #[inline]
    pub(crate) fn add(&mut self, state: State, time: u64) {
        let total = match state {
            State::Running => &mut self.running,
            State::Runnable => &mut self.runnable,
            State::Sleeping | State::Dead => &mut self.sleeping,
            State::Uninterruptible => &mut self.uninterruptible,
        };
        *total = total.saturating_add(time);
    }

    #[inline]
    pub(super) fn only(state: State, time: u64) -> Self {
        let mut states = Self::default();
        states.add(state, time);
        states
    }

    /// What was added since `earlier`. `None` unless that comes to `duration`, as it does unless
    /// records are missing or out of order.
    #[inline]
    pub(super) fn since(self, earlier: Self, duration: u64) -> Option<Self> {
        let part = Self {
            running: self.running.checked_sub(earlier.running)?,
            runnable: self.runnable.checked_sub(earlier.runnable)?,
            sleeping: self.sleeping.checked_sub(earlier.sleeping)?,
            uninterruptible: self.uninterruptible.checked_sub(earlier.uninterruptible)?,
        };
        (part.all().into_iter().try_fold(0, u64::checked_add)? == duration).then_some(part)
    }
}
