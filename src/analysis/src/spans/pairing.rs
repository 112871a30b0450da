//! The analysis: it decodes each record, minds the gaps, and has the right kind follow it.

use std::cmp::Reverse;
use std::fmt;

use tep_file::{Container, Error, Event, Lost, Predicate, Record, Schema, Trace};

use super::block::Block;
use super::decode::{Decoder, Step};
use super::functions::Functions;
use super::irqs::Irqs;
use super::ledger::{At, Ledger};
use super::markers::Markers;
use super::scheduling::Scheduling;
use super::syscalls::Syscalls;
use super::{Kind, Kinds, Name, Span, Stack, Status};
use crate::descriptors::{Descriptors, Tracker};
use crate::{Analysis, for_each_record};

/// Which spans to make. The default is all of them.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The kinds that are wanted.
    pub kinds: Kinds,
    /// A choice of records, which chooses spans and does not affect their pairing.
    ///
    /// | Choice | Keeps a span if |
    /// |---|---|
    /// | Task, pid, name | Its own [thread](Span::pid) is that one |
    /// | CPU | Its [CPU](Span::cpu) is that one |
    /// | Time | Any of it lies in the range |
    /// | Event, filter, buffer | Its first or its last record passes |
    pub chosen: Predicate,
    /// If there are any, only spans with one of these names are kept. Each may be a glob.
    pub names: Vec<Vec<u8>>,
    /// Whether functions and markers get their [stack](Span::stack). Memory then grows with the
    /// distinct stacks.
    pub with_stacks: bool,
    /// For speed, leaves out the names of tasks that only [`Event::comm`] has, and the
    /// [states](Span::states) of all but functions, whose time asleep comes from them.
    pub durations_only: bool,
}

impl Options {
    /// Whether [`names`](Self::names) keeps a span with this name.
    pub fn keeps_name(names: &[Vec<u8>], name: &[u8]) -> bool {
        names.is_empty() || names.iter().any(|it| it == name || tep_file::glob_matches(it, name))
    }
}

/// Pairs the records of a trace into spans.
///
/// ```
/// use tep_analysis::Analysis;
/// use tep_analysis::spans::{Kind, Options, Spans, Status};
///
/// let trace = tep_file::Trace::open("../../capi-tests/fixtures/markers.dat")?;
/// let mut spans = Spans::new(&trace, Options { kinds: Kind::Cpu.into(), ..Options::default() });
/// let mut busy = 0;
/// for record in trace.records_where(spans.records_needed()) {
///     spans.feed(&record?);
///     let complete = spans.ended().filter(|span| span.status == Status::Complete);
///     busy += complete.map(|span| span.duration()).sum::<u64>();
/// }
/// assert!(busy > 0);
/// # Ok::<(), tep_file::Error>(())
/// ```
pub struct Spans<'t> {
    pub(super) schema: &'t Schema,
    decoder: Decoder<'t>,
    pub(super) ledger: Ledger,
    pub(super) scheduling: Scheduling,
    syscalls: Syscalls,
    pub(super) irqs: Irqs,
    block: Block,
    functions: Functions,
    work: Functions,
    markers: Markers,
    /// The time of the latest event.
    time: Option<u64>,
}

impl<'t> Spans<'t> {
    /// Unless it is for durations only, this reads a file up to its first `sched_switch`, so that the
    /// spans before that one have states too. Their times would be the same without.
    pub fn new(trace: &'t Trace, options: Options) -> Self {
        let with_states = !options.durations_only;
        let has_switches = with_states && trace.info().container != Container::Source && {
            let switches = trace.select().event("sched:sched_switch").records();
            switches.is_ok_and(|all| all.flatten().any(|it| matches!(it, Record::Event(_))))
        };
        Self {
            schema: trace.schema(),
            decoder: Decoder::new(trace, options.kinds),
            ledger: Ledger::new(options, trace.info().buffers.len()),
            scheduling: Scheduling::new(has_switches, with_states),
            syscalls: Syscalls::default(),
            irqs: Irqs::default(),
            block: Block::default(),
            functions: Functions::default(),
            work: Functions::default(),
            markers: Markers::default(),
            time: None,
        }
    }

    /// The records to feed it: all, with each gap at its start.
    pub fn records_needed(&self) -> Predicate {
        let all = self.ledger.chosen.widened().with_gaps_at_their_start();
        if self.ledger.with_comms { all.with_names_at_the_time() } else { all }
    }

    /// Feeds it all of `trace`, and gives `take` each chosen span. With a `tracker`, calls get their
    /// files. The rest is as in [`for_each_record`].
    pub fn for_each<E: Send>(
        &mut self,
        trace: &'t Trace,
        mut tracker: Option<Tracker<'t>>,
        progress: impl FnMut((u64, u64)) -> Result<(), E> + Send,
        mut take: impl FnMut(&Span, &Self) -> Result<(), E> + Send,
    ) -> Result<Option<Error>, E> {
        let mut needed = self.records_needed();
        if tracker.is_none() {
            needed = needed.needing_only(self.decoder.types(self.schema));
        }
        let fault = for_each_record(trace.records_where(needed), progress, |record| {
            match &mut tracker {
                Some(tracker) => self.feed_with(record, &tracker.feed(record)),
                None => self.feed(record),
            }
            self.ended().try_for_each(|span| take(span, self))
        })?;
        self.finish(None);
        self.ended().try_for_each(|span| take(span, self)).map(|()| fault)
    }

    /// The chosen spans that the latest record or the end of the trace has ended. A span comes after
    /// those inside it.
    #[inline]
    pub fn ended(&self) -> impl Iterator<Item = &Span> {
        self.ledger.ended.iter().filter(|span| span.is_chosen)
    }

    /// The text of a name that it gave. This is traced text, and need not be UTF-8.
    #[inline]
    pub fn name(&self, name: Name) -> &[u8] {
        self.ledger.names.text(name)
    }

    /// The names in a stack that it gave, the outermost first.
    pub fn stack(&self, stack: Stack) -> Vec<Name> {
        self.ledger.names.stack(stack)
    }

    /// Whether the trace is known to have `sched_switch`.
    pub fn has_scheduling(&self) -> bool {
        self.scheduling.has_switches
    }

    /// Whether it has seen the events that a wanted kind needs, chosen or not.
    pub fn has_events_for(&self, kind: Kind) -> bool {
        self.ledger.seen.has(kind) && (kind != Kind::Wakeups || self.has_scheduling())
    }

    /// Whether several chosen buffers have the same event of a kind. Only the first to have it counts.
    pub fn has_repeats_of(&self, kind: Kind) -> bool {
        self.ledger.repeated.has(if kind == Kind::Cpu { Kind::Wakeups } else { kind })
    }

    /// As [`Analysis::feed`], with what a [`Tracker`] said of the record.
    #[inline]
    pub fn feed_with(&mut self, record: &Record<'t>, descriptors: &Descriptors) {
        self.ledger.ended.clear();
        match record {
            Record::Event(event) => {
                if self.time.replace(event.time()).is_none() {
                    self.ledger.gaps.first_time = event.time();
                }
                if let Some((kind, at, step)) = self.read(event) {
                    self.mind_gaps(kind, at);
                    self.follow(step, descriptors, at);
                }
            }
            Record::Lost(gap) => self.cut(gap),
            _ => {}
        }
    }

    /// What an event says, unless it is of no use or another buffer says the same.
    #[inline]
    pub(super) fn read<'e>(
        &mut self,
        event: &'e Event<'t>,
    ) -> Option<(Kind, At<'e, 't>, Step<'e>)> {
        let reader = self.decoder.reader(event.event_type())?;
        // Each write to `trace_marker` goes to one buffer.
        if reader.buffer != Some(event.buffer()) && reader.kind != Kind::Markers {
            let is_chosen = |buffer| self.ledger.chosen.accepts_buffer(buffer);
            // A thread's states may come from a buffer that is not chosen.
            let is_of_use = reader.kind == Kind::Wakeups && reader.buffer.is_none();
            if reader.buffer.is_some_and(is_chosen) || !is_chosen(event.buffer()) && !is_of_use {
                if is_chosen(event.buffer()) {
                    self.ledger.repeated.add(reader.kind);
                }
                return None;
            }
            reader.buffer = Some(event.buffer());
        }
        let (pid, step) = reader.read(event)?;
        Some((reader.kind, At { event, time: event.time(), pid }, step))
    }

    #[inline]
    fn mind_gaps(&mut self, kind: Kind, at: At) {
        // What was opened inside a gap may have ended unseen.
        while let Some((kind, end)) = self.ledger.gaps.take_ended(at.time) {
            self.abandon(kind, None, end, Status::Cut);
        }
        let mut feed = |kind| {
            if self.ledger.gaps.feed(at.event.buffer(), kind, at.time) {
                self.abandon(kind, None, at.time, Status::Cut);
            }
        };
        feed(kind);
        if kind == Kind::Wakeups {
            feed(Kind::Cpu);
        }
    }

    fn follow(&mut self, step: Step, descriptors: &Descriptors, at: At) {
        let Self { ledger: out, scheduling, .. } = self;
        match step {
            Step::Switch(switch) => {
                if scheduling.switch(&switch, at, out) {
                    let pid = switch.prev.pid;
                    self.functions.frames.abandon(Some(pid), at.time, Status::Unfinished, out);
                    self.work.frames.abandon(Some(pid), at.time, Status::Unfinished, out);
                    self.syscalls.end_thread(pid, at.time, out);
                    self.markers.frames.abandon(Some(pid), at.time, Status::Unfinished, out);
                }
            }
            Step::Wake(wake) => scheduling.wake(&wake, at, out),
            Step::Migrate { .. } => {}
            Step::Call { is_raw, number } => {
                self.syscalls.enter((is_raw, number), descriptors, at, scheduling, out);
            }
            Step::Return { is_raw, number, result } => {
                self.syscalls.exit(((is_raw, number), result), descriptors, at, scheduling, out);
            }
            Step::IrqEntry(irq) => self.irqs.enter(irq, at, out),
            Step::IrqExit(irq) => self.irqs.exit(irq, at, out),
            Step::Issue(request) => self.block.issue(&request, at, out),
            Step::Complete(request, error) => self.block.complete(&request, error, at, out),
            Step::FunctionEntry(it) if it.kind == Kind::Work => {
                self.work.enter(it, at, scheduling, out)
            }
            Step::FunctionExit(it) if it.kind == Kind::Work => {
                self.work.exit(it, at, scheduling, out)
            }
            Step::FunctionEntry(it) => self.functions.enter(it, at, scheduling, out),
            Step::FunctionExit(it) => self.functions.exit(it, at, scheduling, out),
            Step::Marker(text) => self.markers.mark(text, at, scheduling, out),
        }
    }

    #[cold]
    fn cut(&mut self, gap: &Lost) {
        for kind in self.ledger.gaps.add(gap).iter() {
            self.abandon(kind, gap.cpu, gap.since, Status::Cut);
        }
    }

    /// Ends the open spans of a kind. If those stay on one CPU, `cpu` narrows that.
    #[cold]
    fn abandon(&mut self, kind: Kind, cpu: Option<u32>, time: u64, status: Status) {
        let (before, out) = (self.ledger.ended.len(), &mut self.ledger);
        match kind {
            Kind::Wakeups => self.scheduling.abandon_wakeups(time, status, out),
            Kind::Cpu => self.scheduling.abandon_turns(cpu, time, status, out),
            Kind::Syscalls => self.syscalls.abandon_all(time, status, out),
            Kind::Irqs => self.irqs.frames.abandon(cpu.map(|it| it as i32), time, status, out),
            Kind::Block => self.block.abandon_all(time, status, out),
            Kind::Functions => self.functions.frames.abandon(None, time, status, out),
            Kind::Work => self.work.frames.abandon(None, time, status, out),
            Kind::Markers => self.markers.abandon_all(time, status, out),
        }
        // Hash tables give them in another order in each run.
        out.ended[before..]
            .sort_by_key(|span| (Reverse((span.start, span.depth)), span.pid, span.cpu, span.name));
    }
}

impl<'t> Analysis<'t> for Spans<'t> {
    /// [`Spans::ended`] has the result.
    type Output = ();

    #[inline]
    fn feed(&mut self, record: &Record<'t>) {
        self.feed_with(record, Descriptors::NONE);
    }

    /// Ends the spans that are still open.
    fn finish(&mut self, _fault: Option<Error>) {
        self.ledger.ended.clear();
        let time = self.time.unwrap_or(0);
        while let Some((kind, end)) = self.ledger.gaps.take_ended(time) {
            self.abandon(kind, None, end, Status::Cut);
        }
        Kind::each().for_each(|kind| self.abandon(kind, None, time, Status::Unfinished));
    }
}

impl fmt::Debug for Spans<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Spans").field("kinds", &self.ledger.wanted).finish_non_exhaustive()
    }
}
