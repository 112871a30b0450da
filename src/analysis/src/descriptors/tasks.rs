//! Follows tasks from event to event.

use foldhash::HashMap;

use super::Arch;
use super::calls::{Call, Cloexec, Effect, Meaning, TMPFILE};
use super::decode::Step;
use super::table::{AT_FDCWD, Entry, UnattributedCloses};
use super::task::{CLONE_FILES, CLONE_FS, Invocation, Task};
use super::{Descriptor, Descriptors, Snapshot, Unknown};

/// What the recording is able to show.
#[derive(Clone, Copy)]
pub(super) struct Coverage {
    pub arch: Option<Arch>,
    /// Every new task, so that a table which is private stays so until an event says otherwise.
    pub forks: bool,
    /// Every change of the working directory.
    pub chdirs: bool,
    /// Every `close`.
    pub closes: bool,
}

pub(super) struct Tasks {
    pub coverage: Coverage,
    tasks: HashMap<i32, Task>,
    unattributed: UnattributedCloses,
    /// Why nothing is known of a task that appears without a recorded fork.
    unseen_task_reason: Unknown,
}

/// The task that an event is from, and its process if that is known.
pub(super) type TaskIds = (i32, Option<i32>);

impl Tasks {
    pub fn new(coverage: Coverage, snapshot: Option<&Snapshot>) -> Self {
        let mut tasks = HashMap::default();
        for (pid, process) in snapshot.iter().flat_map(|snapshot| &snapshot.processes) {
            let threads_known = coverage.forks && !process.threads.is_empty();
            let task = Task::new(Unknown::BeforeRecording, threads_known);
            for (fd, name) in process.names.iter() {
                let cloexec = process.cloexec.get(fd).copied();
                let entry = Entry { name: Ok(name[..].into()), cloexec, opened: Some(0) };
                match fd {
                    AT_FDCWD if coverage.chdirs => task.directory.lock().set(fd, entry),
                    AT_FDCWD => {}
                    _ => task.files.lock().set(fd, entry),
                }
            }
            tasks.extend(process.threads.iter().chain([pid]).map(|thread| (*thread, task.clone())));
        }
        Self {
            coverage,
            tasks,
            unattributed: UnattributedCloses::default(),
            unseen_task_reason: Unknown::BeforeRecording,
        }
    }

    /// Forgets everything, because events are missing.
    pub fn forget(&mut self) {
        self.tasks.clear();
        // Clearing takes as long as the map is large, and is done for each event in a gap.
        self.tasks.shrink_to(1);
        self.unseen_task_reason = Unknown::LostEvents;
    }

    /// Takes in an event from the buffer at `buffer`, and gives its descriptors.
    pub fn step(&mut self, (pid, process): TaskIds, buffer: usize, step: Step) -> Descriptors {
        self.unattributed.now += 1;
        let source = |is_raw| 1 << ((2 * buffer + usize::from(is_raw)) % 64);
        if let Step::Exec { old_pid: Some(old_pid) } = step {
            // A thread that execs takes over the number of its process.
            if let Some(task) = self.tasks.remove(&old_pid) {
                self.tasks.insert(pid, task);
            }
        }
        self.add_if_new(pid, process);
        let Self { tasks, unattributed, coverage: Coverage { arch, forks, chdirs, .. }, .. } = self;
        let task = tasks.get_mut(&pid).expect("`step` has added the task");
        match step {
            Step::Enter { is_raw: true, .. } if task.is_foreign => {}
            Step::Enter { call: None, .. } => (task.call, task.in_exec) = (None, false),
            Step::Enter { call: Some(call), is_raw, args, path } => {
                (task.is_foreign, task.in_exec) = (false, false);
                let is_same = |known: &Invocation| {
                    known.call == Some(call)
                        && known.exited == 0
                        && known.entered & source(is_raw) == 0
                };
                let mut current = task.call.take().filter(is_same).unwrap_or_else(|| {
                    let mut new = Invocation::new(Some(call), args, call.meaning(&args, *arch), 0);
                    task.enter(&mut new, unattributed, *forks);
                    new
                });
                current.entered |= source(is_raw);
                match path {
                    None | Some([]) => {}
                    Some(path) if path.ends_with(b"...") => current.path = Err(Unknown::NameCut),
                    Some(path) => current.path = Ok(path.into()),
                }
                if matches!(current.meaning.effect, Effect::Exit) {
                    self.end(pid, process);
                } else {
                    return task.call.insert(current).shown.clone();
                }
            }
            Step::Exit { call, is_raw, result } => {
                if is_raw && std::mem::take(&mut task.in_exec) && *arch == Some(Arch::X86_64) {
                    // On x86 an exec returns under the number that the new program would use.
                    task.is_foreign = !call.is_some_and(Call::is_exec);
                    if task.is_foreign {
                        *task = Task { is_foreign: true, ..Task::new(Unknown::Incomplete, *forks) };
                    }
                }
                let Some(call) = call.filter(|_| !(is_raw && task.is_foreign)) else {
                    task.call = None;
                    return Descriptors::default();
                };
                let unseen = || entry_unseen(call, *arch, self.unseen_task_reason);
                let is_same = |known: &Invocation| {
                    let opens = || matches!(unseen().meaning.effect, Effect::Open(_));
                    known.call.map_or_else(opens, |known| known == call)
                        && known.exited & source(is_raw) == 0
                };
                let mut current = task.call.take().filter(is_same).unwrap_or_else(unseen);
                if current.exited == 0 {
                    task.exit(&mut current, result, unattributed, *forks);
                    if !*chdirs {
                        task.directory.lock().set(AT_FDCWD, Entry::unknown(Unknown::Incomplete));
                    }
                }
                current.exited |= source(is_raw);
                return task.call.insert(current).shown.clone();
            }
            Step::Path { path, directory, opens } => {
                let wants_path = |call: &Invocation| {
                    let takes_one = match call.meaning.effect {
                        Effect::Open(_) | Effect::Create(Some(TMPFILE), _) => true,
                        effect => !opens && matches!(effect, Effect::Chdir),
                    };
                    takes_one && call.exited == 0 && !call.was_probed
                };
                if opens && !task.is_foreign && !task.call.as_ref().is_some_and(wants_path) {
                    let effect = Effect::Open(Cloexec::Fixed(None));
                    let meaning = Meaning { file: Some(0), target: None, effect };
                    let args = [directory.unwrap_or(-1) as u64, 0, 0, 0, 0, 0];
                    let mut call = Invocation::new(None, args, meaning, 0);
                    task.enter(&mut call, unattributed, *forks);
                    task.call = Some(call);
                }
                if let Some(call) = task.call.as_mut().filter(|call| wants_path(call)) {
                    call.was_probed = true;
                    // A probe's copy is whole and exact, where the kernel's own may be neither.
                    if !path.is_empty() && path != b"(fault)" {
                        call.path = Ok(path.into());
                    }
                }
            }
            Step::Opened(result) => {
                const PROBE: u64 = 1 << 63;
                let is_open = |call: &Invocation| call.was_probed && call.exited == 0;
                if let Some(mut call) = task.call.take_if(|call| is_open(call)) {
                    task.exit(&mut call, result, unattributed, *forks);
                    call.exited = PROBE;
                    return task.call.insert(call).shown.clone();
                }
            }
            Step::NewTask { child, flags } => self.fork(pid, child, flags),
            Step::Exec { .. } => {
                task.exec(unattributed, *forks);
                task.in_exec = true;
            }
            Step::TaskExit => self.end(pid, process),
        }
        Descriptors::default()
    }

    /// Adds a task that is not known yet. It shares the tables of its process, if that is known.
    fn add_if_new(&mut self, pid: i32, process: Option<i32>) {
        if self.tasks.contains_key(&pid) {
            return;
        }
        let new = || Task::new(self.unseen_task_reason, process.is_some());
        let leader = self.tasks.entry(process.unwrap_or(pid)).or_insert_with(new);
        let task = leader.child(CLONE_FILES | CLONE_FS, &self.unattributed, true);
        self.tasks.insert(pid, task);
    }

    fn end(&mut self, pid: i32, process: Option<i32>) {
        let Some(task) = self.tasks.remove(&pid) else { return };
        if process == Some(pid) {
            // With the process's first thread gone, threads that appear later cannot find its tables.
            task.files.lock().sharers_known = false;
            task.directory.lock().sharers_known = false;
        }
    }

    /// `task_newtask` has the flags. `sched_process_fork`, which follows it, has none.
    fn fork(&mut self, pid: i32, child: i32, flags: Option<u64>) {
        let parent = self.tasks.get_mut(&pid).expect("`step` has added the task");
        let is_clone =
            |call: &Invocation| matches!(call.meaning.effect, Effect::Clone(_)) && call.exited == 0;
        let mut call = parent.call.take().filter(is_clone).unwrap_or_else(|| {
            let meaning = Meaning { file: None, target: None, effect: Effect::Clone(None) };
            Invocation::new(None, [0; 6], meaning, 0)
        });
        let is_repeat = call.child.replace(child) == Some(child) && flags.is_none();
        let asked = if let Effect::Clone(asked) = call.meaning.effect { asked } else { None };
        parent.call = Some(call);
        if is_repeat {
            return;
        }
        let task = match flags.or(asked) {
            Some(flags) => parent.child(flags, &self.unattributed, self.coverage.forks),
            None => {
                parent.files.lock().sharers_known = false;
                parent.directory.lock().sharers_known = false;
                Task::new(Unknown::Incomplete, false)
            }
        };
        self.tasks.insert(child, task);
    }
}

/// A call whose entry is not in the trace, so that its arguments are unknown.
fn entry_unseen(call: Call, arch: Option<Arch>, reason: Unknown) -> Invocation {
    // These arguments are no command of `fcntl` or `socketcall`, and lack `O_TMPFILE`. So a call
    // that makes a descriptor only for some arguments is taken to make none.
    let args = [i32::MAX as u64 & !0x40_0000; 6];
    let unknown = Cloexec::Fixed(None);
    let effect = match call.meaning(&args, arch).effect {
        Effect::Open(_) | Effect::Dup(_) | Effect::DupOnto(_) => Effect::Open(unknown),
        Effect::Create(name, _) => Effect::Create(name, unknown),
        effect @ (Effect::Exec | Effect::Chdir | Effect::Fchdir) => effect,
        _ => Effect::None,
    };
    let usual = call.meaning(&[0; 6], arch);
    let reason = if reason == Unknown::LostEvents { reason } else { Unknown::Incomplete };
    let mut call =
        Invocation::new(Some(call), args, Meaning { file: None, target: None, effect }, 0);
    call.path = Err(reason);
    // An open seldom takes a directory, and its result gives the reason already.
    if !matches!(usual.effect, Effect::Open(_)) {
        let unknown = |_| Descriptor { fd: None, name: Err(reason) };
        (call.shown.file, call.shown.target) = (usual.file.map(unknown), usual.target.map(unknown));
    }
    call
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forgetting_leaves_no_large_map_to_clear_again() {
        let coverage = Coverage { arch: None, forks: true, chdirs: true, closes: true };
        let mut tasks = Tasks::new(coverage, None);
        (1..1000).for_each(|pid| tasks.add_if_new(pid, None));
        tasks.forget();
        assert!(tasks.tasks.capacity() < 16);
    }
}
