//! The tracker's optional first pass.

use std::fmt;

use tep_file::{Error, EventType, LostKind, Record, Trace, TypeMap};

use super::Arch;
use super::calls::arch_of;
use super::decode::{Decoder, Step};
use crate::Analysis;

/// What a [`Tracker`](super::Tracker) does better for knowing beforehand: which events occur, and
/// when events are missing.
///
/// A gap is reported where it ends. But descriptors may have been closed at any time in it, so
/// what other CPUs did meanwhile is in doubt too.
pub struct Survey<'t> {
    decoder: Decoder<'t>,
    /// The types that have occurred.
    seen: TypeMap<Option<&'t EventType>>,
    /// Whether each buffer has events that the tracker follows. Gaps in the others do no harm.
    is_followed: Vec<bool>,
    /// Each gap's buffer, start and end.
    gaps: Vec<(usize, u64, u64)>,
    is_damaged: bool,
    has_opens: bool,
}

impl<'t> Survey<'t> {
    /// A survey that has seen nothing yet. `arch` is as in [`Options`](super::Options).
    pub fn new(trace: &'t Trace, arch: Option<Arch>) -> Self {
        Self {
            decoder: Decoder::new(trace.schema(), arch_of(trace, arch).ok()),
            seen: TypeMap::new(trace.schema(), |_| None),
            is_followed: vec![false; trace.info().buffers.len()],
            gaps: Vec::new(),
            is_damaged: false,
            has_opens: false,
        }
    }

    /// Whether it has seen any system call that could have descriptors.
    fn has_calls(&self) -> bool {
        self.seen.values().flatten().any(|kind| self.decoder.is_call(kind))
    }

    /// Whether it has seen any event with the path that a file is opened by.
    fn has_paths(&self) -> bool {
        self.seen.values().flatten().any(|kind| self.decoder.has_paths(kind))
    }

    /// What the trace lacks for files to be named, if anything.
    pub fn lack(&self, has_snapshot: bool) -> Option<&'static str> {
        // A snapshot has the paths, unless the trace opens more files.
        let lacks_paths = !self.has_paths() && (!has_snapshot || self.has_opens);
        match self.has_calls() {
            true => lacks_paths.then_some("paths of opened files"),
            false => Some("system calls to name"),
        }
    }

    pub(super) fn has_seen(&self, kind: &EventType) -> bool {
        self.seen[kind].is_some()
    }

    /// The times between which events that matter may be missing, the latest start first.
    pub(super) fn gaps(&self) -> Vec<(u64, u64)> {
        // Nothing says at which times a damaged file lacks events.
        if self.is_damaged {
            return vec![(0, u64::MAX)];
        }
        let followed = self.gaps.iter().copied().filter(|(buffer, ..)| self.is_followed[*buffer]);
        let mut gaps: Vec<_> = followed.map(|(_, since, until)| (since, until)).collect();
        gaps.sort_unstable_by(|a, b| b.cmp(a));
        gaps
    }
}

impl<'t> Analysis<'t> for Survey<'t> {
    type Output = ();

    fn feed(&mut self, record: &Record<'t>) {
        match record {
            Record::Event(event) => {
                let kind = event.event_type();
                self.seen[kind] = Some(kind);
                self.has_opens = self.has_opens
                    || matches!(self.decoder.step(event), Some(Step::Enter { call: Some(call), .. } | Step::Exit { call: Some(call), .. }) if call.opens());
                self.is_followed[event.buffer()] |= self.decoder.is_relevant(kind);
            }
            Record::Lost(lost) => {
                // Nothing shows that a CPU whose buffer was full recorded again.
                let end = if lost.kind == LostKind::Dropped { u64::MAX } else { lost.time };
                self.gaps.push((lost.buffer, lost.since, end));
            }
            _ => {}
        }
    }

    fn finish(&mut self, fault: Option<Error>) {
        self.is_damaged = fault.is_some();
    }
}

impl fmt::Debug for Survey<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Survey").field("gaps", &self.gaps).finish_non_exhaustive()
    }
}
