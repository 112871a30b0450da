//! `tep export`

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, IsTerminal};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand, ValueEnum};
use tep_analysis::stacks::Weight;
use tep_export::{Error, Format};
use tep_file::{Selection, Trace};

use crate::failure::{Failure, warn};
use crate::files::FilesArgs;
use crate::input::KernelArgs;
use crate::output;
use crate::progress::Progress;
use crate::selection::{self, SelectionArgs};
use crate::signals::Signals;
use crate::symbols::{SymbolArgs, warn_of};

const AFTER_HELP: &str = "\
Examples:
  tep export json -e sched_switch trace.dat | jq .fields.next_comm
  tep export ctf perf.data -o trace.ctf && babeltrace2 trace.ctf
  tep export parquet --files --host web1 trace.dat -o web1
  tep export perfetto trace.dat -o trace.pftrace
  tep export flamegraph -e cpu-clock perf.data -o cpu.svg

The output gets its name only once it is whole. From a damaged trace, every record that can be read
goes to OUTPUT.partial, and the status is 1.";

/// Convert a trace to JSON, CTF, Parquet, a Perfetto timeline or a flame graph
#[derive(Debug, Args)]
#[command(after_help = AFTER_HELP)]
pub struct Export {
    #[command(subcommand)]
    target: Target,
}

#[derive(Debug, Subcommand)]
enum Target {
    /// One JSON object for each record
    #[command(after_help = AFTER_HELP)]
    Json {
        /// The file to write [default: standard output]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        #[command(flatten)]
        common: Common,
    },
    /// The Common Trace Format, for babeltrace2 and Trace Compass
    #[command(after_help = AFTER_HELP)]
    Ctf(ToFolder),
    /// A table for each kind of event, for DuckDB, Polars and Spark
    #[command(after_help = AFTER_HELP)]
    Parquet {
        /// Add a table for each kind of span that `tep stat` knows
        #[arg(long)]
        spans: bool,
        #[command(flatten)]
        folder: ToFolder,
    },
    /// A timeline for ui.perfetto.dev
    #[command(after_help = AFTER_HELP)]
    Perfetto {
        /// The file to write, such as trace.pftrace
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// Leave the packets as they are
        #[arg(long)]
        no_compress: bool,
        #[command(flatten)]
        common: Common,
        /// The traces of other machines with the same clock, such as a host's guests
        #[arg(value_name = "FILE")]
        more: Vec<PathBuf>,
    },
    /// A line for each stack of a function graph, of perf's call chains or of kernel_stack
    #[command(after_help = AFTER_HELP)]
    Folded(Stacks),
    /// Those stacks as an SVG picture
    #[command(after_help = AFTER_HELP)]
    Flamegraph(Stacks),
}

#[derive(Debug, Args)]
struct Stacks {
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// What a stack's width stands for [default: time if the stacks have one, or else count]
    #[arg(long, ignore_case = true)]
    weight: Option<WeightName>,

    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum WeightName {
    /// Time on the CPU, or whatever perf's counter counts
    Time,
    /// Calls, or samples
    Count,
    /// Time off the CPU
    OffCpu,
}

impl Stacks {
    fn weight(&self) -> Option<Weight> {
        self.weight.map(|name| match name {
            WeightName::Time => Weight::Time,
            WeightName::Count => Weight::Count,
            WeightName::OffCpu => Weight::OffCpu,
        })
    }
}

#[derive(Debug, Args)]
struct ToFolder {
    /// The folder to write
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,

    /// The traced machine's name, in place of the one in the trace
    #[arg(long, value_name = "NAME")]
    host: Option<String>,

    #[command(flatten)]
    common: Common,
}

#[derive(Debug, Args)]
struct Common {
    /// A trace.dat or perf.data file; - is standard input
    #[arg(required_unless_present = "input")]
    file: Option<PathBuf>,

    /// The file, as above
    #[arg(short, long, value_name = "FILE", conflicts_with = "file")]
    input: Option<PathBuf>,

    /// Replace an earlier export
    #[arg(long)]
    force: bool,

    /// Add each event's printed text
    #[arg(long)]
    text: bool,

    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    files: FilesArgs,

    #[command(flatten)]
    kernel: KernelArgs,

    #[command(flatten)]
    symbols: SymbolArgs,
}

impl Export {
    pub fn run(self) -> Result<(), Failure> {
        let to_file = |format, output: Option<PathBuf>, common: Common| {
            common.export(&Job::new(format, output.unwrap_or("-".into())))
        };
        let to_folder = |format, with_spans, ToFolder { output: to, host, common }| {
            common.export(&Job { host, with_spans, ..Job::new(format, to) })
        };
        match self.target {
            Target::Json { output, common } => to_file(Format::Json, output, common),
            Target::Ctf(arguments) => to_folder(Format::Ctf, false, arguments),
            Target::Parquet { spans, folder } => to_folder(Format::Parquet, spans, folder),
            Target::Perfetto { output: to, no_compress, common, more } => {
                let format = Format::Perfetto { is_compressed: !no_compress };
                common.export(&Job { more, ..Job::new(format, to) })
            }
            Target::Folded(it) => to_file(Format::Folded(it.weight()), it.output, it.common),
            Target::Flamegraph(it) => {
                to_file(Format::FlameGraph(it.weight()), it.output, it.common)
            }
        }
    }
}

/// What the options of one format ask for.
struct Job {
    format: Format,
    to: PathBuf,
    host: Option<String>,
    with_spans: bool,
    /// The traces after the first.
    more: Vec<PathBuf>,
}

impl Job {
    fn new(format: Format, to: PathBuf) -> Self {
        Self { format, to, host: None, with_spans: false, more: Vec::new() }
    }

    /// The output, unless it is a path that gets its content once that is whole.
    fn stream(&self) -> Result<Option<File>, Failure> {
        let stream = if self.format.is_folder() { Ok(None) } else { output::open_stream(&self.to) };
        let stream = stream.map_err(|error| Failure::file(&self.to, error))?;
        if matches!(self.format, Format::Perfetto { .. })
            && stream.as_ref().is_some_and(File::is_terminal)
        {
            return Err(Failure::Usage("the output is binary, and would go to a terminal".into()));
        }
        Ok(stream)
    }

    fn failure(&self, error: Error, inputs: &[&Path]) -> Failure {
        let to = &self.to;
        match error {
            Error::Output(error)
                if to == Path::new("-") || error.kind() == ErrorKind::BrokenPipe =>
            {
                Failure::writing(error)
            }
            Error::Output(_) => Failure::file(to, error),
            Error::Exists => Failure::file(to, "already exists; --force replaces it"),
            Error::NoParquet => Failure::Usage(error.to_string()),
            Error::Stacks(cause) => Failure::Usage(format!("{}: {cause}", inputs[0].display())),
            Error::Input { trace, .. } => Failure::file(inputs[trace], error),
            _ => Failure::file(inputs[0], error),
        }
    }
}

impl Common {
    fn export(&self, job: &Job) -> Result<(), Failure> {
        let paths: Vec<_> =
            self.input.iter().chain(&self.file).chain(&job.more).map(Path::new).collect();
        self.files.check_for(paths.len())?;
        let (stream, to) = (job.stream()?, &job.to);
        let sources = self
            .sources(&paths, stream.as_ref().map_or_else(|| to.metadata(), File::metadata).ok())?;
        let traces =
            paths.iter().map(|path| self.kernel.open(path)).collect::<Result<Vec<_>, _>>()?;
        let mut symbolizers =
            traces.iter().map(|it| self.symbols.symbolizer(it)).collect::<Result<Vec<_>, _>>()?;
        let first_time = (traces.len() > 1).then(|| tep_report::report::first_time(&traces));
        let (mut choices, mut exports) = (Vec::new(), Vec::new());
        for ((path, trace), symbolizer) in paths.iter().zip(&traces).zip(&mut symbolizers) {
            let chosen = first_time
                .into_iter()
                .fold(self.selection.select(path, trace)?, Selection::first_time);
            let wanted = selection::resolve(path, trace, &chosen)?;
            exports.push(
                self.of_trace(job, path, trace)?.only(wanted.clone()).symbols(symbolizer.as_mut()),
            );
            choices.push((chosen, wanted));
        }

        // A stream leaves nothing to remove, and a write to it may block for ever.
        let signals = if stream.is_some() { Signals::default() } else { Signals::hold_back() };
        let bar = if output::is_stdout(to) { Progress::beside_stdout() } else { Progress::new() };
        let report = |progress| {
            bar.set(progress);
            if signals.has_come() { Err(Error::Interrupted) } else { Ok(()) }
        };
        // They wait until the bar is gone.
        let (sender, warnings) = std::sync::mpsc::channel();
        let note = |warning| _ = sender.send(warning);
        let exports = exports.into_iter().map(|export| export.progress(&report).warnings(&note));
        let export = exports.reduce(tep_export::Export::and).expect("clap requires a file");
        let outcome = match stream {
            Some(stream) => export.write(job.format, stream),
            None => sources
                .iter()
                .fold(export, tep_export::Export::as_private_as)
                .save(job.format, to, self.force),
        };
        drop(bar);
        warnings.try_iter().for_each(warn);
        let has_stacks = matches!(job.format, Format::Folded(_) | Format::FlameGraph(_));
        for ((path, symbolizer), (chosen, wanted)) in paths.iter().zip(&symbolizers).zip(choices) {
            warn_of(path, symbolizer.iter().flat_map(|it| it.warnings()));
            warn_of(
                path,
                symbolizer
                    .iter()
                    .filter(|_| has_stacks && outcome.is_ok())
                    .flat_map(|it| it.hints()),
            );
            if matches!(outcome, Ok(()) | Err(Error::Stacks(_))) && wanted.has_kept_nothing() {
                selection::explain_empty(path, &chosen);
            }
        }
        outcome.map_err(|error| {
            signals.deliver();
            job.failure(error, &paths)
        })
    }

    fn of_trace<'t>(
        &self,
        job: &Job,
        path: &Path,
        trace: &'t Trace,
    ) -> Result<tep_export::Export<'t>, Failure> {
        if trace.info().buffers.iter().any(|buffer| buffer.latency) {
            warn(format_args!(
                "{}: a latency tracer's text has no records to export",
                path.display()
            ));
        }
        let mut export = tep_export::Export::new(trace);
        let mut trackers = self.files.trackers(path, trace, 1 + usize::from(job.with_spans))?;
        if let Some(tracker) = trackers.pop() {
            export = export.descriptors(tracker);
        }
        if job.with_spans {
            export = export.spans(trackers.pop());
        }
        if let Some(host) = &job.host {
            export = export.host(host);
        }
        Ok(if self.text { export.text() } else { export })
    }

    /// The files that the export is made from, none of which may be `output`. One that is missing
    /// is reported when it is read.
    fn sources(
        &self,
        traces: &[&Path],
        output: Option<Metadata>,
    ) -> Result<Vec<Metadata>, Failure> {
        let identity = |file: &Metadata| file.is_file().then(|| (file.dev(), file.ino()));
        let (output, mut sources) = (output.as_ref().and_then(identity), Vec::new());
        let snapshot = self.files.snapshot_path(self.kernel.folder()?);
        for path in traces.iter().copied().chain(snapshot.as_deref()) {
            let (source, name) = if path == Path::new("-") {
                let stdin = io::stdin().as_fd().try_clone_to_owned();
                (stdin.and_then(|stdin| File::from(stdin).metadata()), Path::new("standard input"))
            } else {
                (path.metadata(), path)
            };
            let Ok(source) = source else { continue };
            if output.is_some() && identity(&source) == output {
                return Err(Failure::Usage(format!("{} is both input and output", name.display())));
            }
            sources.push(source);
        }
        Ok(sources)
    }
}
