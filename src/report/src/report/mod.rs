//! `tep report`: the text of `trace-cmd report`.
//!
//! One thread at a time takes a batch of records in time order and does for them all that depends
//! on the order ([`sequence`]). It then prints the batch while another takes the next ([`workers`]).

mod columns;
mod graph;
mod line;
mod options;
mod plan;
pub(crate) mod plugins;
mod sequence;
mod sieve;
mod source;
mod workers;

use std::io::{self, Write};

use tep_file::{Error, Event, Records, Selection, Trace};

pub use options::{EventPattern, Options, PluginOption};
use sequence::Sequence;
pub use sieve::Sieve;
use source::Source;

/// One file of a report.
#[derive(Debug)]
pub struct Input<'t> {
    /// What its lines start with if there are several files.
    pub name: String,
    /// The file.
    pub trace: &'t Trace,
    /// Its records that are considered at all.
    pub records: Records<'t>,
    /// Which of those are printed.
    pub sieve: Sieve,
    /// What to add to the end of each line.
    pub notes: Option<Notes<'t>>,
}

/// Is given each printed event in order, and appends what it has to say about it.
pub struct Notes<'t>(pub Box<Annotate<'t>>);

type Annotate<'t> = dyn FnMut(&Event<'t>, &mut Vec<u8>) + Send + 't;

impl std::fmt::Debug for Notes<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Notes")
    }
}

impl<'t> Input<'t> {
    /// Fails if the selection names an event that the trace does not have.
    pub fn new(
        name: String,
        trace: &'t Trace,
        selection: Selection<'t>,
        sieve: Sieve,
    ) -> Result<Self, Error> {
        Ok(Self { name, trace, records: selection.records()?, sieve, notes: None })
    }
}

/// What the reader of a report should know about one of its files.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// Where and why the file is cut or damaged.
    pub fault: Option<Error>,
    /// How many gaps are not shown, because the record after them was filtered out.
    pub hidden_gaps: u64,
}

/// Prints the records of `inputs` in time order, and returns an outcome for each. `progress` is
/// told how many bytes have been read, and how many there are.
pub fn report<'t>(
    inputs: Vec<Input<'t>>,
    options: &'t Options,
    out: &mut (dyn Write + Send),
    progress: &(dyn Fn((u64, u64)) + Sync),
) -> io::Result<Vec<Outcome>> {
    let prefixes = source::Prefixes::of(&inputs);
    let origin = if options.align_times { first_time(&inputs) } else { 0 };
    let sources: Vec<_> = (inputs.iter())
        .map(|input| Source::new(input.trace, prefixes.of_buffers(input), options, origin))
        .collect();
    out.write_all(prefixes.heading(&inputs).as_bytes())?;
    let mut text_faults = Vec::new();
    for input in &inputs {
        text_faults.push(copy_latency_text(input.trace, out)?);
    }

    let mut sequence = Sequence::new(&sources, inputs);
    workers::print(&mut sequence, out, progress)?;
    out.flush()?;
    let outcomes = sequence.into_outcomes().zip(text_faults);
    Ok(outcomes.map(|(rest, fault)| Outcome { fault: fault.or(rest.fault), ..rest }).collect())
}

/// The time of the first record, whether or not it is selected.
fn first_time(inputs: &[Input<'_>]) -> u64 {
    let firsts = inputs.iter().filter_map(|input| input.trace.records().next()?.ok());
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
