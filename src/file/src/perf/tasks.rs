//! perf's records of what happens to tasks and to their address spaces.

use foldhash::HashMap;
use tep_core::ByteOrder;
use tep_core::text::until_nul;

use super::frames::Frame;
use super::record;
use crate::{Result, limits};

/// The most that a build id can have, which is the size of a SHA-1 hash.
const BUILD_ID_SIZE: usize = 20;

/// Something that perf saw happen to a task. What perf makes up for the tasks that were already
/// running comes first, at time 0.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TaskChange {
    /// When it happened.
    pub time: u64,
    /// The process.
    pub pid: i32,
    /// The thread.
    pub tid: i32,
    /// What happened.
    pub kind: TaskChangeKind,
}

/// What a [`TaskChange`] is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TaskChangeKind {
    /// The task was made. It is a new thread if `parent_pid` is its own process.
    #[non_exhaustive]
    Fork {
        /// The process that made it.
        parent_pid: i32,
        /// The thread that made it.
        parent_tid: i32,
    },
    /// It began to run another program, which ends its process's mappings.
    #[non_exhaustive]
    Exec {
        /// Its new name.
        name: Vec<u8>,
    },
    /// It was given a name.
    #[non_exhaustive]
    Rename {
        /// That name.
        name: Vec<u8>,
    },
    /// It ended.
    Exit,
}

/// A range of addresses that was mapped. It replaces what it overlaps; perf records no unmapping.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mapping {
    /// When it was mapped; 0 if that was before the recording.
    pub time: u64,
    /// The process; -1 for the kernel and its modules.
    pub pid: i32,
    /// The thread that mapped it.
    pub tid: i32,
    /// Its first address.
    pub start: u64,
    /// Its size in bytes.
    pub len: u64,
    /// The offset in the file that `start` shows. For the kernel, the address of the symbol that
    /// ends [`path`](Self::path), as in `[kernel.kallsyms]_text`.
    pub file_offset: u64,
    /// The file on the traced machine, or a name such as `[vdso]`.
    pub path: Vec<u8>,
    /// Whether it holds code.
    pub is_executable: bool,
    /// The file's ELF build id. perf stores it for files that samples fell in, and with
    /// `--buildid-mmap` for all.
    pub build_id: Option<Vec<u8>>,
}

/// Reads a `COMM`, `FORK` or `EXIT` record; `None` if it is too short.
pub(super) fn task_change(frame: &Frame, order: ByteOrder, time: u64) -> Option<TaskChange> {
    const BY_EXEC: u16 = 1 << 13;
    let id = |offset| order.u32(frame.body(), offset).map(|id| id as i32);
    let (tid, kind) = match frame.kind {
        record::COMM => {
            let name = until_nul(frame.body().get(8..)?).to_vec();
            match frame.misc & BY_EXEC {
                0 => (id(4)?, TaskChangeKind::Rename { name }),
                _ => (id(4)?, TaskChangeKind::Exec { name }),
            }
        }
        record::FORK => (id(8)?, TaskChangeKind::Fork { parent_pid: id(4)?, parent_tid: id(12)? }),
        _ => (id(8)?, TaskChangeKind::Exit),
    };
    Some(TaskChange { time, pid: id(0)?, tid, kind })
}

/// Reads an `MMAP` or `MMAP2` record; `None` if it is too short.
pub(super) fn mapping(
    frame: &Frame,
    order: ByteOrder,
    time: u64,
    ids: &BuildIds,
) -> Option<Mapping> {
    const IS_DATA: u16 = 1 << 13;
    const HAS_BUILD_ID: u16 = 1 << 14;
    let (body, is_long) = (frame.body(), frame.kind == record::MMAP2);
    // `MMAP2` has 32 more bytes before the path: an inode or a build id, the protection and flags.
    let path = until_nul(body.get(if is_long { 64 } else { 32 }..)?);
    let build_id = match is_long && frame.misc & HAS_BUILD_ID != 0 {
        true => Some(&body[36..][..usize::from(body[32]).min(BUILD_ID_SIZE)]),
        false => ids.of(path),
    };
    Some(Mapping {
        time,
        pid: order.u32(body, 0)? as i32,
        tid: order.u32(body, 4)? as i32,
        start: order.u64(body, 8)?,
        len: order.u64(body, 16)?,
        file_offset: order.u64(body, 24)?,
        path: path.to_vec(),
        is_executable: frame.misc & IS_DATA == 0,
        build_id: build_id.filter(|id| !id.is_empty()).map(<[u8]>::to_vec),
    })
}

/// The build ids that perf lists apart from the mappings, by path.
#[derive(Default)]
pub(super) struct BuildIds {
    by_path: HashMap<Vec<u8>, Vec<u8>>,
    bytes: u64,
}

impl BuildIds {
    /// Adds an entry: a pid, 24 bytes for the id and its size, and a path.
    pub fn add(&mut self, frame: &Frame) -> Result<()> {
        const HAS_SIZE: u16 = 1 << 15;
        const CPU_MODE: u16 = 7;
        const FIRST_GUEST_MODE: u16 = 4;
        self.bytes += frame.bytes.len() as u64;
        limits::SECTION.check(self.bytes, frame.place)?;
        let (start, path) = frame.body().split_at_checked(28).ok_or_else(|| frame.too_short())?;
        let size = if frame.misc & HAS_SIZE == 0 { BUILD_ID_SIZE } else { start[24].into() };
        // A guest's files may have the same paths as the host's.
        if frame.misc & CPU_MODE < FIRST_GUEST_MODE {
            let id = start[4..][..size.min(BUILD_ID_SIZE)].to_vec();
            self.by_path.insert(until_nul(path).to_vec(), id);
        }
        Ok(())
    }

    fn of(&self, path: &[u8]) -> Option<&[u8]> {
        // The kernel's mapping has the name of a symbol after this, and its entry does not.
        const KERNEL: &[u8] = b"[kernel.kallsyms]";
        self.by_path.get(if path.starts_with(KERNEL) { KERNEL } else { path }).map(Vec::as_slice)
    }
}
