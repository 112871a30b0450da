//! Standard output.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::fd::AsFd;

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
