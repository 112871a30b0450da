//! The names of tasks, by pid. Any thread may add or change one while others look them up, and none
//! waits: plugins register names as they print.
//!
//! libtraceevent behaves in one way until the first lookup of a pid, and in another after it.
//! trace-cmd's output depends on that, so it is the same here.

use std::ffi::{CStr, c_char};
use std::ptr::{from_ref, null_mut};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering::*};

use tep_core::memory::{self, Lazy, OutOfMemory};
use tep_core::sink::ShortText;
use tep_core::sort;
use tep_core::text::TableError;

use super::task_name::TaskName;

const IDLE: &CStr = c"<idle>";

/// What stands for a name that is not known.
pub(crate) const UNKNOWN: &CStr = c"<...>";

/// How many names of one size a task keeps. After that, the oldest gives its storage to the next.
const KEPT_NAMES: usize = 16;

/// The low bits of a pid choose a root, and each further two a child.
const ROOT_BITS: u32 = 8;

/// One of the names that a task has had.
struct Name {
    text: TaskName,
    /// The number of the renaming that last chose it, or 0.
    chosen_at: AtomicUsize,
    next: Lazy<Name>,
}

impl Name {
    fn new(text: &[u8]) -> Result<Self, OutOfMemory> {
        Ok(Self {
            text: TaskName::new(text)?,
            chosen_at: AtomicUsize::new(0),
            next: Lazy::default(),
        })
    }
}

/// A node of a trie that only grows.
pub(crate) struct Task {
    pub(crate) pid: i32,
    children: [Lazy<Task>; 4],
    first_name: Name,
    /// One of its names, or NULL for the first.
    current: AtomicPtr<Name>,
    renamings: AtomicUsize,
    /// The task that was added before it.
    older: AtomicPtr<Task>,
    /// The task with the next higher pid, among those that had its name at the last search.
    namesake: AtomicPtr<Task>,
}

impl Task {
    #[inline]
    fn name(&self) -> &TaskName {
        // SAFETY: `current` is NULL or one of this task's names, which live as long as it does.
        &unsafe { self.current.load(Acquire).as_ref() }.unwrap_or(&self.first_name).text
    }

    fn names(&self) -> impl Iterator<Item = &Name> + Clone {
        std::iter::successors(Some(&self.first_name), |name| name.next.get())
    }

    /// Until it is renamed, a task is also found by the second names that it was registered with.
    fn answers_to(&self, text: &[u8]) -> bool {
        match self.renamings.load(Relaxed) {
            0 => self.names().any(|name| name.text.is(text)),
            _ => self.name().is(text),
        }
    }

    /// Stores one more name. `None` if the task has all that it may keep.
    fn add_name(&self, text: &[u8]) -> Result<Option<&Name>, OutOfMemory> {
        if let Some(known) = self.names().find(|name| name.text.is(text)) {
            return Ok(Some(known));
        }
        if self.names().filter(|name| name.text.suits(text)).count() >= KEPT_NAMES {
            return Ok(None);
        }
        let (mut new, mut last) =
            (memory::make(|| Name::new(text).map(Box::new))??, &self.first_name);
        while let Err(refused) = last.next.set(new) {
            (new, last) = (refused, last.next.get().unwrap_or(last));
        }
        Ok(last.next.get())
    }

    fn rename(&self, text: &[u8]) -> Result<(), OutOfMemory> {
        let name = self.add_name(text)?.or_else(|| {
            let suitable = self.names().filter(|name| name.text.suits(text));
            suitable
                .min_by_key(|name| name.chosen_at.load(Relaxed))
                .inspect(|old| old.text.write(text))
        });
        if let Some(name) = name {
            name.chosen_at.store(self.renamings.fetch_add(1, Relaxed) + 1, Relaxed);
            self.current.store(from_ref(name).cast_mut(), Release);
        }
        Ok(())
    }
}

/// A place in the search for the tasks with one name.
#[derive(Clone, Copy)]
pub(crate) struct Found<'a> {
    pub(crate) task: &'a Task,
    /// The search goes by rising pid. Otherwise it goes from the newest task.
    pub(crate) by_pid: bool,
}

pub(crate) struct Comms {
    roots: [Lazy<Task>; 1 << ROOT_BITS],
    newest: AtomicPtr<Task>,
    /// A pid has been looked up.
    consulted: AtomicBool,
}

impl Default for Comms {
    fn default() -> Self {
        Self {
            roots: std::array::from_fn(|_| Lazy::default()),
            newest: AtomicPtr::default(),
            consulted: AtomicBool::new(false),
        }
    }
}

impl Comms {
    /// The place that holds the task, or the empty one where it belongs; and the task.
    #[inline]
    fn search(&self, pid: i32) -> (&Lazy<Task>, Option<&Task>) {
        let mut place = &self.roots[pid as usize % self.roots.len()];
        let mut path = pid as u32 >> ROOT_BITS;
        loop {
            match place.get() {
                Some(task) if task.pid != pid => place = &task.children[path as usize % 4],
                found => return (place, found),
            }
            path /= 4;
        }
    }

    #[inline]
    fn look_up(&self, pid: i32) -> Option<&Task> {
        if !self.consulted.load(Relaxed) {
            self.consulted.store(true, Relaxed);
        }
        self.search(pid).1
    }

    /// The task's name, or the text that stands for it.
    #[inline]
    fn name(&self, pid: i32) -> Result<&TaskName, &'static CStr> {
        if pid == 0 { Err(IDLE) } else { self.look_up(pid).map(Task::name).ok_or(UNKNOWN) }
    }

    /// Whether the task has a name. The idle task, pid 0, always has one.
    pub(crate) fn is_known(&self, pid: i32) -> bool {
        pid == 0 || self.look_up(pid).is_some()
    }

    /// The name to print for a task, as a string that lives as long as the table.
    pub(crate) fn c_name(&self, pid: i32) -> *const c_char {
        self.name(pid).map_or_else(CStr::as_ptr, TaskName::as_ptr)
    }

    /// Gives the name to print for a task to `read`.
    #[inline]
    pub(super) fn read_name<T>(&self, pid: i32, read: impl FnOnce(&[u8]) -> T) -> T {
        match self.name(pid) {
            Ok(name) => name.read(read),
            Err(stand_in) => read(stand_in.to_bytes()),
        }
    }

    /// The name to print for a task, if it is short.
    #[inline]
    pub(super) fn short_name(&self, pid: i32) -> Option<ShortText> {
        if pid == 0 {
            return const { ShortText::new(IDLE.to_bytes()) };
        }
        match self.look_up(pid) {
            Some(task) => task.name().short(),
            None => const { ShortText::new(UNKNOWN.to_bytes()) },
        }
    }

    /// Adds a task. If there is one already, it is returned instead.
    fn add(&self, pid: i32, name: &[u8]) -> Result<Option<&Task>, OutOfMemory> {
        let mut unplaced = None;
        let place = loop {
            let (place, None) = self.search(pid) else { return Ok(self.search(pid).1) };
            let task = match unplaced.take() {
                Some(task) => task,
                None => memory::make(|| {
                    Ok(Box::new(Task {
                        pid,
                        children: Default::default(),
                        first_name: Name::new(name)?,
                        current: AtomicPtr::default(),
                        renamings: AtomicUsize::new(0),
                        older: AtomicPtr::default(),
                        namesake: AtomicPtr::default(),
                    }))
                })??,
            };
            match place.set(task) {
                Ok(()) => break place,
                Err(task) => unplaced = Some(task),
            }
        };
        if let Some(task) = place.get() {
            _ = self.newest.fetch_update(AcqRel, Acquire, |older| {
                task.older.store(older, Release);
                Some(from_ref(task).cast_mut())
            });
        }
        Ok(None)
    }

    /// Gives a task a name, unless it has one. Returns whether the name was accepted.
    ///
    /// Until the first lookup a second name is accepted, since lists of tasks repeat pids. Only
    /// [`Self::find`] sees it. After the first lookup, any name for pid 0 is accepted and dropped.
    pub(crate) fn register(&self, pid: i32, name: &[u8]) -> Result<bool, OutOfMemory> {
        if self.consulted.load(Relaxed) {
            return Ok(pid == 0 || self.add(pid, name)?.is_none());
        }
        if let Some(task) = self.add(pid, name)? {
            task.add_name(name)?;
        }
        Ok(true)
    }

    /// Gives a task a name, in place of any that it has. This counts as a lookup.
    pub(crate) fn replace(&self, pid: i32, name: &[u8]) -> Result<(), OutOfMemory> {
        self.consulted.store(true, Relaxed);
        if pid == 0 {
            return Ok(());
        }
        self.add(pid, name)?.map_or(Ok(()), |task| task.rename(name))
    }

    /// Reads tracefs's `saved_cmdlines`. Every good line is registered; the error names the first
    /// bad one. A task can put a newline in its name, so a bad line must not hide the rest.
    pub(super) fn parse(&self, text: &[u8]) -> Result<(), TableError> {
        let mut result = Ok(());
        for line in tep_core::comms::saved_cmdlines(text) {
            match line {
                Ok((pid, name)) => _ = self.register(pid, name)?,
                Err(error) => result = result.and(Err(error.into())),
            }
        }
        result
    }

    /// The task `first`, and those after it by one of the links.
    fn chain<'a>(
        &'a self,
        first: &AtomicPtr<Task>,
        link: fn(&Task) -> &AtomicPtr<Task>,
    ) -> impl Iterator<Item = &'a Task> + use<'a> {
        // SAFETY: a link is NULL or a task of this table, which lives as long as the table does.
        let follow = |link: &AtomicPtr<Task>| unsafe { link.load(Acquire).as_ref() };
        std::iter::successors(follow(first), move |task| follow(link(task)))
    }

    /// The first task called `name`, or the one that comes `after` another. The order is from the
    /// newest task, or after the first lookup from the lowest pid.
    pub(crate) fn find(&self, name: &[u8], after: Option<Found<'_>>) -> Option<Found<'_>> {
        let by_pid = after.map_or(self.consulted.load(Relaxed), |found| found.by_pid);
        let is_it = |task: &&Task| task.answers_to(name);
        let task = match (after, by_pid) {
            (None, false) => self.chain(&self.newest, |task| &task.older).find(is_it),
            (Some(last), false) => self.chain(&last.task.older, |task| &task.older).find(is_it),
            (None, true) => self.link_namesakes(name).ok()?,
            (Some(last), true) => {
                self.chain(&last.task.namesake, |task| &task.namesake).find(is_it)
            }
        }?;
        Some(Found { task, by_pid })
    }

    /// Links the tasks called `name` by rising pid, so that listing them is not quadratic. Returns
    /// the first.
    fn link_namesakes(&self, name: &[u8]) -> Result<Option<&Task>, OutOfMemory> {
        let mut tasks = Vec::new();
        for task in
            self.chain(&self.newest, |task| &task.older).filter(|task| task.answers_to(name))
        {
            memory::push(&mut tasks, task)?;
        }
        sort::by_key(&mut tasks, |task| task.pid);
        let mut higher = null_mut();
        for &task in tasks.iter().rev() {
            task.namesake.store(higher, Release);
            higher = from_ref(task).cast_mut();
        }
        Ok(tasks.first().copied())
    }
}
