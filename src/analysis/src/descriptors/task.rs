//! One task, and what its system calls do to its tables.

use super::calls::{Call, Effect, IO_URING, Meaning};
use super::entries::Change;
use super::table::{AT_FDCWD, Entry, Name, SharedTable, Table, UnattributedCloses};
use super::{Descriptor, Descriptors, Unknown};

pub(super) const CLONE_FS: u64 = 0x200;
pub(super) const CLONE_FILES: u64 = 0x400;
const PATH_MAX: usize = 4096;
/// How many rings of io_uring a task can register.
const REGISTERED_RINGS: i32 = 16;

#[derive(Clone, Debug)]
pub(super) struct Task {
    pub files: SharedTable,
    pub directory: SharedTable,
    /// Its raw system calls are numbered for another architecture.
    pub is_foreign: bool,
    /// It has yet to return from the exec that it has made.
    pub in_exec: bool,
    pub call: Option<Invocation>,
}

/// A task's latest system call. Several events may tell of it: raw and named ones, in any buffer.
#[derive(Clone, Debug)]
pub(super) struct Invocation {
    /// `None` for an open that only a probe saw.
    pub call: Option<Call>,
    pub args: [u64; 6],
    pub meaning: Meaning,
    pub shown: Descriptors,
    /// Who has told of its entry, and of its exit: a bit for the raw and for the named events of
    /// each buffer.
    pub entered: u64,
    pub exited: u64,
    pub path: Name,
    pub was_probed: bool,
    /// The task that it has made, once an event has said so.
    pub child: Option<i32>,
    /// What to put back if it fails.
    overwritten: Option<Entry>,
    /// For a close: the time of the previous unattributed close of its number, and its own time.
    close_times: (u64, u64),
}

impl Invocation {
    pub fn new(call: Option<Call>, args: [u64; 6], meaning: Meaning, entered: u64) -> Self {
        Self {
            call,
            args,
            meaning,
            shown: Descriptors::default(),
            entered,
            exited: 0,
            path: Err(Unknown::NoName),
            was_probed: false,
            child: None,
            overwritten: None,
            close_times: (0, 0),
        }
    }

    fn file_name(&self) -> Name {
        self.shown.file.as_ref().map_or(Err(Unknown::NoName), |file| file.name.clone())
    }
}

impl Task {
    pub fn new(reason: Unknown, sharers_known: bool) -> Self {
        let table = || SharedTable::new(Table::new(reason, sharers_known));
        Self { files: table(), directory: table(), is_foreign: false, in_exec: false, call: None }
    }

    /// The task that a clone with these flags makes.
    pub fn child(
        &self,
        flags: u64,
        unattributed: &UnattributedCloses,
        sharers_known: bool,
    ) -> Self {
        let (files, directory) = (self.files.clone(), self.directory.clone());
        let mut child = Self { files, directory, in_exec: false, call: None, ..*self };
        child.unshare(!flags, unattributed, sharers_known);
        child
    }

    fn unshare(&mut self, flags: u64, unattributed: &UnattributedCloses, sharers_known: bool) {
        for (table, flag) in [(&mut self.files, CLONE_FILES), (&mut self.directory, CLONE_FS)] {
            if flags & flag != 0 {
                let copy = table.lock().copy(unattributed, sharers_known);
                *table = SharedTable::new(copy);
            }
        }
    }

    pub fn exec(&mut self, unattributed: &UnattributedCloses, sharers_known: bool) {
        // An exec ends the other threads, known or not. But a process that shares the working
        // directory goes on doing so.
        let directory = if self.directory.is_shared() { 0 } else { CLONE_FS };
        self.unshare(CLONE_FILES | directory, unattributed, sharers_known);
        self.files.lock().exec();
    }

    /// Names a call's descriptors, and drops those that it drops. That cannot wait for its exit,
    /// by which time another thread may have been given their numbers.
    pub fn enter(
        &mut self,
        call: &mut Invocation,
        unattributed: &mut UnattributedCloses,
        sharers_known: bool,
    ) {
        const CLOSE_RANGE_UNSHARE: u64 = 2;
        const CLOSE_RANGE_CLOEXEC: u64 = 4;
        let (args, effect) = (call.args, call.meaning.effect);
        if matches!(effect, Effect::CloseRange) && args[2] & CLOSE_RANGE_UNSHARE != 0 {
            self.unshare(CLONE_FILES, unattributed, sharers_known);
        }
        let mut files = self.files.lock();
        let describe = |arg: Option<usize>| {
            let fd = Some(args[arg?] as i32).filter(|fd| *fd >= 0)?;
            Some(Descriptor { fd: Some(fd), name: files.get(fd, unattributed).name })
        };
        call.shown.file = describe(call.meaning.file);
        call.shown.target = describe(call.meaning.target);
        let closed = Entry::unknown(Unknown::UnseenOpen);
        let [first, second] = [args[0] as i32, args[1] as i32];
        match effect {
            Effect::Close if first >= 0 => {
                call.close_times = (unattributed.last_single(first), unattributed.now);
                files.replace(first, closed, unattributed);
            }
            Effect::DupOnto(_) if second >= 0 && first != second => {
                call.overwritten = Some(files.get(second, unattributed));
                files.replace(second, Entry::unknown(Unknown::Incomplete), unattributed);
            }
            Effect::SetCloexec(closes) if first >= 0 => {
                let entry = Entry { cloexec: Some(closes), ..files.get(first, unattributed) };
                files.replace(first, entry, unattributed);
            }
            Effect::CloseRange if first >= 0 && first as u32 <= second as u32 => {
                let range = first..=if second < 0 { i32::MAX } else { second };
                let change = match args[2] & CLOSE_RANGE_CLOEXEC {
                    0 => Change::Close,
                    // If the call fails this forgets a name at the next exec, which is safe.
                    _ => Change::SetCloexec,
                };
                files.change_range(range, unattributed, change);
            }
            Effect::Chdir | Effect::Fchdir | Effect::Chroot => {
                let mut directory = self.directory.lock();
                // This call counts as an unattributed close of the directory. If it fails, the
                // entry is put back, and must not seem older than that close.
                let opened = Some(unattributed.now);
                call.overwritten = Some(Entry { opened, ..directory.get(AT_FDCWD, unattributed) });
                directory.replace(AT_FDCWD, Entry::unknown(Unknown::Incomplete), unattributed);
            }
            Effect::CreateUnseen => files.open_unseen(),
            _ => {}
        }
    }

    /// Applies what a call has done, now that its result is known.
    pub fn exit(
        &mut self,
        call: &mut Invocation,
        result: i64,
        unattributed: &mut UnattributedCloses,
        sharers_known: bool,
    ) {
        let Ok(fd @ 0..) = i32::try_from(result) else {
            return self.fail(call, result, unattributed);
        };
        let opened = Some(unattributed.now);
        let (name, cloexec) = match call.meaning.effect {
            Effect::Open(cloexec) => {
                let directory = self.directory.lock().get(AT_FDCWD, unattributed).name;
                (resolve(call, directory.ok().as_deref()), cloexec)
            }
            // With a flag that is not in the trace, the result is an index of the task's rings.
            Effect::Create(Some(IO_URING), _)
                if fd < REGISTERED_RINGS && self.files.lock().is_open(fd, unattributed) =>
            {
                return;
            }
            Effect::Create(name, cloexec) => {
                (name.map(|name| name.as_bytes().into()).ok_or(Unknown::NoName), cloexec)
            }
            Effect::DupOnto(_) if call.args[0] as i32 == fd && call.entered != 0 => {
                call.shown.result = call.shown.file.clone();
                return;
            }
            Effect::Dup(cloexec) | Effect::DupOnto(cloexec) => (call.file_name(), cloexec),
            effect @ (Effect::Chdir | Effect::Fchdir) => {
                let before = call.overwritten.take().and_then(|entry| entry.name.ok());
                let name = match effect {
                    Effect::Chdir => resolve(call, before.as_deref()),
                    _ => call.file_name(),
                };
                let name = name.ok().filter(|name| name.starts_with(b"/")).ok_or(Unknown::NoName);
                return self.directory.lock().set(AT_FDCWD, Entry { name, cloexec: None, opened });
            }
            Effect::Unshare => {
                // A new mount or user namespace implies CLONE_FS.
                let implied = if call.args[0] & 0x1002_0000 != 0 { CLONE_FS } else { 0 };
                return self.unshare(call.args[0] | implied, unattributed, sharers_known);
            }
            Effect::Exec => return self.exec(unattributed, sharers_known),
            _ => return,
        };
        call.shown.result = Some(Descriptor { fd: Some(fd), name: name.clone() });
        self.files.lock().set(fd, Entry { name, cloexec: cloexec.of(&call.args), opened });
    }

    fn fail(&mut self, call: &mut Invocation, result: i64, unattributed: &mut UnattributedCloses) {
        const EBADF: i64 = 9;
        match (call.meaning.effect, call.overwritten.take()) {
            (Effect::DupOnto(_), Some(entry)) => self.files.lock().set(call.args[1] as i32, entry),
            (_, Some(entry)) => self.directory.lock().set(AT_FDCWD, entry),
            // `EBADF`: no thread had this descriptor open, so the close is taken back. Programs
            // often close thousands of numbers in turn.
            (Effect::Close, _) if result == -EBADF && call.entered != 0 => {
                let (before, own) = call.close_times;
                if unattributed.last_single(call.args[0] as i32) == own {
                    unattributed.set_last_single(call.args[0] as i32, before);
                }
            }
            _ => {}
        }
    }
}

/// A call's path, joined to the directory that it is relative to. An unknown working directory
/// is called `.`. `..` stays, since it may lead back through a link.
fn resolve(call: &Invocation, working_directory: Option<&[u8]>) -> Name {
    let path = call.path.clone()?;
    if path.starts_with(b"/") {
        // `RESOLVE_IN_ROOT` makes the directory the root, and the flags of `openat2` are not in the
        // trace. A probe alone does not tell that call from `openat`.
        let may_be_root = |directory: &Descriptor| directory.name() != Ok(b"/");
        let may_be_in_root = call.call.is_none_or(Call::is_openat2)
            && call.shown.file.as_ref().is_some_and(may_be_root);
        return if may_be_in_root { Err(Unknown::InRoot) } else { Ok(path) };
    }
    let mut name = match &call.shown.file {
        Some(directory) => directory.name.clone()?.to_vec(),
        None if call.meaning.file.is_none_or(|arg| call.args[arg] as i32 == AT_FDCWD) => {
            working_directory.unwrap_or(b".").to_vec()
        }
        None => return Err(Unknown::Incomplete),
    };
    for part in path.split(|&byte| byte == b'/').filter(|part| !matches!(part, [] | [b'.'])) {
        if !name.ends_with(b"/") {
            name.push(b'/');
        }
        name.extend(part);
    }
    if name.len() > PATH_MAX { Err(Unknown::NameCut) } else { Ok(name.into()) }
}
