//! A choice as a test of single records.

use std::ops::{Bound, RangeBounds};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tep_core::filter::glob_matches;

use super::tasks::Tasks;
use crate::{Event, Filter, Record, TypeMap};

/// A [`Selection`](crate::Selection) whose names, filters and times have been resolved for one
/// trace; made by [`Selection::predicate`](crate::Selection::predicate). The default accepts
/// everything.
///
/// It lets one pass feed every record to an analysis, and show only the chosen ones: read the
/// records of [`widened`](Self::widened), and ask [`accepts`](Self::accepts) about each.
#[derive(Clone, Debug, Default)]
pub struct Predicate {
    // What is empty or `None` allows everything.
    pub(super) types: Option<TypeMap<bool>>,
    pub(super) buffers: Vec<usize>,
    /// Sorted.
    pub(super) cpus: Vec<u32>,
    pub(super) times: Vec<(Bound<u64>, Bound<u64>)>,
    pub(super) tasks: Option<Tasks>,
    pub(super) comms: Vec<Vec<u8>>,
    pub(super) filter: Option<Filter>,
    pub(super) excluded_filter: Option<Filter>,
    pub(crate) with_tasks: bool,
    pub(crate) follows_names: bool,
    pub(super) has_accepted: Arc<AtomicBool>,
}

/// The kinds of choice, all of which must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Criterion {
    Type,
    Buffer,
    Cpu,
    Time,
    Task,
    Comm,
    Filter,
}

impl Criterion {
    /// The cheap ones come first.
    pub const ALL: [Self; 7] =
        [Self::Type, Self::Buffer, Self::Cpu, Self::Time, Self::Task, Self::Comm, Self::Filter];
}

impl Predicate {
    /// Whether a record of the trace that this was made for is chosen.
    #[inline]
    pub fn accepts(&self, record: &Record) -> bool {
        match record {
            Record::Event(event) => self.accepts_event(event),
            // A gap whose CPU is unknown may have been on any.
            Record::Lost(lost) => {
                self.has_source(lost.buffer, lost.cpu.or(self.cpus.first().copied()))
                    && self.has_time(lost.since, lost.time)
            }
            Record::Task(_) | Record::Mapping(_) => self.with_tasks,
        }
    }

    /// Whether it makes no choice at all.
    pub fn accepts_all(&self) -> bool {
        !Criterion::ALL.into_iter().any(|criterion| self.uses(criterion))
    }

    /// Whether it makes a choice, and neither it nor a clone has accepted an event so far.
    /// [`Selection::why_empty`](crate::Selection::why_empty) then has the reason.
    pub fn has_kept_nothing(&self) -> bool {
        !self.accepts_all() && !self.has_accepted.load(Ordering::Relaxed)
    }

    /// A predicate that accepts every event and gap, and gives them the same task names as this.
    #[must_use]
    pub fn widened(&self) -> Self {
        Self { with_tasks: self.with_tasks, follows_names: self.follows_names, ..Self::default() }
    }

    /// As [`Selection::with_names_at_the_time`](crate::Selection::with_names_at_the_time).
    #[must_use]
    pub fn with_names_at_the_time(self) -> Self {
        Self { follows_names: true, ..self }
    }

    /// As [`Selection::with_tasks_and_mappings`](crate::Selection::with_tasks_and_mappings).
    #[must_use]
    pub fn with_tasks_and_mappings(self) -> Self {
        Self { with_tasks: true, ..self }
    }

    #[inline]
    fn accepts_event(&self, event: &Event) -> bool {
        let is_chosen = Criterion::ALL.into_iter().all(|criterion| self.holds(criterion, event));
        if is_chosen {
            self.has_accepted.store(true, Ordering::Relaxed);
        }
        is_chosen
    }

    pub(super) fn uses(&self, criterion: Criterion) -> bool {
        match criterion {
            Criterion::Type => self.types.is_some(),
            Criterion::Buffer => !self.buffers.is_empty(),
            Criterion::Cpu => !self.cpus.is_empty(),
            Criterion::Time => !self.times.is_empty(),
            Criterion::Task => self.tasks.is_some(),
            Criterion::Comm => !self.comms.is_empty(),
            Criterion::Filter => self.filter.is_some() || self.excluded_filter.is_some(),
        }
    }

    // Inlining lets the loop over the criteria become a straight line of tests.
    #[inline(always)]
    pub(super) fn holds(&self, criterion: Criterion, event: &Event) -> bool {
        match criterion {
            Criterion::Type => {
                self.types.as_ref().is_none_or(|types| types.get(event.kind) == Some(&true))
            }
            Criterion::Buffer => self.has_buffer(event.buffer()),
            Criterion::Cpu => self.has_cpu(event.cpu()),
            Criterion::Time => self.has_time(event.time(), event.time()),
            Criterion::Task => self.tasks.as_ref().is_none_or(|tasks| tasks.have(event)),
            Criterion::Comm => {
                let is_wanted = |name| self.comms.iter().any(|glob| glob_matches(glob, name));
                self.comms.is_empty() || event.comm().is_some_and(is_wanted)
            }
            Criterion::Filter => {
                self.filter.as_ref().is_none_or(|filter| filter.matches(event))
                    && !self.excluded_filter.as_ref().is_some_and(|filter| filter.matches(event))
            }
        }
    }

    /// Whether records of this buffer and CPU are wanted.
    #[inline]
    pub(crate) fn has_source(&self, buffer: usize, cpu: Option<u32>) -> bool {
        self.has_buffer(buffer) && self.has_cpu(cpu)
    }

    #[inline]
    fn has_buffer(&self, buffer: usize) -> bool {
        self.buffers.is_empty() || self.buffers.contains(&buffer)
    }

    #[inline]
    fn has_cpu(&self, cpu: Option<u32>) -> bool {
        self.cpus.is_empty() || cpu.is_some_and(|cpu| self.cpus.binary_search(&cpu).is_ok())
    }

    /// Whether any of the times from `first` to `last` is wanted.
    #[inline]
    fn has_time(&self, first: u64, last: u64) -> bool {
        let overlaps = |&(start, end): &(Bound<u64>, Bound<u64>)| {
            (start, Bound::Unbounded).contains(&last) && (Bound::Unbounded, end).contains(&first)
        };
        self.times.is_empty() || self.times.iter().any(overlaps)
    }
}
