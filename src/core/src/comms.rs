//! The names of tasks, by pid.

use std::ffi::{CStr, CString};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::shared_map::{OnDuplicate, SharedMap};
use crate::sink::ShortText;
use crate::text::{self, LineError};

const IDLE: &CStr = c"<idle>";

/// What stands for a name that is not known.
pub const UNKNOWN: &CStr = c"<...>";

/// A task's name.
#[derive(Debug)]
pub struct Comm {
    /// The task.
    pub pid: i32,
    /// Its name.
    pub name: CString,
    short_name: Option<ShortText>,
    position: usize,
}

const SHORTCUTS: usize = 256;

/// The name of the first task that was printed among those whose pids end in the same bits.
#[derive(Debug, Default)]
struct Shortcut {
    task: OnceLock<(i32, ShortText)>,
    /// Set for good once one of those tasks is renamed.
    is_closed: AtomicBool,
}

/// Task names. Any thread may add one while others look them up, and no name ever moves.
#[derive(Debug)]
pub struct Comms {
    by_pid: SharedMap<Comm>,
    shortcuts: Box<[Shortcut; SHORTCUTS]>,
    consulted: AtomicBool,
}

impl Default for Comms {
    fn default() -> Self {
        let shortcuts = Box::new(std::array::from_fn(|_| Shortcut::default()));
        Self { by_pid: SharedMap::default(), shortcuts, consulted: AtomicBool::new(false) }
    }
}

impl Comms {
    /// The name to print for a task: `<idle>` for pid 0, and `<...>` if none is known.
    #[inline]
    pub fn name(&self, pid: i32) -> &CStr {
        if pid == 0 { IDLE } else { self.get(pid).unwrap_or(UNKNOWN) }
    }

    /// The same name, if it is short, as the kernel's are.
    #[inline(always)]
    pub fn short_name(&self, pid: i32) -> Option<&ShortText> {
        let shortcut = self.shortcut(pid);
        match shortcut.task.get() {
            Some((task, name)) if *task == pid && !shortcut.is_closed.load(Ordering::Relaxed) => {
                Some(name)
            }
            _ => self.search_short_name(pid),
        }
    }

    #[inline(never)]
    fn search_short_name(&self, pid: i32) -> Option<&ShortText> {
        static SPECIAL: [Option<ShortText>; 2] =
            [ShortText::new(IDLE.to_bytes()), ShortText::new(UNKNOWN.to_bytes())];
        let name = if pid == 0 {
            SPECIAL[0].as_ref()?
        } else {
            let Some(comm) = self.comm(pid) else { return SPECIAL[1].as_ref() };
            comm.short_name.as_ref()?
        };
        self.shortcut(pid).task.get_or_init(|| (pid, *name));
        Some(name)
    }

    #[inline(always)]
    fn shortcut(&self, pid: i32) -> &Shortcut {
        &self.shortcuts[pid as usize % SHORTCUTS]
    }

    /// The name that was registered for a task.
    #[inline]
    pub fn get(&self, pid: i32) -> Option<&CStr> {
        self.comm(pid).map(|comm| comm.name.as_c_str())
    }

    #[inline(always)]
    fn comm(&self, pid: i32) -> Option<&Comm> {
        if !self.consulted.load(Ordering::Relaxed) {
            self.consulted.store(true, Ordering::Relaxed);
        }
        self.by_pid.get(pid as u32)
    }

    /// Adds a name, unless the task has one. Returns whether the name was accepted.
    ///
    /// Until the first lookup a second name is accepted, since lists of tasks repeat pids. Only
    /// [`Self::find`] sees it.
    #[inline]
    pub fn register(&self, pid: i32, name: &[u8]) -> bool {
        if !self.consulted.load(Ordering::Relaxed) {
            return self.insert(pid, name, OnDuplicate::Shadow);
        }
        self.by_pid.get(pid as u32).is_none() && self.insert(pid, name, OnDuplicate::Refuse)
    }

    /// Gives a task a name, in place of any that it has.
    pub fn replace(&self, pid: i32, name: &[u8]) {
        if self.get(pid).is_none_or(|old| old.to_bytes() != name) {
            self.shortcut(pid).is_closed.store(true, Ordering::Relaxed);
            self.insert(pid, name, OnDuplicate::Replace);
        }
    }

    fn insert(&self, pid: i32, name: &[u8], on_duplicate: OnDuplicate) -> bool {
        let name = CString::new(text::until_nul(name)).unwrap_or_default();
        let short_name = ShortText::new(name.to_bytes());
        self.by_pid.insert(pid as u32, on_duplicate, |position| Comm {
            pid,
            name,
            short_name,
            position,
        })
    }

    /// The newest task called `name` that was added before `after`.
    pub fn find(&self, name: &[u8], after: Option<&Comm>) -> Option<&Comm> {
        let replaced = |comm: &Comm| {
            self.by_pid.get(comm.pid as u32).is_some_and(|now| now.position > comm.position)
        };
        (0..after.map_or(self.by_pid.len(), |comm| comm.position))
            .rev()
            .filter_map(|position| self.by_pid.value(position))
            .find(|comm| comm.name.to_bytes() == name && !replaced(comm))
    }

    /// Reads tracefs's `saved_cmdlines`. Every good line is registered; the error names the first
    /// bad one. A task can put a newline in its name, so a bad line must not hide the rest.
    pub fn parse(&self, text: &[u8]) -> Result<(), LineError> {
        let mut result = Ok(());
        for line in saved_cmdlines(text) {
            match line {
                Ok((pid, name)) => _ = self.register(pid, name),
                Err(error) => result = result.and(Err(error)),
            }
        }
        result
    }
}

/// The pid and the name in each line of tracefs's `saved_cmdlines`. A name that the kernel cut
/// short may end in a space, which is kept.
pub fn saved_cmdlines(text: &[u8]) -> impl Iterator<Item = Result<(i32, &[u8]), LineError>> {
    text::numbered_lines(text).map(|(number, line)| {
        text::leading_number(line.trim_ascii_start(), 10)
            .filter(|(_, name)| name.first().is_none_or(u8::is_ascii_whitespace))
            .and_then(|(pid, name)| Some((i32::try_from(pid).ok()?, name.trim_ascii_start())))
            .ok_or_else(|| LineError::new(number, line, "a pid and a name"))
    })
}
