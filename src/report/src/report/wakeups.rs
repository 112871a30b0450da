//! `-w`: the time from each task's wake-up until it runs.

use std::collections::HashMap;
use std::fmt;

use tep_file::{Event, Field, Trace};

use super::context::Context;

/// The kernel's priorities of real-time tasks.
const REAL_TIME: std::ops::Range<i64> = 0..100;

/// Pairs the printed `sched_wakeup` and `sched_wakeup_new` events with switches, as trace-cmd does.
pub(super) struct Wakeups<'t> {
    wakers: Vec<Waker<'t>>,
    switch: Option<Switch<'t>>,
    /// When each task that has not run since was last woken.
    woken: HashMap<i64, u64>,
    all: Latencies,
    real_time: Latencies,
    saw_gap: bool,
}

struct Waker<'t> {
    type_index: usize,
    pid: &'t Field,
    /// Old kernels also record a wake-up of a task that was not asleep.
    success: Option<&'t Field>,
}

struct Switch<'t> {
    type_index: usize,
    next_pid: &'t Field,
    next_priority: Option<&'t Field>,
}

impl<'t> Wakeups<'t> {
    pub fn new(trace: &'t Trace) -> Self {
        let waker = |name| {
            let kind = trace.event_type(name).ok()?;
            let (pid, success) = (kind.field("pid").ok()?, kind.field("success").ok());
            Some(Waker { type_index: kind.index(), pid, success })
        };
        let switch = trace.event_type("sched:sched_switch").ok().and_then(|kind| {
            let (next_pid, next_priority) =
                (kind.field("next_pid").ok()?, kind.field("next_prio").ok());
            Some(Switch { type_index: kind.index(), next_pid, next_priority })
        });
        let wakers = ["sched:sched_wakeup", "sched:sched_wakeup_new"].into_iter().filter_map(waker);
        let (woken, all, real_time) = Default::default();
        Self { wakers: wakers.collect(), switch, woken, all, real_time, saw_gap: false }
    }

    pub fn note_gap(&mut self) {
        self.saw_gap = true;
    }

    /// Appends the latency to `out`, if `event` is the switch to a task that was woken.
    pub fn see(
        &mut self,
        event: &Event<'_>,
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        let (type_index, time) = (event.event_type().index(), event.time());
        let number = |field: &Field| event.value(field).ok()?.as_i64();
        if let Some(waker) = self.wakers.iter().find(|waker| waker.type_index == type_index) {
            if waker.success.and_then(number) != Some(0) {
                self.woken.insert(number(waker.pid)?, time);
            }
            return None;
        }
        let switch = self.switch.as_ref().filter(|switch| switch.type_index == type_index)?;
        let latency = time.checked_sub(self.woken.remove(&number(switch.next_pid)?)?)?;
        let rounding = if context.is_perf { 0 } else { 500 };
        let microseconds = time.wrapping_sub(context.origin).saturating_add(rounding) / 1000;
        self.all.add(latency, microseconds);
        if switch.next_priority.and_then(number).is_some_and(|it| REAL_TIME.contains(&it)) {
            self.real_time.add(latency, microseconds);
        }
        out.extend(format!(" Latency: {}", Microseconds(latency)).bytes());
        Some(())
    }

    /// What follows the last record.
    pub fn summary(&self) -> String {
        match (self.all.count, self.real_time.count) {
            (0, _) => String::new(),
            (_, 0) => self.all.to_string(),
            _ => format!("{}RT task timings:\n{}", self.all, self.real_time),
        }
    }

    /// Why the latencies are missing, or cannot be taken as they stand.
    pub fn warning(&self, trace: &Trace) -> Option<&'static str> {
        if self.all.count == 0 {
            Some("-w found no latency: it needs sched_wakeup and sched_switch among the lines")
        } else if !trace.info().nanoseconds {
            Some("the \"usecs\" of -w are thousands of ticks; give the clock's rate with --ts2secs")
        } else {
            self.saw_gap
                .then_some("events were lost, so -w may pair a wake-up with too late a switch")
        }
    }
}

#[derive(Default)]
struct Latencies {
    count: u64,
    total: u128,
    /// Each with the time at which it first ended, in microseconds.
    longest: (u64, u64),
    shortest: (u64, u64),
}

impl Latencies {
    fn add(&mut self, latency: u64, time: u64) {
        if latency > self.longest.0 {
            self.longest = (latency, time);
        }
        if latency < self.shortest.0 || self.count == 0 {
            self.shortest = (latency, time);
        }
        self.count += 1;
        self.total += u128::from(latency);
    }
}

impl fmt::Display for Latencies {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mean = self.total.checked_div(self.count.into()).unwrap_or(0) as u64;
        writeln!(f, "\nAverage wakeup latency: {}", Microseconds(mean))?;
        for (name, (latency, time)) in [("Maximum", self.longest), ("Minimum", self.shortest)] {
            let (latency, seconds, rest) =
                (Microseconds(latency), time / 1_000_000, time % 1_000_000);
            writeln!(f, "{name} Latency: {latency} at timestamp: {seconds}.{rest:06}")?;
        }
        writeln!(f)
    }
}

/// Shows a number of nanoseconds.
struct Microseconds(u64);

impl fmt::Display for Microseconds {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{:03} usecs", self.0 / 1000, self.0 % 1000)
    }
}
