//! The options that choose records, which the commands share.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use clap::Args;
use tep_analysis::Census;
use tep_file::{Error, Predicate, Selection, Time, Trace};

use crate::failure::{Failure, warn};
use crate::input;

/// Above any kernel's `NR_CPUS`.
const MAX_CPU: u32 = 65_535;

#[derive(Debug, Default, PartialEq, Args)]
#[command(next_help_heading = "Choosing records")]
pub struct SelectionArgs {
    /// Keep these events: NAME, SYSTEM:NAME, or a glob such as 'block_rq_*' or 'sched:*'
    #[arg(short, long, value_name = "EVENT")]
    event: Vec<String>,

    /// Drop these events, which are named as for --event
    #[arg(short = 'x', long, value_name = "EVENT")]
    exclude: Vec<String>,

    /// Keep the events that pass a filter, such as 'sched_switch: prev_state == "D"'
    #[arg(short = 'F', long)]
    pub filter: Vec<String>,

    /// Keep what these threads did; in perf.data, these processes too
    #[arg(long, value_name = "PID", value_delimiter = ',', value_parser = pid)]
    pid: Vec<i32>,

    /// As --pid, with the switches to these tasks and their wakings
    #[arg(long, value_name = "PID", value_delimiter = ',', value_parser = pid)]
    task: Vec<i32>,

    /// Keep what tasks did while their name matched, such as 'kworker/*'
    #[arg(long, value_name = "GLOB")]
    comm: Vec<OsString>,

    /// Keep these CPUs, such as 0,2-3
    #[arg(long, value_name = "LIST", value_parser = cpu_list)]
    cpu: Vec<CpuList>,

    /// Keep this buffer (a tracefs instance); '' is the top one
    #[arg(long, value_name = "NAME")]
    buffer: Vec<String>,

    /// Keep records from this time on: as a report shows it, or +0.1 or +176ms from the first record
    #[arg(long, value_name = "TIME")]
    since: Option<Time>,

    /// Keep records up to and including this time
    #[arg(long, value_name = "TIME")]
    until: Option<Time>,
}

#[derive(Clone, Debug, PartialEq)]
struct CpuList(Vec<RangeInclusive<u32>>);

impl SelectionArgs {
    /// The records of `trace`, which was read from `path`, that the options choose.
    pub fn select<'t>(&self, path: &Path, trace: &'t Trace) -> Result<Selection<'t>, Failure> {
        let selection = self.select_unfiltered(path, trace)?;
        Ok(self.filter.iter().fold(selection, |selection, filter| selection.filter(filter)))
    }

    /// The same without `--filter`, for a command that applies that itself.
    pub fn select_unfiltered<'t>(
        &self,
        path: &Path,
        trace: &'t Trace,
    ) -> Result<Selection<'t>, Failure> {
        let cpus = self.cpu.iter().flat_map(|list| list.0.iter().cloned().flatten());
        let mut selection = cpus.fold(trace.select(), Selection::cpu);
        selection = event_names(&self.event, trace).fold(selection, Selection::event);
        selection = event_names(&self.exclude, trace).fold(selection, Selection::exclude_event);
        selection = self.pid.iter().copied().fold(selection, Selection::pid);
        selection = self.task.iter().copied().fold(selection, Selection::task);
        selection = self.comm.iter().map(|glob| glob.as_bytes()).fold(selection, Selection::comm);
        selection = self.since.into_iter().fold(selection, Selection::since);
        selection = self.until.into_iter().fold(selection, Selection::until);
        for name in &self.buffer {
            let names: Vec<_> = trace.info().buffers.iter().map(|buffer| &buffer.name).collect();
            let index = names.iter().position(|known| *known == name).ok_or_else(|| {
                Failure::Usage(format!("{}: no buffer {name:?}; it has {names:?}", path.display()))
            })?;
            selection = selection.buffer(index);
        }
        Ok(selection)
    }

    /// Counts the chosen records, and says why if there are none.
    pub fn census<'t>(
        &self,
        path: &Path,
        trace: &'t Trace,
    ) -> Result<(Predicate, Census<'t>), Failure> {
        let selection = self.select(path, trace)?;
        let chosen = resolve(path, trace, &selection)?;
        let census = input::census(trace, &chosen);
        if chosen.has_kept_nothing() {
            explain_empty(path, &selection);
        }
        Ok((chosen, census))
    }

    pub fn is_given(&self) -> bool {
        *self != Self::default()
    }

    pub fn has_times(&self) -> bool {
        self.since.is_some() || self.until.is_some()
    }
}

/// Splits lists at their commas, but not the name of a counter such as `cpu/event=1,umask=2/`.
fn event_names<'a>(lists: &'a [String], trace: &'a Trace) -> impl Iterator<Item = &'a str> {
    lists.iter().flat_map(|list| {
        let is_one_name = trace.event_types().iter().any(|kind| kind.name() == list);
        list.split(move |letter| letter == ',' && !is_one_name).map(str::trim)
    })
}

pub fn resolve(path: &Path, trace: &Trace, selection: &Selection) -> Result<Predicate, Failure> {
    selection.clone().predicate().map_err(|error| failure(path, trace, error))
}

/// The failure for an error in a choice of records.
pub fn failure(path: &Path, trace: &Trace, error: Error) -> Failure {
    let has = |system| trace.event_types().iter().any(|kind| kind.system() == system);
    let is_call = |name: &str| ["syscalls", "sys_e"].iter().any(|start| name.starts_with(start));
    let wants_calls = matches!(&error, Error::UnknownEvent { name, .. } if is_call(name));
    match input::selection_failure(path, trace, error) {
        Failure::Usage(message) if wants_calls && !has("syscalls") && has("raw_syscalls") => {
            Failure::Usage(format!("{message}; the trace has raw_syscalls and not syscalls"))
        }
        other => other,
    }
}

/// Tells the user why a command found no event. `selection` may keep some that the command dropped.
pub fn explain_empty(path: &Path, selection: &Selection) {
    let reason = selection.why_empty().ok().flatten();
    let reason = reason.as_deref().unwrap_or("the other options drop every record that is chosen");
    for cause in reason.lines() {
        warn(format_args!("{}: nothing is kept: {cause}", path.display()));
    }
}

fn pid(text: &str) -> Result<i32, &'static str> {
    let pid = text.trim().parse().ok().filter(|pid| *pid >= 0);
    pid.ok_or("expected a number from 0 up; --comm takes a task's name")
}

fn cpu_list(text: &str) -> Result<CpuList, String> {
    text.split([',', ':']).map(cpu_range).collect::<Result<_, _>>().map(CpuList)
}

fn cpu_range(text: &str) -> Result<RangeInclusive<u32>, String> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(first), Ok(last)) if first <= last && last <= MAX_CPU => Ok(first..=last),
        _ => Err(format!("expected a CPU up to {MAX_CPU}, or a range such as 2-3")),
    }
}
