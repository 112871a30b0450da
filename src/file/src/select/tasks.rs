//! Choosing records by task.

use foldhash::HashSet;

use crate::{Event, EventType, Field, Record, Trace, TypeMap, Value};

#[derive(Clone, Debug)]
pub(super) struct Tasks {
    /// The threads and processes whose own records are wanted.
    running: HashSet<i32>,
    /// The threads whose wakings, and the switches to which, are wanted too.
    scheduled: HashSet<i32>,
    /// The field in which an event has the thread that it wakes or switches to.
    targets: TypeMap<Option<Box<Field>>>,
}

impl Tasks {
    pub fn new(trace: &Trace, pids: &[i32], tasks: &[i32]) -> Self {
        let mut scheduled: HashSet<_> = tasks.iter().copied().collect();
        if !tasks.is_empty() && trace.info().is_perf() {
            scheduled.extend(threads_of(trace, &scheduled));
        }
        let running = pids.iter().chain(tasks).copied().collect();
        let targets = TypeMap::new(trace.schema(), |kind| target(kind).cloned().map(Box::new));
        Self { running, scheduled, targets }
    }

    pub fn include(&self, thread: i32, process: Option<i32>) -> bool {
        self.running.contains(&thread)
            || self.scheduled.contains(&thread)
            || process.is_some_and(|process| self.running.contains(&process))
    }

    pub fn have(&self, event: &Event<'_>) -> bool {
        let process = event.sample().and_then(|sample| sample.pid);
        let is_scheduled = |field: &Field| {
            let pid = field.read(event.bytes()).and_then(Value::as_bits);
            pid.is_some_and(|pid| self.scheduled.contains(&(pid as i32)))
        };
        [event.pid(), process].iter().flatten().any(|pid| self.running.contains(pid))
            || self.targets.get(event.kind).and_then(Option::as_deref).is_some_and(is_scheduled)
    }
}

fn target(kind: &EventType) -> Option<&Field> {
    let name = match (kind.system(), kind.name()) {
        ("sched", "sched_switch") => "next_pid",
        ("sched", "sched_waking" | "sched_wakeup" | "sched_wakeup_new") => "pid",
        _ => return None,
    };
    kind.field(name).ok()
}

/// The threads of `processes` in perf.data. This takes a pass of its own, because a thread is woken
/// before any of its samples tells whose it is. Damage is left for the later pass to report.
fn threads_of(trace: &Trace, processes: &HashSet<i32>) -> HashSet<i32> {
    let records = trace.select().with_tasks_and_mappings().records().into_iter().flatten();
    let ids = records.filter_map(|record| match record.ok()? {
        Record::Event(event) => event.sample().and_then(|sample| sample.pid.zip(sample.tid)),
        Record::Task(change) => Some((change.pid, change.tid)),
        _ => None,
    });
    ids.filter(|(process, _)| processes.contains(process)).map(|(_, thread)| thread).collect()
}
