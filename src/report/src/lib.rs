//! The text that `tep report`, `tep info` and `tep describe` print.
//!
//! This crate is internal to the `tep` command and promises no stable interface. To read traces
//! from Rust, use `tep-file`.

#![forbid(unsafe_code)]

mod census;
pub mod describe;
pub mod info;
pub mod report;
mod table;
mod terminal;

pub use terminal::Escaped;

/// The end of a message about an unknown name.
fn suggestion(nearest: &[String]) -> String {
    if nearest.is_empty() { String::new() } else { format!("; nearest: {}", nearest.join(", ")) }
}

/// `1 gap`, `2 gaps`
fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
