//! Choosing records.

mod predicate;
mod tasks;
mod time;
mod why_empty;

use std::ops::{Bound, RangeBounds};

pub use self::predicate::Predicate;
use self::tasks::Tasks;
use self::time::Axis;
pub use self::time::Time;
use self::why_empty::Survey;
use crate::{
    Container, Error, EventType, Filter, NamePattern, Record, Records, Result, Schema, Trace,
    TypeMap,
};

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
    pids: Vec<i32>,
    tasks: Vec<i32>,
    since: Option<Time>,
    until: Option<Time>,
    first_time: Option<u64>,
    is_aligned: bool,
    predicate: Predicate,
}

impl<'t> Selection<'t> {
    pub(crate) fn new(trace: &'t Trace) -> Self {
        let (events, excluded_events, filters, excluded_filters, pids, tasks) = Default::default();
        let (since, until, first_time, is_aligned, predicate) = Default::default();
        Self {
            trace,
            events,
            excluded_events,
            filters,
            excluded_filters,
            pids,
            tasks,
            since,
            until,
            first_time,
            is_aligned,
            predicate,
        }
    }

    /// Keeps the events that `name` [matches](NamePattern): `name`, `system:name`, `system:*` or a
    /// glob such as `block_rq_*`.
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

    /// Keeps what happened on a CPU. In trace.dat the data of other CPUs is not even read, unless it
    /// is needed for [names](Self::with_names_at_the_time).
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

    /// Keeps what happened at `time` or later. With [`until`](Self::until) it makes one range.
    pub fn since(self, time: Time) -> Self {
        Self { since: Some(time), ..self }
    }

    /// Keeps what happened at `time` or earlier.
    pub fn until(self, time: Time) -> Self {
        Self { until: Some(time), ..self }
    }

    /// Makes a [`Time`] such as `+0.1` count from `time`, and not from this trace's first record.
    /// Several traces that are [merged](crate::Merged) can so share one.
    pub fn first_time(self, time: u64) -> Self {
        Self { first_time: Some(time), ..self }
    }

    /// Takes each [`Time`] as a report shows it whose times count from the first record.
    pub fn aligned(self) -> Self {
        Self { is_aligned: true, ..self }
    }

    /// Keeps what happened while the thread `pid` ran. perf.data knows each sample's process, so
    /// there it keeps all threads of the process `pid` too.
    pub fn pid(mut self, pid: i32) -> Self {
        self.pids.push(pid);
        self
    }

    /// Keeps what [`pid`](Self::pid) keeps, with the switches to that task and its wakings, which
    /// happen while others run. The two count as one kind of choice.
    pub fn task(mut self, pid: i32) -> Self {
        self.tasks.push(pid);
        self
    }

    /// Keeps the events whose task's [name at the time](Self::with_names_at_the_time) matches a glob.
    ///
    /// ```
    /// # let trace = tep_file::Trace::open("../../capi-tests/fixtures/markers.dat")?;
    /// assert!(trace.select().comm("<id*").records()?.count() > 0);
    /// # Ok::<(), tep_file::Error>(())
    /// ```
    pub fn comm(mut self, glob: impl AsRef<[u8]>) -> Self {
        self.predicate.comms.push(glob.as_ref().to_vec());
        self
    }

    /// Keeps the events that pass a [`Filter`]: `EVENT[,EVENT...][: EXPRESSION]`.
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

    /// Makes [`Event::comm`](crate::Event::comm) in trace.dat the name that the task had at the time,
    /// as `sched_switch`, `task_rename`, exec and the like show it. [`comm`](Self::comm) and a filter
    /// with `COMM` imply this.
    ///
    /// ```
    /// # use tep_file::{Record, Trace};
    /// # let trace = Trace::open("../../capi-tests/fixtures/markers.dat")?;
    /// for record in trace.select().with_names_at_the_time().event("sched_switch").records()? {
    ///     let Record::Event(switch) = record? else { continue };
    ///     if switch.pid() != Some(0) {
    ///         assert_eq!(switch.comm().map(tep_file::Value::Text), switch.field("prev_comm").ok());
    ///     }
    /// }
    /// # Ok::<(), tep_file::Error>(())
    /// ```
    pub fn with_names_at_the_time(mut self) -> Self {
        self.predicate.follows_names = true;
        self
    }

    /// Adds perf's [`Record::Task`] and [`Record::Mapping`].
    /// Later samples cannot be understood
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
    /// the error then has the nearest names. Fails too on times that do not suit the clock.
    pub fn records(self) -> Result<Records<'t>> {
        let trace = self.trace;
        Ok(trace.records_where(self.predicate()?))
    }

    /// The choice as a test of single records. Fails as [`records`](Self::records) does.
    pub fn predicate(self) -> Result<Predicate> {
        let range = self.range()?;
        let (schema, mut predicate) = (self.trace.schema(), self.predicate);
        predicate.has_accepted = Default::default();
        predicate.times.extend(range);
        predicate.cpus.sort_unstable();
        if !self.pids.is_empty() || !self.tasks.is_empty() {
            predicate.tasks = Some(Tasks::new(self.trace, &self.pids, &self.tasks));
        }
        if !self.events.is_empty() || !self.excluded_events.is_empty() {
            let mut types = TypeMap::new(schema, |_| self.events.is_empty());
            set_types(schema, &self.events, true, &mut types)?;
            set_types(schema, &self.excluded_events, false, &mut types)?;
            predicate.types = Some(types);
        }
        predicate.filter = any_of(schema, &self.filters)?;
        predicate.excluded_filter = any_of(schema, &self.excluded_filters)?;
        let mut filters = predicate.filter.iter().chain(&predicate.excluded_filter);
        predicate.follows_names |= !predicate.comms.is_empty() || filters.any(Filter::has_comm);
        Ok(predicate)
    }

    /// Why the choice keeps no event, in words that say what the trace has instead; `None` if it
    /// keeps one. Each cause has a line. This takes a pass over the trace. Fails as [`records`](Self::records) does.
    ///
    /// ```
    /// # let trace = tep_file::Trace::open("../../capi-tests/fixtures/markers.dat")?;
    /// let reason = trace.select().cpu(99).why_empty()?.unwrap();
    /// assert!(reason.starts_with("the CPUs with records are 0"));
    /// # Ok::<(), tep_file::Error>(())
    /// ```
    pub fn why_empty(&self) -> Result<Option<String>> {
        let (trace, predicate) =
            (self.rereadable("explaining a choice")?, self.clone().predicate()?);
        Ok(Survey::of(trace, &predicate).map(|survey| survey.reason(self, &predicate)))
    }

    /// Whether [`event`](Self::event) keeps this type, whatever is excluded.
    fn names(&self, kind: &EventType) -> bool {
        let is_it = |name: &String| NamePattern::new(name).matches_type(kind);
        self.events.is_empty() || self.events.iter().any(is_it)
    }

    fn range(&self) -> Result<Option<(Bound<u64>, Bound<u64>)>> {
        if self.since.is_none() && self.until.is_none() {
            return Ok(None);
        }
        let times = || -> Result<_> {
            let records = self.rereadable("a time from the first record")?.records();
            let events = records.flatten().filter(|record| matches!(record, Record::Event(_)));
            Ok(events.map(|event| event.time()))
        };
        let axis = Axis {
            info: self.trace.info(),
            is_aligned: self.is_aligned,
            first: &|| self.first_time.map_or_else(|| Ok(times()?.next().unwrap_or(0)), Ok),
            last: &|| Ok(times()?.max().unwrap_or(0)),
        };
        let since = self.since.map_or(Ok(0), |time| axis.place(time).map(|at| *at.start()))?;
        let until = self.until.map_or(Ok(u64::MAX), |time| axis.place(time).map(|at| *at.end()))?;
        if since > until {
            return Err(Error::Time("--since is later than --until".into()));
        }
        Ok(Some((Bound::Included(since), Bound::Included(until))))
    }

    /// The trace, if a pass for `purpose` leaves its records for another.
    fn rereadable(&self, purpose: &str) -> Result<&'t Trace> {
        match self.trace.info().container {
            Container::Source => Err(Error::Unsupported(format!("{purpose} on a source of pages"))),
            _ => Ok(self.trace),
        }
    }
}

fn any_of(schema: &Schema, texts: &[String]) -> Result<Option<Filter>> {
    let filters: Result<Vec<_>> = texts.iter().map(|text| Filter::new(schema, text)).collect();
    Ok(filters?.into_iter().reduce(Filter::or))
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
