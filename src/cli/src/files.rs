//! `--files` and its options, which `tep report`, `stat` and `export` share.

use std::path::{Path, PathBuf};

use clap::Args;
use tep_analysis::Analysis;
use tep_analysis::descriptors::{Arch, Options, Snapshot, Survey, Tracker};
use tep_file::Trace;

use crate::failure::{Failure, warn};

const HOW_TO_RECORD: &str = "\
If tracefs's events/syscalls/sys_enter_openat/format has the field __filename_val, record with
  trace-cmd record -e syscalls -e task_newtask -e 'sched_process_*' COMMAND
On an older kernel, add a probe, and record with -e probes:open as well:
  echo 'p:probes/open do_sys_openat2 dfd=$arg1:s32 path=+0($arg2):ustring' >>/sys/kernel/tracing/kprobe_events
perf record takes the same events. --fd-snapshot names the files that were open already.";

#[derive(Debug, Args)]
#[command(next_help_heading = "File names")]
pub struct FilesArgs {
    /// Name the file behind each descriptor that a system call takes or returns
    #[arg(long = "files")]
    name_files: bool,

    /// What `ls -l /proc/*/fd` printed just before the recording [default: that of --kernel]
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

    /// As if `--files` were given.
    pub fn switch_on(&mut self) {
        self.name_files = true;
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
        Ok(self.trackers(path, trace, 1)?.pop())
    }

    /// The same for several passes.
    pub fn trackers<'t>(
        &self,
        path: &Path,
        trace: &'t Trace,
        count: usize,
    ) -> Result<Vec<Tracker<'t>>, Failure> {
        if !self.name_files {
            return Ok(Vec::new());
        }
        let read = |path: &Path| {
            let text = std::fs::read(path).map_err(|error| Failure::file(path, error))?;
            Snapshot::parse(&text).map_err(|error| Failure::file(path, error))
        };
        let of_folder = || {
            let listing = trace.saved_descriptors();
            listing.inspect_err(|error| warn(format!("{error}, and is not used"))).ok()?
        };
        let snapshot = self.fd_snapshot.clone().or_else(of_folder);
        let snapshot = snapshot.as_deref().map(read).transpose()?;
        let mut survey = Survey::new(trace, self.arch);
        survey.run(trace.records(), |_| {});
        let options =
            Options { arch: self.arch, snapshot: snapshot.as_ref(), survey: Some(&survey) };
        let trackers = (0..count).map(|_| Tracker::new(trace, options)).collect::<Result<_, _>>();
        let trackers = trackers.map_err(|error| Failure::file(path, error))?;
        // A snapshot has the paths, unless the trace opens more files.
        let lacks_paths = !survey.has_paths() && (snapshot.is_none() || survey.has_opens());
        if !survey.has_calls() || lacks_paths {
            let lacking =
                if survey.has_calls() { "paths of opened files" } else { "system calls to name" };
            warn(format_args!("{}: --files found no {lacking}\n{HOW_TO_RECORD}", path.display()));
        }
        Ok(trackers)
    }
}
