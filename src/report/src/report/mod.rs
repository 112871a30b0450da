//! `tep report`: the text of `trace-cmd report`.
//!
//! One thread at a time takes a batch of records in time order and does for them all that depends
//! on the order ([`sequence`]). It then prints the batch while another takes the next ([`batch`]).

mod batch;
mod columns;
mod context;
mod cpus;
mod graph;
mod heading;
mod line;
mod line_filter;
pub mod listing;
mod options;
mod plan;
pub(crate) mod plugins;
mod reader;
mod sample;
mod sequence;
mod syscalls;
mod task_names;
mod time_check;
mod unprinted;
mod wakeups;

use std::io::{self, Write};

use tep_analysis::descriptors::Tracker;
use tep_analysis::symbols::Symbolizer;
use tep_file::{Error, Predicate, Trace, Unpacker, map_in_order_on};

use batch::Batch;
use context::Context;
pub use cpus::CpuList;
pub use heading::{Fact, facts, filter_lines, put_file_version};
pub use line_filter::LineFilter;
pub use options::{EventPattern, Options, PluginOption};
use sequence::Sequence;

/// One file of a report.
#[derive(Debug)]
pub struct Input<'t> {
    /// What its lines start with if there are several files.
    pub name: String,
    /// The file.
    pub trace: &'t Trace,
    /// Its records that are considered at all.
    pub wanted: Predicate,
    /// Which of those are printed.
    pub filter: LineFilter,
    /// The [lines](filter_lines) that `-T` puts before its heading.
    pub shown_filters: Vec<u8>,
    /// Names the descriptors that are added to the lines of system calls.
    pub tracker: Option<Tracker<'t>>,
    /// Names the functions and binaries of perf's samples.
    pub symbolizer: Option<Symbolizer>,
}

/// What the reader of a report should know about one of its files.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// Where and why the file is cut or damaged.
    pub fault: Option<Error>,
    /// Why `-w` shows no latencies, or why they may be wrong.
    pub about_wakeups: Option<&'static str>,
    /// The gaps that only the kernel's statistics show. As in trace-cmd, they have no line.
    pub unlisted_gaps: Vec<tep_file::Lost>,
    /// The binaries that gave no names, because they are damaged or of another build.
    pub about_symbols: Vec<String>,
    /// Whether any of its events got a line.
    pub has_events: bool,
}

/// Prints the records of `inputs` in time order, and returns an outcome for each. `progress` is
/// told how many bytes have been read, and how many there are.
pub fn report<'t>(
    inputs: Vec<Input<'t>>,
    options: &'t Options,
    out: &mut (dyn Write + Send),
    progress: &(dyn Fn((u64, u64)) + Sync),
) -> io::Result<Vec<Outcome>> {
    let prefixes = context::Prefixes::of(&inputs);
    let origin = if options.align_times { first_time(inputs.iter().map(|it| it.trace)) } else { 0 };
    let contexts: Vec<_> = (inputs.iter())
        .map(|input| Context::new(input.trace, prefixes.of_buffers(input), options, origin))
        .collect();
    heading::put_headings(&inputs, options, out)?;
    let mut text_faults = Vec::new();
    for input in &inputs {
        text_faults.push(copy_latency_text(input.trace, out)?);
    }

    let mut sequence = Sequence::new(&contexts, inputs);
    let unpackers = sequence.unpackers();
    let print = |batch: &mut _, text: &mut _| {
        unpackers.iter().for_each(Unpacker::run);
        Batch::print(batch, text)
    };
    let fill = |batch: &mut _| {
        let has_more = sequence.fill(batch);
        progress(sequence.progress());
        Ok(has_more)
    };
    let threads = if contexts.iter().any(|it| it.is_live) { 1 } else { usize::MAX };
    map_in_order_on(threads, fill, print, |text: &mut Vec<u8>| {
        out.write_all(text).map(|()| text.clear())
    })?;
    out.write_all(sequence.summary().as_bytes())?;
    out.flush()?;
    let outcomes = sequence.into_outcomes().zip(text_faults);
    Ok(outcomes.map(|(rest, fault)| Outcome { fault: fault.or(rest.fault), ..rest }).collect())
}

/// The time of the first record, whether or not it is selected.
pub fn first_time<'t>(traces: impl IntoIterator<Item = &'t Trace>) -> u64 {
    let firsts = traces.into_iter().filter_map(|trace| trace.records().next()?.ok());
    firsts.map(|record| record.time()).min().unwrap_or(0)
}

fn copy_latency_text(trace: &Trace, out: &mut dyn Write) -> io::Result<Option<Error>> {
    let mut fault = None;
    let buffers = trace.info().buffers.iter().enumerate();
    for (index, _) in buffers.filter(|(_, buffer)| buffer.latency) {
        for piece in trace.latency_text(index) {
            match piece {
                Ok(text) => out.write_all(&text)?,
                Err(error) => fault = fault.or(Some(error)),
            }
        }
        out.write_all(b"\n")?;
    }
    Ok(fault)
}
