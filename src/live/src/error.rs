//! What can go wrong, each with what to do about it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// The result of this crate's calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why tracing cannot start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// tracefs is not mounted, or not in the folder that was named.
    #[error("no tracefs at {0}; as root, mount it with: mount -t tracefs nodev {0}")]
    NoTracefs(PathBuf),
    /// This user may not use a file of tracefs.
    #[error("{0}: {1}; tracing needs root, so run this with sudo")]
    Permission(PathBuf, io::Error),
    /// A file cannot be read or written.
    #[error("{0}: {1}")]
    File(PathBuf, io::Error),
    /// The output exists, and replacing it was not allowed.
    #[error("{0}: already exists")]
    Exists(PathBuf),
    /// Writing failed during a recording, which has what came before.
    #[error("{0}: {1}; it has the records up to then. Free some space, or record fewer events")]
    CutShort(PathBuf, io::Error),
    /// An event or a field is unknown, a filter is wrong, or a format cannot be read.
    #[error(transparent)]
    Trace(#[from] tep_file::Error),
    /// What was asked for cannot be done on this kernel, or in this way.
    #[error("{0}")]
    Unsupported(String),
}

impl Error {
    /// The error for a file of tracefs.
    pub(crate) fn tracefs(path: &Path, cause: io::Error) -> Self {
        match cause.kind() {
            ErrorKind::PermissionDenied => Self::Permission(path.into(), cause),
            _ => Self::File(path.into(), cause),
        }
    }
}
