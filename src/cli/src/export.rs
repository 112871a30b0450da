//! `tep export`

use std::ops::ControlFlow;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use clap::{Args, Subcommand};
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use tep_export::{Error, Format};

use crate::failure::{Failure, warn};
use crate::files::FilesArgs;
use crate::progress::Progress;
use crate::selection::SelectionArgs;
use crate::{input, output};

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
    file: PathBuf,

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
}

impl Export {
    pub fn run(self) -> Result<(), Failure> {
        let to_folder = |format, ToFolder { output, host, common }| {
            common.export(format, Some(&output), host.as_deref())
        };
        match self.target {
            Target::Json { output, common } => common.export(
                Format::Json,
                output.as_deref().filter(|path| *path != Path::new("-")),
                None,
            ),
            Target::Ctf(arguments) => to_folder(Format::Ctf, arguments),
            Target::Parquet(arguments) => to_folder(Format::Parquet, arguments),
        }
    }
}

impl Common {
    fn export(&self, format: Format, to: Option<&Path>, host: Option<&str>) -> Result<(), Failure> {
        let path = &self.file;
        let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
        if identity(path).is_some_and(|input| Some(input) == to.and_then(identity)) {
            return Err(Failure::Usage(format!("{} is both input and output", path.display())));
        }
        let trace = input::open(path)?;
        let wanted = self.selection.select(path, &trace)?.predicate();
        let wanted = wanted.map_err(|error| input::selection_failure(path, &trace, error))?;
        if trace.info().buffers.iter().any(|buffer| buffer.latency) {
            warn(format_args!(
                "{}: a latency tracer's text has no records to export",
                path.display()
            ));
        }
        let tracker = self.files.tracker(path, &trace)?;

        let signal = if to.is_some() { catch_signals() } else { Arc::default() };
        let bar = if to.is_some() { Progress::new() } else { Progress::beside_stdout() };
        let report = |progress| {
            bar.set(progress);
            if signal.load(Ordering::Relaxed) == 0 {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        };
        let mut export = tep_export::Export::new(&trace).only(wanted).progress(&report);
        if let Some(tracker) = tracker {
            export = export.descriptors(tracker);
        }
        if let Some(host) = host {
            export = export.host(host);
        }
        if self.text {
            export = export.text();
        }
        let outcome = match to {
            Some(to) => export.save(format, to, self.force),
            None => export.write_json(output::stdout()?),
        };
        drop(bar);
        outcome.map_err(|error| match (error, to) {
            (Error::Output(error), None) => Failure::writing(error),
            (error @ Error::Output(_), Some(to)) => Failure::file(to, error),
            (Error::Exists, Some(to)) => Failure::file(to, "already exists; --force replaces it"),
            (error @ Error::NoParquet, _) => Failure::Usage(error.to_string()),
            (error @ Error::Interrupted, _) => {
                // The shell has to see that it was the signal which ended the process.
                let signal = signal.load(Ordering::Relaxed) as i32;
                let _ = signal_hook::low_level::emulate_default_handler(signal);
                Failure::file(path, error)
            }
            (error, _) => Failure::file(path, error),
        })
    }
}

/// Gives an export the chance to remove what it has written. The result holds the signal that came;
/// a second one ends the process at once. If a handler cannot be set, the export goes on without.
fn catch_signals() -> Arc<AtomicUsize> {
    use signal_hook::flag;
    let (caught, is_second) = (Arc::default(), Arc::default());
    for signal in [SIGINT, SIGTERM] {
        let _ = flag::register_conditional_default(signal, Arc::clone(&is_second));
        let _ = flag::register(signal, Arc::clone(&is_second));
        let _ = flag::register_usize(signal, Arc::clone(&caught), signal as usize);
    }
    // Exceeding `ulimit -f` is then an error like a full disk.
    let _ = flag::register(SIGXFSZ, Arc::default());
    caught
}
