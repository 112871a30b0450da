//! The `sched_switch` events from which Perfetto draws each CPU's lane and each thread's state.
//!
//! Perfetto needs each switch to start from the task that the one before it led to. So where a gap or
//! a choice of records hides a switch, one to or from idle is made up.

use std::ops::RangeInclusive;

use foldhash::HashMap;
use tep_file::{Event, Field, Lost, Predicate};

use super::bundles::{Bundles, Place};

const SCHED_SWITCH: u32 = 4;
/// Perfetto has no state for "unknown", which is that of a task when a gap begins.
const SLEEPING: u64 = 1;
const RUNNABLE: u64 = 0;
/// The bits of `prev_state` since Linux 4.14, which the file says that it has. Before that, `x` was
/// dead and `D|N` idle.
const STATES: [(&str, u64); 11] = [
    ("R", 0),
    ("R+", 0x100),
    ("N", 0x80),
    ("I", 0x80),
    ("D", 2),
    ("T", 4),
    ("t", 8),
    ("X", 0x10),
    ("x", 0x10),
    ("Z", 0x20),
    ("P", 0x40),
];

#[derive(Clone, Default)]
pub(super) struct Task {
    pub pid: i32,
    pub comm: Vec<u8>,
    pub prio: u64,
}

const IDLE: &Task = &Task { pid: 0, comm: Vec::new(), prio: 120 };

#[derive(Default)]
struct Lane {
    /// When the present turn began, if the trace shows that.
    since: Option<u64>,
    /// Whose it is, unless a gap has come since the last switch.
    running: Option<i32>,
    /// The task that the file last switched to; `None` before its first switch.
    drawn: Option<Task>,
}

pub(super) struct Lanes {
    window: RangeInclusive<u64>,
    lanes: HashMap<u32, Lane>,
    states: HashMap<u64, u64>,
    /// How many chosen switches follow one that is not in the trace.
    pub hidden: u64,
}

impl Lanes {
    pub fn new(window: RangeInclusive<u64>) -> Self {
        Self { window, lanes: HashMap::default(), states: HashMap::default(), hidden: 0 }
    }

    /// Perfetto's number for the state in which a switch leaves its task.
    pub fn state(&mut self, event: &Event, field: &Field) -> Option<u64> {
        let value = event.bits(field)?;
        Some(*self.states.entry(value).or_insert_with(|| {
            let letters = event.names(field);
            let known = STATES.iter().find(|(letter, _)| letters.iter().any(|it| it == letter));
            known.map_or(if letters.is_empty() { value & 3 } else { SLEEPING }, |it| it.1)
        }))
    }

    /// Takes in a switch, whether or not it `is_chosen` by `chosen`.
    pub fn switch(
        &mut self,
        (event, cpu): (&Event, u32),
        [prev, next]: [Task; 2],
        state: u64,
        (chosen, is_chosen): (&Predicate, bool),
        out: &mut Bundles,
    ) {
        let (time, (first, last)) = (event.time(), self.window.clone().into_inner());
        let lane = self.lanes.entry(cpu).or_default();
        let mut since = lane.since.replace(time);
        // A filter in the kernel has hidden a switch, so nothing shows where one turn ends and the
        // other begins. Neither is drawn.
        if lane.running.replace(next.pid).is_some_and(|pid| pid != prev.pid) {
            lane.end(cpu, since.unwrap_or(time).min(last).max(first), SLEEPING, out);
            since = Some(time);
            self.hidden += u64::from(is_chosen);
        }
        let covers_window = since
            .is_some_and(|since| since <= last && last < time && since < first)
            && chosen.accepts_content(event)
            && chosen.accepts_cpu(Some(cpu))
            && chosen.accepts_task(prev.pid, None, Some(&prev.comm));
        let is_drawn = lane.drawn.as_ref().map_or(0, |task| task.pid) == prev.pid;
        if let Some(since) = since.filter(|_| (is_chosen || covers_window) && !is_drawn) {
            lane.put(cpu, since.max(first).min(time), RUNNABLE, prev.clone(), out);
        }
        if is_chosen {
            lane.drawn = Some(prev);
            lane.put(cpu, time, state, next, out);
        } else {
            lane.end(cpu, time.min(last), if time > last { RUNNABLE } else { state }, out);
        }
    }

    /// Ends the turns that a gap of the switches' buffer cuts. Gaps come at their start.
    pub fn cut(&mut self, gap: &Lost, out: &mut Bundles) {
        for (cpu, lane) in
            self.lanes.iter_mut().filter(|(cpu, _)| gap.cpu.is_none_or(|it| it == **cpu))
        {
            let start = gap.since.max(lane.since.unwrap_or(0));
            lane.end(*cpu, start.min(*self.window.end()), SLEEPING, out);
            (lane.since, lane.running) = (Some(gap.time), None);
        }
    }
}

impl Lane {
    /// Switches from the drawn task to `next`.
    fn put(&mut self, cpu: u32, time: u64, state: u64, next: Task, out: &mut Bundles) {
        let prev = self.drawn.as_ref().unwrap_or(IDLE);
        out.add(Place { time, cpu, pid: prev.pid }, SCHED_SWITCH, |out| {
            out.text(1, &prev.comm)
                .number(2, prev.pid as u64)
                .number(3, prev.prio)
                .number(4, state);
            out.text(5, &next.comm).number(6, next.pid as u64).number(7, next.prio)
        });
        self.drawn = Some(next);
    }

    fn end(&mut self, cpu: u32, time: u64, state: u64, out: &mut Bundles) {
        if self.drawn.as_ref().is_some_and(|task| task.pid != 0) {
            self.put(
                cpu,
                time,
                state,
                Task { comm: format!("swapper/{cpu}").into(), ..IDLE.clone() },
                out,
            );
        }
    }
}
