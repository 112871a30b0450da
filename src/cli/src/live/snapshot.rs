//! `tep snapshot`

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use clap::Args;

use crate::failure::{Failure, warn};
use crate::signals::Signals;

/// Save what traces of this machine lack: HZ, the modules' types, symbols and open files
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  sudo tep snapshot web1.kernel
  tep report --kernel web1.kernel perf.data
  TRACEEVENT_KERNEL=web1.kernel trace-cmd report")]
pub struct Snapshot {
    /// The folder to write
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Snapshot {
    pub fn run(self) -> Result<(), Failure> {
        let signals = Signals::hold_back();
        write(&self.folder, &signals).inspect_err(|_| signals.deliver())
    }
}

/// Writes the folder, and says which parts it lacks.
pub fn write(folder: &Path, signals: &Signals) -> Result<(), Failure> {
    let go_on = || if signals.has_come() { Err(ErrorKind::Interrupted.into()) } else { Ok(()) };
    tep_live::snapshot(folder, go_on)?
        .into_iter()
        .for_each(|it| warn(format!("{}: {it}", folder.display())));
    Ok(())
}
