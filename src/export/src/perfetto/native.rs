//! The events that Perfetto has messages of its own for, and draws.

use tep_file::{Event, EventType, Field, Record, Trace, Value};

use super::wire::Message;

/// What the timeline does with a kind of event.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Switch,
    NewTask,
    Rename,
    /// It is written, and that is all.
    Plain,
    Marker,
}

/// Perfetto's payload for a kind of event.
pub(super) struct Native<'t> {
    pub role: Role,
    pub payload: u32,
    /// With the payload's number for each.
    pub fields: Vec<(u32, &'t Field)>,
    /// Perfetto has no buffers, so only the first to have the event is drawn.
    pub buffer: Option<usize>,
}

const WAKING: u32 = 20;

impl<'t> Native<'t> {
    /// `None` for an event that is only listed. `stands_for_waking` is asked about `sched_wakeup`.
    pub fn of(kind: &'t EventType, stands_for_waking: impl FnOnce() -> bool) -> Option<Self> {
        let (role, payload, names) = match (kind.system(), kind.name()) {
            ("sched", "sched_switch") => (
                Role::Switch,
                0,
                "prev_comm prev_pid prev_prio prev_state next_comm next_pid next_prio",
            ),
            ("sched", "sched_waking") => (Role::Plain, WAKING, "comm pid prio - target_cpu"),
            ("sched", "sched_wakeup") if stands_for_waking() => {
                (Role::Plain, WAKING, "comm pid prio - target_cpu")
            }
            ("sched", "sched_process_free") => (Role::Plain, 240, "comm pid prio"),
            ("task", "task_newtask") => (Role::NewTask, 235, "pid comm clone_flags oom_score_adj"),
            ("task", "task_rename") => (Role::Rename, 236, "pid oldcomm newcomm oom_score_adj"),
            ("power", "cpu_frequency") => (Role::Plain, 11, "state cpu_id"),
            ("power", "cpu_idle") => (Role::Plain, 13, "state cpu_id"),
            ("ftrace", "print") => (Role::Marker, 0, "buf"),
            _ => return None,
        };
        let named = (1..).zip(names.split(' ')).filter(|(_, name)| *name != "-");
        let fields = named.map(|(number, name)| Some((number, kind.field(name).ok()?)));
        Some(Self { role, payload, fields: fields.collect::<Option<_>>()?, buffer: None })
    }

    pub fn number(&self, event: &Event, index: usize) -> Option<u64> {
        event.bits(self.fields[index].1)
    }

    pub fn text<'e>(&self, event: &'e Event, index: usize) -> Option<&'e [u8]> {
        event.value(self.fields[index].1).ok()?.as_bytes()
    }

    /// Whether Perfetto can take it: no field is missing, and it is about no CPU that it would refuse.
    pub fn is_sound(&self, event: &Event) -> bool {
        self.fields.iter().all(|(_, field)| match event.value(field) {
            Ok(value) if field.name() == "cpu_id" => {
                value.as_u64() <= Some(super::bundles::HIGHEST_CPU.into())
            }
            value => value.is_ok(),
        })
    }

    pub fn put<'m>(&self, event: &Event, out: &'m mut Message) -> &'m mut Message {
        self.fields.iter().fold(out, |out, (number, field)| match event.value(field) {
            Ok(Value::Text(text)) => out.text(*number, text),
            value => out.number(*number, value.ok().and_then(Value::as_bits).unwrap_or(0)),
        })
    }
}

/// Perfetto draws wake-ups from `sched_waking` alone. Each comes before its `sched_wakeup`, so a few
/// records show whether the trace has it.
pub(super) fn lacks_wakings(trace: &Trace) -> bool {
    let wakes = trace.select().event("sched:sched_waking").event("sched:sched_wakeup").records();
    let is_waking =
        |record| matches!(record, Record::Event(it) if it.event_type().name() == "sched_waking");
    !wakes.is_ok_and(|wakes| wakes.flatten().take(1000).any(is_waking))
}
