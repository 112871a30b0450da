//! Why an export fails.

use std::io;
use std::path::PathBuf;

use tep_analysis::stacks;

/// Why an export is missing or incomplete. Messages do not name the input or the output that was
/// asked for, which the caller knows.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The trace is cut or damaged. Every record that could be read has been written.
    #[error("{cause}{}", saved_in(saved))]
    #[non_exhaustive]
    Input {
        /// Which trace it is, among those of the export.
        trace: usize,
        /// The place and the cause.
        cause: tep_file::Error,
        /// Where the records are, which is never the path that was asked for.
        saved: Option<PathBuf>,
    },
    /// The output cannot be written. Nothing of it is left.
    #[error(transparent)]
    Output(#[from] io::Error),
    /// The output exists, and replacing it was not allowed.
    #[error("already exists")]
    Exists,
    /// This crate was built without its feature `parquet`.
    #[error(
        "this build lacks Parquet (the cargo feature `parquet`); it can export the other formats"
    )]
    NoParquet,
    /// The chosen records have no stacks to fold, or those of several events.
    #[error("{0}")]
    Stacks(String),
    /// The progress callback asked to stop. Nothing of the output is left.
    #[error("interrupted")]
    Interrupted,
}

impl From<stacks::Error> for Error {
    fn from(error: stacks::Error) -> Self {
        match error {
            stacks::Error::Interrupted => Self::Interrupted,
            other => Self::Stacks(other.to_string()),
        }
    }
}

fn saved_in(path: &Option<PathBuf>) -> String {
    let clause = |path: &PathBuf| format!("; what could be read is in {}", path.display());
    path.as_ref().map(clause).unwrap_or_default()
}
