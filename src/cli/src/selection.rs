//! The options that choose records, which the commands share.

use std::ops::RangeInclusive;
use std::path::Path;

use clap::Args;
use tep_file::{Selection, Trace};

use crate::failure::Failure;

/// Above any kernel's `NR_CPUS`.
const MAX_CPU: u32 = 65_535;

#[derive(Debug, Args)]
#[command(next_help_heading = "Choosing records")]
pub struct SelectionArgs {
    /// Keep these events: NAME, SYSTEM:NAME or 'SYSTEM:*'
    #[arg(short, long, value_name = "EVENT", value_delimiter = ',')]
    pub event: Vec<String>,

    /// Keep the events that pass a filter, such as 'sched_switch: prev_pid > 100'
    #[arg(short = 'F', long)]
    pub filter: Vec<String>,

    /// Keep these CPUs, such as 0,2-3
    #[arg(long, value_name = "LIST", value_parser = cpu_list)]
    pub cpu: Vec<CpuList>,

    /// Keep this buffer (a tracefs instance); '' is the top one
    #[arg(long, value_name = "NAME")]
    pub buffer: Vec<String>,

    /// Keep records from this time on: seconds, or ticks if the clock does not count time
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub since: Option<Time>,

    /// Keep records up to and including this time
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub until: Option<Time>,
}

#[derive(Clone, Debug)]
pub struct CpuList(Vec<RangeInclusive<u32>>);

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Time {
    whole: u64,
    billionths: u64,
}

impl SelectionArgs {
    /// The records of `trace`, which was read from `path`, that the options choose.
    pub fn select<'t>(&self, path: &Path, trace: &'t Trace) -> Result<Selection<'t>, Failure> {
        let selection = self.cpus().fold(self.select_unfiltered(path, trace)?, Selection::cpu);
        Ok(self.filter.iter().fold(selection, |selection, filter| selection.filter(filter)))
    }

    pub fn cpus(&self) -> impl Iterator<Item = u32> {
        self.cpu.iter().flat_map(|list| list.0.iter().cloned().flatten())
    }

    /// The same without `--filter` and `--cpu`, for a command that applies those itself.
    pub fn select_unfiltered<'t>(
        &self,
        path: &Path,
        trace: &'t Trace,
    ) -> Result<Selection<'t>, Failure> {
        let mut selection = trace.select();
        for event in &self.event {
            selection = selection.event(event);
        }
        for name in &self.buffer {
            let names: Vec<_> = trace.info().buffers.iter().map(|buffer| &buffer.name).collect();
            let index = names.iter().position(|known| *known == name).ok_or_else(|| {
                Failure::Usage(format!("{}: no buffer {name:?}; it has {names:?}", path.display()))
            })?;
            selection = selection.buffer(index);
        }
        if self.since.zip(self.until).is_some_and(|(since, until)| since > until) {
            return Err(Failure::Usage("--since is later than --until".into()));
        }
        if self.since.is_some() || self.until.is_some() {
            let since = self.since.map_or(0, |time| time.on_clock_of(trace));
            let until = self.until.map_or(u64::MAX, |time| time.on_clock_of(trace));
            selection = selection.time(since..=until);
        }
        Ok(selection)
    }
}

impl Time {
    fn on_clock_of(self, trace: &Trace) -> u64 {
        if trace.info().nanoseconds {
            self.whole.saturating_mul(1_000_000_000).saturating_add(self.billionths)
        } else {
            self.whole
        }
    }
}

/// Parses the digits as they are: a float would lose the nanoseconds of a time since 1970.
fn time(text: &str) -> Result<Time, String> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let is_fraction = fraction.len() <= 9 && fraction.bytes().all(|byte| byte.is_ascii_digit());
    match (whole.parse(), format!("{fraction:0<9}").parse()) {
        (Ok(whole), Ok(billionths)) if is_fraction => Ok(Time { whole, billionths }),
        _ => Err("expected a time such as 1234.5678, with at most 9 decimals".into()),
    }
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
