//! Writes the records of a [`tep_file::Trace`] as JSON, CTF or Parquet. `docs/json.md`, `ctf.md` and
//! `parquet.md` specify the output.
//!
//! ```
//! use tep_export::Export;
//! use tep_file::Trace;
//!
//! let trace = Trace::open("../../capi-tests/fixtures/markers.dat")?;
//! let mut json = Vec::new();
//! let markers = trace.select().event("print").predicate()?;
//! Export::new(&trace).only(markers).write_json(&mut json)?;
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
mod json;
mod output;
#[cfg(feature = "parquet")]
mod parquet;
mod plan;

pub use error::Error;
pub use export::{Export, Format};
