//! The text that `tep report`, `tep stat`, `tep info` and `tep describe` print.
//!
//! This crate is internal to the `tep` command and promises no stable interface. To read traces
//! from Rust, use `tep-file`.

#![forbid(unsafe_code)]

pub mod describe;
pub mod info;
pub mod report;
pub mod stat;
mod table;
mod terminal;

pub use terminal::Escaped;

/// A time or a duration on the clock of `trace`, in seconds if that counts them.
fn time_text(time: u64, trace: &tep_file::Trace) -> String {
    match trace.info().nanoseconds {
        true => format!("{}.{:09} s", time / 1_000_000_000, time % 1_000_000_000),
        false => format!("{time} ticks"),
    }
}

/// `1 gap`, `2 gaps`
fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
