//! Why a command ends early, and with which status.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use tep_report::Escaped;

#[derive(Debug)]
pub enum Failure {
    /// A file cannot be read or written: status 1.
    File(String),
    /// The arguments are wrong: status 2.
    Usage(String),
    /// The reader of the output has seen enough, which is no fault.
    ClosedPipe,
    /// The traced command failed with this status, and has said why itself.
    Status(u8),
}

impl Failure {
    pub fn file(path: &Path, cause: impl Display) -> Self {
        Self::File(format!("{}: {cause}", path.display()))
    }

    /// An error from reading `path`. A name that it does not have is the arguments' fault.
    pub fn reading(path: &Path, error: tep_file::Error) -> Self {
        use tep_file::Error::{Filter, Time, UnknownEvent, UnknownField};
        match error {
            UnknownEvent { .. } | UnknownField { .. } | Filter { .. } | Time(_) => {
                Self::Usage(format!("{}: {error}", path.display()))
            }
            _ => Self::file(path, error),
        }
    }

    /// An error from writing to standard output.
    pub fn writing(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::File(format!("cannot write the output: {error}")),
        }
    }

    /// Tells the user of all but the last of `failures`, which is the result.
    pub fn all(mut failures: Vec<Self>) -> Result<(), Self> {
        let last = failures.pop();
        failures.into_iter().for_each(|failure| _ = failure.report());
        last.map_or(Ok(()), Err)
    }

    /// Tells the user, and gives the exit status.
    pub fn report(self) -> ExitCode {
        let (message, status) = match self {
            Self::File(message) => (message, 1),
            Self::Usage(message) => (message, 2),
            Self::ClosedPipe => return ExitCode::SUCCESS,
            Self::Status(status) => return ExitCode::from(status),
        };
        tell(&format!("tep: {message}\n"));
        ExitCode::from(status)
    }
}

static IS_QUIET: AtomicBool = AtomicBool::new(false);

/// Makes [`warn`] say nothing from now on. Failures are still reported.
pub fn silence_warnings() {
    IS_QUIET.store(true, Ordering::Relaxed);
}

/// Writes a line to standard error.
pub fn warn(message: impl Display) {
    if !IS_QUIET.load(Ordering::Relaxed) {
        tell(&format!("tep: {message}\n"));
    }
}

/// Writes to standard error. The text may quote a damaged file, so it is always escaped.
pub fn tell(text: &str) {
    // There is nowhere left to report that standard error is closed.
    let _ = Escaped::new(io::stderr()).write_all(text.as_bytes());
}
