//! A choice as a test of single records.

use std::ops::{Bound, RangeBounds, RangeInclusive};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tep_core::filter::glob_matches;

use super::tasks::Tasks;
use crate::{Event, EventType, Filter, Record, TypeMap};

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
    pub(crate) gives_gaps_early: bool,
    pub(crate) needed_types: Option<TypeMap<bool>>,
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
                    && self.accepts_time(lost.since, lost.time)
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

    /// A predicate that accepts every event and gap, and gives them the same task names and order as
    /// this.
    #[must_use]
    pub fn widened(&self) -> Self {
        let Self { with_tasks, follows_names, gives_gaps_early, .. } = *self;
        Self { with_tasks, follows_names, gives_gaps_early, ..Self::default() }
    }

    /// As [`widened`](Self::widened), but it ends where this one's times do. That is enough for
    /// what depends only on earlier records.
    #[must_use]
    pub fn widened_to_its_end(&self) -> Self {
        let end = Some(*self.time_range().end()).filter(|last| *last < u64::MAX);
        let times = end.map(|last| (Bound::Unbounded, Bound::Included(last)));
        Self { times: times.into_iter().collect(), ..self.widened() }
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

    /// Makes each [gap](crate::Lost) come where it starts, and not where it ends. An analysis then
    /// knows in time that what other CPUs record during the gap is incomplete. perf.data takes a
    /// pass of its own for this.
    #[must_use]
    pub fn with_gaps_at_their_start(self) -> Self {
        Self { gives_gaps_early: true, ..self }
    }

    /// Says that only the events of these types are needed. [Batches](crate::Records::next_batch) may
    /// then lack others, which saves 14% of the time of `tep stat`. This is no choice:
    /// [`accepts`](Self::accepts) ignores it, and the first and the last event of the trace still come.
    #[must_use]
    pub fn needing_only(self, types: TypeMap<bool>) -> Self {
        Self { needed_types: Some(types), ..self }
    }

    /// Whether an event passes the choices of event, buffer and filter. With the tests of CPU, time
    /// and task, this lets a choice apply to something that is made of several records.
    #[inline]
    pub fn accepts_content(&self, event: &Event) -> bool {
        let criteria = [Criterion::Type, Criterion::Buffer, Criterion::Filter];
        criteria.into_iter().all(|criterion| self.holds(criterion, event))
    }

    /// Whether a thread passes the choices of pid and name. `process` is that of a perf sample.
    #[inline]
    pub fn accepts_task(&self, pid: i32, process: Option<i32>, comm: Option<&[u8]>) -> bool {
        self.tasks.as_ref().is_none_or(|tasks| tasks.include(pid, process))
            && (self.comms.is_empty() || self.has_comm(comm))
    }

    /// Whether it needs [names at the time](Self::with_names_at_the_time).
    pub fn follows_names(&self) -> bool {
        self.follows_names
    }

    /// The times from the first to the last that it accepts.
    pub fn time_range(&self) -> RangeInclusive<u64> {
        let firsts = self.times.iter().map(|(start, _)| match *start {
            Bound::Included(time) => time,
            Bound::Excluded(time) => time.saturating_add(1),
            Bound::Unbounded => 0,
        });
        let lasts = self.times.iter().map(|(_, end)| match *end {
            Bound::Included(time) => time,
            Bound::Excluded(time) => time.saturating_sub(1),
            Bound::Unbounded => u64::MAX,
        });
        firsts.min().unwrap_or(0)..=lasts.max().unwrap_or(u64::MAX)
    }

    fn has_comm(&self, comm: Option<&[u8]>) -> bool {
        comm.is_some_and(|name| self.comms.iter().any(|glob| glob_matches(glob, name)))
    }

    #[inline]
    fn accepts_event(&self, event: &Event) -> bool {
        let is_chosen = Criterion::ALL.into_iter().all(|criterion| self.holds(criterion, event));
        if is_chosen {
            self.has_accepted.store(true, Ordering::Relaxed);
        }
        is_chosen
    }

    /// Whether a record is an event that some name of its task would get accepted.
    pub(crate) fn may_accept(&self, record: &Record) -> bool {
        use Criterion::{Buffer, Cpu, Task, Time, Type};
        let Record::Event(event) = record else { return false };
        [Type, Buffer, Cpu, Time, Task].into_iter().all(|criterion| self.holds(criterion, event))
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
            Criterion::Type => self.accepts_type(event.kind),
            Criterion::Buffer => self.accepts_buffer(event.buffer()),
            Criterion::Cpu => self.accepts_cpu(event.cpu()),
            Criterion::Time => self.accepts_time(event.time(), event.time()),
            Criterion::Task => self.tasks.as_ref().is_none_or(|tasks| tasks.have(event)),
            Criterion::Comm => self.comms.is_empty() || self.has_comm(event.comm()),
            Criterion::Filter => {
                self.filter.as_ref().is_none_or(|filter| filter.matches(event))
                    && !self.excluded_filter.as_ref().is_some_and(|filter| filter.matches(event))
            }
        }
    }

    #[inline]
    pub(crate) fn accepts_type(&self, kind: &EventType) -> bool {
        self.types.as_ref().is_none_or(|types| types.get(kind) == Some(&true))
    }

    /// Whether records of this buffer and CPU are wanted.
    #[inline]
    pub(crate) fn has_source(&self, buffer: usize, cpu: Option<u32>) -> bool {
        self.accepts_buffer(buffer) && self.accepts_cpu(cpu)
    }

    /// Whether a buffer is wanted.
    #[inline]
    pub fn accepts_buffer(&self, buffer: usize) -> bool {
        self.buffers.is_empty() || self.buffers.contains(&buffer)
    }

    /// Whether a CPU is wanted.
    #[inline]
    pub fn accepts_cpu(&self, cpu: Option<u32>) -> bool {
        self.cpus.is_empty() || cpu.is_some_and(|cpu| self.cpus.binary_search(&cpu).is_ok())
    }

    /// Whether any of the times from `first` to `last` is wanted.
    #[inline]
    pub fn accepts_time(&self, first: u64, last: u64) -> bool {
        let overlaps = |&(start, end): &(Bound<u64>, Bound<u64>)| {
            (start, Bound::Unbounded).contains(&last) && (Bound::Unbounded, end).contains(&first)
        };
        self.times.is_empty() || self.times.iter().any(overlaps)
    }
}
