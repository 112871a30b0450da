//! Output that appears whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use tempfile::{TempDir, TempPath};

use crate::Error;

/// A file or folder being written inside a hidden folder beside its place. Dropping it removes it.
pub(crate) struct Staged {
    scratch: TempDir,
    path: PathBuf,
    target: PathBuf,
    is_folder: bool,
    replace: bool,
}

/// Opens `path` if it is a pipe or a device such as `/dev/null`, which must never be replaced.
pub(crate) fn open_device(path: &Path) -> io::Result<Option<File>> {
    let is_device = |kind: fs::FileType| kind.is_char_device() || kind.is_fifo();
    let is_device = fs::metadata(path).is_ok_and(|found| is_device(found.file_type()));
    is_device.then(|| OpenOptions::new().write(true).open(path)).transpose()
}

/// Files are opened for each large write, since there may be more than a process can keep open.
pub(crate) fn append_to(path: &Path) -> io::Result<File> {
    OpenOptions::new().create(true).append(true).open(path)
}

impl Staged {
    /// Fails at once if the output could not be given its name in the end.
    pub fn new(path: &Path, is_folder: bool, replace: bool) -> Result<Self, Error> {
        // A link is followed, so that it is what it leads to that gets replaced.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let (Some(parent), Some(name)) = (target.parent(), target.file_name()) else {
            return Err(refusal("needs a name of its own"));
        };
        let target = parent.join(name);
        check_target(&target, parent, is_folder, replace)?;
        let scratch = tempfile::Builder::new().prefix(".tep-export-").tempdir_in(parent);
        // The message would name the hidden folder, which the user has never heard of.
        let scratch = scratch.map_err(|error| match error.kind() {
            ErrorKind::NotFound => refusal(format!("there is no folder {}", parent.display())),
            kind => io::Error::from(kind).into(),
        })?;
        let path = scratch.path().join("new");
        if is_folder {
            fs::create_dir(&path)?;
        }
        Ok(Self { scratch, path, target, is_folder, replace })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn create_file(&self) -> io::Result<File> {
        File::create_new(&self.path)
    }

    pub fn publish(self) -> Result<(), Error> {
        match self.rename_unless_taken(&self.target) {
            Err(Error::Exists) if self.replace => self.replace_target(),
            outcome => outcome,
        }
    }

    /// Takes the first of `NAME.partial`, `NAME.partial.2` and so on that is free.
    pub fn publish_as_partial(self) -> Result<PathBuf, Error> {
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
        if !self.is_folder {
            return Ok(fs::rename(&self.path, &self.target)?);
        }
        // Something may have been put there while the export was being written.
        check_earlier_export(&self.target)?;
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

fn check_target(target: &Path, parent: &Path, is_folder: bool, replace: bool) -> Result<(), Error> {
    let found = match fs::symlink_metadata(target) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        found => found?,
    };
    if !is_folder {
        return match found.is_file() {
            true if replace => Ok(()),
            true => Err(Error::Exists),
            false => Err(refusal("is not a regular file")),
        };
    }
    if !found.is_dir() {
        return Err(refusal("is not a folder"));
    }
    let is_working_folder = std::env::current_dir().is_ok_and(|current| current == target);
    if is_working_folder || found.dev() != fs::metadata(parent)?.dev() {
        return Err(refusal("is the working folder or a mount point; name a new folder inside it"));
    }
    check_earlier_export(target)?;
    if replace || fs::read_dir(target)?.next().is_none() { Ok(()) } else { Err(Error::Exists) }
}

/// A slip in the output's name must not cost a folder of other things.
fn check_earlier_export(folder: &Path) -> Result<(), Error> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_ours =
            name == "metadata" || name.starts_with("stream_") || name.ends_with(".parquet");
        if !is_ours || !entry.file_type()?.is_file() {
            return Err(refusal(format!(
                "already exists and is never replaced, since {name:?} in it is no part of an export"
            )));
        }
    }
    Ok(())
}
