//! Which file a system call's descriptors stand for. `docs/files.md` has the rules.

mod calls;
mod decode;
mod snapshot;
mod survey;
mod table;
mod task;
mod tracker;

use std::fmt;

use tep_file::{Event, EventType, Record, Records, Trace, internals};

pub use self::calls::Arch;
use self::decode::Decoder;
pub use self::snapshot::Snapshot;
use self::survey::Survey;
use self::tracker::{Coverage, Tracker};
use crate::Error;

/// Why a descriptor has no name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unknown {
    /// No recorded call opened it.
    BeforeRecording,
    /// Events that may have changed it are missing.
    LostEvents,
    /// The kernel recorded only the start of the path.
    NameCut,
    /// The call that opened it was recorded without its path.
    NoName,
    /// It is closed, or comes from a call that does not show its number, such as `pipe`.
    UnseenOpen,
    /// It may have been closed by an exec.
    CloseOnExec,
    /// It may have been closed by another thread.
    OtherThread,
    /// A kind of event that is needed was not recorded.
    Incomplete,
}

impl Unknown {
    /// The word that stands for it in exports.
    pub fn code(self) -> &'static str {
        self.texts().0
    }

    fn texts(self) -> (&'static str, &'static str) {
        match self {
            Self::BeforeRecording => ("before_recording", "opened before the recording"),
            Self::LostEvents => ("lost_events", "lost events"),
            Self::NameCut => ("name_cut", "name cut short"),
            Self::NoName => ("no_name", "opened without a recorded name"),
            Self::UnseenOpen => ("unseen_open", "closed, or not seen to be opened"),
            Self::CloseOnExec => ("close_on_exec", "perhaps closed on exec"),
            Self::OtherThread => ("other_thread", "perhaps closed by another thread"),
            Self::Incomplete => ("incomplete", "needed events were not recorded"),
        }
    }
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.texts().1)
    }
}

/// A descriptor, and what it stood for when the call was made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Descriptor {
    fd: i32,
    name: table::Name,
}

impl Descriptor {
    /// Its number.
    pub fn fd(&self) -> i32 {
        self.fd
    }

    /// The path that it was opened by, a kind such as `[socket]`, or why that is not known.
    pub fn name(&self) -> Result<&[u8], Unknown> {
        self.name.as_deref().map_err(|reason| *reason)
    }
}

/// The descriptors of a system call, on its entry or its exit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Descriptors {
    /// The one that the call works on; in a transfer, the source.
    pub file: Option<Descriptor>,
    /// A second one, such as the destination of a transfer.
    pub target: Option<Descriptor>,
    /// The one that the call returned.
    pub result: Option<Descriptor>,
}

impl Descriptors {
    pub(crate) const ROLES: [&'static str; 3] = ["file", "target", "result"];
    pub(crate) const NONE: &'static Self = &Self { file: None, target: None, result: None };

    /// In the order of [`Self::ROLES`].
    pub(crate) fn all(&self) -> [Option<&Descriptor>; 3] {
        [self.file.as_ref(), self.target.as_ref(), self.result.as_ref()]
    }

    /// Whether there is none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.file.is_none() && self.target.is_none() && self.result.is_none()
    }

    /// Appends ` file=3</etc/passwd>` and the like, for a line of text. Control characters and
    /// backslashes in a name become `\xNN`.
    pub fn write_text(&self, out: &mut Vec<u8>) {
        for (role, descriptor) in Self::ROLES.into_iter().zip(self.all()) {
            let Some(descriptor) = descriptor else { continue };
            out.extend(format!(" {role}={}<", descriptor.fd).bytes());
            match descriptor.name() {
                Ok(name) => name.iter().for_each(|&byte| match byte {
                    ..b' ' | 0x7f | b'\\' => out.extend(format!("\\x{byte:02x}").bytes()),
                    _ => out.push(byte),
                }),
                Err(reason) => out.extend(format!("unknown: {reason}").bytes()),
            }
            out.push(b'>');
        }
    }
}

/// Names the descriptors of a trace's system calls.
///
/// It reads the whole trace for itself, so its answers do not depend on which records the caller
/// has selected.
///
/// ```
/// use tep_export::Files;
/// use tep_file::{Record, Trace};
///
/// let trace = Trace::open("../../capi-tests/fixtures/perf.data")?;
/// let mut files = Files::new(&trace, None, None)?;
/// let Record::Event(write) = trace.select().event("sys_enter_write").records()?.next().unwrap()?
/// else { panic!() };
/// assert_eq!(files.of(&write).file.unwrap().name(), Ok(&b"/tmp/listing"[..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Files<'t> {
    records: Records<'t>,
    decoder: Decoder<'t>,
    tracker: Tracker,
    survey: Survey,
    /// The end of the latest gap that has begun.
    gap_end: Option<u64>,
    shows_closes: bool,
}

impl<'t> Files<'t> {
    /// Makes a first pass over `trace`. `arch` takes the place of the architecture that it names.
    ///
    /// Fails if the trace has only raw system calls, and their numbers are not known.
    pub fn new(
        trace: &'t Trace,
        snapshot: Option<&Snapshot>,
        arch: Option<Arch>,
    ) -> Result<Self, Error> {
        let stated = trace.info().arch.as_deref();
        let arch = arch.map(Ok).or(stated.map(str::parse)).unwrap_or_else(|| {
            Err("the file does not name its architecture; give it with --arch".into())
        });
        let decoder = Decoder::new(trace, arch.clone().ok());
        let survey = Survey::of(trace, &decoder);
        let has_raw = survey.has(trace, "raw_syscalls:sys_enter");
        let arch = match arch {
            Err(cause) if has_raw && !survey.has(trace, "syscalls:sys_enter_close") => {
                return Err(Error::Architecture(cause));
            }
            arch => arch.ok(),
        };
        // A call that does not occur may yet have been enabled, if the file has its format.
        let shows = |call| {
            has_raw && arch.is_some() || trace.event_type(&format!("sys_enter_{call}")).is_ok()
        };
        let forks = ["task:task_newtask", "sched:sched_process_fork"];
        let forks = forks.into_iter().any(|event| survey.has(trace, event));
        let coverage = Coverage { arch, forks, chdirs: shows("chdir") && shows("fchdir") };
        let (tracker, shows_closes) = (Tracker::new(coverage, snapshot), shows("close"));
        Ok(Self { records: trace.records(), decoder, tracker, survey, gap_end: None, shows_closes })
    }

    /// Whether the trace has any system call that could have descriptors.
    pub fn has_calls(&self) -> bool {
        self.survey.occurring().any(|index| self.decoder.is_call(index))
    }

    /// Whether events of this kind can have descriptors.
    pub(crate) fn applies_to(&self, kind: &EventType) -> bool {
        self.decoder.is_call(kind.index())
    }

    /// The descriptors of an event of the same trace. Ask in the order of the records, at most once
    /// for each; any may be left out.
    #[inline]
    pub fn of(&mut self, event: &Event) -> Descriptors {
        let is_call = self.decoder.is_call(internals::type_index(event));
        if is_call { self.advance_to(event) } else { Descriptors::default() }
    }

    fn advance_to(&mut self, wanted: &Event) -> Descriptors {
        let place = |event: &Event| (event.time(), event.cpu(), event.buffer());
        while let Some(Ok(record)) = self.records.next() {
            let Record::Event(event) = record else { continue };
            if self.decoder.is_relevant(&event) {
                let descriptors = self.follow(&event);
                if place(&event) == place(wanted) && event.bytes() == wanted.bytes() {
                    return descriptors;
                }
            }
        }
        Descriptors::default()
    }

    fn follow(&mut self, event: &Event) -> Descriptors {
        while let Some(&(_, end)) = self.survey.gaps.last().filter(|gap| gap.0 < event.time()) {
            self.gap_end = self.gap_end.max(Some(end));
            self.survey.gaps.pop();
        }
        if let Some(end) = self.gap_end {
            self.tracker.forget();
            self.gap_end = (event.time() < end).then_some(end);
        }
        let Some((who, step)) = self.decoder.task(event).zip(self.decoder.step(event)) else {
            // A record too short to read is as good as lost.
            self.tracker.forget();
            return Descriptors::default();
        };
        let mut descriptors = self.tracker.step(who, event.buffer(), step);
        if !self.shows_closes {
            for taken in [&mut descriptors.file, &mut descriptors.target].into_iter().flatten() {
                taken.name = Err(Unknown::Incomplete);
            }
        }
        descriptors
    }
}

impl fmt::Debug for Files<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Files").field("records", &self.records).finish_non_exhaustive()
    }
}
