//! The analysis: it decodes each record, minds the gaps, and has the tasks follow it.

use std::fmt;

use tep_file::{Event, EventType, Record, Trace};

use super::calls::arch_of;
use super::decode::{Decoder, Step};
use super::tasks::{Coverage, Tasks};
use super::{Arch, Descriptors, Error, Snapshot, Survey, Unknown};
use crate::Analysis;

/// What a [`Tracker`] can be told beforehand. All of it is optional.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a, 't> {
    /// Whose system call numbers the trace has, in place of the architecture that it names.
    pub arch: Option<Arch>,
    /// The descriptors that were open before the recording.
    pub snapshot: Option<&'a Snapshot>,
    /// A finished first pass over the trace. Without one, a gap takes effect only once it is
    /// reported, at its end, and a kind of event is relied on only once it has occurred.
    pub survey: Option<&'a Survey<'t>>,
}

/// Names the descriptors of a trace's system calls.
///
/// ```
/// use tep_analysis::Analysis;
/// use tep_analysis::descriptors::{Options, Tracker};
///
/// let trace = tep_file::Trace::open("../../capi-tests/fixtures/perf.data")?;
/// let mut tracker = Tracker::new(&trace, Options::default())?;
/// let mut files = Vec::new();
/// for record in trace.records() {
///     files.extend(tracker.feed(&record?).file);
/// }
/// assert!(files.iter().any(|file| file.name() == Ok(b"/tmp/listing")));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Tracker<'t> {
    decoder: Decoder<'t>,
    tasks: Tasks,
    /// The surveyed gaps that have not begun yet, the latest first. `None` without a survey.
    gaps_ahead: Option<Vec<(u64, u64)>>,
    /// The end of the latest gap that has begun.
    gap_end: Option<u64>,
}

impl<'t> Tracker<'t> {
    /// Fails if the trace has only raw system calls, and their numbers are not known.
    pub fn new(trace: &'t Trace, options: Options<'_, 't>) -> Result<Self, Error> {
        let Options { arch, snapshot, survey } = options;
        let is_described = |event| trace.event_type(event).is_ok();
        let has_occurred = |event| {
            trace.event_type(event).is_ok_and(|kind| survey.is_some_and(|it| it.has_seen(kind)))
        };
        let may_occur =
            |event| if survey.is_some() { has_occurred(event) } else { is_described(event) };
        let arch = match arch_of(trace, arch) {
            Err(cause) if may_occur(RAW_CALLS) && !may_occur("syscalls:sys_enter_close") => {
                return Err(Error::Architecture(cause));
            }
            arch => arch.ok(),
        };
        // A call that does not occur may yet have been enabled, if the file has its format.
        let shows = |call| has_occurred(RAW_CALLS) && arch.is_some() || is_described(call);
        let coverage = Coverage {
            arch,
            forks: has_occurred("task:task_newtask") || has_occurred("sched:sched_process_fork"),
            chdirs: shows("sys_enter_chdir") && shows("sys_enter_fchdir"),
            closes: shows("sys_enter_close"),
        };
        Ok(Self {
            decoder: Decoder::new(trace.schema(), arch),
            tasks: Tasks::new(coverage, snapshot),
            gaps_ahead: survey.map(Survey::gaps),
            gap_end: None,
        })
    }

    /// Whether events of this kind can have descriptors.
    pub fn applies_to(&self, kind: &EventType) -> bool {
        self.decoder.is_call(kind)
    }

    fn follow(&mut self, event: &Event) -> Descriptors {
        self.mind_gaps(event.time());
        let Some((task, step)) = self.decoder.task(event).zip(self.decoder.step(event)) else {
            // A record that is too short to read may have closed anything.
            self.tasks.forget();
            return Descriptors::default();
        };
        if self.gaps_ahead.is_none() {
            let coverage = &mut self.tasks.coverage;
            match step {
                Step::Enter { is_raw: true, .. } => {
                    (coverage.chdirs, coverage.closes) = (true, true)
                }
                Step::NewTask { .. } => coverage.forks = true,
                _ => {}
            }
        }
        let mut descriptors = self.tasks.step(task, event.buffer(), step);
        if !self.tasks.coverage.closes {
            for taken in [&mut descriptors.file, &mut descriptors.target].into_iter().flatten() {
                taken.name = Err(Unknown::Incomplete);
            }
        }
        descriptors
    }

    /// Forgets all names if `time` is in a gap, or if a gap has ended since the last call.
    fn mind_gaps(&mut self, time: u64) {
        if let Some(gaps) = &mut self.gaps_ahead {
            while let Some(&(_, end)) = gaps.last().filter(|(start, _)| *start < time) {
                self.gap_end = self.gap_end.max(Some(end));
                gaps.pop();
            }
        }
        if let Some(end) = self.gap_end {
            self.tasks.forget();
            self.gap_end = (time < end).then_some(end);
        }
    }
}

const RAW_CALLS: &str = "raw_syscalls:sys_enter";

impl<'t> Analysis<'t> for Tracker<'t> {
    /// Empty for all but system calls.
    type Output = Descriptors;

    #[inline]
    fn feed(&mut self, record: &Record<'t>) -> Descriptors {
        match record {
            Record::Event(event) if self.decoder.is_relevant(event.event_type()) => {
                return self.follow(event);
            }
            Record::Lost(_) if self.gaps_ahead.is_none() => self.tasks.forget(),
            _ => {}
        }
        Descriptors::default()
    }

    /// Nothing is held back for the end.
    fn finish(&mut self, _fault: Option<tep_file::Error>) {}
}

impl fmt::Debug for Tracker<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Tracker").field("gaps_ahead", &self.gaps_ahead).finish_non_exhaustive()
    }
}
