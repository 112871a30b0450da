//! A span, and what each kind adds to it.

use std::fmt;

use super::{Kind, Name, Stack, States};

/// Whether a span can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Status {
    /// Both of its records were seen, and no gap touches it. Only these belong in a statistic.
    Complete,
    /// Its start or its end is not in the trace.
    Unfinished,
    /// A gap may have cut it.
    Cut,
}

impl Status {
    /// Its name in output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Unfinished => "unfinished",
            Self::Cut => "cut",
        }
    }
}

/// The time between two records that belong together.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    /// What it measures.
    pub kind: Kind,
    /// The task, call, handler, device and operation, function or marker.
    pub name: Name,
    /// Whether it can be trusted.
    pub status: Status,
    /// The time of its first record. Without [one](Self::has_start), the earliest that it can be.
    pub start: u64,
    /// The time of its last record. Without [one](Self::has_end), when it was given up: at the end of
    /// the trace, the edge of a gap or the end of its task. It is never before the start.
    pub end: u64,
    /// Whether its first record was seen.
    pub has_start: bool,
    /// Whether its last record was seen.
    pub has_end: bool,
    /// The thread that was woken, ran, called, was interrupted or issued the request.
    pub pid: i32,
    /// That thread's name at the start.
    pub comm: Comm,
    /// Where it started. For a wake-up, where the task then ran.
    pub cpu: Option<u32>,
    /// The buffer of its first record.
    pub buffer: u16,
    /// What its thread did meanwhile, which adds up to its duration. Only a complete span of one
    /// thread has this, and only if the trace has `sched_switch`.
    pub states: Option<States>,
    /// How many functions, markers or interrupts were open around it.
    pub depth: u32,
    /// Its duration less that of the spans of its kind directly inside it; 0 without a start.
    pub self_time: u64,
    /// The time in which the thread of a function, marker or work item is known to have been off the
    /// CPU. Without states, that is the time in the scheduler's own functions.
    pub off_cpu: u64,
    /// The part of that in its self time.
    pub self_off_cpu: u64,
    /// The functions or markers that lead to it, [on request](super::Options::with_stacks).
    pub stack: Stack,
    /// What only its kind has.
    pub detail: Detail,
    /// The process, if a perf sample told it.
    pub(super) process: Option<i32>,
    /// While it is open, whether one of its records was chosen. Afterwards, whether it is chosen.
    pub(super) is_chosen: bool,
}

impl Span {
    /// The time from its start to its end.
    #[inline]
    pub fn duration(&self) -> u64 {
        self.end - self.start
    }

    /// Its self time, without the time off the CPU.
    #[inline]
    pub fn self_running(&self) -> u64 {
        self.self_time - self.self_off_cpu
    }

    /// What output calls `self`: its self time, which for a function leaves out the time off the CPU.
    #[inline]
    pub fn own_time(&self) -> u64 {
        if self.kind == Kind::Functions { self.self_running() } else { self.self_time }
    }
}

/// What only one kind of span has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Of [`Kind::Wakeups`].
    Wakeup {
        /// The thread that was on the CPU that did the waking.
        waker: i32,
        /// Its name.
        waker_comm: Comm,
        /// That CPU.
        waker_cpu: Option<u32>,
        /// Whether an interrupt did the waking, and that thread merely happened to run.
        in_interrupt: bool,
    },
    /// Of [`Kind::Cpu`].
    Cpu {
        /// The state in which the task left, such as `S` or `R+`.
        end_state: Option<Name>,
    },
    /// Of [`Kind::Syscalls`].
    Syscall {
        /// The call's number.
        number: Option<i64>,
        /// What it returned.
        result: Option<i64>,
        /// The file that it worked on or opened, if [descriptors were fed](super::Spans::feed_with).
        file: Option<Name>,
    },
    /// Of [`Kind::Irqs`].
    Irq {
        /// Whether it is a soft interrupt.
        is_soft: bool,
        /// Its line or vector.
        number: u32,
    },
    /// Of [`Kind::Block`].
    Block {
        /// The device, with its major number from bit 20 up.
        device: u32,
        /// The first sector.
        sector: u64,
        /// The length in sectors of 512 bytes.
        sectors: u32,
        /// The kernel's letters for the operation and its flags, such as `WS`.
        flags: Name,
        /// The error that it completed with; 0 if it succeeded.
        error: Option<i32>,
    },
    /// Of [`Kind::Functions`].
    Function {
        /// The address that the tracer recorded.
        address: u64,
    },
    /// Of [`Kind::Work`].
    Work {
        /// The address of the item's `work_struct`.
        address: u64,
    },
    /// Of [`Kind::Markers`].
    Marker {
        /// The process that the marker names.
        process: Option<i32>,
        /// The id of an `S` and `F` pair, which any threads may write.
        id: Option<i64>,
    },
}

/// A task's name, in place. The default is unknown.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Comm {
    bytes: [u8; Self::LONGEST],
    /// The length plus 1; 0 if the name is unknown.
    size: u8,
}

impl Comm {
    /// The kernel's limit.
    const LONGEST: usize = 15;

    #[inline]
    pub(crate) fn new(name: &[u8]) -> Self {
        let (mut bytes, len) = ([0; Self::LONGEST], name.len().min(Self::LONGEST));
        bytes[..len].copy_from_slice(&name[..len]);
        Self { bytes, size: len as u8 + 1 }
    }

    /// The name, which need not be UTF-8.
    #[inline]
    pub fn get(&self) -> Option<&[u8]> {
        Some(&self.bytes[..usize::from(self.size.checked_sub(1)?)])
    }
}

impl fmt::Debug for Comm {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.get().map(String::from_utf8_lossy).fmt(f)
    }
}
