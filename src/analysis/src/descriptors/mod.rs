//! Which file a system call's descriptors stand for. `docs/files.md` has the rules.

mod calls;
mod decode;
mod entries;
mod snapshot;
mod survey;
mod table;
mod task;
mod tasks;
mod tracker;

use std::fmt;

pub use tep_file::Arch;

pub use self::snapshot::Snapshot;
pub use self::survey::Survey;
pub use self::tracker::{Options, Tracker};

/// Why descriptors cannot be named.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A [`Snapshot`] cannot be understood.
    #[error("{0}")]
    Snapshot(String),
    /// The trace's raw system calls cannot be told apart.
    #[error("cannot name files: {0}")]
    Architecture(String),
}

/// Why a descriptor has no name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unknown {
    /// No recorded call opened it.
    BeforeRecording,
    /// Events that may have changed it are missing.
    LostEvents,
    /// The kernel recorded only the start of the path.
    NameCut,
    /// The call that opened it was recorded without its path.
    NoName,
    /// It is closed, or comes from a call that does not show its number, such as `pipe`.
    UnseenOpen,
    /// It may have been closed by an exec.
    CloseOnExec,
    /// It may have been closed by another thread.
    OtherThread,
    /// It was opened by `openat2`, which may have taken its absolute path as below a directory.
    InRoot,
    /// A kind of event that is needed was not recorded.
    Incomplete,
}

impl Unknown {
    /// The word that stands for it in exports.
    pub fn code(self) -> &'static str {
        self.texts().0
    }

    fn texts(self) -> (&'static str, &'static str) {
        match self {
            Self::BeforeRecording => ("before_recording", "opened before the recording"),
            Self::LostEvents => ("lost_events", "lost events"),
            Self::NameCut => ("name_cut", "name cut short"),
            Self::NoName => ("no_name", "opened without a recorded name"),
            Self::UnseenOpen => ("unseen_open", "closed, or not seen to be opened"),
            Self::CloseOnExec => ("close_on_exec", "perhaps closed on exec"),
            Self::OtherThread => ("other_thread", "perhaps closed by another thread"),
            Self::InRoot => ("in_root", "perhaps opened below another root"),
            Self::Incomplete => ("incomplete", "needed events were not recorded"),
        }
    }
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.texts().1)
    }
}

/// A descriptor, and what it stood for when the call was made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Descriptor {
    fd: Option<i32>,
    name: table::Name,
}

impl Descriptor {
    /// Its number, unless this is the exit of a call whose entry is not in the trace.
    pub fn fd(&self) -> Option<i32> {
        self.fd
    }

    /// The path that it was opened by, a kind such as `[socket]`, or why that is not known.
    pub fn name(&self) -> Result<&[u8], Unknown> {
        self.name.as_deref().map_err(|reason| *reason)
    }
}

/// The descriptors of a system call, on its entry or its exit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Descriptors {
    /// The one that the call works on; in a transfer, the source.
    pub file: Option<Descriptor>,
    /// A second one, such as the destination of a transfer.
    pub target: Option<Descriptor>,
    /// The one that the call returned.
    pub result: Option<Descriptor>,
}

impl Descriptors {
    /// What output calls each of the three.
    pub const ROLES: [&'static str; 3] = ["file", "target", "result"];
    /// Those of a record that is no system call.
    pub const NONE: &'static Self = &Self { file: None, target: None, result: None };

    /// In the order of [`Self::ROLES`].
    pub fn all(&self) -> [Option<&Descriptor>; 3] {
        [self.file.as_ref(), self.target.as_ref(), self.result.as_ref()]
    }

    /// Whether there is none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.file.is_none() && self.target.is_none() && self.result.is_none()
    }
}
