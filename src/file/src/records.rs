//! The iterator over a trace.

use crate::naming::{Comm, Naming};
use crate::pages::Merge;
use crate::window::Window;
use crate::{Converted, Error, Event, Mapping, Predicate, Result, TaskChange, Trace, Unpacker};
use crate::{map_in_order, perf};

/// A batch ends at either of these.
const BATCH_RECORDS: usize = 4096;
const BATCH_BYTES: u64 = 2 << 20;

/// What a trace holds at one point in time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Record<'t> {
    /// Something that the kernel recorded.
    Event(Event<'t>),
    /// A gap, where the kernel had to drop events.
    Lost(Lost),
    /// In perf.data, a task's start, new name or end. Only given
    /// [on request](crate::Selection::with_tasks_and_mappings).
    Task(Box<TaskChange>),
    /// In perf.data, a file that was mapped into memory. Only given
    /// [on request](crate::Selection::with_tasks_and_mappings).
    Mapping(Box<Mapping>),
}

impl Record<'_> {
    /// When it happened; for a gap, when that ended.
    #[inline]
    pub fn time(&self) -> u64 {
        match self {
            Self::Event(event) => event.time(),
            Self::Lost(lost) => lost.time,
            Self::Task(change) => change.time,
            Self::Mapping(mapping) => mapping.time,
        }
    }

    /// Its buffer, as an index into [`Info::buffers`](crate::Info::buffers).
    #[inline]
    pub fn buffer(&self) -> usize {
        match self {
            Self::Event(event) => event.buffer(),
            Self::Lost(lost) => lost.buffer,
            Self::Task(_) | Self::Mapping(_) => 0,
        }
    }
}

/// Events that are missing from one CPU's buffer. The gap comes where it ends, which is just before
/// that CPU's next event if there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lost {
    /// The buffer, as an index into [`Info::buffers`](crate::Info::buffers).
    pub buffer: usize,
    /// The CPU, if the file says.
    pub cpu: Option<u32>,
    /// The time of the CPU's last event before the gap; 0 if there is none or the file does not say.
    pub since: u64,
    /// The time at which the gap ends.
    pub time: u64,
    /// How many events are missing, if the kernel could say.
    pub count: Option<u64>,
    /// Where among the CPU's events it lies.
    pub kind: LostKind,
    /// Whether only the [kernel's statistics](crate::CpuStatistics) show it, and no record does.
    /// trace-cmd prints no line for such a gap.
    pub from_statistics: bool,
}

/// Where a [gap](Lost) lies among the events of its CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LostKind {
    /// Between two events: the recorder did not keep up. All of perf's gaps are of this kind.
    Overrun,
    /// Before the first event: the buffer was full, and newer events replaced these.
    Overwritten,
    /// After the last event: the buffer was full, and refused these. The gap ends when the
    /// statistics were read, which is usually after every event of the trace.
    Dropped,
}

// There is one for each pass, so its size does not matter, and a box would slow every record.
#[allow(clippy::large_enum_variant)]
pub(crate) enum Pass<'t> {
    Pages(Merge<'t>),
    Perf(Box<perf::Stream<'t>>),
}

/// The records of a trace in time order; made by [`Trace::records`] and
/// [`Selection::records`](crate::Selection::records).
///
/// A file that is cut or damaged gives every record that can be read, and then one error, which
/// is the last item. Memory use does not grow with the length of the trace.
pub struct Records<'t> {
    trace: &'t Trace,
    pass: Pass<'t>,
    /// `None` if events have the names that the kernel saved, or perf's.
    naming: Option<Box<Naming<'t>>>,
    /// `None` if every record is wanted.
    predicate: Option<Predicate>,
    /// By the index of each type, whether batches must have it; `None` if they must have all.
    needed_types: Option<Vec<bool>>,
    /// `None` if all of the trace is read.
    window: Option<Box<Window<'t>>>,
    /// Why the pass could not start.
    refusal: Option<Error>,
    finished: bool,
}

impl<'t> Records<'t> {
    pub(crate) fn new(trace: &'t Trace, predicate: Predicate) -> Self {
        let follows_names = predicate.follows_names && !trace.info().is_perf();
        let mut naming = follows_names.then(|| Naming::new(trace)).flatten();
        // Any CPU of any buffer may show a task's name.
        let sources = if naming.is_some() { &predicate.widened() } else { &predicate };
        let (window, (pass, refusal)) =
            match Window::new(trace, &predicate, sources, naming.as_deref_mut()) {
                Some((window, merge)) => (Some(window), (Pass::Pages(merge), None)),
                None => (None, trace.start_pass(sources)),
            };
        // Any event may start the search for a task's name.
        let needed = predicate.needed_types.as_ref().filter(|_| naming.is_none());
        let all = trace.schema().catalog.all().iter();
        let needed_types = needed.map(|it| all.map(|kind| it.get(kind) != Some(&false)).collect());
        let predicate = (!predicate.accepts_all()).then_some(predicate);
        Self { trace, pass, naming, predicate, needed_types, window, refusal, finished: false }
    }

    /// The trace that it reads.
    pub fn trace(&self) -> &'t Trace {
        self.trace
    }

    /// Replaces the content of `batch` with the next few thousand records, for another thread to
    /// work on. Returns `false`, and leaves it empty, at the end; the error comes in place of that.
    ///
    /// A batch keeps only a few megabytes of the file in memory, however rare its events are. From
    /// a [`PageSource`](crate::PageSource) it has what is ready: only its first record is waited for.
    ///
    /// ```
    /// # let trace = tep_file::Trace::open("../../capi-tests/fixtures/markers.dat")?;
    /// let records = std::sync::Mutex::new(trace.records());
    /// let work = || -> tep_file::Result<usize> {
    ///     let (mut batch, mut count) = (Vec::new(), 0);
    ///     while records.lock().unwrap().next_batch(&mut batch)? {
    ///         count += batch.len();
    ///     }
    ///     Ok(count)
    /// };
    /// let (here, there) = std::thread::scope(|scope| {
    ///     let helper = scope.spawn(work);
    ///     (work(), helper.join().unwrap())
    /// });
    /// assert_eq!(here? + there?, trace.records().count());
    /// # Ok::<(), tep_file::Error>(())
    /// ```
    pub fn next_batch(&mut self, batch: &mut Vec<Record<'t>>) -> Result<bool> {
        while self.next_stretch(batch)? {
            if !batch.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// As [`next_batch`](Self::next_batch), but it returns after a few megabytes of the file even if
    /// none of their records is chosen. So the caller can show progress, or stop.
    pub fn next_stretch(&mut self, batch: &mut Vec<Record<'t>>) -> Result<bool> {
        batch.clear();
        let full = self.loaded_bytes() + BATCH_BYTES;
        loop {
            self.add_plain_events(batch, full);
            if batch.len() >= BATCH_RECORDS || self.loaded_bytes() >= full {
                return Ok(true);
            }
            match self.next_ready(full) {
                Some(record) => batch.push(record),
                None if !batch.is_empty() || self.loaded_bytes() >= full => return Ok(true),
                None => match self.wait_or_finish() {
                    Some(first) => batch.push(first?),
                    None => return Ok(false),
                },
            }
        }
    }

    /// Does what [`Self::next_ready`] would, for as long as the merge has events that need not be held
    /// back. Each is built in its place in the batch, and not at all if its type is unwanted. That
    /// saves 13% of the time of `tep export json`, and 22% of `tep stat`'s.
    fn add_plain_events(&mut self, batch: &mut Vec<Record<'t>>, most_loaded: u64) {
        let (schema, mut naming) = (&**self.trace.schema(), self.naming.as_deref_mut());
        let (Pass::Pages(merge), None) = (&mut self.pass, &self.window) else { return };
        if naming.as_ref().is_some_and(|naming| naming.is_holding()) {
            return;
        }
        let wanted = self.predicate.as_ref();
        while batch.len() < BATCH_RECORDS && merge.loaded_bytes() < most_loaded {
            let Some(stream) = merge.next_stream() else { return };
            let record = stream.record();
            let kind = schema.catalog.type_of_record(record);
            let event = |comm| Record::Event(stream.event_with(schema, kind, comm));
            let mut comm = Comm::Saved;
            if let Some(naming) = &mut naming {
                match naming.name_in(kind, record, stream.buffer.into()) {
                    Ok(name) => comm = name,
                    Err(pid) => {
                        let unnamed = event(comm);
                        merge.pass_event();
                        return naming.hold(unnamed, pid, merge);
                    }
                }
            }
            if wanted.is_none_or(|wanted| wanted.accepts_type(kind)) {
                // `push` would build it elsewhere first, and the copy stalls the processor.
                batch.extend(std::iter::once_with(|| event(comm)));
                if wanted.is_some_and(|wanted| !wanted.accepts(&batch[batch.len() - 1])) {
                    batch.pop();
                }
            }
            match &self.needed_types {
                Some(types) => merge.pass_events(types),
                None => merge.pass_event(),
            }
        }
    }

    /// Calls `map` on [batches](Self::next_batch) of records, on several threads, and gives the
    /// results to `consume` in order. The error of a damaged trace comes after the last of them.
    ///
    /// ```
    /// use tep_file::{Record, Trace};
    ///
    /// let trace = Trace::open("../../capi-tests/fixtures/markers.dat")?;
    /// let text_of = |record: &Record| match record {
    ///     Record::Event(event) => event.text() + "\n",
    ///     _ => String::new(),
    /// };
    /// trace.records().map_batches(
    ///     |batch| batch.iter().map(text_of).collect::<String>(),
    ///     |text| Ok::<_, tep_file::Error>(print!("{text}")),
    /// )?;
    /// # Ok::<(), tep_file::Error>(())
    /// ```
    pub fn map_batches<T, E: From<Error> + Send>(
        mut self,
        map: impl Fn(&[Record<'t>]) -> T + Sync,
        mut consume: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let (mut fault, unpacker) = (None, self.unpacker());
        map_in_order(
            |batch| Ok(self.next_batch(batch).map_err(|error| fault = Some(error)) == Ok(true)),
            |batch: &mut Vec<_>, result: &mut Option<T>| {
                unpacker.run();
                *result = Some(map(batch));
                Converted::All
            },
            |result| result.take().map_or(Ok(()), &mut consume),
        )?;
        // Mapping may have been the first to need a damaged format or table.
        fault.map_or_else(|| self.trace.check(), Err).map_err(E::from)
    }

    /// A way for other threads to decompress what this pass will need next.
    pub fn unpacker(&mut self) -> Unpacker {
        match &mut self.pass {
            Pass::Pages(merge) => merge.unpacker(),
            Pass::Perf(_) => Unpacker::default(),
        }
    }

    /// Gives `take` the event that comes next in a ring buffer, whatever the selection says of its
    /// type and time. If `take` returns something, this iterator will leave the event out. That is
    /// how a function's entry and its immediate return become one line. perf.data gives `None`.
    #[inline]
    pub fn take_next_in_buffer<T>(
        &mut self,
        buffer: usize,
        take: impl FnOnce(&Event<'t>) -> Option<T>,
    ) -> Option<T> {
        match (&mut self.pass, &mut self.naming) {
            (Pass::Pages(merge), None) => merge.take_next_in_buffer(buffer, take),
            (Pass::Pages(merge), Some(naming)) => {
                if let (Some(window), Some(wanted)) = (&mut self.window, &self.predicate) {
                    window.settle(merge, naming, wanted);
                }
                naming.take_next_in_buffer(merge, buffer, take)
            }
            (Pass::Perf(_), _) => None,
        }
    }

    /// How many bytes of the file's records have been read, and how many there are in all. For a
    /// [`PageSource`](crate::PageSource), both are what it has given so far.
    pub fn progress(&self) -> (u64, u64) {
        match &self.pass {
            Pass::Pages(merge) => merge.progress(),
            Pass::Perf(stream) => stream.progress(),
        }
    }

    /// How many bytes have been loaded so far, after decompression. An event keeps its block in
    /// memory, so whoever collects batches by hand should end one when this has grown by some MiB.
    #[inline]
    pub fn loaded_bytes(&self) -> u64 {
        match &self.pass {
            Pass::Pages(merge) => merge.loaded_bytes(),
            Pass::Perf(stream) => stream.loaded_bytes(),
        }
    }

    /// The next record that can be had without waiting, and before `most_loaded` bytes are loaded.
    #[inline]
    fn next_ready(&mut self, most_loaded: u64) -> Option<Record<'t>> {
        if let (Some(window), Pass::Pages(merge), Some(wanted)) =
            (&mut self.window, &mut self.pass, &self.predicate)
        {
            return window.next(merge, self.naming.as_deref_mut(), wanted, most_loaded);
        }
        loop {
            let record = match (&mut self.pass, &mut self.naming) {
                (Pass::Pages(merge), None) => merge.next(),
                (Pass::Pages(merge), Some(naming)) => naming.next(merge),
                (Pass::Perf(stream), _) => stream.next(),
            }?;
            if self.predicate.as_ref().is_none_or(|predicate| predicate.accepts(&record)) {
                return Some(record);
            } else if self.loaded_bytes() >= most_loaded {
                return None;
            }
        }
    }

    #[cold]
    fn wait_or_finish(&mut self) -> Option<Result<Record<'t>>> {
        while let Pass::Pages(merge) = &mut self.pass {
            if !merge.wait() {
                break;
            }
            if let Some(record) = self.next_ready(u64::MAX) {
                return Some(Ok(record));
            }
        }
        self.finish().map(Err)
    }

    /// The error that ends the pass, the first time that it is asked for.
    fn finish(&mut self) -> Option<Error> {
        if std::mem::replace(&mut self.finished, true) {
            return None;
        }
        self.refusal.take().or_else(|| self.trace.check().err()).or_else(|| match &mut self.pass {
            Pass::Pages(merge) => merge.take_fault(),
            Pass::Perf(stream) => stream.take_fault(),
        })
    }
}

impl<'t> Iterator for Records<'t> {
    type Item = Result<Record<'t>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        match self.next_ready(u64::MAX) {
            Some(record) => Some(Ok(record)),
            None => self.wait_or_finish(),
        }
    }
}

impl std::iter::FusedIterator for Records<'_> {}

impl std::fmt::Debug for Records<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Records").field("progress", &self.progress()).finish_non_exhaustive()
    }
}
