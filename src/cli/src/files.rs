//! `--files` and its options, which `tep report`, `stat` and `export` share.

use std::path::{Path, PathBuf};

use clap::Args;
use tep_analysis::Analysis;
use tep_analysis::descriptors::{Arch, Options, Snapshot, Survey, Tracker};
use tep_file::{KernelFolder, Trace};

use crate::failure::{Failure, warn};

const HOW_TO_RECORD: &str = "\
`tep record --preset files` records all that is needed.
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

    /// What `ls -l /proc/*/fd` printed just before the recording [default: that of `tep record` or --kernel]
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

    /// The file beside the trace that names may come from.
    pub fn snapshot_path(&self, folder: Option<&KernelFolder>) -> Option<PathBuf> {
        self.fd_snapshot.clone().or_else(|| folder.filter(|_| self.name_files)?.descriptors())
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
        let saved = || {
            let listing =
                trace.saved_descriptors().map_err(|error| error.to_string()).transpose()?;
            let parsed =
                listing.and_then(|text| Snapshot::parse(&text).map_err(|it| it.to_string()));
            parsed
                .inspect_err(|error| warn(format!("the saved descriptors are not used: {error}")))
                .ok()
        };
        let snapshot = self.fd_snapshot.as_deref().map(read).transpose()?.or_else(saved);
        let mut survey = Survey::new(trace, self.arch);
        survey.run(trace.records(), |_| {});
        let options =
            Options { arch: self.arch, snapshot: snapshot.as_ref(), survey: Some(&survey) };
        let trackers = (0..count).map(|_| Tracker::new(trace, options)).collect::<Result<_, _>>();
        let trackers = trackers.map_err(|error| Failure::file(path, error))?;
        if let Some(lacking) = survey.lack(snapshot.is_some()) {
            warn(format_args!("{}: --files found no {lacking}\n{HOW_TO_RECORD}", path.display()));
        }
        Ok(trackers)
    }
}
