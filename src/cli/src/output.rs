//! Standard output, and the other streams that a path can name.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use tep_report::Escaped;

use crate::failure::Failure;

/// Standard output, buffered; the caller flushes it. On a terminal, control characters are escaped.
pub fn stdout() -> Result<Box<dyn Write + Send>, Failure> {
    // `Stdout` would split each large write in two, at its last newline.
    let descriptor = io::stdout().as_fd().try_clone_to_owned().map_err(Failure::writing)?;
    let file = BufWriter::new(File::from(descriptor));
    Ok(if io::stdout().is_terminal() { Box::new(Escaped::new(file)) } else { Box::new(file) })
}

/// Writes all of a command's output at once.
pub fn print(text: &[u8]) -> Result<(), Failure> {
    let mut out = stdout()?;
    out.write_all(text).and_then(|()| out.flush()).map_err(Failure::writing)
}

/// Opens `path` if it is written to as it stands, and must never be replaced: `-`, a pipe, a device,
/// or an open descriptor such as `/dev/stdout`, whatever that leads to.
pub fn open_stream(path: &Path) -> io::Result<Option<File>> {
    let is_device = |kind: fs::FileType| kind.is_char_device() || kind.is_fifo();
    Ok(Some(match own_descriptor(path) {
        Some(1) => io::stdout().as_fd().try_clone_to_owned()?.into(),
        Some(2) => io::stderr().as_fd().try_clone_to_owned()?.into(),
        // The mode of the link says how the descriptor was opened.
        Some(fd)
            if fs::symlink_metadata(format!("{OWN_DESCRIPTORS}/{fd}"))?.mode() & 0o200 == 0 =>
        {
            return Err(io::Error::other("is not open for writing"));
        }
        Some(_) => OpenOptions::new().append(true).open(path)?,
        None if fs::metadata(path).is_ok_and(|found| is_device(found.file_type())) => {
            OpenOptions::new().write(true).open(path)?
        }
        None => return Ok(None),
    }))
}

/// Whether `path` is a name for standard output.
pub fn is_stdout(path: &Path) -> bool {
    own_descriptor(path) == Some(1)
}

const OWN_DESCRIPTORS: &str = "/proc/self/fd";

/// The descriptor of this process that `path` leads to, through any links.
fn own_descriptor(path: &Path) -> Option<u32> {
    const MOST_LINKS: usize = 40;
    if path == Path::new("-") {
        return Some(1);
    }
    let (own, mut path) =
        (fs::canonicalize(OWN_DESCRIPTORS).ok()?, std::path::absolute(path).ok()?);
    for _ in 0..MOST_LINKS {
        let folder = fs::canonicalize(path.parent()?).ok()?;
        if folder == own {
            return path.file_name()?.to_str()?.parse().ok();
        }
        path = folder.join(fs::read_link(&path).ok()?);
    }
    None
}
