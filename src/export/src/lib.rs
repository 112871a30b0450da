//! Writes the records of a [`tep_file::Trace`] as JSON, CTF, Parquet, a Perfetto timeline or folded
//! stacks. Each has its page in `docs/`.
//!
//! ```
//! use tep_export::{Export, Format};
//! use tep_file::Trace;
//!
//! let trace = Trace::open("../../capi-tests/fixtures/markers.dat")?;
//! let mut json = Vec::new();
//! let markers = trace.select().event("print").predicate()?;
//! Export::new(&trace).only(markers).write(Format::Json, &mut json)?;
//! assert!(json.starts_with(br#"{"time":"#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! This crate serves the `tep` command, and promises no stable interface.

#![forbid(unsafe_code)]

mod batches;
mod column;
mod ctf;
mod error;
mod export;
mod folded;
mod json;
mod layout;
mod output;
#[cfg(feature = "parquet")]
mod parquet;
mod perfetto;
mod plan;
mod rows;
pub mod stat;
pub mod tables;

pub use batches::Progress;
pub use column::{Cell, Integer, Type, names};
pub use error::Error;
pub use export::{Export, Format};
pub use layout::{as_utf8, facts};
