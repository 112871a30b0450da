//! `tep stat`

mod names;
mod samples;
mod spans;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use tep_analysis::spans::Kind;
use tep_file::{Predicate, Selection, Suggestions, Trace};
use tep_report::stat::Units;

use crate::failure::Failure;
use crate::files::FilesArgs;
use crate::input::{self, KernelArgs};
use crate::output;
use crate::selection::{self, SelectionArgs};
use crate::symbols::SymbolArgs;

const AFTER_HELP: &str = "\
Kinds:
  wakeups    From a task's waking until it runs     block      From a request's issue to its completion
  cpu        A task's turns on a CPU                functions  The calls of a function graph
  syscalls   System calls                           markers    From B|pid|name to E, or from S to F
  irqs       Hard and soft interrupts               samples    The hottest functions in perf.data

Examples:
  tep stat trace.dat                                 Each kind in brief
  tep stat wakeups trace.dat --worst 3               Who kept the slowest tasks waiting
  tep stat markers trace.dat --name frame --worst 1  Where the slowest frame's time went
  tep stat syscalls trace.dat --by call,errno,file   What failed, and on which files
  tep stat block new.dat --against old.dat           What has changed

Percentiles are exact up to 1,000 spans, and within 0.8% beyond.";

const SAMPLES: &str = "samples";
/// The rows that fit on a screen beside a histogram.
const TOP_ON_A_TERMINAL: usize = 20;

/// Show how long wake-ups, calls, interrupts, I/O and markers took, and explain the worst
#[derive(Debug, Args)]
#[command(after_help = AFTER_HELP, override_usage = "tep stat [OPTIONS] [KIND] [FILE]...")]
pub struct Stat {
    /// A kind, as below, and trace.dat or perf.data files [default: every kind, in trace.dat]
    #[arg(value_name = "KIND|FILE")]
    words: Vec<PathBuf>,

    /// A file, as above
    #[arg(short, long, value_name = "FILE")]
    input: Vec<PathBuf>,

    /// Keep the spans or functions of this name, which may be a glob
    #[arg(long, value_name = "GLOB")]
    name: Vec<OsString>,

    /// Group by these, such as call,errno,file or name,pid [default: name]
    #[arg(long, value_name = "KEYS", value_delimiter = ',', conflicts_with_all = ["worst", "each"])]
    by: Vec<String>,

    /// Sort by this column, the largest first, or by name
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["worst", "each"])]
    sort: Option<String>,

    /// Show only so many rows; 0 is all [default: 20 on a terminal, 3 in the overview]
    #[arg(long, value_name = "N", conflicts_with_all = ["worst", "each"])]
    top: Option<usize>,

    /// Explain the N longest spans
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000))]
    worst: Option<u16>,

    /// List every span, in the order of their ends
    #[arg(long, conflicts_with = "worst")]
    each: bool,

    /// Compare with an earlier run
    #[arg(long, value_name = "FILE", conflicts_with_all = ["worst", "each"])]
    against: Vec<PathBuf>,

    /// Write JSON lines
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    files: FilesArgs,

    #[command(flatten)]
    kernel: KernelArgs,

    #[command(flatten)]
    symbols: SymbolArgs,
}

#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Overview,
    Spans(Kind),
    Samples,
}

/// A trace, with the choice of its records.
struct Input<'t> {
    path: &'t Path,
    trace: &'t Trace,
    selection: Selection<'t>,
    chosen: Predicate,
}

/// One run of the command.
struct Run<'a> {
    arguments: &'a Stat,
    inputs: &'a [Input<'a>],
    /// Those of `--against`.
    before: &'a [Input<'a>],
    units: Units,
    out: Box<dyn Write + Send>,
    has_written: bool,
    /// What was found wrong with the traces, which is said last.
    faults: Vec<Failure>,
}

impl Stat {
    pub fn run(mut self) -> Result<(), Failure> {
        let subject = self.take_subject()?;
        if self.by.iter().any(|key| key.trim().eq_ignore_ascii_case("file")) {
            self.files.switch_on();
        }
        let mut paths: Vec<_> = self.input.iter().chain(&self.words).map(Path::new).collect();
        if paths.is_empty() {
            paths.push(Path::new(input::DEFAULT));
        }
        let count = paths.len();
        paths.extend(self.against.iter().map(Path::new));
        self.files.check_for(paths.len())?;
        let traces =
            paths.iter().map(|path| self.kernel.open(path)).collect::<Result<Vec<_>, _>>()?;
        let mut inputs = Vec::new();
        for (&path, trace) in paths.iter().zip(&traces) {
            if trace.info().nanoseconds != traces[0].info().nanoseconds {
                let [own, first] = [path, paths[0]].map(Path::display);
                return Err(Failure::Usage(format!(
                    "only one of {first} and {own} has a clock that counts time"
                )));
            }
            let selection = self.selection.select(path, trace)?;
            let chosen = selection::resolve(path, trace, &selection)?;
            inputs.push(Input { path, trace, selection, chosen });
        }

        let ((inputs, before), units) = (inputs.split_at(count), Units::of(traces[0].info()));
        let out = output::stdout()?;
        let mut run = Run {
            arguments: &self,
            inputs,
            before,
            units,
            out,
            has_written: false,
            faults: Vec::new(),
        };
        match subject {
            Subject::Overview => run.overview(),
            Subject::Samples => run.samples(),
            Subject::Spans(kind) if self.each => run.each(kind),
            Subject::Spans(kind) => match self.worst {
                Some(most) => run.worst(kind, most.into()),
                None => run.summary(kind),
            },
        }?;
        run.out.flush().map_err(Failure::writing)?;
        Failure::all(run.faults)
    }

    /// Takes the kind off the words, and refuses the options that do not go with it.
    fn take_subject(&mut self) -> Result<Subject, Failure> {
        let first = self.words.first().and_then(|word| word.to_str()).unwrap_or_default();
        let kinds = || Kind::ALL.map(Kind::name).into_iter().chain([SAMPLES]);
        let all = kinds().collect::<Vec<_>>().join(", ");
        let subject = match first.parse() {
            Ok(kind) => Subject::Spans(kind),
            _ if first.eq_ignore_ascii_case(SAMPLES) => Subject::Samples,
            _ if first.contains(['.', '/'])
                || ["", "-"].contains(&first)
                || Path::new(first).exists() =>
            {
                Subject::Overview
            }
            _ => {
                let similar = Suggestions::new(first, kinds());
                return Err(Failure::Usage(format!(
                    "{first:?} is no file, and none of the kinds {all}{similar}"
                )));
            }
        };
        let lists_spans = self.each || self.worst.is_some();
        match subject {
            Subject::Overview if lists_spans || !self.by.is_empty() || self.sort.is_some() => {
                Err(Failure::Usage(format!("--worst, --each, --by and --sort need a kind: {all}")))
            }
            Subject::Samples if lists_spans => {
                Err(Failure::Usage("a sample has no duration; `tep report` lists each one".into()))
            }
            Subject::Overview => Ok(subject),
            _ => {
                self.words.remove(0);
                Ok(subject)
            }
        }
    }

    fn names(&self) -> Vec<Vec<u8>> {
        self.name.iter().map(|name| name.as_encoded_bytes().into()).collect()
    }

    /// How many rows a table may have.
    fn top(&self, is_overview: bool) -> usize {
        match self.top {
            Some(top @ 1..) => top,
            None if is_overview && !self.json => 3,
            None if io::stdout().is_terminal() && !self.json => TOP_ON_A_TERMINAL,
            _ => usize::MAX,
        }
    }
}

impl Run<'_> {
    /// Each section of text starts with a blank line, which the first does without.
    fn write(&mut self, text: impl AsRef<[u8]>) -> Result<(), Failure> {
        let text = text.as_ref();
        let text = text.strip_prefix(b"\n").filter(|_| !self.has_written).unwrap_or(text);
        self.has_written |= !text.is_empty();
        self.out.write_all(text).and_then(|()| self.out.flush()).map_err(Failure::writing)
    }

    fn note_fault(&mut self, input: &Input, fault: Option<tep_file::Error>) {
        self.faults.extend(fault.map(|fault| Failure::file(input.path, fault)));
    }
}
