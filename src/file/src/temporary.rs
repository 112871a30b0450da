//! Unnamed temporary files, whose errors say that they are not the input's.

use std::fs::File;
use std::io::{self, Write};

pub(crate) struct Temporary(pub File);

impl Temporary {
    pub fn new() -> io::Result<Self> {
        tempfile::tempfile().map(Self).map_err(blame)
    }
}

/// The kind is not kept, as a caller would take `NotFound` to be about the trace.
pub(crate) fn blame(cause: io::Error) -> io::Error {
    if cause.kind() == io::ErrorKind::Interrupted {
        return cause;
    }
    let folder = std::env::temp_dir();
    io::Error::other(format!(
        "cannot use a temporary file in {} (TMPDIR): {cause}",
        folder.display()
    ))
}

impl Write for Temporary {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).map_err(blame)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().map_err(blame)
    }
}
