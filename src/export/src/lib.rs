//! Writes the records of a [`tep_file::Trace`] as JSON, CTF or Parquet, and names the files behind
//! the descriptors of its system calls. `docs/json.md`, `ctf.md`, `parquet.md` and `files.md`
//! specify the output.
//!
//! ```
//! use tep_export::Export;
//! use tep_file::Trace;
//!
//! let trace = Trace::open("../../capi-tests/fixtures/markers.dat")?;
//! let mut json = Vec::new();
//! Export::new(&trace, trace.select().event("print").records()?).write_json(&mut json)?;
//! assert!(json.starts_with(br#"{"time":"#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod column;
mod ctf;
mod error;
mod export;
mod files;
mod json;
mod names;
mod output;
#[cfg(feature = "parquet")]
mod parquet;
mod pipeline;
mod plan;

pub use error::Error;
pub use export::{Export, Format};
pub use files::{Arch, Descriptor, Descriptors, Files, Snapshot, Unknown};
