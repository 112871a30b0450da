//! Choosing records.

use std::ops::{Bound, RangeBounds};

use crate::filter::Filter;
use crate::{Record, Records, Result, Trace};

/// A choice of records; made by [`Trace::select`].
///
/// Calls of one kind add to each other, and calls of different kinds must all hold. A
/// [gap](crate::Lost) might have held any event, so only its CPU, buffer and time can exclude it.
///
/// ```
/// # let trace = tep_file::Trace::open("../../capi-tests/fixtures/markers.dat")?;
/// let start = trace.records().next().unwrap()?.time();
/// let first_second = trace.select().event("ftrace:*").cpu(0).time(start..start + 1_000_000_000);
/// assert!(first_second.records()?.count() < trace.records().count());
/// # Ok::<(), tep_file::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Selection<'t> {
    trace: &'t Trace,
    events: Vec<String>,
    filters: Vec<String>,
    criteria: Criteria,
}

/// What a record must satisfy. An empty list allows everything.
#[derive(Clone, Debug, Default)]
pub(crate) struct Criteria {
    cpus: Vec<u32>,
    buffers: Vec<usize>,
    times: Vec<(Bound<u64>, Bound<u64>)>,
    /// Whether each event type is wanted, by its index.
    types: Vec<bool>,
    filters: Vec<Filter>,
}

impl<'t> Selection<'t> {
    pub(crate) fn new(trace: &'t Trace) -> Self {
        Self { trace, events: Vec::new(), filters: Vec::new(), criteria: Criteria::default() }
    }

    /// Keeps the events called `name`, `system:name` or `system/name`; `system:*` keeps a system.
    pub fn event(mut self, name: &str) -> Self {
        self.events.push(name.to_owned());
        self
    }

    /// Keeps what happened on a CPU. In trace.dat the data of other CPUs is not even read.
    pub fn cpu(mut self, cpu: u32) -> Self {
        self.criteria.cpus.push(cpu);
        self
    }

    /// Keeps a buffer, given as an index into [`Info::buffers`](crate::Info::buffers).
    pub fn buffer(mut self, buffer: usize) -> Self {
        self.criteria.buffers.push(buffer);
        self
    }

    /// Keeps a range of [times](crate::Event::time).
    pub fn time(mut self, range: impl RangeBounds<u64>) -> Self {
        self.criteria.times.push((range.start_bound().cloned(), range.end_bound().cloned()));
        self
    }

    /// Keeps the events that a filter names and that pass its expression. The grammar is that of
    /// libtraceevent and of `trace-cmd report -F`: `EVENT[,EVENT...][: EXPRESSION]`.
    ///
    /// ```
    /// # let trace = tep_file::Trace::open("../../capi-tests/fixtures/markers.dat")?;
    /// let switches = trace.select().filter(r#"sched_switch: prev_pid > 1 && next_comm =~ "^swap""#);
    /// assert!(switches.records()?.count() > 0);
    /// # Ok::<(), tep_file::Error>(())
    /// ```
    pub fn filter(mut self, filter: &str) -> Self {
        self.filters.push(filter.to_owned());
        self
    }

    /// The chosen records in time order.
    ///
    /// Fails on a bad filter, and on the name of an event or field that the trace does not have;
    /// the error then has the nearest names.
    pub fn records(mut self) -> Result<Records<'t>> {
        let catalog = &self.trace.catalog;
        for name in &self.events {
            self.criteria.types.resize(catalog.all().len(), false);
            let mut called = catalog.all().iter().filter(|kind| kind.is_called(name)).peekable();
            called.peek().ok_or_else(|| catalog.unknown_event(name))?;
            called.for_each(|kind| self.criteria.types[kind.index()] = true);
        }
        for filter in &self.filters {
            self.criteria.filters.push(Filter::parse(self.trace, filter.as_bytes())?);
        }
        Ok(Records::new(self.trace, Some(self.criteria)))
    }
}

impl Criteria {
    /// Whether records of this buffer and CPU are wanted.
    #[inline]
    pub fn has_source(&self, buffer: usize, cpu: Option<u32>) -> bool {
        (self.buffers.is_empty() || self.buffers.contains(&buffer))
            && (self.cpus.is_empty() || cpu.is_some_and(|cpu| self.cpus.contains(&cpu)))
    }

    /// Whether any of the times from `first` to `last` is wanted.
    #[inline]
    fn has_time(&self, first: u64, last: u64) -> bool {
        let overlaps = |&(start, end): &(Bound<u64>, Bound<u64>)| {
            (start, Bound::Unbounded).contains(&last) && (Bound::Unbounded, end).contains(&first)
        };
        self.times.is_empty() || self.times.iter().any(overlaps)
    }

    #[inline]
    pub fn accepts(&self, record: &Record) -> bool {
        match record {
            Record::Event(event) => {
                self.types.get(event.type_index as usize).is_none_or(|wanted| *wanted)
                    && self.has_source(event.buffer(), event.cpu())
                    && self.has_time(event.time(), event.time())
                    && (self.filters.is_empty()
                        || self.filters.iter().any(|filter| filter.matches(event) == Some(true)))
            }
            // A gap whose CPU is unknown may have been on any.
            Record::Lost(lost) => {
                self.has_source(lost.buffer, lost.cpu.or(self.cpus.first().copied()))
                    && self.has_time(lost.since, lost.time)
            }
        }
    }
}
