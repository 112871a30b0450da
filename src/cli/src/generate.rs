//! Completions and man pages, made from the same definitions as `--help`.

use std::path::PathBuf;

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::failure::Failure;
use crate::{Cli, output};

/// Print the script that completes tep's arguments in a shell
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  source <(tep completions bash)
  tep completions fish > ~/.config/fish/completions/tep.fish")]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<(), Failure> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "tep", &mut script);
        output::print(&script)
    }
}

/// Write the man pages
#[derive(Debug, Args)]
pub struct Man {
    /// An existing folder
    folder: PathBuf,
}

impl Man {
    pub fn run(self) -> Result<(), Failure> {
        clap_mangen::generate_to(Cli::command(), &self.folder)
            .map_err(|error| Failure::file(&self.folder, error))
    }
}
