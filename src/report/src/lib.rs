//! The text that `tep report`, `tep info` and `tep describe` print.
//!
//! This crate is internal to the `tep` command and promises no stable interface. To read traces
//! from Rust, use `tep-file`.

#![forbid(unsafe_code)]

mod terminal;

pub use terminal::Escaped;
