//! Prints each task's worst wake-up latency, and the state that it woke from. The files are merged by
//! time, so the wake-ups may be in one and the switches in another.

use std::collections::HashMap;
use std::error::Error;

use tep_file::{Event, Merged, Record, Trace};

#[derive(Default)]
struct Task {
    name: String,
    /// The state in which it went to sleep, such as `S` or `D`; `None` if it is not seen to sleep.
    asleep_in: Option<String>,
    woken_at: Option<u64>,
    /// The longest latency, and the state before it.
    worst: Option<(u64, String)>,
}

/// By host and pid, since a guest's pids are not its host's.
type Tasks<'t> = HashMap<(&'t str, i64), Task>;

fn main() -> Result<(), Box<dyn Error>> {
    let traces = std::env::args_os().skip(1).map(Trace::open).collect::<Result<Vec<_>, _>>()?;
    if traces.is_empty() {
        return Err("usage: wakeups FILE...".into());
    }
    println!("{:>12}  {:5}  task", "latency, ns", "state");
    worst_wakeups(&traces)?.iter().for_each(|row| println!("{row}"));
    let statistics = traces.iter().flat_map(|trace| trace.info().cpu_statistics());
    if statistics.filter_map(|cpu| cpu.dropped_events).any(|dropped| dropped > 0) {
        eprintln!("a CPU's records end early, so latencies after that may be false");
    }
    Ok(())
}

/// A line for each task, the worst first.
pub fn worst_wakeups(traces: &[Trace]) -> tep_file::Result<Vec<String>> {
    let mut tasks = Tasks::new();
    for (index, record) in Merged::new(traces.iter().map(Trace::records)) {
        let host = traces[index].info().hostname.as_deref().unwrap_or("");
        match record? {
            Record::Event(event) => follow(&event, host, &mut tasks)?,
            // The switch that ended a wait may be among the lost events.
            Record::Lost(_) => {
                tasks.values_mut().for_each(|it| (it.asleep_in, it.woken_at) = (None, None))
            }
            _ => {}
        }
    }
    let mut rows = Vec::new();
    for ((host, pid), Task { name, worst, .. }) in tasks {
        let task = format!("{}-{pid} {}", name.escape_debug(), host.escape_debug());
        rows.extend(worst.map(|(ns, state)| (ns, format!("{ns:>12}  {state:5}  {task}"))));
    }
    rows.sort_by(|a, b| b.cmp(a));
    Ok(rows.into_iter().map(|(_, line)| line).collect())
}

fn follow<'t>(event: &Event, host: &'t str, tasks: &mut Tasks<'t>) -> tep_file::Result<()> {
    let id = |field| event.field(field).map(|pid| (host, pid.as_i64().unwrap_or(-1)));
    match event.event_type().name() {
        // The first of these two counts.
        "sched_waking" | "sched_wakeup" => {
            let task = tasks.entry(id("pid")?).or_default();
            if task.asleep_in.is_some() {
                task.woken_at.get_or_insert(event.time());
            }
        }
        "sched_switch" => {
            let state = event.names(event.event_type().field("prev_state")?).join("|");
            let previous = tasks.entry(id("prev_pid")?).or_default();
            previous.asleep_in = Some(state).filter(|state| !state.starts_with('R'));
            previous.woken_at = None;

            let next = tasks.entry(id("next_pid")?).or_default();
            if let (Some(since), Some(state)) = (next.woken_at.take(), next.asleep_in.take()) {
                next.name = event.field("next_comm")?.to_string();
                next.worst =
                    next.worst.take().max(Some((event.time().saturating_sub(since), state)));
            }
        }
        _ => {}
    }
    Ok(())
}
