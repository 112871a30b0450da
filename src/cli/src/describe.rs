//! `tep describe`

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use tep_file::NamePattern;
use tep_report::describe::{self, Choice, Error, Formats};

use crate::failure::Failure;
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
    /// A trace.dat or perf.data file, a tracefs events folder, or one format file
    file: PathBuf,

    /// NAME, SYSTEM:NAME or 'SYSTEM:*' [default: in a trace, every event that has records]
    event: Option<String>,

    /// Include the events of a trace that have no records
    #[arg(short, long, conflicts_with = "event")]
    all: bool,
}

impl Describe {
    pub fn run(self) -> Result<(), Failure> {
        let choice = match &self.event {
            Some(name) => Choice::Called(NamePattern::new(name)),
            None if self.all => Choice::All,
            None => Choice::Recorded,
        };
        let mut out = output::stdout()?;
        let outcome = match Formats::open(&self.file) {
            Ok(Some(formats)) => formats.describe(choice, &mut out),
            Ok(None) => {
                let trace = input::open(&self.file)?;
                describe::trace(&trace, &input::census(&trace), choice, &mut out)
            }
            Err(error) => Err(error),
        };
        out.flush().map_err(Failure::writing)?;
        outcome.map_err(|error| match error {
            Error::Output(error) => Failure::writing(error),
            Error::UnknownEvent(_) => Failure::Usage(format!("{}: {error}", self.file.display())),
            Error::Format { .. } => Failure::File(error.to_string()),
            _ => Failure::file(&self.file, error),
        })
    }
}
