//! Opening the files that the arguments name.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use clap::Args;
use tep_analysis::{Analysis, Census};
use tep_file::{KernelFolder, Predicate, Trace};

use crate::failure::{Failure, warn};
use crate::progress::Progress;

/// The file that trace-cmd writes unless told otherwise.
pub const DEFAULT: &str = "trace.dat";

/// `--kernel` and `--kallsyms`, which every subcommand that reads a trace has.
#[derive(Debug, Args)]
#[command(next_help_heading = "The traced kernel")]
pub struct KernelArgs {
    /// The folder that `tep snapshot` wrote on the traced machine: HZ, enums, types and symbols
    #[arg(long, value_name = "DIR")]
    kernel: Option<PathBuf>,

    /// A copy of its /proc/kallsyms, for a trace without symbols, such as perf.data
    #[arg(long, value_name = "FILE")]
    kallsyms: Option<PathBuf>,

    #[arg(skip)]
    folder: OnceLock<KernelFolder>,
}

impl KernelArgs {
    /// The folder, if one was named.
    pub fn folder(&self) -> Result<Option<&KernelFolder>, Failure> {
        if let (Some(path), None) = (&self.kernel, self.folder.get()) {
            let folder = KernelFolder::open(path).map_err(|it| Failure::File(it.to_string()))?;
            folder.warning().inspect(|warning| warn(warning));
            self.folder.get_or_init(|| folder);
        }
        Ok(self.folder.get())
    }

    /// Opens a trace, with what the options say of its kernel.
    pub fn open(&self, path: &Path) -> Result<Trace, Failure> {
        // A mistake in the options is found before a pipe is read to its end.
        self.folder()?;
        self.apply(path, open(path)?)
    }

    /// Gives `trace`, which was read from `path`, what the options say of its kernel.
    pub fn apply(&self, path: &Path, mut trace: Trace) -> Result<Trace, Failure> {
        if let Some(file) = &self.kallsyms {
            trace.use_kallsyms(file).map_err(|error| Failure::file(path, error))?;
        }
        if let Some(folder) = self.folder()? {
            trace.use_kernel_folder(folder).map_err(|error| Failure::file(path, error))?;
        }
        if self.kallsyms.is_none() && self.kernel.is_none() {
            trace.use_running_kernel();
        }
        for warning in trace.kernel_warnings() {
            warn(format!("{}: {warning}", path.display()));
        }
        Ok(trace)
    }
}

/// Opens a trace; `-` is standard input. Files are read and not mapped, so that one which is cut
/// meanwhile gives an error and not a signal.
pub fn open(path: &Path) -> Result<Trace, Failure> {
    let trace = if path != Path::new("-") {
        Trace::open(path)
    } else if io::stdin().is_terminal() {
        return Err(Failure::Usage("standard input is a terminal, not a trace".into()));
    } else {
        Trace::from_stream(io::stdin().lock())
    };
    let trace = trace.map_err(|error| Failure::reading(path, error))?;
    if let Some(buffer) = trace.info().buffers_in_other_units().next() {
        let [own, main] =
            [&buffer.clock, &trace.info().clock].map(|it| it.as_deref().unwrap_or(""));
        warn(format!(
            "{}: buffer {:?} has the clock {own}, not {main}: its times are in another unit",
            path.display(),
            buffer.name
        ));
    }
    Ok(trace)
}

/// Counts the `chosen` records of a trace, with a progress bar.
pub fn census<'t>(trace: &'t Trace, chosen: &Predicate) -> Census<'t> {
    let (mut census, progress) = (Census::new(trace.schema()), Progress::new());
    census.run(trace.records_where(chosen.clone()), |at| progress.set(at));
    census
}

/// The failure for an error in choosing records. In a damaged file, a name may be missing through
/// no fault of the user's.
pub fn selection_failure(path: &Path, trace: &Trace, error: tep_file::Error) -> Failure {
    Failure::reading(path, trace.check().err().unwrap_or(error))
}
