//! `tep export`

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::ops::ControlFlow;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use tep_export::{Error, Format};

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

The output gets its name only once it is whole. From a damaged trace, every record that can be read
goes to OUTPUT.partial, and the status is 1.";

/// Convert a trace to JSON, CTF or Parquet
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
    Parquet(ToFolder),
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
        let to_folder = |format, ToFolder { output, host, common }| {
            common.export(format, &output, host.as_deref())
        };
        match self.target {
            Target::Json { output, common } => {
                common.export(Format::Json, output.as_deref().unwrap_or(Path::new("-")), None)
            }
            Target::Ctf(arguments) => to_folder(Format::Ctf, arguments),
            Target::Parquet(arguments) => to_folder(Format::Parquet, arguments),
        }
    }
}

impl Common {
    fn export(&self, format: Format, to: &Path, host: Option<&str>) -> Result<(), Failure> {
        let path = self.input.as_ref().or(self.file.as_ref()).expect("clap requires one of them");
        let stream = if format == Format::Json { output::open_stream(to) } else { Ok(None) };
        let stream = stream.map_err(|error| Failure::file(to, error))?;
        let sources =
            self.sources(path, stream.as_ref().map_or_else(|| to.metadata(), File::metadata).ok())?;
        let trace = self.kernel.open(path)?;
        let chosen = self.selection.select(path, &trace)?;
        let wanted = selection::resolve(path, &trace, &chosen)?;
        if trace.info().buffers.iter().any(|buffer| buffer.latency) {
            warn(format_args!(
                "{}: a latency tracer's text has no records to export",
                path.display()
            ));
        }
        let tracker = self.files.tracker(path, &trace)?;
        let mut symbolizer = self.symbols.symbolizer(&trace)?;

        // A stream leaves nothing to remove, and a write to it may block for ever.
        let signals = if stream.is_some() { Signals::default() } else { Signals::hold_back() };
        let bar = if output::is_stdout(to) { Progress::beside_stdout() } else { Progress::new() };
        let report = |progress| {
            bar.set(progress);
            if signals.has_come() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let mut export = tep_export::Export::new(&trace).only(wanted.clone()).progress(&report);
        export = export.symbols(symbolizer.as_mut());
        if let Some(tracker) = tracker {
            export = export.descriptors(tracker);
        }
        if let Some(host) = host {
            export = export.host(host);
        }
        if self.text {
            export = export.text();
        }
        let outcome = match stream {
            Some(stream) => export.write_json(stream),
            None => sources
                .iter()
                .fold(export, tep_export::Export::as_private_as)
                .save(format, to, self.force),
        };
        drop(bar);
        warn_of(path, symbolizer.iter().flat_map(|it| it.warnings()));
        if outcome.is_ok() && wanted.has_kept_nothing() {
            selection::explain_empty(path, &chosen);
        }
        outcome.map_err(|error| {
            signals.deliver();
            match error {
                Error::Output(error)
                    if to == Path::new("-") || error.kind() == ErrorKind::BrokenPipe =>
                {
                    Failure::writing(error)
                }
                Error::Output(_) => Failure::file(to, error),
                Error::Exists => Failure::file(to, "already exists; --force replaces it"),
                Error::NoParquet => Failure::Usage(error.to_string()),
                _ => Failure::file(path, error),
            }
        })
    }

    /// The files that the export is made from, none of which may be `output`. One that is missing
    /// is reported when it is read.
    fn sources(&self, trace: &Path, output: Option<Metadata>) -> Result<Vec<Metadata>, Failure> {
        let identity = |file: &Metadata| file.is_file().then(|| (file.dev(), file.ino()));
        let (output, mut sources) = (output.as_ref().and_then(identity), Vec::new());
        for path in [trace].into_iter().chain(self.files.snapshot_path()) {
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
