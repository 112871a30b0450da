//! `--files` and its options, which `tep report` and `tep export` share.

use std::path::{Path, PathBuf};

use clap::Args;
use tep_analysis::Analysis;
use tep_analysis::descriptors::{Arch, Options, Snapshot, Survey, Tracker};
use tep_file::Trace;

use crate::failure::{Failure, warn};

#[derive(Debug, Args)]
#[command(next_help_heading = "File names")]
pub struct FilesArgs {
    /// Name the file behind each descriptor that a system call takes or returns
    #[arg(long = "files")]
    name_files: bool,

    /// What `ls -l /proc/*/fd` printed just before the recording
    #[arg(long, value_name = "FILE", requires = "name_files")]
    fd_snapshot: Option<PathBuf>,

    /// Whose system call numbers the trace has, if it does not say: as `uname -m` prints it
    #[arg(long, requires = "name_files")]
    arch: Option<Arch>,
}

impl FilesArgs {
    /// One machine's snapshot would give wrong names on another.
    pub fn check_for(&self, trace_count: usize) -> Result<(), Failure> {
        if self.fd_snapshot.is_some() && trace_count > 1 {
            return Err(Failure::Usage("--fd-snapshot goes with one trace, not several".into()));
        }
        Ok(())
    }

    pub fn snapshot_path(&self) -> Option<&Path> {
        self.fd_snapshot.as_deref()
    }

    /// The tracker for `trace`, which was read from `path`, if one was asked for.
    pub fn tracker<'t>(
        &self,
        path: &Path,
        trace: &'t Trace,
    ) -> Result<Option<Tracker<'t>>, Failure> {
        if !self.name_files {
            return Ok(None);
        }
        let read = |path: &Path| {
            let text = std::fs::read(path).map_err(|error| Failure::file(path, error))?;
            Snapshot::parse(&text).map_err(|error| Failure::file(path, error))
        };
        let snapshot = self.fd_snapshot.as_deref().map(read).transpose()?;
        let mut survey = Survey::new(trace, self.arch);
        survey.run(trace.records(), |_| {});
        let options =
            Options { arch: self.arch, snapshot: snapshot.as_ref(), survey: Some(&survey) };
        let tracker = Tracker::new(trace, options).map_err(|error| Failure::file(path, error))?;
        if !survey.has_calls() {
            warn(format_args!("{}: --files found no system calls to name", path.display()));
        }
        Ok(Some(tracker))
    }
}
