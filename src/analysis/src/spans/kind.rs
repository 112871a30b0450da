//! The kinds of span.

use std::fmt;
use std::str::FromStr;

/// What a span measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// From a task's waking until it runs.
    Wakeups,
    /// A task's turn on a CPU.
    Cpu,
    /// A system call.
    Syscalls,
    /// A hard or soft interrupt.
    Irqs,
    /// A request, from its issue to a block device until its completion.
    Block,
    /// A call in the function graph.
    Functions,
    /// What a program marked with `B` and `E`, or with `S` and `F`.
    Markers,
    /// An item of a work queue. It is drawn, but has no statistics, and so is not in [`Kind::ALL`].
    Work,
}

impl Kind {
    /// Every kind that has statistics.
    pub const ALL: [Self; 7] = [
        Self::Wakeups,
        Self::Cpu,
        Self::Syscalls,
        Self::Irqs,
        Self::Block,
        Self::Functions,
        Self::Markers,
    ];

    pub(super) const COUNT: usize = Self::Work as usize + 1;

    /// Every kind, in the order of their numbers.
    pub(super) fn each() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().chain([Self::Work])
    }

    /// Its name in commands and in output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wakeups => "wakeups",
            Self::Cpu => "cpu",
            Self::Syscalls => "syscalls",
            Self::Irqs => "irqs",
            Self::Block => "block",
            Self::Functions => "functions",
            Self::Markers => "markers",
            Self::Work => "work",
        }
    }

    /// Whether its spans are a stretch of one thread's life, and so can have [states](super::States).
    pub fn is_of_one_thread(self) -> bool {
        !matches!(self, Self::Irqs | Self::Block)
    }

    /// The options of `trace-cmd record` that give its events.
    pub fn events_to_record(self) -> &'static str {
        match self {
            Self::Wakeups => "-e sched_switch -e sched_waking -e sched_wakeup -e sched_wakeup_new",
            Self::Cpu => "-e sched_switch",
            Self::Syscalls => "-e raw_syscalls",
            Self::Irqs => "-e irq",
            Self::Block => "-e block_rq_issue -e block_rq_complete",
            Self::Functions => "-p function_graph -e sched_switch -e sched_waking",
            Self::Markers => "-e sched_switch -e sched_waking",
            Self::Work => "-e workqueue",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(text));
        found.ok_or_else(|| {
            format!("no kind of span {text:?}; there are {}", Self::ALL.map(Self::name).join(", "))
        })
    }
}

/// A set of kinds. The default is [`Kinds::ALL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds(u8);

impl Kinds {
    /// Those of [`Kind::ALL`].
    pub const ALL: Self = Self((1 << Kind::ALL.len()) - 1);
    /// No kind.
    pub const NONE: Self = Self(0);

    /// Whether `kind` is in it.
    #[inline]
    pub fn has(self, kind: Kind) -> bool {
        self.0 & 1 << kind as u8 != 0
    }

    /// Adds a kind.
    #[inline]
    pub fn add(&mut self, kind: Kind) {
        self.0 |= 1 << kind as u8;
    }

    /// Its kinds, in the order of [`Kind::ALL`].
    pub fn iter(self) -> impl Iterator<Item = Kind> {
        Kind::each().filter(move |kind| self.has(*kind))
    }
}

impl Default for Kinds {
    fn default() -> Self {
        Self::ALL
    }
}

impl From<Kind> for Kinds {
    fn from(kind: Kind) -> Self {
        Self::from_iter([kind])
    }
}

impl FromIterator<Kind> for Kinds {
    fn from_iter<I: IntoIterator<Item = Kind>>(kinds: I) -> Self {
        let mut set = Self::NONE;
        kinds.into_iter().for_each(|kind| set.add(kind));
        set
    }
}
