//! The events that show the names of tasks.

use super::{COMM_SIZE, Comm};
use crate::{EventType, Field, Value};

/// The fields in which an event has a task and its name.
#[derive(Clone, Copy)]
pub(super) struct Pair<'t> {
    pid: &'t Field,
    comm: &'t Field,
}

impl Pair<'_> {
    #[inline]
    pub(super) fn read(self, record: &[u8]) -> Option<(i32, Comm)> {
        let name = match self.comm.size() {
            Some(COMM_SIZE) => record.get(self.comm.offset()..)?.get(..COMM_SIZE)?,
            _ => text(self.comm, record)?,
        };
        Some((self.pid.number.read(record)? as i32, Comm::shown(name)))
    }
}

pub(super) fn text<'r>(field: &Field, record: &'r [u8]) -> Option<&'r [u8]> {
    match field.read(record)? {
        Value::Text(text) => Some(text),
        _ => None,
    }
}

/// What an event says about names.
#[derive(Clone, Copy)]
pub(super) enum Role<'t> {
    Shows(Pair<'t>),
    Switch {
        prev: Pair<'t>,
        next: Pair<'t>,
    },
    Fork(Pair<'t>),
    Rename {
        old: Pair<'t>,
        new: Pair<'t>,
    },
    /// The name becomes the last part of the path.
    Exec {
        pid: &'t Field,
        path: &'t Field,
    },
}

impl<'t> Role<'t> {
    #[cold]
    pub(super) fn of(kind: &'t EventType) -> Option<Self> {
        let field =
            |name| kind.fields().iter().chain(kind.common_fields()).find(|it| it.name() == name);
        let pair = |pid, comm| Some(Pair { pid: field(pid)?, comm: field(comm)? });
        Some(match (kind.system(), kind.name()) {
            ("sched", "sched_switch") => Self::Switch {
                prev: pair("prev_pid", "prev_comm")?,
                next: pair("next_pid", "next_comm")?,
            },
            (
                "sched",
                "sched_waking" | "sched_wakeup" | "sched_process_exit" | "sched_prepare_exec",
            ) => Self::Shows(pair("pid", "comm")?),
            ("sched", "sched_process_fork") => Self::Fork(pair("child_pid", "child_comm")?),
            ("sched", "sched_wakeup_new") | ("task", "task_newtask") => {
                Self::Fork(pair("pid", "comm")?)
            }
            ("task", "task_rename") => {
                // Some kernels leave out the pid, and mean the running task.
                let pid = if field("pid").is_some() { "pid" } else { "common_pid" };
                Self::Rename { old: pair(pid, "oldcomm")?, new: pair(pid, "newcomm")? }
            }
            ("sched", "sched_process_exec") => {
                Self::Exec { pid: field("pid")?, path: field("filename")? }
            }
            _ => return None,
        })
    }
}
