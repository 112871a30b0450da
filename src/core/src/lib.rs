//! The engine of libtraceevent-rs: event formats, C expressions, printing, ring-buffer pages,
//! filters, symbols and BTF. It does no I/O and knows nothing of C.
//!
//! This crate serves the other crates of the workspace and changes with them. Programs should use
//! `tep-file`, whose interface is stable.

#![forbid(unsafe_code)]

pub mod machine;
pub mod page;

pub mod sink;

pub use machine::{ByteOrder, Machine};
pub use sink::Sink;
