//! A second pass, which finds out where the time of a few known spans went.

use std::collections::BTreeSet;

use foldhash::HashMap;
use tep_file::{Event, Record, Trace};

use super::decode::{Step, Switch};
use super::ledger::At;
use super::{
    Attribute, Comm, Detail, Kind, Kinds, Options, Span, Spans, State, States, Status, Value,
};
use crate::Analysis;

/// A task or a name, with how often and how long it had a part.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Share {
    /// Traced text; empty if it is not known.
    pub name: Vec<u8>,
    /// The thread, if it is a task.
    pub pid: Option<i32>,
    /// How many times.
    pub count: u64,
    /// For how long in all.
    pub time: u64,
}

/// Who or what had a part in some time.
#[derive(Clone, Debug, Default)]
pub struct Shares(HashMap<(Vec<u8>, Option<i32>), (u64, u64)>);

impl Shares {
    fn add(&mut self, (name, pid): (&[u8], Option<i32>), time: u64) {
        let share = self.0.entry((name.into(), pid)).or_default();
        *share = (share.0 + 1, share.1.saturating_add(time));
    }

    /// The longest first.
    pub fn sorted(&self) -> Vec<Share> {
        let shares = self.0.clone().into_iter();
        let mut all: Vec<_> =
            shares.map(|((name, pid), (count, time))| Share { name, pid, count, time }).collect();
        all.sort_by(|a, b| (b.time, &a.name, a.pid).cmp(&(a.time, &b.name, b.pid)));
        all
    }
}

/// A span, and what [`explain`] has found out about it.
#[derive(Clone, Debug)]
pub struct Explanation {
    /// The number of its trace.
    pub trace: usize,
    /// The span. Its [`Name`](super::Name)s belong to the pass that found it.
    pub span: Span,
    /// Its name.
    pub name: Vec<u8>,
    /// How many complete spans of that name came before it.
    pub ordinal: u64,
    /// Its attributes.
    pub attributes: Vec<(Attribute, Value<'static>)>,
    /// The median duration of its name.
    pub median: u64,
    /// The duration and the states of the span of its name that is nearest to the median.
    pub typical: Option<(u64, States)>,
    /// The CPUs on which its thread ran or waited.
    pub cpus: BTreeSet<u32>,
    /// Who ran on its CPU while its thread was runnable.
    pub behind: Shares,
    /// Who or which interrupt ended its thread's sleeps.
    pub sleep_ended_by: Shares,
    /// The same for the uninterruptible ones.
    pub uninterruptible_ended_by: Shares,
    /// For a wake-up, the interrupt that did the waking.
    pub waking_interrupt: Option<Vec<u8>>,
    /// The spans of its kind directly inside it.
    pub children: Shares,
    /// The system calls inside it.
    pub calls: Shares,
    /// The interrupts that its thread, or the CPU that it waited for, had to take.
    pub interrupts: Shares,
}

impl Explanation {
    pub(crate) fn of(span: &Span, spans: &Spans, trace: usize, ordinal: u64) -> Self {
        let attribute = |it: Attribute| (it, it.value(span, spans).into_owned());
        let [behind, sleep_ended_by, uninterruptible_ended_by, children, calls, interrupts] =
            Default::default();
        Self {
            trace,
            span: *span,
            name: spans.name(span.name).into(),
            ordinal,
            attributes: Attribute::of(span.kind).map(attribute).collect(),
            median: 0,
            typical: None,
            cpus: span.cpu.into_iter().collect(),
            behind,
            sleep_ended_by,
            uninterruptible_ended_by,
            waking_interrupt: None,
            children,
            calls,
            interrupts,
        }
    }

    /// Whether the span is a stretch of one thread's life.
    pub fn is_of_one_thread(&self) -> bool {
        self.span.kind.is_of_one_thread()
            && !matches!(self.span.detail, Detail::Marker { id: Some(_), .. })
    }

    fn see_span(&mut self, other: &Span, spans: &Spans) {
        let own = self.span;
        let is_inside = other.has_start && own.start <= other.start && other.end <= own.end;
        let is_there = match own.kind {
            Kind::Wakeups | Kind::Irqs => other.kind == Kind::Irqs && other.cpu == own.cpu,
            _ => {
                other.pid == own.pid
                    && (own.pid != 0 || other.cpu == own.cpu)
                    && self.is_of_one_thread()
            }
        };
        if !is_inside || !is_there || matches!(other.detail, Detail::Marker { id: Some(_), .. }) {
            return;
        }
        let name = (spans.name(other.name), None);
        match other.kind {
            kind if kind == own.kind && other.depth != own.depth + 1 => {}
            kind if kind == own.kind => self.children.add(name, other.duration()),
            Kind::Syscalls => self.calls.add(name, other.duration()),
            Kind::Irqs => self.interrupts.add(name, other.self_time),
            _ => {}
        }
    }
}

type Task = (i32, Comm);

/// The thread of an explanation, while the span lasts.
struct Watched<'a> {
    explanation: &'a mut Explanation,
    state: State,
    since: u64,
    /// The turns since it last became runnable or was moved. Only the end shows on which CPU it waited.
    turns: HashMap<(u32, Task), u64>,
}

impl Watched<'_> {
    fn enter(&mut self, state: State, time: u64) {
        (self.state, self.since) = (state, time);
        self.turns.clear();
    }

    fn see_turn(&mut self, cpu: u32, task: Task, start: u64, end: u64) {
        *self.turns.entry((cpu, task)).or_default() += end.saturating_sub(start.max(self.since));
    }

    fn end_wait(&mut self, on: u32) {
        self.explanation.cpus.insert(on);
        for ((_, (pid, comm)), time) in
            self.turns.drain().filter(|((cpu, _), time)| *cpu == on && *time > 0)
        {
            let name = if pid == 0 { b"<idle>" } else { comm.get().unwrap_or_default() };
            self.explanation.behind.add((name, Some(pid).filter(|pid| *pid > 0)), time);
        }
    }
}

struct Explainer<'a, 't> {
    spans: Spans<'t>,
    /// Those whose spans have not begun, the latest first.
    ahead: Vec<&'a mut Explanation>,
    watched: Vec<Watched<'a>>,
    /// The task on each CPU, and since when.
    running: HashMap<u32, (Task, u64)>,
}

/// Fills in `explanations`, whose spans were found in `trace` with `options`.
pub fn explain(trace: &Trace, options: Options, mut explanations: Vec<&mut Explanation>) {
    let Some(kind) = explanations.first().map(|it| it.span.kind) else { return };
    let mut typical: HashMap<_, _> =
        explanations.iter().map(|it| (it.name.clone(), (it.median, it.typical))).collect();
    let kinds = Kinds::from_iter([kind, Kind::Syscalls, Kind::Irqs]);
    explanations.sort_by_key(|it| std::cmp::Reverse(it.span.start));
    let mut explainer = Explainer {
        spans: Spans::new(trace, Options { kinds, ..options }),
        ahead: explanations.iter_mut().map(|it| &mut **it).collect(),
        watched: Vec::new(),
        running: HashMap::default(),
    };
    for record in trace.records_where(explainer.spans.records_needed()).flatten() {
        explainer.feed(&record);
        for span in
            explainer.spans.ended().filter(|it| it.kind == kind && it.status == Status::Complete)
        {
            let Some(((median, nearest), states)) =
                typical.get_mut(explainer.spans.name(span.name)).zip(span.states)
            else {
                continue;
            };
            if nearest.is_none_or(|(known, _)| {
                span.duration().abs_diff(*median) < known.abs_diff(*median)
            }) {
                *nearest = Some((span.duration(), states));
            }
        }
    }
    explanations.into_iter().for_each(|it| it.typical = typical[&it.name].1);
}

impl<'t> Explainer<'_, 't> {
    fn feed(&mut self, record: &Record<'t>) {
        if let Record::Event(event) = record {
            let time = event.time();
            self.watched.retain(|it| time <= it.explanation.span.end);
            let begun = self.ahead.partition_point(|it| time < it.span.start);
            self.watched.extend(self.ahead.drain(begun..).map(|explanation| {
                let Span { kind, start, .. } = explanation.span;
                let state = if kind == Kind::Wakeups { State::Runnable } else { State::Running };
                Watched { explanation, state, since: start, turns: HashMap::default() }
            }));
            self.follow(event);
        }
        self.spans.feed(record);
        for span in &self.spans.ledger.ended {
            self.watched.iter_mut().for_each(|it| it.explanation.see_span(span, &self.spans));
        }
    }

    fn follow(&mut self, event: &Event<'t>) {
        let Some(((_, at, step), cpu)) = self.spans.read(event).zip(event.cpu()) else { return };
        let is = |pid| {
            move |it: &&mut Watched| {
                it.explanation.span.pid == pid && it.explanation.is_of_one_thread()
            }
        };
        match step {
            Step::Switch(switch) => self.switch(&switch, cpu, at),
            Step::Migrate { pid, from } => {
                let (task, start) =
                    self.running.get(&from).copied().unwrap_or(((-1, Comm::default()), 0));
                for watched in
                    self.watched.iter_mut().filter(is(pid)).filter(|it| it.state == State::Runnable)
                {
                    watched.see_turn(from, task, start, at.time);
                    watched.end_wait(from);
                    watched.since = at.time;
                }
            }
            Step::Wake(wake) => {
                let innermost = self.spans.irqs.frames.of(cpu as i32).last();
                let interrupt = innermost.map(|frame| self.spans.name(frame.span.name));
                let flags = event.flags().filter(|it| it.in_hard_irq() || it.in_soft_irq());
                let interrupt = interrupt.or(flags.map(|_| &b"an interrupt"[..]));
                let waker = interrupt
                    .map_or((event.comm().unwrap_or_default(), Some(at.pid)), |it| (it, None));
                for watched in self.watched.iter_mut().filter(is(wake.task.pid)) {
                    let (explanation, slept) =
                        (&mut *watched.explanation, at.time.saturating_sub(watched.since));
                    match watched.state {
                        State::Sleeping => explanation.sleep_ended_by.add(waker, slept),
                        State::Uninterruptible => {
                            explanation.uninterruptible_ended_by.add(waker, slept)
                        }
                        State::Runnable if at.time == explanation.span.start => {
                            explanation.waking_interrupt = interrupt.map(Vec::from);
                            continue;
                        }
                        _ => continue,
                    }
                    watched.enter(State::Runnable, at.time);
                }
            }
            _ => {}
        }
    }

    fn switch(&mut self, switch: &Switch, cpu: u32, at: At) {
        let [prev, next] =
            [switch.prev, switch.next].map(|it| (it.pid, Comm::new(it.comm(at.event))));
        let start = self.running.insert(cpu, (next, at.time)).map_or(0, |(_, start)| start);
        let (state, _) = self.spans.scheduling.meaning(switch, at, &mut self.spans.ledger);
        for watched in self.watched.iter_mut().filter(|it| it.explanation.is_of_one_thread()) {
            let Span { pid, cpu: own_cpu, .. } = watched.explanation.span;
            // Each CPU has an idle thread of its own, and all have pid 0.
            if pid == 0 && own_cpu != Some(cpu) {
                continue;
            }
            if watched.state == State::Runnable {
                watched.see_turn(cpu, prev, start, at.time);
            }
            if pid == next.0 {
                watched.end_wait(cpu);
                watched.enter(State::Running, at.time);
            } else if pid == prev.0 {
                watched.enter(state, at.time);
            }
        }
    }
}
