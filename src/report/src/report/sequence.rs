//! The part of the work that must be done in order: merging the files, filtering, naming tasks,
//! pairing calls with returns, and printing what changes how later records print.

use std::ops::Range;

use tep_file::{Event, Lost, Record, Records, internals};

use super::columns::{put_gap, shown_time};
use super::line::{Body, Line};
use super::plan::Style;
use super::source::Source;
use super::{Input, Notes, Outcome, Sieve};

/// A batch is small enough for its records and its text to stay in a core's cache.
const BATCH_STEPS: usize = 2048;
/// Events keep their blocks of the file in memory, so a batch of rare ones ends early.
const BATCH_BYTES: u64 = 2 << 20;

pub(super) enum Step<'s, 't> {
    /// Whole lines, in the batch's text.
    Text(Range<usize>),
    Line(Line<'s, 't>),
}

/// A stretch of the report that can be printed without the rest.
#[derive(Default)]
pub(super) struct Batch<'s, 't> {
    pub steps: Vec<Step<'s, 't>>,
    /// What had to be printed in order.
    pub text: Vec<u8>,
    /// The [shown time](shown_time) of the line before the batch.
    pub previous_time: u64,
}

pub(super) struct Sequence<'s, 't> {
    readers: Vec<Reader<'s, 't>>,
    previous_time: u64,
}

/// One file's place in the merge.
struct Reader<'s, 't> {
    source: &'s Source<'t>,
    records: Records<'t>,
    sieve: Option<Sieve>,
    notes: Option<Notes<'t>>,
    /// The record that it gives next.
    head: Option<Record<'t>>,
    /// The gap just read, whose fate is that of the event after it.
    gap: Option<Lost>,
    outcome: Outcome,
}

impl<'s, 't> Sequence<'s, 't> {
    pub fn new(sources: &'s [Source<'t>], inputs: Vec<Input<'t>>) -> Self {
        let reader = |(source, Input { records, sieve, notes, .. })| {
            let (sieve, outcome) = (Some(sieve).filter(|it| !it.passes_all()), Outcome::default());
            let mut reader =
                Reader { source, records, sieve, notes, head: None, gap: None, outcome };
            reader.head = reader.read();
            reader
        };
        Self { readers: sources.iter().zip(inputs).map(reader).collect(), previous_time: 0 }
    }

    /// Adds the next lines to an empty batch. Filters may leave it empty.
    pub fn fill(&mut self, batch: &mut Batch<'s, 't>) {
        batch.previous_time = self.previous_time;
        let mut loaded = 0;
        while batch.steps.len() < BATCH_STEPS && loaded + (batch.text.len() as u64) < BATCH_BYTES {
            let reader = match self.readers.as_mut_slice() {
                [only] => Some(only),
                several => several.iter_mut().min_by_key(|reader| reader.rank()),
            };
            let Some(reader) = reader else { break };
            let before = internals::loaded_bytes(&reader.records);
            if !reader.step(batch) {
                break;
            }
            loaded += internals::loaded_bytes(&reader.records) - before;
        }
        for step in batch.steps.iter().rev() {
            if let Step::Line(line) = step {
                self.previous_time = shown_time(line.event.time(), line.source);
                break;
            }
        }
    }

    pub fn is_finished(&self) -> bool {
        self.readers.iter().all(|reader| reader.head.is_none())
    }

    /// How many bytes of the files have been read, and how many there are.
    pub fn progress(&self) -> (u64, u64) {
        let each = self.readers.iter().map(|reader| reader.records.progress());
        each.fold((0, 0), |sum, (done, total)| (sum.0 + done, sum.1 + total))
    }

    pub fn into_outcomes(self) -> impl Iterator<Item = Outcome> {
        self.readers.into_iter().map(|Reader { source, outcome, .. }| Outcome {
            fault: outcome.fault.or_else(|| source.trace.check().err()),
            ..outcome
        })
    }
}

impl<'s, 't> Reader<'s, 't> {
    /// The lowest goes first. At the same time, every file's top buffer precedes the named ones.
    fn rank(&self) -> (bool, u64, bool) {
        match &self.head {
            Some(Record::Event(event)) => (false, event.time(), event.buffer() > 0),
            Some(Record::Lost(gap)) => (false, gap.time, gap.buffer > 0),
            other => (other.is_none(), 0, false),
        }
    }

    #[inline(always)]
    fn read(&mut self) -> Option<Record<'t>> {
        let record = internals::next_record(&mut self.records);
        if record.is_none() {
            self.outcome.fault = self.records.next().and_then(Result::err);
        }
        record
    }

    /// Handles one record. Returns whether there was one.
    #[inline(always)]
    fn step(&mut self, batch: &mut Batch<'s, 't>) -> bool {
        match self.head.take() {
            Some(Record::Event(event)) => {
                self.add_event(event, batch);
                self.head = self.read();
            }
            Some(Record::Lost(gap)) => self.note_gap(gap, batch),
            Some(_) => self.head = self.read(),
            None => return false,
        }
        true
    }

    #[cold]
    fn note_gap(&mut self, gap: Lost, batch: &mut Batch<'s, 't>) {
        self.head = self.read();
        if gap.cpu.is_some() && self.sieve.as_ref().is_some_and(|sieve| !sieve.has_cpu(gap.cpu)) {
            return;
        }
        let ends_it = |event: &Event<'_>| {
            (event.buffer(), event.cpu(), event.time()) == (gap.buffer, gap.cpu, gap.time)
        };
        match &self.head {
            Some(Record::Event(event)) if ends_it(event) && !self.source.is_perf => {
                self.gap = Some(gap);
            }
            _ => self.add_gap(&gap, batch),
        }
    }

    #[cold]
    fn add_gap(&self, gap: &Lost, batch: &mut Batch<'s, 't>) {
        let start = batch.text.len();
        put_gap(gap, self.source, &mut batch.text);
        batch.steps.push(Step::Text(start..batch.text.len()));
    }

    #[inline(always)]
    fn add_event(&mut self, event: Event<'t>, batch: &mut Batch<'s, 't>) {
        let source = self.source;
        if self.sieve.as_mut().is_some_and(|sieve| !sieve.passes(&event, source.flags(&event))) {
            self.outcome.hidden_gaps += u64::from(self.gap.take().is_some());
            return;
        }
        let follows_gap = self.gap.is_some();
        if follows_gap {
            self.gap.take().inspect(|gap| self.add_gap(gap, batch));
        }

        // The name is looked up first, because printing a switch may teach it.
        let pid = event.pid().unwrap_or(-1);
        let task = source.kernel.comms.name(pid).to_bytes();
        let plan = source.plan(&event);
        let mut body = Body::Independent;
        if plan.is_ordered {
            let start = batch.text.len();
            plan.print(&event, source, &mut batch.text);
            body = Body::Printed(start..batch.text.len());
        } else if let Style::Graph(graph) = &plan.style {
            let mut ending = None;
            internals::next_in_buffer(&mut self.records, &event, |next| {
                ending = graph.ends(&event, next, source.machine.order);
                ending.is_some()
            });
            body = ending.map_or(body, Body::Leaf);
        }
        if let Some(Notes(annotate)) = &mut self.notes {
            let start = batch.text.len();
            annotate(&event, &mut batch.text);
            match &mut body {
                Body::Printed(printed) => printed.end = batch.text.len(),
                _ if batch.text.len() > start => body = Body::Noted(start..batch.text.len()),
                _ => {}
            }
        }
        batch.steps.push(Step::Line(Line { event, source, plan, task, pid, follows_gap, body }));
    }
}
