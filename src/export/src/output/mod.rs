//! Output that appears whole or not at all.

mod access;
mod earlier;

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::{TempDir, TempPath};

pub(crate) use self::access::Readers;
use crate::Error;

/// A file or folder being written inside a hidden folder beside its place. Dropping it removes it.
pub(crate) struct Staged {
    scratch: TempDir,
    path: PathBuf,
    target: PathBuf,
    is_folder: bool,
    replace: bool,
    readers: Readers,
    /// What was at `target` to begin with.
    old: Option<Metadata>,
}

/// Files are opened for each large write, since there may be more than a process can keep open.
pub(crate) fn append_to(path: &Path) -> io::Result<File> {
    OpenOptions::new().create(true).append(true).open(path)
}

impl Staged {
    /// Fails at once if the output could not be given its name in the end.
    pub fn new(
        path: &Path,
        is_folder: bool,
        replace: bool,
        mut readers: Readers,
    ) -> Result<Self, Error> {
        // A link is followed, so that it is what it leads to that gets replaced.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let (Some(parent), Some(name)) = (target.parent(), target.file_name()) else {
            return Err(refusal("needs a name of its own"));
        };
        let target = parent.join(name);
        let old = match fs::symlink_metadata(&target) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        if let Some(old) = &old {
            check_target(&target, old, parent, is_folder, replace)?;
        }
        // What is inside gets its own mode only at the end.
        let private = Permissions::from_mode(0o700);
        let scratch =
            tempfile::Builder::new().prefix(".tep-export-").permissions(private).tempdir_in(parent);
        // The message would name the hidden folder, which the user has never heard of.
        let scratch = scratch.map_err(|error| match error.kind() {
            ErrorKind::NotFound => refusal(format!("there is no folder {}", parent.display())),
            kind => io::Error::from(kind).into(),
        })?;
        let path = scratch.path().join("new");
        if is_folder {
            fs::create_dir(&path)?;
            if let Some(old) = &old {
                // This comes first, since a folder can pass its group on to new files.
                access::inherit(&path, old)?;
                for entry in fs::read_dir(&target)? {
                    readers = readers.and(&entry?.metadata()?);
                }
            }
        }
        Ok(Self { scratch, path, target, is_folder, replace, readers, old })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn create_file(&self) -> io::Result<File> {
        File::create_new(&self.path)
    }

    pub fn publish(self) -> Result<(), Error> {
        self.set_modes()?;
        match self.rename_unless_taken(&self.target) {
            Err(Error::Exists) if self.replace => self.replace_target(),
            outcome => outcome,
        }
    }

    /// Takes the first of `NAME.partial`, `NAME.partial.2` and so on that is free.
    pub fn publish_as_partial(self) -> Result<PathBuf, Error> {
        self.set_modes()?;
        for number in 1.. {
            let mut path = self.target.clone().into_os_string();
            path.push(if number == 1 { ".partial".into() } else { format!(".partial.{number}") });
            match self.rename_unless_taken(path.as_ref()) {
                Err(Error::Exists) => {}
                outcome => return outcome.map(|()| path.into()),
            }
        }
        Err(Error::Exists)
    }

    fn set_modes(&self) -> io::Result<()> {
        if self.is_folder {
            fs::read_dir(&self.path)?.try_for_each(|file| self.readers.restrict(&file?.path()))?;
        }
        match &self.old {
            Some(_) if self.is_folder => return Ok(()),
            Some(old) => access::inherit(&self.path, old)?,
            None => {}
        }
        self.readers.restrict(&self.path)
    }

    fn rename_unless_taken(&self, to: &Path) -> Result<(), Error> {
        use ErrorKind::{AlreadyExists, DirectoryNotEmpty, NotADirectory};
        // A folder can take the place of nothing but an empty one.
        let outcome = if self.is_folder {
            fs::rename(&self.path, to)
        } else {
            TempPath::try_from_path(&self.path)?.persist_noclobber(to).map_err(|mut failure| {
                failure.path.disable_cleanup(true);
                failure.error
            })
        };
        outcome.map_err(|error| match error.kind() {
            AlreadyExists | DirectoryNotEmpty | NotADirectory => Error::Exists,
            _ => error.into(),
        })
    }

    fn replace_target(self) -> Result<(), Error> {
        // Something may have been put there while the export was being written.
        if !self.is_folder {
            earlier::check_file(&self.target)?;
            return Ok(fs::rename(&self.path, &self.target)?);
        }
        earlier::check_folder(&self.target)?;
        let old = self.scratch.path().join("old");
        fs::rename(&self.target, &old)?;
        let outcome = fs::rename(&self.path, &self.target);
        if outcome.is_err() && fs::rename(&old, &self.target).is_err() {
            let _ = self.scratch.keep();
        }
        Ok(outcome?)
    }
}

fn refusal(why: impl Into<String>) -> Error {
    io::Error::new(ErrorKind::InvalidInput, why.into()).into()
}

fn check_target(
    target: &Path,
    found: &Metadata,
    parent: &Path,
    is_folder: bool,
    replace: bool,
) -> Result<(), Error> {
    if !is_folder {
        if !found.is_file() {
            return Err(refusal("is not a regular file"));
        }
        earlier::check_file(target)?;
        return if replace { Ok(()) } else { Err(Error::Exists) };
    }
    if !found.is_dir() {
        return Err(refusal("is not a folder"));
    }
    let is_working_folder = std::env::current_dir().is_ok_and(|current| current == target);
    if is_working_folder || found.dev() != fs::metadata(parent)?.dev() {
        return Err(refusal("is the working folder or a mount point; name a new folder inside it"));
    }
    earlier::check_folder(target)?;
    if replace || fs::read_dir(target)?.next().is_none() { Ok(()) } else { Err(Error::Exists) }
}
