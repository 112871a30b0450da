//! Why a choice keeps no event.

use std::collections::{BTreeMap, BTreeSet};

use super::Selection;
use super::predicate::{Criterion, Predicate};
use crate::{Event, EventType, Record, Suggestions, Trace, TypeMap};

/// A message lists this many things at most.
const MOST_LISTED: usize = 8;
/// Enough tasks and names to find the nearest among, in a few megabytes.
const MOST_TASKS: usize = 1 << 16;
/// The kernel cuts a task's name to this many bytes.
const LONGEST_COMM: usize = 15;

/// What a trace has, and what each criterion keeps of that on its own.
pub(super) struct Survey<'t> {
    trace: &'t Trace,
    kept: [u64; Criterion::ALL.len()],
    counts: TypeMap<u64>,
    buffers: BTreeSet<usize>,
    cpus: BTreeSet<u32>,
    times: Option<(u64, u64)>,
    /// How many records each thread has, and each name.
    pids: BTreeMap<i32, u64>,
    comms: BTreeMap<Vec<u8>, u64>,
}

impl<'t> Survey<'t> {
    /// `None` if `predicate` keeps an event.
    pub fn of(trace: &'t Trace, predicate: &Predicate) -> Option<Self> {
        let (kept, buffers, cpus, times, pids, comms) = Default::default();
        let counts = TypeMap::new(trace.schema(), |_| 0);
        let mut survey = Self { trace, kept, counts, buffers, cpus, times, pids, comms };
        for record in trace.records_where(predicate.widened()) {
            let Ok(Record::Event(event)) = record else { continue };
            let holds = Criterion::ALL.map(|criterion| predicate.holds(criterion, &event));
            if !holds.contains(&false) {
                return None;
            }
            survey.kept.iter_mut().zip(holds).for_each(|(kept, holds)| *kept += u64::from(holds));
            survey.add(&event, predicate);
        }
        Some(survey)
    }

    fn add(&mut self, event: &Event<'_>, predicate: &Predicate) {
        self.counts[event.kind] += 1;
        self.buffers.insert(event.buffer());
        self.cpus.extend(event.cpu());
        let (time, (first, last)) = (event.time(), self.times.unwrap_or((u64::MAX, 0)));
        self.times = Some((first.min(time), last.max(time)));
        if predicate.uses(Criterion::Task) && self.pids.len() < MOST_TASKS {
            event.pid().inspect(|pid| *self.pids.entry(*pid).or_default() += 1);
        }
        if predicate.uses(Criterion::Comm) && self.comms.len() < MOST_TASKS {
            event.comm().inspect(|name| *self.comms.entry(name.to_vec()).or_default() += 1);
        }
    }

    pub fn reason(&self, selection: &Selection<'_>, predicate: &Predicate) -> String {
        let Some(times) = self.times else { return "the trace has no events".into() };
        let used = Criterion::ALL.into_iter().zip(self.kept).filter(|(it, _)| predicate.uses(*it));
        let reasons: Vec<_> = (used.clone().filter(|(_, kept)| *kept == 0))
            .map(|(criterion, _)| match criterion {
                Criterion::Type => self.of_events(selection, predicate),
                Criterion::Buffer => self.of_buffers(),
                Criterion::Cpu => self.of_cpus(),
                Criterion::Time => self.of_times(times),
                Criterion::Task => self.of_tasks(),
                Criterion::Comm => self.of_comms(&predicate.comms),
                Criterion::Filter => self.of_filters(predicate),
            })
            .collect();
        if !reasons.is_empty() {
            return reasons.join("\n");
        }
        let each = used.map(|(criterion, kept)| format!("{kept} by {}", noun(criterion)));
        let each = each.collect::<Vec<_>>().join(", ");
        format!("no record meets all the conditions; each alone keeps some: {each}")
    }

    fn of_events(&self, selection: &Selection<'_>, predicate: &Predicate) -> String {
        let is_chosen = |kind: &EventType| predicate.types.as_ref().is_some_and(|it| it[kind]);
        let is_excluded = |kind: &EventType| self.counts[kind] > 0 && selection.names(kind);
        match self.trace.schema().catalog.all().iter().any(is_excluded) {
            true => "each event that is chosen and has records is also excluded".into(),
            false => self.of_absent(is_chosen),
        }
    }

    /// For a choice of types none of which has a record.
    fn of_absent(&self, is_chosen: impl Fn(&EventType) -> bool) -> String {
        let types = self.trace.schema().catalog.all();
        let chosen: Vec<_> = types.iter().filter(|kind| is_chosen(kind)).collect();
        let recorded: Vec<_> = types.iter().filter(|kind| self.counts[kind] > 0).collect();
        let has = |types: &[&EventType], system: &str| types.iter().any(|it| it.system() == system);
        for (asked, there) in [("syscalls", "raw_syscalls"), ("raw_syscalls", "syscalls")] {
            if has(&chosen, asked) && !has(&recorded, asked) && has(&recorded, there) {
                return format!(
                    "the trace has records of {there} and not of {asked}; try '{there}:*'"
                );
            }
        }
        let has_chosen_system = |kind: &&&EventType| has(&chosen, kind.system());
        let mut related: Vec<_> = recorded.iter().filter(has_chosen_system).collect();
        if related.is_empty() {
            related.extend(&recorded);
        }
        let there = commonest(related.into_iter().map(|kind| (kind, self.counts[kind])));
        format!("the trace has no records of {}; it has {there}", list(chosen))
    }

    fn of_buffers(&self) -> String {
        let name = |index: &usize| format!("{:?}", self.trace.info().buffers[*index].name);
        format!("the buffers with records are {}", list(self.buffers.iter().map(name)))
    }

    fn of_cpus(&self) -> String {
        let mut runs: Vec<(u32, u32)> = Vec::new();
        for &cpu in &self.cpus {
            match runs.last_mut() {
                Some((_, last)) if *last + 1 == cpu => *last = cpu,
                _ => runs.push((cpu, cpu)),
            }
        }
        let text = |&(first, last): &(u32, u32)| match first == last {
            true => first.to_string(),
            false => format!("{first}-{last}"),
        };
        match runs.is_empty() {
            true => "the samples have no CPU; perf record --sample-cpu adds it".into(),
            false => format!("the CPUs with records are {}", list(runs.iter().map(text))),
        }
    }

    fn of_times(&self, (first, last): (u64, u64)) -> String {
        let is_time = self.trace.info().nanoseconds;
        let text = |time: u64| match is_time {
            true => format!("{}.{:09}", time / 1_000_000_000, time % 1_000_000_000),
            false => time.to_string(),
        };
        let (unit, span) = (if is_time { "s" } else { "ticks" }, text(last - first));
        let (first, last) = (text(first), text(last));
        format!(
            "no record is at those times; they run from {first} to {last} {unit}, or +0 to +{span}"
        )
    }

    fn of_tasks(&self) -> String {
        let busiest = commonest(self.pids.iter().map(|(pid, count)| (pid, *count)));
        format!("no record is of those tasks; the busiest threads are {busiest}")
    }

    fn of_comms(&self, wanted: &[Vec<u8>]) -> String {
        let text = |name: &[u8]| String::from_utf8_lossy(name).into_owned();
        let mut cut = wanted.iter().filter_map(|name| name.get(..LONGEST_COMM));
        if let Some(name) = cut.find(|name| self.comms.contains_key(*name)) {
            return format!(
                "the kernel cuts a task's name to {LONGEST_COMM} bytes: {:?}",
                text(name)
            );
        }
        let names = self.comms.iter().map(|(name, count)| (text(name), *count));
        let nearest = Suggestions::new(&text(&wanted[0]), names.clone().map(|(name, _)| name));
        let wanted = list(wanted.iter().map(|name| format!("{:?}", text(name))));
        match nearest.0.is_empty() {
            true => format!("no task is called {wanted}; the busiest are {}", commonest(names)),
            false => format!("no task is called {wanted}{nearest}"),
        }
    }

    fn of_filters(&self, predicate: &Predicate) -> String {
        let is_covered =
            |kind: &EventType| predicate.filter.as_ref().is_none_or(|it| it.covers(kind));
        let types = self.trace.schema().catalog.all().iter();
        let tested: Vec<_> = types.filter(|it| self.counts[it] > 0 && is_covered(it)).collect();
        match tested.iter().map(|kind| self.counts[kind]).sum::<u64>() {
            0 => self.of_absent(is_covered),
            count => format!("the filters drop every record of {} ({count} in all)", list(tested)),
        }
    }
}

fn noun(criterion: Criterion) -> &'static str {
    match criterion {
        Criterion::Type => "event",
        Criterion::Buffer => "buffer",
        Criterion::Cpu => "CPU",
        Criterion::Time => "time",
        Criterion::Task => "task",
        Criterion::Comm => "task name",
        Criterion::Filter => "filter",
    }
}

fn commonest<T: ToString>(counted: impl Iterator<Item = (T, u64)>) -> String {
    let mut counted: Vec<_> = counted.collect();
    counted.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    list(counted.into_iter().map(|(item, _)| item))
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let first: Vec<_> = items.by_ref().take(MOST_LISTED).map(|item| item.to_string()).collect();
    match items.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}
