//! What can go wrong, with the place and the cause.

use std::{io, path::PathBuf, sync::Arc};

use crate::Suggestions;

/// The result of this crate's calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a trace, a selection or a field cannot be read. Offsets count bytes from the file's start.
/// The message does not name the trace's file, which the caller knows.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operating system or the reader failed.
    #[error(transparent)]
    Io(Arc<io::Error>),
    /// The content is of no known kind.
    #[error("not a trace.dat or perf.data file")]
    NotATrace,
    /// The file is of a version or variant that this crate does not read.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// The file ends too early.
    #[error("the file is cut at byte {offset}, in {part}")]
    #[non_exhaustive]
    Cut {
        /// What was being read.
        part: String,
        /// Where the file ends.
        offset: u64,
    },
    /// The file contradicts itself or its format.
    #[error("damage at byte {offset}, in {part}: {cause}")]
    #[non_exhaustive]
    Damaged {
        /// What was being read.
        part: String,
        /// The place; in compressed data, the start of the compressed block.
        offset: u64,
        /// What is wrong there.
        cause: String,
    },
    /// The file declares a count or size far above anything real.
    #[error("{what} is {value} at byte {offset}, above the limit of {limit}")]
    #[non_exhaustive]
    Limit {
        /// What is limited.
        what: &'static str,
        /// The place.
        offset: u64,
        /// What the file asks for.
        value: u64,
        /// The most that is allowed.
        limit: u64,
    },
    /// Every record was given, but not all in time order, because perf wrote some far too late.
    #[error(
        "samples are out of time order ({count}), the first at byte {offset}: perf wrote them late"
    )]
    #[non_exhaustive]
    OutOfOrder {
        /// How many samples came after a later one.
        count: u64,
        /// The place of the first.
        offset: u64,
    },
    /// The trace has no event of this name.
    #[error("no event {name:?}{}", Suggestions(nearest.clone()))]
    #[non_exhaustive]
    UnknownEvent {
        /// The name asked for.
        name: String,
        /// Similar names that exist.
        nearest: Vec<String>,
    },
    /// The event has no field of this name.
    #[error("no field {name:?}{}", Suggestions(nearest.clone()))]
    #[non_exhaustive]
    UnknownField {
        /// The name asked for.
        name: String,
        /// Similar names that exist.
        nearest: Vec<String>,
    },
    /// The record is too short to hold the field.
    #[error("field {name:?} lies outside its record of {size} bytes")]
    #[non_exhaustive]
    FieldOutsideRecord {
        /// The field.
        name: String,
        /// The record's length.
        size: usize,
    },
    /// The [`Field`](crate::Field) is one of another event type.
    #[error("field {name:?} of {owner} does not belong to {used_on}")]
    #[non_exhaustive]
    ForeignField {
        /// The field.
        name: String,
        /// The event type that it belongs to.
        owner: String,
        /// What it was used on.
        used_on: String,
    },
    /// A filter expression cannot be understood.
    #[error("bad filter {filter:?}: {cause}")]
    #[non_exhaustive]
    Filter {
        /// The filter as given.
        filter: String,
        /// What is wrong with it.
        cause: String,
    },
    /// A [`Time`](crate::Time) cannot be read, or does not suit the trace's clock.
    #[error("{0}")]
    Time(String),
    /// A [kernel folder](crate::KernelFolder), one of its files or a `kallsyms` cannot be used.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    KernelFacts {
        /// The folder or the file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A kernel folder or a `kallsyms` is not of the traced kernel.
    #[error(
        "{} is of another kernel: its {what} is {given}, and the trace's is {traced}",
        path.display()
    )]
    #[non_exhaustive]
    OtherKernel {
        /// The folder or the file.
        path: PathBuf,
        /// What differs, such as `release`, `build id` or `architecture`.
        what: &'static str,
        /// Its value there.
        given: String,
        /// Its value in the trace.
        traced: String,
    },
}

impl Error {
    pub(crate) fn cut(part: impl Into<String>, offset: u64) -> Self {
        Self::Cut { part: part.into(), offset }
    }

    pub(crate) fn damaged(part: impl Into<String>, offset: u64, cause: impl ToString) -> Self {
        Self::Damaged { part: part.into(), offset, cause: cause.to_string() }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(Arc::new(error))
    }
}

/// The first fault of a file that is read on in spite of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct FirstFault(pub Option<Error>);

impl FirstFault {
    #[cold]
    pub fn note(&mut self, error: Error) {
        self.0.get_or_insert(error);
    }

    /// The value of `result`, or nothing once its error is noted.
    pub fn check<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.note(error)).ok()
    }
}
