//! What only a sequence of records shows. Each analysis is a state machine that is fed one record at
//! a time, so that several can share a pass, and so that they work on a live source as on a file.
//!
//! | Analysis | Gives |
//! |---|---|
//! | [`Census`] | How many events of each kind and on each CPU there are, and what was lost |
//! | [`descriptors::Tracker`] | The file behind each descriptor of a system call |
//! | [`descriptors::Survey`] | What the tracker does better for knowing beforehand |
//! | [`symbols::Symbolizer`] | The function and the binary behind each address of a perf sample |
//! | [`spans::Spans`] | Wake-ups, calls, interrupts, requests and markers, each from its start to its end |
//! | [`stat`], [`stacks`] | The statistics of spans and samples, and the stacks of a flame graph |
//!
//! ```
//! use tep_analysis::{Analysis, Census};
//!
//! let trace = tep_file::Trace::open("../../capi-tests/fixtures/markers.dat")?;
//! let mut census = Census::new(trace.schema());
//! census.run(trace.records(), |_progress| {});
//! assert!(census.count(trace.event_type("sched_switch")?) > 0);
//! # Ok::<(), tep_file::Error>(())
//! ```
//!
//! This crate serves the `tep` command, and promises no stable interface.

#![forbid(unsafe_code)]

mod census;
pub mod descriptors;
mod pass;
pub mod spans;
pub mod stacks;
pub mod stat;
pub mod symbols;

use tep_file::{Error, Record, Records};

pub use census::{Census, Tally};
pub use pass::for_each_record;

/// A state machine over the records of one trace.
///
/// It must be fed every record, in order. To show only some, test each with a
/// [`Predicate`](tep_file::Predicate) after it has been fed.
pub trait Analysis<'t> {
    /// What it has to say about a record as soon as it has seen it.
    type Output;

    /// Takes in the next record.
    fn feed(&mut self, record: &Record<'t>) -> Self::Output;

    /// Tells it that no record follows. `fault` is the error that the records ended with.
    fn finish(&mut self, fault: Option<Error>);

    /// Feeds it all of `records`, and finishes it. `progress` is told of [`Records::progress`] every
    /// few thousand records.
    fn run(&mut self, mut records: Records<'t>, mut progress: impl FnMut((u64, u64))) {
        let mut batch = Vec::new();
        let fault = loop {
            match records.next_stretch(&mut batch) {
                Ok(true) => batch.iter().for_each(|record| _ = self.feed(record)),
                end => break end.err(),
            }
            progress(records.progress());
        };
        self.finish(fault);
    }
}
