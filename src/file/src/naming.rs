//! Gives each event of ring-buffer pages the name that its task had at the time.
//!
//! Scheduling events show names, and a task keeps the latest that was shown. Before the first, the
//! name is still to be learnt: `task_rename` has the old one, and `sched_switch` that of the task that
//! leaves. So the event of a task that has not been named is held back, with all after it, until one
//! of those comes or the look-ahead ends. What is never shown falls to the name that the kernel saved.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::pages::Merge;
use crate::{Event, EventType, Field, Record, Schema, TypeMap, Value};

/// The look-ahead ends at either of these.
const MOST_HELD_RECORDS: usize = 1 << 15;
const MOST_HELD_BYTES: u64 = 4 << 20;
/// With this many tasks, in some 20 MB, names are learnt afresh.
const MOST_TASKS: usize = 1 << 18;
/// The kernel's `TASK_COMM_LEN`, which includes a NUL.
const COMM_SIZE: usize = 16;

/// A task's name, which an event carries in place so that threads share no reference count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Comm {
    /// No record shows it, so it is the one that the kernel saved.
    Saved,
    /// No record shows it, and the saved one is known to be later.
    Unknown,
    /// The name, up to a NUL if it has one.
    Shown([u8; COMM_SIZE]),
}

impl Comm {
    #[inline]
    fn shown(name: &[u8]) -> Self {
        Self::Shown(name.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; COMM_SIZE];
            padded[..name.len()].copy_from_slice(name);
            padded
        }))
    }
}

struct Task {
    /// Its name before anything showed one, for the events that are held back.
    first: Comm,
    now: Comm,
}

/// The fields in which an event has a task and its name.
#[derive(Clone, Copy)]
struct Pair<'t> {
    pid: &'t Field,
    comm: &'t Field,
}

impl Pair<'_> {
    #[inline]
    fn read(self, record: &[u8]) -> Option<(i32, Comm)> {
        let name = match self.comm.size() {
            Some(COMM_SIZE) => record.get(self.comm.offset()..)?.get(..COMM_SIZE)?,
            _ => text(self.comm, record)?,
        };
        Some((self.pid.address(record)? as i32, Comm::shown(name)))
    }
}

fn text<'r>(field: &Field, record: &'r [u8]) -> Option<&'r [u8]> {
    match field.read(record)? {
        Value::Text(text) => Some(text),
        _ => None,
    }
}

/// What an event says about names.
#[derive(Clone, Copy)]
enum Role<'t> {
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
    fn of(kind: &'t EventType) -> Option<Self> {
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

pub(crate) struct Naming<'t> {
    schema: &'t Schema,
    /// Filled as types occur, since damage in a format counts only if a record needs that.
    roles: TypeMap<Option<Option<Box<Role<'t>>>>>,
    tasks: HashMap<i32, Task>,
    /// Whether there has been a record of a kind that shows a change of name. Until then a new task
    /// may run another program unseen, so its parent's name is only put aside, in `inherited`.
    sees_changes: bool,
    sees_renames: bool,
    inherited: HashMap<i32, Comm>,
    held: VecDeque<Held<'t>>,
}

struct Held<'t> {
    record: Record<'t>,
    /// Its task, if that had not been named.
    unnamed: Option<i32>,
    /// What the merge had loaded when it gave the record.
    loaded_bytes: u64,
}

impl<'t> Naming<'t> {
    /// `None` if the schema has no scheduling events.
    pub fn new(schema: &'t Schema) -> Option<Box<Self>> {
        let may_show = |kind: &EventType| matches!(kind.system(), "sched" | "task");
        let roles = TypeMap::new(schema, |kind| (!may_show(kind)).then_some(None));
        let (tasks, sees_changes, sees_renames, inherited, held) = Default::default();
        let shows_names = roles.values().any(Option::is_none);
        shows_names.then(|| {
            Box::new(Self { schema, roles, tasks, sees_changes, sees_renames, inherited, held })
        })
    }

    /// As [`Merge::next`]. It never waits for a name.
    #[inline]
    pub fn next(&mut self, merge: &mut Merge<'t>) -> Option<Record<'t>> {
        if self.held.is_empty() {
            let mut record = merge.next()?;
            let unnamed = self.name(&mut record);
            if unnamed.is_none() {
                return Some(record);
            }
            self.held.push_back(Held { record, unnamed, loaded_bytes: merge.loaded_bytes() });
        }
        self.next_held(merge)
    }

    /// As [`Merge::take_next_in_buffer`].
    pub fn take_next_in_buffer<T>(
        &mut self,
        merge: &mut Merge<'t>,
        buffer: usize,
        take: impl FnOnce(&Event<'t>) -> Option<T>,
    ) -> Option<T> {
        let next = self.held.iter().enumerate().find_map(|(index, held)| match &held.record {
            Record::Event(event) if event.buffer() == buffer => Some((index, event)),
            _ => None,
        });
        let Some((index, event)) = next else { return merge.take_next_in_buffer(buffer, take) };
        take(event).inspect(|_| _ = self.held.remove(index))
    }

    #[inline(never)]
    fn next_held(&mut self, merge: &mut Merge<'t>) -> Option<Record<'t>> {
        let Held { mut record, unnamed, loaded_bytes } = self.held.pop_front()?;
        if let (Some(pid), Record::Event(event)) = (unnamed, &mut record) {
            event.recorded.comm = self.look_ahead(pid, loaded_bytes + MOST_HELD_BYTES, merge);
        }
        Some(record)
    }

    /// The first name of a task, for which the merge is read until it has loaded `most_bytes`.
    fn look_ahead(&mut self, pid: i32, most_bytes: u64, merge: &mut Merge<'t>) -> Comm {
        loop {
            if let Some(task) = self.tasks.get(&pid) {
                return task.first;
            }
            let has_room = self.held.len() < MOST_HELD_RECORDS && merge.loaded_bytes() < most_bytes;
            let Some(mut record) = has_room.then(|| merge.next()).flatten() else { break };
            let unnamed = self.name(&mut record);
            self.held.push_back(Held { record, unnamed, loaded_bytes: merge.loaded_bytes() });
        }
        let inherited = self.inherited.get(&pid).copied();
        let name = inherited.filter(|_| self.schema.task_names().get(pid).is_none());
        let name = name.unwrap_or(Comm::Saved);
        self.set(pid, name, name);
        name
    }

    /// Names an event and learns from it. Returns its task if that has not been named.
    #[inline]
    fn name(&mut self, record: &mut Record<'t>) -> Option<i32> {
        let Record::Event(event) = record else { return None };
        let pid = event.pid().filter(|pid| *pid != 0);
        let role = self.roles[event.kind].get_or_insert_with(|| Role::of(event.kind).map(Box::new));
        let role = role.as_deref().copied();
        let old_name = role.and_then(|role| self.learn(role, event.bytes()));
        let pid = pid?;
        event.recorded.comm = match old_name {
            Some((named, name)) if named == pid => name,
            _ => match self.tasks.get(&pid) {
                Some(task) => task.now,
                None => return Some(pid),
            },
        };
        None
    }

    /// Returns a task and its name during this record, if the record has that of the running task.
    fn learn(&mut self, role: Role<'t>, record: &[u8]) -> Option<(i32, Comm)> {
        match role {
            Role::Shows(task) => self.see(task, record),
            Role::Switch { prev, next } => {
                self.sees_changes = true;
                self.see(next, record);
                self.see(prev, record)
            }
            Role::Fork(child) => {
                let (pid, name) = child.read(record)?;
                self.fork(pid, name);
                None
            }
            // The kernel records this just before it changes the name.
            Role::Rename { old, new } => {
                (self.sees_changes, self.sees_renames) = (true, true);
                let (pid, old) = old.read(record)?;
                self.set(pid, old, new.read(record)?.1);
                Some((pid, old))
            }
            Role::Exec { pid, path } => {
                self.sees_changes = true;
                self.exec(pid.address(record)? as i32, text(path, record)?);
                None
            }
        }
    }

    #[inline]
    fn see(&mut self, task: Pair<'t>, record: &[u8]) -> Option<(i32, Comm)> {
        task.read(record).inspect(|&(pid, name)| self.set(pid, name, name))
    }

    /// `before` counts only if nothing has named the task yet.
    #[inline]
    fn set(&mut self, pid: i32, before: Comm, now: Comm) {
        match self.tasks.get_mut(&pid) {
            Some(task) => task.now = now,
            None => self.add(pid, Task { first: before, now }),
        }
    }

    #[cold]
    fn add(&mut self, pid: i32, task: Task) {
        if self.tasks.len() >= MOST_TASKS {
            self.tasks.clear();
        }
        self.tasks.insert(pid, task);
    }

    fn fork(&mut self, pid: i32, name: Comm) {
        if self.sees_changes {
            // Earlier events with this pid are another task's.
            return self.set(pid, Comm::Saved, name);
        }
        if self.inherited.len() >= MOST_TASKS {
            self.inherited.clear();
        }
        self.inherited.insert(pid, name);
        self.tasks.remove(&pid);
    }

    fn exec(&mut self, pid: i32, path: &[u8]) {
        let file = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        let name = &file[..file.len().min(COMM_SIZE - 1)];
        if let Some(task) = self.tasks.get_mut(&pid) {
            // Newer kernels name a program that is run by descriptor after its file, not its path.
            if !(self.sees_renames && path.starts_with(b"/dev/fd/")) {
                task.now = Comm::shown(name);
            }
            return;
        }
        let first = self.inherited.get(&pid).copied().unwrap_or_else(|| {
            let is_later = self.schema.task_names().get(pid) == Some(name);
            if is_later { Comm::Unknown } else { Comm::Saved }
        });
        self.add(pid, Task { first, now: Comm::shown(name) });
    }
}
