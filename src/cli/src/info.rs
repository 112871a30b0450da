//! `tep info`

use std::path::PathBuf;

use clap::Args;
use tep_file::Predicate;

use crate::failure::Failure;
use crate::input::KernelArgs;
use crate::selection::SelectionArgs;
use crate::{input, output};

/// Show the machine, the clock, the buffers, the time span, each event's count and what was lost
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  tep info
  tep info perf.data
  tep info --task 133 --since +0.1")]
pub struct Info {
    /// A trace.dat or perf.data file; - is standard input
    #[arg(default_value = input::DEFAULT)]
    file: PathBuf,

    /// The file, as above
    #[arg(short, long, value_name = "FILE", conflicts_with = "file")]
    input: Option<PathBuf>,

    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    kernel: KernelArgs,
}

impl Info {
    pub fn run(mut self) -> Result<(), Failure> {
        self.file = self.input.unwrap_or(self.file);
        let trace = self.kernel.open(&self.file)?;
        let (chosen, census) = self.selection.census(&self.file, &trace)?;
        let whole = (!chosen.accepts_all()).then(|| input::census(&trace, &Predicate::default()));
        let (text, fault) = tep_report::info::info(&trace, &census, whole.as_ref());
        output::print(text.as_bytes())?;
        fault.map_or(Ok(()), |fault| Err(Failure::file(&self.file, fault)))
    }
}
