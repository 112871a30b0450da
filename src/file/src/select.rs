//! Choosing records.

use std::ops::{Bound, RangeBounds};

use crate::{Event, Filter, NamePattern, Record, Records, Result, Schema, Trace, TypeMap};

/// A choice of records; made by [`Trace::select`].
///
/// Calls of one kind add to each other, and calls of different kinds must all hold. What is
/// excluded stays out, whatever else keeps it. A [gap](crate::Lost) might have held any event, so only
/// its CPU, buffer and time can exclude it.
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
    excluded_events: Vec<String>,
    filters: Vec<String>,
    excluded_filters: Vec<String>,
    predicate: Predicate,
}

/// A [`Selection`] whose names and filters have been resolved for one trace; made by
/// [`Selection::predicate`]. The default accepts everything.
///
/// It lets one pass feed every record to an analysis, and show only the chosen ones.
#[derive(Clone, Debug, Default)]
pub struct Predicate {
    // An empty list allows everything.
    cpus: Vec<u32>,
    buffers: Vec<usize>,
    times: Vec<(Bound<u64>, Bound<u64>)>,
    filters: Vec<Filter>,
    excluded_filters: Vec<Filter>,
    /// Whether each event type is wanted; `None` if all are.
    types: Option<TypeMap<bool>>,
    pub(crate) with_tasks: bool,
}

impl<'t> Selection<'t> {
    pub(crate) fn new(trace: &'t Trace) -> Self {
        let (events, excluded_events, filters, excluded_filters, predicate) = Default::default();
        Self { trace, events, excluded_events, filters, excluded_filters, predicate }
    }

    /// Keeps the events called `name`, `system:name` or `system/name`; `system:*` keeps a system.
    pub fn event(mut self, name: &str) -> Self {
        self.events.push(name.to_owned());
        self
    }

    /// Leaves out the events that [`event`](Self::event) would keep.
    ///
    /// ```
    /// # let trace = tep_file::Trace::open("../../capi-tests/fixtures/markers.dat")?;
    /// let rest = trace.select().exclude_event("sched:*").records()?;
    /// assert!(rest.count() < trace.records().count());
    /// # Ok::<(), tep_file::Error>(())
    /// ```
    pub fn exclude_event(mut self, name: &str) -> Self {
        self.excluded_events.push(name.to_owned());
        self
    }

    /// Keeps what happened on a CPU. In trace.dat the data of other CPUs is not even read.
    pub fn cpu(mut self, cpu: u32) -> Self {
        self.predicate.cpus.push(cpu);
        self
    }

    /// Keeps a buffer, given as an index into [`Info::buffers`](crate::Info::buffers).
    pub fn buffer(mut self, buffer: usize) -> Self {
        self.predicate.buffers.push(buffer);
        self
    }

    /// Keeps a range of [times](crate::Event::time).
    pub fn time(mut self, range: impl RangeBounds<u64>) -> Self {
        self.predicate.times.push((range.start_bound().cloned(), range.end_bound().cloned()));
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

    /// Leaves out the events that [`filter`](Self::filter) would keep.
    pub fn exclude_filter(mut self, filter: &str) -> Self {
        self.excluded_filters.push(filter.to_owned());
        self
    }

    /// Adds perf's [`Record::Task`] and [`Record::Mapping`]. Later samples cannot be understood
    /// without the earlier ones of these, so no other choice leaves any of them out.
    ///
    /// ```
    /// # use tep_file::{Record, Trace};
    /// let trace = Trace::open("../../capi-tests/fixtures/perf.data")?;
    /// for record in trace.select().with_tasks_and_mappings().records()? {
    ///     if let Record::Mapping(it) = record? {
    ///         println!("{} maps {} at {:#x}", it.pid, it.path.escape_ascii(), it.start);
    ///     }
    /// }
    /// # Ok::<(), tep_file::Error>(())
    /// ```
    pub fn with_tasks_and_mappings(mut self) -> Self {
        self.predicate.with_tasks = true;
        self
    }

    /// The chosen records in time order.
    ///
    /// Fails on a bad filter, and on the name of an event or field that the trace does not have;
    /// the error then has the nearest names.
    pub fn records(self) -> Result<Records<'t>> {
        let trace = self.trace;
        Ok(trace.records_where(self.predicate()?))
    }

    /// The choice as a test of single records. Fails as [`records`](Self::records) does.
    pub fn predicate(self) -> Result<Predicate> {
        let (schema, mut predicate) = (self.trace.schema(), self.predicate);
        if !self.events.is_empty() || !self.excluded_events.is_empty() {
            let mut types = TypeMap::new(schema, |_| self.events.is_empty());
            set_types(schema, &self.events, true, &mut types)?;
            set_types(schema, &self.excluded_events, false, &mut types)?;
            predicate.types = Some(types);
        }
        let parse = |texts: &[String]| -> Result<_> {
            texts.iter().map(|text| Filter::new(schema, text)).collect()
        };
        predicate.filters = parse(&self.filters)?;
        predicate.excluded_filters = parse(&self.excluded_filters)?;
        Ok(predicate)
    }
}

fn set_types(schema: &Schema, names: &[String], to: bool, types: &mut TypeMap<bool>) -> Result<()> {
    for name in names {
        let pattern = NamePattern::new(name);
        let mut called =
            schema.catalog.all().iter().filter(|kind| pattern.matches_type(kind)).peekable();
        called.peek().ok_or_else(|| schema.catalog.unknown_event(name))?;
        called.for_each(|kind| types[kind] = to);
    }
    Ok(())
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

    #[inline]
    fn accepts_event(&self, event: &Event) -> bool {
        let any_matches = |filters: &[Filter]| filters.iter().any(|filter| filter.matches(event));
        self.types.as_ref().is_none_or(|types| types.get(event.event_type()) == Some(&true))
            && self.has_source(event.buffer(), event.cpu())
            && self.has_time(event.time(), event.time())
            && (self.filters.is_empty() || any_matches(&self.filters))
            && !any_matches(&self.excluded_filters)
    }

    pub(crate) fn accepts_all(&self) -> bool {
        let Self { cpus, buffers, times, filters, excluded_filters, types, .. } = self;
        let counts =
            [cpus.len(), buffers.len(), times.len(), filters.len(), excluded_filters.len()];
        counts == [0; 5] && types.is_none()
    }

    /// Whether records of this buffer and CPU are wanted.
    #[inline]
    pub(crate) fn has_source(&self, buffer: usize, cpu: Option<u32>) -> bool {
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
}
