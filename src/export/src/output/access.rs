//! Who may read an export: nobody who could not read its sources, or what it replaces.

use std::fs::{self, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::Path;

const GROUP_BITS: u32 = 0o070;
const OTHER_BITS: u32 = 0o007;

/// The users who can read each of a set of files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Readers {
    #[default]
    Everyone,
    Group(u32),
    Owner,
}

impl Readers {
    /// Those of them who can read `file` too.
    pub fn and(self, file: &Metadata) -> Self {
        match (self, file.mode() & 0o044) {
            (_, 0o044) => self,
            (Self::Everyone, 0o040) => Self::Group(file.gid()),
            (Self::Group(group), 0o040) if group == file.gid() => self,
            _ => Self::Owner,
        }
    }

    /// Takes all rights to `path` from everybody else.
    pub fn restrict(self, path: &Path) -> io::Result<()> {
        let found = fs::metadata(path)?;
        let denied = match self {
            Self::Everyone => return Ok(()),
            Self::Group(group) if group == found.gid() => OTHER_BITS,
            _ => GROUP_BITS | OTHER_BITS,
        };
        set_mode(path, found.mode() & !denied)
    }
}

/// Gives `path` the owner, group and mode of the file or folder whose place it will take.
pub(super) fn inherit(path: &Path, old: &Metadata) -> io::Result<()> {
    // Only root can give a file away, and only a member can give it to a group.
    let has_group = chown(path, Some(old.uid()), Some(old.gid()))
        .or_else(|_| chown(path, None, Some(old.gid())))
        .is_ok();
    // A folder has yet to be filled. A file's set-id bits go, as on any write.
    let mode = if old.is_dir() { old.mode() | 0o700 } else { old.mode() & 0o777 };
    set_mode(path, if has_group { mode } else { mode & !GROUP_BITS })
}

fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    use ErrorKind::{PermissionDenied, Unsupported};
    match fs::set_permissions(path, Permissions::from_mode(mode & 0o7777)) {
        // The file is ours, so this is a file system without modes, such as FAT.
        Err(error) if matches!(error.kind(), PermissionDenied | Unsupported) => Ok(()),
        outcome => outcome,
    }
}
