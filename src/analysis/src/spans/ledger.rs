//! What all kinds share: opening and closing a span, judging it against the gaps, and choosing it.

use foldhash::HashMap;
use tep_file::{Event, Predicate};

use super::gaps::Gaps;
use super::names::Names;
use super::{Comm, Detail, Kind, Kinds, Name, Options, Span, Stack, Status};

/// The record that is being fed.
#[derive(Clone, Copy)]
pub(super) struct At<'e, 't> {
    pub event: &'e Event<'t>,
    pub time: u64,
    /// The running thread.
    pub pid: i32,
}

impl At<'_, '_> {
    /// A number for the running thread.
    #[inline]
    pub fn thread(self) -> i32 {
        self.thread_of(self.pid)
    }

    /// A number for a thread on this CPU. The idle threads all have pid 0, so they get negative ones.
    #[inline]
    pub fn thread_of(self, pid: i32) -> i32 {
        if pid == 0 { !(self.event.cpu().unwrap_or(0) as i32) } else { pid }
    }

    /// The running thread's process, which only perf records.
    #[inline]
    pub fn process(self) -> Option<i32> {
        self.event.sample()?.pid
    }
}

pub(super) struct Ledger {
    /// The spans that the latest record ended.
    pub ended: Vec<Span>,
    pub names: Names,
    pub gaps: Gaps,
    pub wanted: Kinds,
    /// The kinds of which a record has been seen.
    pub seen: Kinds,
    /// The kinds whose events were passed over in one buffer, because another has them.
    pub repeated: Kinds,
    pub chosen: Predicate,
    chosen_names: Vec<Vec<u8>>,
    chooses_all: bool,
    pub with_comms: bool,
    pub with_stacks: bool,
    /// How many spans a gap has ended, for each kind and thread or other key. If their last records
    /// come after all, these are not more spans.
    ended_by_gap: HashMap<(Kind, u64), u32>,
}

impl Ledger {
    pub fn new(options: Options, buffers: usize) -> Self {
        Self {
            ended: Vec::new(),
            names: Names::new(),
            gaps: Gaps::new(buffers),
            wanted: options.kinds,
            seen: Kinds::NONE,
            repeated: Kinds::NONE,
            chooses_all: options.chosen.accepts_all() && options.names.is_empty(),
            chosen_names: options.names,
            with_comms: !options.durations_only || options.chosen.follows_names(),
            chosen: options.chosen,
            with_stacks: options.with_stacks,
            ended_by_gap: HashMap::default(),
        }
    }

    /// Whether a record makes its span a chosen one, as far as records decide that.
    #[inline]
    pub fn chooses(&self, at: At) -> bool {
        self.chooses_all || self.chosen.accepts_content(at.event)
    }

    /// The running thread's name, unless names are left out.
    #[inline]
    pub fn comm(&self, at: At) -> Comm {
        self.with_comms.then(|| at.event.comm()).flatten().map_or_else(Comm::default, Comm::new)
    }

    /// A span of the running thread that starts now.
    #[inline]
    pub fn open(&mut self, kind: Kind, name: Name, detail: Detail, at: At) -> Span {
        let (comm, process) = (self.comm(at), at.process());
        Span { comm, process, ..self.open_for(at.pid, kind, name, detail, at) }
    }

    /// A span of the thread `pid` that starts now.
    #[inline]
    pub fn open_for(&mut self, pid: i32, kind: Kind, name: Name, detail: Detail, at: At) -> Span {
        self.seen.add(kind);
        Span {
            kind,
            name,
            status: Status::Complete,
            start: at.time,
            end: at.time,
            has_start: true,
            has_end: false,
            pid,
            comm: Comm::default(),
            cpu: at.event.cpu(),
            buffer: at.event.buffer() as u16,
            states: None,
            depth: 0,
            self_time: 0,
            off_cpu: 0,
            self_off_cpu: 0,
            stack: Stack::default(),
            detail,
            process: None,
            is_chosen: self.chooses(at),
        }
    }

    /// Ends a span with its last record. The caller then [gives](Self::give) it.
    #[inline]
    pub fn close(&self, span: &mut Span, at: At) {
        // Only in a damaged trace does time go backwards.
        let status = if at.time < span.start { Status::Cut } else { span.status };
        self.end(span, at.time, status);
        span.has_end = true;
        span.is_chosen = span.is_chosen || self.chooses(at);
    }

    /// Ends a span. The caller then [gives](Self::give) it.
    #[inline]
    pub fn end(&self, span: &mut Span, time: u64, status: Status) {
        span.end = time.max(span.start);
        span.self_time = span.duration();
        span.status = if self.gaps.touch(span.kind, span.start) { Status::Cut } else { status };
    }

    /// Gives a span whose last record will not come.
    pub fn abandon(&mut self, mut span: Span, time: u64, status: Status) {
        self.end(&mut span, time, status);
        self.give(span);
    }

    /// Notes that a span with this key was ended with `status`, before its last record.
    pub fn expect_end(&mut self, kind: Kind, key: u64, status: Status) {
        if status == Status::Cut {
            *self.ended_by_gap.entry((kind, key)).or_default() += 1;
        }
    }

    /// Gives a span, [opened](Self::open) at its last record, whose first was not seen. It started at
    /// `earliest` or later.
    #[cold]
    pub fn give_without_start(&mut self, mut span: Span, key: u64, earliest: u64) {
        if let Some(count) = self.ended_by_gap.remove(&(span.kind, key)) {
            self.ended_by_gap.extend((count > 1).then(|| ((span.kind, key), count - 1)));
            return;
        }
        let (edge, is_gap) = self.gaps.latest_edge(&span);
        let is_cut = is_gap && edge >= earliest || self.gaps.touch(span.kind, span.end);
        span.status = if is_cut { Status::Cut } else { Status::Unfinished };
        span.start = edge.max(earliest).min(span.end);
        (span.has_start, span.has_end) = (false, true);
        self.give(span);
    }

    /// Hands out a span that has ended.
    #[inline]
    pub fn give(&mut self, mut span: Span) {
        if span.status != Status::Complete {
            span.states = None;
        }
        if !self.chooses_all {
            span.is_chosen = span.is_chosen
                && self.chosen.accepts_time(span.start, span.end)
                && self.chosen.accepts_cpu(span.cpu)
                && self.chosen.accepts_task(span.pid, span.process, span.comm.get())
                && Options::keeps_name(&self.chosen_names, self.names.text(span.name));
        }
        self.ended.push(span);
    }
}
