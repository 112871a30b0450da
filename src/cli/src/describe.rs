//! `tep describe`

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use tep_file::{NamePattern, Trace};
use tep_report::describe::{self, Choice, Error, Formats};

use crate::failure::Failure;
use crate::input::KernelArgs;
use crate::selection::SelectionArgs;
use crate::{input, output};

/// Explain an event's fields: their types, their tables of names, and how they are printed
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  tep describe trace.dat                     Every event that has records
  tep describe trace.dat sched_switch
  tep describe perf.data 'irq:*'
  tep describe /sys/kernel/tracing/events kmem:kmalloc
  tep describe saved/format")]
pub struct Describe {
    /// A trace.dat or perf.data file, a tracefs events folder, or one format file; - is standard input
    #[arg(required_unless_present = "input")]
    file: Option<PathBuf>,

    /// The file, as above
    #[arg(short, long, value_name = "FILE", conflicts_with = "name")]
    input: Option<PathBuf>,

    /// NAME, SYSTEM:NAME or 'SYSTEM:*' [default: in a trace, every event that has records]
    #[arg(value_name = "EVENT")]
    name: Option<String>,

    /// Include the events of a trace that have no records
    #[arg(short, long, conflicts_with = "name")]
    all: bool,

    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    kernel: KernelArgs,
}

enum Source {
    Formats(Formats),
    Trace(Box<Trace>),
}

impl Describe {
    pub fn run(self) -> Result<(), Failure> {
        // After `-i FILE`, the first plain argument is the event.
        let (path, event) = match self.input {
            Some(path) => (path, self.file.map(|event| event.to_string_lossy().into_owned())),
            None => (self.file.unwrap_or_default(), self.name),
        };
        let choice = match &event {
            Some(_) if self.all => return Err(Failure::Usage("--all goes with no EVENT".into())),
            Some(name) => Choice::Called(NamePattern::new(name)),
            None if self.all => Choice::All,
            None => Choice::Recorded,
        };
        let mut out = output::stdout()?;
        let outcome = match open(&path)? {
            Source::Formats(_) if self.selection.is_given() => {
                let cause = "formats have no records to choose from; name the event after them";
                return Err(Failure::Usage(format!("{}: {cause}", path.display())));
            }
            Source::Formats(formats) => {
                formats.with_kernel_folder(self.kernel.folder()?).describe(choice, &mut out)
            }
            Source::Trace(trace) => {
                let trace = self.kernel.apply(&path, *trace)?;
                let (chosen, census) = self.selection.census(&path, &trace)?;
                describe::trace(&trace, &chosen, &census, choice, &mut out)
            }
        };
        out.flush().map_err(Failure::writing)?;
        outcome.map_err(|error| failure(&path, error))
    }
}

fn open(path: &Path) -> Result<Source, Failure> {
    let is_stdin = path == Path::new("-");
    if is_stdin && !io::stdin().is_terminal() {
        open_stream(path, io::stdin().lock())
    } else if !is_stdin && path.exists() && !path.is_file() && !path.is_dir() {
        open_stream(path, File::open(path).map_err(|error| Failure::file(path, error))?)
    } else if let Some(formats) = Formats::open(path).map_err(|error| failure(path, error))? {
        Ok(Source::Formats(formats))
    } else {
        Ok(Source::Trace(Box::new(input::open(path)?)))
    }
}

/// A pipe can be read only once, so the bytes that tell its kind are put back before the rest.
fn open_stream(path: &Path, mut stream: impl Read) -> Result<Source, Failure> {
    let mut start = Vec::new();
    let read = stream.by_ref().take(Formats::START_LEN).read_to_end(&mut start);
    read.map_err(|error| Failure::file(path, error))?;
    let whole = start.as_slice().chain(stream);
    if Formats::is_start(&start) {
        Formats::from_stream(path, whole).map(Source::Formats).map_err(|it| failure(path, it))
    } else {
        let trace = Trace::from_stream(whole).map_err(|error| Failure::reading(path, error))?;
        Ok(Source::Trace(Box::new(trace)))
    }
}

fn failure(path: &Path, error: Error) -> Failure {
    match error {
        Error::Output(error) => Failure::writing(error),
        Error::UnknownEvent(_) => Failure::Usage(format!("{}: {error}", path.display())),
        Error::Format { .. } => Failure::File(error.to_string()),
        _ => Failure::file(path, error),
    }
}
