//! Follows each thread's state, and makes the spans of wake-ups and of turns on a CPU.

use foldhash::HashMap;

use super::decode::{Stage, Switch, Task, Wake};
use super::ledger::{At, Ledger};
use super::{Comm, Detail, Kind, Name, Span, State, States, Status};

#[derive(Default)]
struct Thread {
    /// `None` until a record shows it.
    state: Option<State>,
    since: u64,
    /// The time in each state before `since`.
    totals: States,
    /// The wake-up that it waits in, and the event that started it.
    wakeup: Option<(Span, Stage)>,
    /// Its latest name, which saves a lookup for each span.
    named: (Comm, Name),
    process: Option<i32>,
}

impl Thread {
    #[inline]
    fn enter(&mut self, state: State, time: u64) {
        if let Some(before) = self.state.replace(state) {
            self.totals.add(before, time.saturating_sub(self.since));
        }
        self.since = time;
    }

    /// Takes in a record that shows it on a CPU. If no switch has put it there, the time since it left
    /// goes to no state, so that the spans around that time have none.
    #[inline]
    fn is_seen_running(&mut self, time: u64) {
        if self.state != Some(State::Running) {
            (self.state, self.since) = (Some(State::Running), time);
        }
    }

    #[inline]
    fn open(&mut self, kind: Kind, task: Task, detail: Detail, at: At, out: &mut Ledger) -> Span {
        let text = task.comm(at.event);
        if self.named.0.get() != Some(text) {
            self.named = (Comm::new(text), out.names.of(text));
        }
        let (comm, name) = self.named;
        Span { comm, process: self.process, ..out.open_for(task.pid, kind, name, detail, at) }
    }
}

#[derive(Default)]
struct Cpu {
    /// `None` while it is idle, and before its first switch.
    turn: Option<Span>,
    last_switch: u64,
}

#[derive(Default)]
pub(super) struct Scheduling {
    /// Whether the trace is known to have `sched_switch`.
    pub has_switches: bool,
    /// Whether spans get their states, given `sched_switch`.
    with_states: bool,
    has_wakings: bool,
    threads: HashMap<i32, Thread>,
    cpus: HashMap<u32, Cpu>,
    /// What each value of `prev_state` means, and its letters.
    meanings: HashMap<u64, (State, Name)>,
}

impl Scheduling {
    pub fn new(has_switches: bool, with_states: bool) -> Self {
        Self { has_switches, with_states, ..Self::default() }
    }

    #[inline]
    fn gives_states(&self) -> bool {
        self.with_states && self.has_switches
    }

    /// The state in which a switch leaves its task, and the letters for that.
    #[inline]
    pub fn meaning(&mut self, switch: &Switch, at: At, out: &mut Ledger) -> (State, Name) {
        let (value, field) = switch.state;
        *self.meanings.entry(value).or_insert_with(|| {
            let letters = at.event.names(field).join("|");
            (State::after_switch(at.event, field), out.names.of(letters.as_bytes()))
        })
    }

    /// Returns whether the thread that leaves has ended.
    pub fn switch(&mut self, switch: &Switch, at: At, out: &mut Ledger) -> bool {
        self.has_switches = true;
        let (Switch { prev, next, .. }, with_states) = (*switch, self.gives_states());
        let (state, letters) = self.meaning(switch, at, out);
        let cpu = at.event.cpu().filter(|_| out.wanted.has(Kind::Cpu));
        let mut cpu = cpu.map(|number| self.cpus.entry(number).or_default());

        let thread = self.threads.entry(at.thread_of(prev.pid)).or_default();
        // It was on the CPU when it was woken, though no record had shown that.
        thread.wakeup = None;
        thread.process = at.process();
        thread.is_seen_running(at.time);
        thread.enter(state, at.time);
        if let Some(cpu) = &mut cpu {
            let detail = Detail::Cpu { end_state: Some(letters) };
            match cpu.turn.take() {
                Some(mut turn) if turn.pid == prev.pid => {
                    out.close(&mut turn, at);
                    let states = with_states.then(|| States::only(State::Running, turn.duration()));
                    out.give(Span { states, detail, process: thread.process, ..turn });
                }
                other => {
                    // A filter can hide the switch between two tasks.
                    let earliest = if other.is_some() { at.time } else { cpu.last_switch };
                    other.into_iter().for_each(|it| out.abandon(it, at.time, Status::Unfinished));
                    if prev.pid != 0 {
                        let turn = thread.open(Kind::Cpu, prev, detail, at, out);
                        out.give_without_start(turn, key(&turn), earliest);
                    }
                }
            }
        }
        if state == State::Dead {
            self.threads.remove(&prev.pid);
        }

        let thread = self.threads.entry(at.thread_of(next.pid)).or_default();
        thread.enter(State::Running, at.time);
        if let Some((mut wakeup, stage)) = thread.wakeup.take() {
            // Its `sched_waking` came before the recording began.
            if stage == Stage::Queued && self.has_wakings {
                (wakeup.status, wakeup.has_start) = (Status::Unfinished, false);
            }
            out.close(&mut wakeup, at);
            let states = with_states.then(|| States::only(State::Runnable, wakeup.duration()));
            out.give(Span { states, cpu: at.event.cpu(), ..wakeup });
        }
        if let Some(cpu) = cpu {
            cpu.last_switch = at.time;
            if next.pid != 0 {
                let detail = Detail::Cpu { end_state: None };
                cpu.turn = Some(thread.open(Kind::Cpu, next, detail, at, out));
            }
        }
        state == State::Dead
    }

    pub fn wake(&mut self, wake: &Wake, at: At, out: &mut Ledger) {
        let Wake { stage, task, target_cpu } = *wake;
        self.has_wakings |= stage == Stage::Waking;
        if task.pid == at.pid || task.pid == 0 {
            return;
        }
        let thread = self.threads.entry(task.pid).or_default();
        if stage != Stage::New && matches!(thread.state, Some(State::Running | State::Runnable)) {
            return;
        }
        // A task that was still on its CPU at `sched_waking` has no span, but is runnable from here.
        let starts_span = stage != Stage::Queued || !self.has_wakings;
        if !starts_span && thread.state.is_none() {
            return;
        }
        thread.enter(State::Runnable, at.time);
        if starts_span && out.wanted.has(Kind::Wakeups) {
            let flags = at.event.flags();
            let detail = Detail::Wakeup {
                waker: at.pid,
                waker_comm: out.comm(at),
                waker_cpu: at.event.cpu(),
                in_interrupt: flags.is_some_and(|it| it.in_hard_irq() || it.in_soft_irq()),
            };
            let wakeup = thread.open(Kind::Wakeups, task, detail, at, out);
            thread.wakeup = Some((Span { cpu: target_cpu, ..wakeup }, stage));
        }
    }

    /// The running thread's time in each state so far, if spans get states.
    #[inline]
    pub fn totals(&mut self, kind: Kind, at: At) -> Option<States> {
        if !(self.gives_states() || self.has_switches && kind == Kind::Functions) {
            return None;
        }
        let thread = self.threads.entry(at.thread()).or_default();
        // A thread calls a few more functions after its `sched_switch`, so for those a state stands.
        if kind != Kind::Functions {
            thread.is_seen_running(at.time);
        }
        thread.enter(thread.state.unwrap_or(State::Running), at.time);
        Some(thread.totals)
    }

    /// Closes a span of the running thread, whose `states` are the [totals](Self::totals) at its start.
    #[inline]
    pub fn close(&mut self, span: &mut Span, at: At, out: &Ledger) {
        out.close(span, at);
        let at_start = span.states.filter(|_| !out.gaps.touch(Kind::Wakeups, span.start));
        let states = at_start.and_then(|it| self.totals(span.kind, at)?.since(it, span.duration()));
        // Only a function that is called after its thread's `sched_switch` seems never to run.
        let is_after_switch = |it: States| span.kind == Kind::Functions && it.running == 0;
        span.states = states.map(|it| {
            if is_after_switch(it) { States::only(State::Running, span.duration()) } else { it }
        });
    }

    /// Ends all wake-ups, and forgets what each thread is doing.
    pub fn abandon_wakeups(&mut self, time: u64, status: Status, out: &mut Ledger) {
        let threads = std::mem::take(&mut self.threads).into_values();
        threads.flat_map(|it| it.wakeup).for_each(|(span, _)| out.abandon(span, time, status));
    }

    /// Ends the turn on one CPU, or those on all.
    pub fn abandon_turns(&mut self, cpu: Option<u32>, time: u64, status: Status, out: &mut Ledger) {
        let cpus = match cpu {
            Some(cpu) => self.cpus.remove(&cpu).into_iter().collect(),
            None => Vec::from_iter(std::mem::take(&mut self.cpus).into_values()),
        };
        for turn in cpus.into_iter().flat_map(|cpu| cpu.turn) {
            out.expect_end(Kind::Cpu, key(&turn), status);
            out.abandon(turn, time, status);
        }
    }
}

fn key(turn: &Span) -> u64 {
    u64::from(turn.cpu.unwrap_or(0)) << 32 | u64::from(turn.pid as u32)
}
