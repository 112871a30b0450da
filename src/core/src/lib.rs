//! The engine of libtraceevent-rs: event formats, C expressions, printing, ring-buffer pages,
//! filters, symbols and BTF. It does no I/O and knows nothing of C.
//!
//! This crate serves the other crates of the workspace and changes with them. Programs should use
//! `tep-file`, whose interface is stable.

#![forbid(unsafe_code)]

pub mod arithmetic;
pub mod btf;
pub mod comms;
pub mod facts;
pub mod filter;
pub mod format;
mod kernel;
pub mod limits;
pub mod machine;
pub mod memory;
pub mod page;
pub mod print;
pub mod printf;
pub mod scalar;
pub mod sink;
pub mod sort;
pub mod strings;
pub mod symbols;
pub mod syntax;
pub mod text;

pub use kernel::Kernel;
pub use machine::{ByteOrder, Machine};
pub use sink::Sink;
