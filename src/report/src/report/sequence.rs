//! The part of the work that must be done in order: merging the files, filtering, naming tasks,
//! pairing calls with returns, and printing what changes how later records print.

use tep_file::{Event, Lost, Merged, Record, Unpacker};

use super::batch::{Batch, Step};
use super::columns::{put_gap, shown_time};
use super::context::Context;
use super::line::{Body, Line};
use super::plan::Style;
use super::reader::{Reader, put_descriptors};
use super::time_check::TimeCheck;
use super::wakeups::Wakeups;
use super::{Input, LineFilter, Outcome};

/// A batch is small enough for its records and its text to stay in a core's cache.
const BATCH_STEPS: usize = 2048;
/// Events keep their blocks of the file in memory, so a batch of rare ones ends early.
const BATCH_BYTES: u64 = 2 << 20;

pub(super) struct Sequence<'s, 't> {
    merged: Merged<'t, Reader<'s, 't>>,
    /// In the order of the merge's inputs.
    files: Vec<File<'s, 't>>,
    /// The [shown time](shown_time) of the latest line.
    previous_time: u64,
    is_finished: bool,
}

/// The state of one file's part in the report.
struct File<'s, 't> {
    context: &'s Context<'t>,
    filter: Option<LineFilter>,
    /// The gap just read. It waits for the event after it, whose line it changes.
    gap: Option<Lost>,
    /// What its reader had loaded at its latest record.
    loaded_bytes: u64,
    wakeups: Option<Box<Wakeups<'t>>>,
    time_check: Option<Box<TimeCheck>>,
    outcome: Outcome,
}

impl<'s, 't> Sequence<'s, 't> {
    pub fn new(contexts: &'s [Context<'t>], inputs: Vec<Input<'t>>) -> Self {
        let split = |(context, Input { wanted, filter, tracker, symbolizer, .. })| {
            let filter = Some(filter).filter(|it: &LineFilter| !it.passes_all());
            (Reader::new(context, wanted, tracker, symbolizer), File::new(context, filter))
        };
        let (readers, files): (Vec<_>, _) = contexts.iter().zip(inputs).map(split).unzip();
        Self { merged: Merged::new(readers), files, previous_time: 0, is_finished: false }
    }

    /// Adds the next lines to an empty batch; filters may leave it empty. Returns `false` if the
    /// records had already ended.
    pub fn fill(&mut self, batch: &mut Batch<'s, 't>) -> bool {
        if self.is_finished {
            return false;
        }
        batch.printer.previous_time = self.previous_time;
        // A line of a running kernel must not wait for the next.
        let is_live = self.files.iter().any(|file| file.context.is_live);
        let (mut loaded, most) = (0, if is_live { 1 } else { BATCH_STEPS });
        while batch.steps.len() < most && loaded + (batch.text.len() as u64) < BATCH_BYTES {
            let Some((index, record)) = self.merged.next() else {
                self.is_finished = true;
                break;
            };
            let (file, reader) = (&mut self.files[index], &mut self.merged.inputs_mut()[index]);
            let loaded_bytes = reader.records.loaded_bytes();
            loaded += loaded_bytes - std::mem::replace(&mut file.loaded_bytes, loaded_bytes);
            match record {
                Ok(Record::Event(event)) => file.add_event(event, reader, batch),
                Ok(Record::Lost(gap)) => file.note_gap(gap, self.merged.peek(index), batch),
                Ok(_) => {}
                Err(fault) => file.outcome.fault = Some(fault),
            }
        }
        for step in batch.steps.iter().rev() {
            if let Step::Line(line) = step {
                self.previous_time = shown_time(line.event.time(), line.context);
                break;
            }
        }
        true
    }

    /// One for each file.
    pub fn unpackers(&mut self) -> Vec<Unpacker> {
        self.merged.inputs_mut().iter_mut().map(|reader| reader.records.unpacker()).collect()
    }

    /// How many bytes of the files have been read, and how many there are.
    pub fn progress(&self) -> (u64, u64) {
        let each = self.merged.inputs().iter().map(|reader| reader.records.progress());
        each.fold((0, 0), |sum, (done, total)| (sum.0 + done, sum.1 + total))
    }

    /// What follows the last line.
    pub fn summary(&self) -> String {
        self.files.iter().flat_map(|file| &file.wakeups).map(|it| it.summary()).collect()
    }

    pub fn into_outcomes(self) -> impl Iterator<Item = Outcome> {
        let warnings: Vec<_> = self.merged.inputs().iter().map(Reader::symbol_warnings).collect();
        let files = self.files.into_iter().zip(warnings);
        files.map(|(File { context, wakeups, outcome, .. }, about_symbols)| Outcome {
            about_symbols,
            about_wakeups: wakeups.and_then(|it| it.warning(context.trace)),
            fault: outcome.fault.or_else(|| context.trace.check().err()),
            ..outcome
        })
    }
}

impl<'s, 't> File<'s, 't> {
    fn new(context: &'s Context<'t>, filter: Option<LineFilter>) -> Self {
        Self {
            context,
            filter,
            gap: None,
            loaded_bytes: 0,
            wakeups: context.options.wakeups.then(|| Box::new(Wakeups::new(context.trace))),
            time_check: context.options.time_check.map(|warn| Box::new(TimeCheck::new(warn))),
            outcome: Outcome::default(),
        }
    }

    /// `next` is what follows the gap in this file.
    #[cold]
    fn note_gap(
        &mut self,
        gap: Lost,
        next: Option<&tep_file::Result<Record>>,
        batch: &mut Batch<'s, 't>,
    ) {
        self.wakeups.iter_mut().for_each(|wakeups| wakeups.note_gap());
        if gap.from_statistics {
            return self.outcome.unlisted_gaps.push(gap);
        }
        let ends_it = |event: &Event<'_>| {
            (event.buffer(), event.cpu(), event.time()) == (gap.buffer, gap.cpu, gap.time)
        };
        match next {
            Some(Ok(Record::Event(event))) if ends_it(event) && !self.context.is_perf => {
                self.gap = Some(gap);
            }
            _ => self.add_gap(&gap, batch),
        }
    }

    #[cold]
    fn add_gap(&self, gap: &Lost, batch: &mut Batch<'s, 't>) {
        let start = batch.text.len();
        put_gap(gap, self.context, &mut batch.text);
        batch.steps.push(Step::Text(start..batch.text.len()));
    }

    /// `event` is the latest that `reader` gave.
    #[inline]
    fn add_event(
        &mut self,
        event: Event<'t>,
        reader: &mut Reader<'s, 't>,
        batch: &mut Batch<'s, 't>,
    ) {
        let context = self.context;
        let follows_gap = self.gap.is_some();
        if follows_gap {
            self.gap.take().inspect(|gap| self.add_gap(gap, batch));
        }
        if self.filter.as_mut().is_some_and(|filter| !filter.passes(&event, context)) {
            return reader.leave_out(&event);
        }
        self.outcome.has_events = true;

        // Printing a `sched_switch` can name its own task, but only for later lines.
        let pid = event.pid().unwrap_or(-1);
        let task = context.task_names.get(pid);
        let plan = context.plan(&event);
        let mut body = Body::Independent;
        if let Some(call) = reader.call() {
            body = Body::Printed(batch.text.len()..batch.text.len() + call.len());
            batch.text.extend_from_slice(call.as_bytes());
        } else if plan.is_ordered {
            let start = batch.text.len();
            plan.print(&event, context, &mut batch.text);
            body = Body::Printed(start..batch.text.len());
        } else if let Style::Graph(graph) = &plan.style {
            let ending = |next: &Event<'t>| graph.ends(&event, next, context.machine.order);
            body =
                reader.records.take_next_in_buffer(event.buffer(), ending).map_or(body, Body::Leaf);
        }
        if let Some(descriptors) = reader.descriptors() {
            let start = batch.text.len();
            put_descriptors(descriptors, &mut batch.text);
            body.append(start..batch.text.len());
        }
        if let Some(wakeups) = &mut self.wakeups {
            let start = batch.text.len();
            if wakeups.see(&event, context, &mut batch.text).is_some() {
                body.append(start..batch.text.len());
            }
        }
        if let Some(check) = &mut self.time_check {
            check.see(&event, context);
        }
        batch.steps.push(Step::Line(Line { event, context, plan, task, pid, follows_gap, body }));
    }
}
