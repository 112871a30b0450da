//! Recognises the events that tell of descriptors, and reads them.

use tep_file::{Arch, Event, EventType, Field, FieldKind, Schema, TypeMap, Value};

use super::calls::Call;
use super::tasks::TaskIds;

/// What an event says. A call is `None` if it has nothing to do with descriptors.
pub(super) enum Step<'e> {
    Enter {
        call: Option<Call>,
        is_raw: bool,
        args: [u64; 6],
        path: Option<&'e [u8]>,
    },
    Exit {
        call: Option<Call>,
        is_raw: bool,
        result: i64,
    },
    /// A probe saw the path of the call in progress. If `opens`, that call is an open.
    Path {
        path: &'e [u8],
        directory: Option<i32>,
        opens: bool,
    },
    /// A probe saw an open return.
    Opened(i64),
    NewTask {
        child: i32,
        flags: Option<u64>,
    },
    Exec {
        old_pid: Option<i32>,
    },
    TaskExit,
}

/// Where one kind of event keeps what it says.
enum Role<'t> {
    RawEnter { id: &'t Field, args: &'t Field },
    RawExit { id: &'t Field, result: &'t Field },
    Enter { call: Call, args: Vec<&'t Field>, path: Option<&'t Field> },
    Exit { call: Call, result: &'t Field },
    Path { path: &'t Field, directory: Option<&'t Field>, opens: bool },
    Opened(&'t Field),
    NewTask { child: &'t Field, flags: Option<&'t Field> },
    Exec { old_pid: Option<&'t Field> },
    TaskExit,
}

pub(super) struct Decoder<'t> {
    /// The role of each relevant type, and its field `common_pid`.
    roles: TypeMap<Option<(Role<'t>, Option<&'t Field>)>>,
    by_number: Vec<Option<Call>>,
}

impl<'t> Decoder<'t> {
    pub fn new(schema: &'t Schema, arch: Option<Arch>) -> Self {
        let calls = Call::by_name();
        let roles = TypeMap::new(schema, |kind| {
            let is_readable = arch.is_some() || kind.system() != "raw_syscalls";
            Some((is_readable.then(|| role(kind, &calls))??, kind.field("common_pid").ok()))
        });
        Self { roles, by_number: arch.map(Call::by_number).unwrap_or_default() }
    }

    #[inline]
    pub fn is_relevant(&self, kind: &EventType) -> bool {
        self.roles[kind].is_some()
    }

    /// Whether events of this type can carry descriptors.
    pub fn is_call(&self, kind: &EventType) -> bool {
        use Role::{Enter, Exit, Opened, RawEnter, RawExit};
        matches!(
            self.roles[kind],
            Some((RawEnter { .. } | RawExit { .. } | Enter { .. } | Exit { .. } | Opened(_), _))
        )
    }

    /// Whether events of this type have the path that a file is opened by.
    pub fn has_paths(&self, kind: &EventType) -> bool {
        match &self.roles[kind] {
            Some((Role::Enter { call, path, .. }, _)) => path.is_some() && call.opens(),
            role => matches!(role, Some((Role::Path { .. }, _))),
        }
    }

    /// The task, and its process if perf recorded that. In a pid namespace perf numbers tasks
    /// differently from the tracepoints, whose numbers count here.
    pub fn task(&self, event: &Event) -> Option<TaskIds> {
        let pid = self.roles[event.event_type()].as_ref()?.1?;
        let task = event.bits(pid)? as i32;
        let sample = event.sample().filter(|sample| sample.tid == Some(task));
        Some((task, sample.and_then(|sample| sample.pid)))
    }

    pub fn step<'e>(&self, event: &'e Event) -> Option<Step<'e>> {
        let number = |field: &Field| event.bits(field);
        let text = |field: &Field| event.value(field).ok()?.as_bytes();
        let numbered = |id| Some(self.by_number.get(number(id)? as usize).copied().flatten());
        let mut args = [0; 6];
        Some(match self.roles[event.event_type()].as_ref()?.0 {
            Role::RawEnter { id, args: field } => {
                let Value::Array(values) = event.value(field).ok()? else { return None };
                for (arg, value) in args.iter_mut().zip(values.iter()) {
                    *arg = value.as_bits()?;
                }
                Step::Enter { call: numbered(id)?, is_raw: true, args, path: None }
            }
            Role::RawExit { id, result } => {
                Step::Exit { call: numbered(id)?, is_raw: true, result: number(result)? as i64 }
            }
            Role::Enter { call, args: ref fields, path } => {
                for (arg, field) in args.iter_mut().zip(fields) {
                    *arg = number(field)?;
                }
                Step::Enter { call: Some(call), is_raw: false, args, path: path.and_then(text) }
            }
            Role::Exit { call, result } => {
                Step::Exit { call: Some(call), is_raw: false, result: number(result)? as i64 }
            }
            Role::Path { path, directory, opens } => {
                let directory = directory.and_then(number).map(|fd| fd as i32);
                Step::Path { path: text(path).unwrap_or_default(), directory, opens }
            }
            Role::Opened(fd) => Step::Opened((number(fd)? as i32).into()),
            Role::NewTask { child, flags } => {
                Step::NewTask { child: number(child)? as i32, flags: flags.and_then(number) }
            }
            Role::Exec { old_pid } => {
                Step::Exec { old_pid: old_pid.and_then(number).map(|pid| pid as i32) }
            }
            Role::TaskExit => Step::TaskExit,
        })
    }
}

fn role<'t>(kind: &'t EventType, calls: &foldhash::HashMap<&str, Call>) -> Option<Role<'t>> {
    let field = |name: &str| kind.fields().iter().find(|field| field.name() == name);
    let is_text = |field: &&Field| field.kind() == FieldKind::Text;
    let path = || ["path", "filename", "pathname"].into_iter().filter_map(field).find(is_text);
    Some(match (kind.system(), kind.name()) {
        ("raw_syscalls", "sys_enter") => Role::RawEnter { id: field("id")?, args: field("args")? },
        ("raw_syscalls", "sys_exit") => Role::RawExit { id: field("id")?, result: field("ret")? },
        ("syscalls", name) => match name.strip_prefix("sys_enter_") {
            Some(name) => Role::Enter {
                call: *calls.get(name)?,
                // The number comes first, and copies of strings and buffers last.
                args: kind.fields().iter().skip(1).filter(|arg| arg.size().is_some()).collect(),
                path: field("__filename_val").or_else(|| field("__pathname_val")),
            },
            None => Role::Exit {
                call: *calls.get(name.strip_prefix("sys_exit_")?)?,
                result: field("ret")?,
            },
        },
        ("task", "task_newtask") => {
            Role::NewTask { child: field("pid")?, flags: field("clone_flags") }
        }
        ("sched", "sched_process_fork") => {
            Role::NewTask { child: field("child_pid")?, flags: None }
        }
        ("sched", "sched_process_exec") => Role::Exec { old_pid: field("old_pid") },
        ("sched", "sched_process_exit") => Role::TaskExit,
        (_, "opened") => Role::Opened(field("fd")?),
        (_, name) if name.starts_with("vfs_getname") => {
            Role::Path { path: path()?, directory: None, opens: false }
        }
        (_, name) if name == "open" || name.contains("do_sys_open") => {
            Role::Path { path: path()?, directory: field("dfd"), opens: true }
        }
        _ => return None,
    })
}
