//! Why an export fails.

use std::io;
use std::path::PathBuf;

/// Why an export is missing or incomplete. Messages do not name the input or the output that was
/// asked for, which the caller knows.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The trace is cut or damaged. Every record that could be read has been written.
    #[error("{cause}{}", saved_in(saved))]
    #[non_exhaustive]
    Input {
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
    #[error("this build lacks Parquet (the cargo feature `parquet`); it can export JSON and CTF")]
    NoParquet,
    /// The progress callback asked to stop. Nothing of the output is left.
    #[error("interrupted")]
    Interrupted,
}

fn saved_in(path: &Option<PathBuf>) -> String {
    let clause = |path: &PathBuf| format!("; what could be read is in {}", path.display());
    path.as_ref().map(clause).unwrap_or_default()
}
