//! What the records so far have shown of the names of one boot's tasks.

use foldhash::HashMap;

use super::role::{Pair, Role, text};
use super::{COMM_SIZE, Comm};
use crate::Schema;

/// With this many tasks, in some 20 MB, names are learnt afresh.
const MOST_TASKS: usize = 1 << 18;

pub(super) struct Task {
    /// Its name before anything showed one, for the events that are held back.
    pub first: Comm,
    pub now: Comm,
}

pub(super) struct Tasks<'t> {
    schema: &'t Schema,
    tasks: HashMap<i32, Task>,
    /// Whether there has been a record of a kind that shows a change of name. Until then a new task
    /// may run another program unseen, so its parent's name is only put aside, in `inherited`.
    sees_changes: bool,
    sees_renames: bool,
    inherited: HashMap<i32, Comm>,
    /// Whether earlier records were not read. A name that may depend on them is then not learnt.
    is_midway: bool,
}

impl<'t> Tasks<'t> {
    pub fn new(schema: &'t Schema) -> Self {
        let (tasks, sees_changes, sees_renames, inherited) = Default::default();
        Self { schema, tasks, sees_changes, sees_renames, inherited, is_midway: false }
    }

    pub fn forget(&mut self, is_midway: bool) {
        *self = Self { is_midway, ..Self::new(self.schema) };
    }

    #[inline]
    pub fn get(&self, pid: i32) -> Option<&Task> {
        self.tasks.get(&pid)
    }

    /// Names a task for which no record has been found that does.
    pub fn settle(&mut self, pid: i32) -> Comm {
        let inherited = self.inherited.get(&pid).copied();
        let name = inherited.filter(|_| self.schema.task_names().get(pid).is_none());
        let name = name.unwrap_or(Comm::Saved);
        self.set(pid, name, name);
        name
    }

    /// Returns a task and its name during this record, if the record has that of the running task.
    pub fn learn(&mut self, role: &Role<'_>, record: &[u8]) -> Option<(i32, Comm)> {
        match *role {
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
    fn see(&mut self, task: Pair<'_>, record: &[u8]) -> Option<(i32, Comm)> {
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
        // Newer kernels name a program that is run by descriptor after its file, not its path.
        let is_by_descriptor = path.starts_with(b"/dev/fd/");
        if is_by_descriptor && self.is_midway {
            if !self.sees_renames {
                self.tasks.remove(&pid);
            }
            return;
        }
        if let Some(task) = self.tasks.get_mut(&pid) {
            if !(self.sees_renames && is_by_descriptor) {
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
