//! Stacks with their weights, from a function graph, perf's call chains or `kernel_stack`.

use std::collections::BTreeMap;

use foldhash::HashMap;
use tep_file::{Event, EventType, Location, LostKind, Predicate, Record, Trace, Value};

use crate::for_each_record;
use crate::spans::{Kind, Options, Spans};
use crate::stat::LeftOut;
use crate::symbols::Symbolizer;

/// What a stack's width stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    /// Time on the CPU; for a counter that is no clock, what that counts.
    Time,
    /// Calls, or samples.
    Count,
    /// The time from leaving a CPU until running again.
    OffCpu,
}

/// The task's name and then the functions, the outermost first. An empty name is unknown.
pub type Frames = Vec<Vec<u8>>;

/// The stacks of one trace.
#[derive(Debug, Default)]
pub struct Stacks {
    /// Each stack's weight.
    pub weights: BTreeMap<Frames, u64>,
    /// What the weights count, such as `ns`.
    pub unit: &'static str,
    /// The calls and sleeps that are in none of them.
    pub left_out: LeftOut,
    /// The error that the records ended with.
    pub fault: Option<tep_file::Error>,
}

/// Why a trace gives no stacks.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No chosen record has a stack that suits the weight.
    #[error("{0}")]
    NoStacks(&'static str),
    /// Their stacks would not add up to anything.
    #[error("several events have stacks; choose one with -e: {}", .0.join(", "))]
    SeveralEvents(Vec<String>),
    /// The progress callback asked to stop.
    #[error("interrupted")]
    Interrupted,
}

const NO_STACKS: &str = "no chosen record has a stack; record with `trace-cmd record -p \
    function_graph`, `trace-cmd record -T -e EVENT` or `perf record -g`";
const NO_SLEEPS: &str = "no chosen record shows where a task left its CPU; record with `trace-cmd \
    record -T -e sched_switch`, `perf record -a -g -e sched:sched_switch` or `perf record --off-cpu`";
const NO_TIME: &str = "the stacks of a tracepoint have no time on the CPU; weigh them by count";

/// Collects the stacks of the `chosen` records: those of the function graph if there are any.
/// Without a `weight`, that is time where the stacks have one, and otherwise the count.
pub fn stacks(
    trace: &Trace,
    chosen: &Predicate,
    weight: Option<Weight>,
    symbolizer: Option<&mut Symbolizer>,
    mut progress: impl FnMut((u64, u64)) -> Result<(), Error> + Send,
) -> Result<Stacks, Error> {
    let is_graph = |record: Record| matches!(record, Record::Event(it) if it.event_type().name().starts_with("funcgraph_"));
    if !trace.info().is_perf() && trace.records_where(chosen.clone()).flatten().any(is_graph) {
        return of_graph(trace, chosen, weight.unwrap_or(Weight::Time), progress);
    }
    let all = chosen.widened().with_names_at_the_time().with_tasks_and_mappings();
    let (by_event, last_events, asleep, left_out, gap_end) = Default::default();
    let mut samples =
        Samples { chosen, weight, symbolizer, by_event, last_events, asleep, left_out, gap_end };
    let records = trace.records_where(all.with_gaps_at_their_start());
    let fault = for_each_record(records, &mut progress, |record| {
        samples.feed(record);
        Ok(())
    })?;
    samples.finish(time_unit(trace), fault)
}

fn time_unit(trace: &Trace) -> &'static str {
    if trace.info().nanoseconds { "ns" } else { "ticks" }
}

fn of_graph(
    trace: &Trace,
    chosen: &Predicate,
    weight: Weight,
    progress: impl FnMut((u64, u64)) -> Result<(), Error> + Send,
) -> Result<Stacks, Error> {
    let kinds = Kind::Functions.into();
    let options =
        Options { kinds, chosen: chosen.clone(), with_stacks: true, ..Options::default() };
    let (mut spans, mut left_out, mut sums) =
        (Spans::new(trace, options), LeftOut::default(), HashMap::default());
    let fault = spans.for_each(trace, None, progress, |span, _| {
        let part = match weight {
            Weight::Time => span.self_running(),
            Weight::Count => 1,
            Weight::OffCpu => span.self_off_cpu,
        };
        if left_out.admits(span) && part > 0 {
            add(sums.entry((span.comm, span.stack)).or_default(), part);
        }
        Ok(())
    })?;
    let mut weights = BTreeMap::new();
    for ((comm, stack), sum) in sums {
        let names = spans.stack(stack).into_iter().map(|name| spans.name(name));
        let frames = [comm.get().unwrap_or_default()].into_iter().chain(names).map(Vec::from);
        add(weights.entry(frames.collect()).or_default(), sum);
    }
    if weights.is_empty() && fault.is_none() {
        return Err(Error::NoStacks(match weight {
            Weight::OffCpu => "no chosen call of the function graph left its CPU and returned",
            _ => "no chosen call of the function graph is complete",
        }));
    }
    let unit = if weight == Weight::Count { "calls" } else { time_unit(trace) };
    Ok(Stacks { weights, unit, left_out, fault })
}

fn add(sum: &mut u64, part: u64) {
    *sum = sum.saturating_add(part);
}

/// The stacks that were recorded with events.
struct Samples<'a, 't> {
    chosen: &'a Predicate,
    weight: Option<Weight>,
    symbolizer: Option<&'a mut Symbolizer>,
    /// By the index of the event's type.
    by_event: BTreeMap<usize, (&'t EventType, BTreeMap<Frames, u64>)>,
    /// For each buffer and CPU, its latest event if that was chosen. A `kernel_stack` belongs to it.
    last_events: HashMap<(usize, Option<u32>), Event<'t>>,
    /// Each task that has left its CPU, with the event that it did so in.
    asleep: HashMap<i32, (&'t EventType, u64, Frames)>,
    left_out: LeftOut,
    gap_end: u64,
}

impl<'t> Samples<'_, 't> {
    fn feed(&mut self, record: &mut Record<'t>) {
        let is_chosen = self.chosen.accepts(record);
        if let Some(symbolizer) =
            self.symbolizer.as_mut().filter(|_| is_chosen || !matches!(record, Record::Event(_)))
        {
            symbolizer.feed_and_locate(record);
        }
        let event = match record {
            Record::Event(event) => event,
            Record::Lost(gap) => {
                self.left_out.cut += self.asleep.drain().count() as u64;
                self.last_events.remove(&(gap.buffer, gap.cpu));
                let end = if gap.kind == LostKind::Dropped { u64::MAX } else { gap.time };
                self.gap_end = self.gap_end.max(end);
                return;
            }
            _ => return,
        };
        let next = task_of_switch(event, "next_pid");
        if let Some((kind, since, frames)) = next.and_then(|pid| self.asleep.remove(&pid)) {
            self.add(kind, frames, event.time().saturating_sub(since));
        }
        let place = (event.buffer(), event.cpu());
        if let Some(sample) = event.sample().filter(|_| is_chosen) {
            self.add_stack(event, sample.frames().iter().map(frame_name).collect());
        } else if event.event_type().name() == "kernel_stack" {
            let owner =
                self.last_events.remove(&place).or_else(|| is_chosen.then(|| event.clone()));
            if let Some((owner, Ok(Value::Array(callers)))) =
                owner.map(|it| (it, event.field("caller")))
            {
                // A return address may lie just past its function's end.
                let name = |address: u64| match event.schema().symbol(address.wrapping_sub(1)) {
                    Some(symbol) => symbol.name.as_bytes().into(),
                    None => Vec::new(),
                };
                self.add_stack(
                    &owner,
                    callers.iter().filter_map(Value::as_bits).map(name).collect(),
                );
            }
        } else if is_chosen {
            self.last_events.insert(place, event.clone());
        } else {
            self.last_events.remove(&place);
        }
    }

    /// `frames` has the innermost first.
    fn add_stack(&mut self, event: &Event<'t>, mut frames: Frames) {
        frames.push(event.comm().unwrap_or_default().into());
        frames.reverse();
        let (kind, period) =
            (event.event_type(), event.sample().and_then(|it| it.period).unwrap_or(1));
        match (self.weight, task_of_switch(event, "prev_pid")) {
            (Some(Weight::OffCpu), Some(1..)) if event.time() < self.gap_end => {
                self.left_out.cut += 1
            }
            (Some(Weight::OffCpu), Some(pid @ 1..)) => {
                let earlier = self.asleep.insert(pid, (kind, event.time(), frames));
                self.left_out.unfinished += u64::from(earlier.is_some());
            }
            (Some(Weight::OffCpu), _) if kind.name() != OFF_CPU_EVENT => {}
            (Some(Weight::Count), _) => self.add(kind, frames, 1),
            _ => self.add(kind, frames, if kind.id().is_some() { 1 } else { period }),
        }
    }

    fn add(&mut self, kind: &'t EventType, frames: Frames, part: u64) {
        let (_, weights) = self.by_event.entry(kind.index()).or_insert((kind, BTreeMap::new()));
        add(weights.entry(frames).or_default(), part);
    }

    fn finish(
        mut self,
        time: &'static str,
        fault: Option<tep_file::Error>,
    ) -> Result<Stacks, Error> {
        if self.by_event.len() > 1 {
            return Err(Error::SeveralEvents(
                self.by_event.values().map(|it| it.0.to_string()).collect(),
            ));
        }
        let Some((_, (kind, weights))) = self.by_event.pop_first() else {
            let why = if self.weight == Some(Weight::OffCpu) { NO_SLEEPS } else { NO_STACKS };
            return if fault.is_some() {
                Ok(Stacks { fault, ..Stacks::default() })
            } else {
                Err(Error::NoStacks(why))
            };
        };
        let is_clock =
            ["cpu-clock", "task-clock", OFF_CPU_EVENT].iter().any(|it| kind.name().starts_with(it));
        let unit = match (self.weight, kind.id()) {
            (Some(Weight::Time), Some(_)) => return Err(Error::NoStacks(NO_TIME)),
            (Some(Weight::OffCpu), _) => time,
            (Some(Weight::Count), _) | (None, Some(_)) => "samples",
            _ if is_clock => "ns",
            _ => "events",
        };
        self.left_out.unfinished += self.asleep.len() as u64;
        Ok(Stacks { weights, unit, left_out: self.left_out, fault })
    }
}

/// The event of `perf record --off-cpu`, whose period is the time asleep.
const OFF_CPU_EVENT: &str = "offcpu-time";

fn task_of_switch(event: &Event, field: &str) -> Option<i32> {
    let is_switch = event.event_type().name() == "sched_switch";
    is_switch.then(|| Some(event.field(field).ok()?.as_bits()? as i32))?
}

/// The function, or else the binary's file name in brackets, as perf shows it; empty if neither
/// is known.
pub fn frame_name(location: &Location) -> Vec<u8> {
    let file = location.binary().and_then(|path| path.rsplit(|byte| *byte == b'/').next());
    match (location.function(), file) {
        (Some(function), _) => function.into(),
        (None, Some(name @ [b'[', ..])) => name.into(),
        (None, Some(name)) => [b"[", name, b"]"].concat(),
        (None, None) => Vec::new(),
    }
}
