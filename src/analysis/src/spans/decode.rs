//! Recognises the events that start and end spans, and reads them.

use tep_file::{Event, EventType, Field, Schema, Trace, TypeMap};

use super::{Kind, Kinds};

/// What an event says.
pub(super) enum Step<'e> {
    Switch(Switch<'e>),
    Wake(Wake<'e>),
    Migrate { pid: i32, from: u32 },
    Call { is_raw: bool, number: i64 },
    Return { is_raw: bool, number: i64, result: i64 },
    IrqEntry(Irq<'e>),
    IrqExit(Irq<'e>),
    Issue(Request<'e>),
    Complete(Request<'e>, Option<i32>),
    FunctionEntry(Function),
    FunctionExit(Function),
    Marker(&'e [u8]),
}

#[derive(Clone, Copy)]
pub(super) struct Switch<'e> {
    pub prev: Task<'e>,
    pub next: Task<'e>,
    /// `prev_state`, and its field.
    pub state: (u64, &'e Field),
}

/// A task that an event is about. Its name is read only if it is needed.
#[derive(Clone, Copy)]
pub(super) struct Task<'e> {
    pub pid: i32,
    comm: &'e Field,
}

impl Task<'_> {
    #[inline]
    pub fn comm<'e>(self, event: &'e Event) -> &'e [u8] {
        text(event, self.comm).unwrap_or_default()
    }
}

pub(super) struct Wake<'e> {
    pub stage: Stage,
    pub task: Task<'e>,
    pub target_cpu: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// `sched_waking`, which the waker records.
    Waking,
    /// `sched_wakeup`, once the task is in a run queue.
    Queued,
    /// `sched_wakeup_new`
    New,
}

#[derive(Clone, Copy)]
pub(super) struct Irq<'e> {
    pub source: IrqSource,
    pub number: u32,
    /// The handler's name, or the field with a soft interrupt's vector.
    pub name: Option<&'e Field>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum IrqSource {
    Handler,
    /// One of x86's own, such as the local timer, which have no handler and an event each.
    Vector,
    Soft,
}

pub(super) struct Request<'e> {
    pub device: u32,
    pub sector: u64,
    pub sectors: u32,
    pub flags: &'e [u8],
}

/// A function that the function graph shows, or that a work queue runs.
#[derive(Clone, Copy)]
pub(super) struct Function {
    pub kind: Kind,
    /// Older kernels do not give it at the end of a work item.
    pub address: Option<u64>,
    /// What its start and end share: its address and depth, or the work item's address and 0.
    pub tag: (u64, i32),
}

/// Where one kind of event keeps what it says.
enum Role<'t> {
    Switch { prev: [&'t Field; 2], next: [&'t Field; 2], state: &'t Field },
    Wake { stage: Stage, task: [&'t Field; 2], target_cpu: Option<&'t Field> },
    Migrate { pid: &'t Field, from: &'t Field },
    Call { is_raw: bool, number: &'t Field, result: Option<&'t Field> },
    Irq { is_entry: bool, source: IrqSource, number: &'t Field, name: Option<&'t Field> },
    Request { is_issue: bool, fields: [&'t Field; 4], error: Option<&'t Field> },
    Function { is_entry: bool, address: &'t Field, depth: &'t Field },
    Work { is_entry: bool, item: &'t Field, function: Option<&'t Field> },
    Marker(&'t Field),
}

pub(super) struct Reader<'t> {
    /// The kind of span that it feeds. Scheduling events count as [`Kind::Wakeups`].
    pub kind: Kind,
    role: Role<'t>,
    pid: &'t Field,
    /// The buffer that it is taken from, once it has occurred. Another would give each span twice.
    pub buffer: Option<usize>,
}

enum Slot<'t> {
    Irrelevant,
    /// Its format is parsed when it first occurs: a trace describes hundreds of calls that do not.
    NotSeen(Kind),
    Seen(Box<Reader<'t>>),
}

pub(super) struct Decoder<'t>(TypeMap<Slot<'t>>);

impl<'t> Decoder<'t> {
    /// Scheduling events are always read, since they tell when a thread ends.
    pub fn new(trace: &'t Trace, kinds: Kinds) -> Self {
        let is_wanted = |kind: &Kind| *kind == Kind::Wakeups || kinds.has(*kind);
        let slot = |it| kind_fed_by(it).filter(is_wanted).map_or(Slot::Irrelevant, Slot::NotSeen);
        Self(TypeMap::new(trace.schema(), slot))
    }

    /// The types that it may read.
    pub fn types(&self, schema: &Schema) -> TypeMap<bool> {
        TypeMap::new(schema, |kind| !matches!(self.0[kind], Slot::Irrelevant))
    }

    #[inline]
    pub fn reader(&mut self, event_type: &'t EventType) -> Option<&mut Reader<'t>> {
        let slot = &mut self.0[event_type];
        if let Slot::NotSeen(kind) = *slot {
            *slot = Reader::new(kind, event_type).map_or(Slot::Irrelevant, Slot::Seen);
        }
        match slot {
            Slot::Seen(reader) => Some(reader),
            _ => None,
        }
    }
}

fn kind_fed_by(event_type: &EventType) -> Option<Kind> {
    Some(match (event_type.system(), event_type.name()) {
        ("sched", "sched_switch" | "sched_migrate_task") => Kind::Wakeups,
        ("sched", "sched_waking" | "sched_wakeup" | "sched_wakeup_new") => Kind::Wakeups,
        ("raw_syscalls" | "syscalls", _) => Kind::Syscalls,
        ("irq", "irq_handler_entry" | "irq_handler_exit" | "softirq_entry" | "softirq_exit") => {
            Kind::Irqs
        }
        ("irq_vectors", name) if name.ends_with("_entry") || name.ends_with("_exit") => Kind::Irqs,
        ("block", "block_rq_issue" | "block_rq_complete") => Kind::Block,
        ("ftrace", "funcgraph_entry" | "fgraph_retaddr_entry" | "funcgraph_exit") => {
            Kind::Functions
        }
        ("ftrace", "print") => Kind::Markers,
        ("workqueue", "workqueue_execute_start" | "workqueue_execute_end") => Kind::Work,
        _ => return None,
    })
}

impl<'t> Reader<'t> {
    /// `None` if the event lacks the usual fields.
    #[cold]
    fn new(kind: Kind, event_type: &'t EventType) -> Option<Box<Self>> {
        let (system, name) = (event_type.system(), event_type.name());
        let field = |name: &str| event_type.fields().iter().find(|field| field.name() == name);
        let is_entry = name.ends_with("_entry");
        let wake = |stage| {
            let task = [field("pid")?, field("comm")?];
            Some(Role::Wake { stage, task, target_cpu: field("target_cpu") })
        };
        let irq = |source, number, name| {
            Some(Role::Irq { is_entry, source, number: field(number)?, name })
        };
        let role = match (kind, name) {
            (_, "sched_switch") => Role::Switch {
                prev: [field("prev_pid")?, field("prev_comm")?],
                next: [field("next_pid")?, field("next_comm")?],
                state: field("prev_state")?,
            },
            (_, "sched_waking") => wake(Stage::Waking)?,
            (_, "sched_wakeup") => wake(Stage::Queued)?,
            (_, "sched_wakeup_new") => wake(Stage::New)?,
            (Kind::Wakeups | Kind::Cpu, _) => {
                Role::Migrate { pid: field("pid")?, from: field("orig_cpu")? }
            }
            (Kind::Syscalls, _) => Role::Call {
                is_raw: system == "raw_syscalls",
                number: event_type.fields().first()?,
                result: if name.starts_with("sys_exit") { Some(field("ret")?) } else { None },
            },
            (Kind::Irqs, _) if system == "irq_vectors" => irq(IrqSource::Vector, "vector", None)?,
            (_, "softirq_entry" | "softirq_exit") => irq(IrqSource::Soft, "vec", field("vec"))?,
            (Kind::Irqs, _) => irq(IrqSource::Handler, "irq", field("name"))?,
            (Kind::Block, _) => Role::Request {
                is_issue: name == "block_rq_issue",
                fields: [field("dev")?, field("sector")?, field("nr_sector")?, field("rwbs")?],
                error: field("error").or_else(|| field("errors")),
            },
            (Kind::Functions, _) => {
                Role::Function { is_entry, address: field("func")?, depth: field("depth")? }
            }
            (Kind::Work, _) => Role::Work {
                is_entry: name.ends_with("_start"),
                item: field("work")?,
                function: field("function"),
            },
            (Kind::Markers, _) => Role::Marker(field("buf")?),
        };
        Some(Box::new(Self { kind, role, pid: event_type.field("common_pid").ok()?, buffer: None }))
    }

    /// The running thread and what the event says; `None` if the record is too short. In a pid
    /// namespace perf numbers threads differently from the tracepoints, whose numbers count here.
    #[inline]
    pub fn read<'e>(&self, event: &'e Event) -> Option<(i32, Step<'e>)>
    where
        't: 'e,
    {
        let bits = |field: &Field| event.bits(field);
        let task = |[pid, comm]: [&'t Field; 2]| Some(Task { pid: bits(pid)? as i32, comm });
        let step = match self.role {
            Role::Switch { prev, next, state } => {
                let state = (bits(state)?, state);
                Step::Switch(Switch { prev: task(prev)?, next: task(next)?, state })
            }
            Role::Wake { stage, task: fields, target_cpu } => {
                let target_cpu = target_cpu.and_then(bits).map(|cpu| cpu as u32);
                Step::Wake(Wake { stage, task: task(fields)?, target_cpu })
            }
            Role::Migrate { pid, from } => {
                Step::Migrate { pid: bits(pid)? as i32, from: bits(from)? as u32 }
            }
            Role::Call { is_raw, number, result } => {
                let number = bits(number)? as i64;
                match result {
                    None => Step::Call { is_raw, number },
                    Some(result) => Step::Return { is_raw, number, result: bits(result)? as i64 },
                }
            }
            Role::Irq { is_entry, source, number, name } => {
                let irq = Irq { source, number: bits(number)? as u32, name };
                if is_entry { Step::IrqEntry(irq) } else { Step::IrqExit(irq) }
            }
            Role::Request { is_issue, fields: [device, sector, sectors, flags], error } => {
                let request = Request {
                    device: bits(device)? as u32,
                    // A request without a place is issued at sector 0, and completes at sector -1.
                    sector: Some(bits(sector)?).filter(|it| !is_all_ones(*it, sector)).unwrap_or(0),
                    sectors: bits(sectors)? as u32,
                    flags: text(event, flags)?,
                };
                match is_issue {
                    true => Step::Issue(request),
                    false => Step::Complete(request, error.and_then(bits).map(|it| it as i32)),
                }
            }
            Role::Function { is_entry, address, depth } => {
                let tag = (bits(address)?, bits(depth)? as i32);
                let function = Function { kind: Kind::Functions, address: Some(tag.0), tag };
                if is_entry { Step::FunctionEntry(function) } else { Step::FunctionExit(function) }
            }
            Role::Work { is_entry, item, function } => {
                let (address, tag) = (function.and_then(bits), (bits(item)?, 0));
                let function = Function { kind: Kind::Work, address, tag };
                if is_entry { Step::FunctionEntry(function) } else { Step::FunctionExit(function) }
            }
            Role::Marker(field) => Step::Marker(text(event, field)?),
        };
        Some((bits(self.pid)? as i32, step))
    }
}

fn is_all_ones(value: u64, field: &Field) -> bool {
    value == u64::MAX || field.size() == Some(4) && value == u32::MAX.into()
}

#[inline]
pub(super) fn text<'e>(event: &'e Event, field: &Field) -> Option<&'e [u8]> {
    event.value(field).ok()?.as_bytes()
}
