//! The iterator over a trace.

use crate::select::Criteria;
use crate::trace::Body;
use crate::{Error, Event, Result, Trace, dat, perf};

/// What a trace holds at one point in time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Record<'t> {
    /// Something that the kernel recorded.
    Event(Event<'t>),
    /// A gap, where the kernel had to drop events.
    Lost(Lost),
}

impl Record<'_> {
    /// The time of the event, or of the end of the gap.
    #[inline]
    pub fn time(&self) -> u64 {
        match self {
            Self::Event(event) => event.time(),
            Self::Lost(lost) => lost.time,
        }
    }
}

/// Events that are missing from one CPU's buffer. The gap comes just before that CPU's next event.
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
}

pub(crate) enum Pass<'t> {
    Dat(dat::Merge<'t>),
    Perf(Box<perf::Stream<'t>>),
}

/// The records of a trace in time order; made by [`Trace::records`] and
/// [`Selection::records`](crate::Selection::records).
///
/// A file that is cut or damaged gives every record that can be read, and then one error, which
/// is the last item. Memory use does not grow with the length of the trace.
pub struct Records<'t> {
    trace: &'t Trace,
    pub(crate) pass: Pass<'t>,
    criteria: Option<Criteria>,
    finished: bool,
}

impl<'t> Records<'t> {
    pub(crate) fn new(trace: &'t Trace, criteria: Option<Criteria>) -> Self {
        let wanted =
            |buffer, cpu| criteria.as_ref().is_none_or(|c| c.has_source(buffer, Some(cpu)));
        let pass = match &trace.body {
            Body::Dat(dat) => Pass::Dat(dat::Merge::new(trace, dat, wanted)),
            Body::Perf(perf) => Pass::Perf(Box::new(perf::Stream::new(trace, perf))),
        };
        Self { trace, pass, criteria, finished: false }
    }

    /// Replaces the content of `batch` with the next few thousand records, for another thread to
    /// work on. Returns `false`, and leaves it empty, at the end; the error comes in place of that.
    ///
    /// A batch keeps only a few megabytes of the file in memory, however rare its events are.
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
        const RECORDS: usize = 4096;
        const BYTES: u64 = 2 << 20;
        batch.clear();
        let Some(first) = self.next_record() else { return self.finish().map_or(Ok(false), Err) };
        batch.push(first);
        let full = self.loaded_bytes() + BYTES;
        while batch.len() < RECORDS && self.loaded_bytes() < full {
            let Some(record) = self.next_record() else { break };
            batch.push(record);
        }
        Ok(true)
    }

    /// How many bytes of the file's records have been read, and how many there are in all.
    pub fn progress(&self) -> (u64, u64) {
        match &self.pass {
            Pass::Dat(merge) => merge.progress(),
            Pass::Perf(stream) => stream.progress(),
        }
    }

    #[inline]
    pub(crate) fn loaded_bytes(&self) -> u64 {
        match &self.pass {
            Pass::Dat(merge) => merge.loaded_bytes(),
            Pass::Perf(stream) => stream.loaded_bytes(),
        }
    }

    #[inline(always)]
    pub(crate) fn next_record(&mut self) -> Option<Record<'t>> {
        loop {
            let record = match &mut self.pass {
                Pass::Dat(merge) => merge.next(),
                Pass::Perf(stream) => stream.next(),
            }?;
            if self.criteria.as_ref().is_none_or(|criteria| criteria.accepts(&record)) {
                return Some(record);
            }
        }
    }

    /// The error that ends the pass, the first time that it is asked for.
    #[cold]
    fn finish(&mut self) -> Option<Error> {
        if std::mem::replace(&mut self.finished, true) {
            return None;
        }
        self.trace.check().err().or_else(|| match &mut self.pass {
            Pass::Dat(merge) => merge.take_fault(),
            Pass::Perf(stream) => stream.take_fault(),
        })
    }
}

impl<'t> Iterator for Records<'t> {
    type Item = Result<Record<'t>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        match self.next_record() {
            Some(record) => Some(Ok(record)),
            None => self.finish().map(Err),
        }
    }
}

impl std::iter::FusedIterator for Records<'_> {}

impl std::fmt::Debug for Records<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Records").field("progress", &self.progress()).finish_non_exhaustive()
    }
}
