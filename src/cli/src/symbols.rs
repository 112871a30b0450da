//! `--symfs`, which the subcommands that name a perf sample's functions share.

use std::path::{Path, PathBuf};

use clap::Args;
use tep_analysis::symbols::{Search, Symbolizer};
use tep_file::Trace;

use crate::failure::{Failure, warn};

#[derive(Debug, Args)]
#[command(next_help_heading = "The traced kernel")]
pub struct SymbolArgs {
    /// A folder that stands for the traced machine's /, with the binaries that perf sampled
    #[arg(long, value_name = "DIR")]
    symfs: Option<PathBuf>,
}

impl SymbolArgs {
    /// The symbolizer for `trace`, if that is perf.data.
    pub fn symbolizer(&self, trace: &Trace) -> Result<Option<Symbolizer>, Failure> {
        if let Some(folder) = &self.symfs {
            folder.read_dir().map_err(|error| Failure::file(folder, error))?;
        }
        let search = Search { symfs: self.symfs.clone(), ..Search::from_environment() };
        Ok(trace.info().is_perf().then(|| Symbolizer::new(trace.schema(), search)))
    }
}

/// Tells the user each of `messages`, which are about the trace at `path`.
pub fn warn_of(path: &Path, messages: impl IntoIterator<Item = String>) {
    messages.into_iter().for_each(|message| warn(format!("{}: {message}", path.display())));
}
