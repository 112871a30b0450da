//! The names of tasks, by pid.

use std::sync::Arc;

use tep_core::text::{leading_number, numbered_lines, until_nul};

/// A name for each task.
///
/// [`Schema::task_names`](crate::Schema::task_names) has those that the kernel saved. Reading never
/// changes them, so a pass that learns names from its records keeps a table of its own.
///
/// ```
/// let mut names = tep_file::TaskNames::default();
/// names.set(42, b"sh");
/// names.set_if_unknown(42, b"cat");
/// assert_eq!(names.get(42), Some(&b"sh"[..]));
/// ```
#[derive(Clone, Debug, Default)]
pub struct TaskNames(foldhash::HashMap<i32, Arc<[u8]>>);

impl TaskNames {
    /// The name of a task. The kernel does not promise that it is UTF-8.
    #[inline]
    pub fn get(&self, pid: i32) -> Option<&[u8]> {
        self.0.get(&pid).map(|name| &**name)
    }

    /// The same name, in a form that outlives changes to the table.
    pub fn get_shared(&self, pid: i32) -> Option<Arc<[u8]>> {
        self.0.get(&pid).cloned()
    }

    /// Names a task, in place of any name that it has. A NUL ends the name.
    pub fn set(&mut self, pid: i32, name: &[u8]) {
        self.0.insert(pid, until_nul(name).into());
    }

    /// Names a task that has no name yet.
    pub fn set_if_unknown(&mut self, pid: i32, name: &[u8]) {
        self.0.entry(pid).or_insert_with(|| until_nul(name).into());
    }

    /// Gives a new task the name of its parent, or none if that is unknown.
    pub fn inherit(&mut self, child: i32, parent: i32) {
        match self.get_shared(parent) {
            Some(name) => self.0.insert(child, name),
            None => self.0.remove(&child),
        };
    }

    /// Each pid with its name, in no particular order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (i32, &[u8])> {
        self.0.iter().map(|(pid, name)| (*pid, &**name))
    }

    /// Reads tracefs's `saved_cmdlines`. A task can put a newline in its name, so lines that do not
    /// start with a pid are passed over. Of two lines for one pid the first counts, as in trace-cmd.
    pub(crate) fn add_saved_cmdlines(&mut self, text: &[u8]) {
        for (_, line) in numbered_lines(text) {
            let Some((pid, name)) = leading_number(line.trim_ascii_start(), 10) else { continue };
            if let (Ok(pid), true) =
                (pid.try_into(), name.first().is_none_or(u8::is_ascii_whitespace))
            {
                self.set_if_unknown(pid, name.trim_ascii());
            }
        }
    }
}
