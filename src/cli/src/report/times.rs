//! The options of `tep report` that change the times of records.

use std::num::NonZeroU64;
use std::path::Path;

use clap::{ArgMatches, Args};
use tep_file::{TimeAdjustment, Trace};

use super::places;
use crate::failure::{Failure, warn};

// The aliases are trace-cmd's abbreviations, which other options of ours would make ambiguous.
#[derive(Debug, Args)]
#[command(next_help_heading = "Times")]
pub struct TimeArgs {
    /// Show times to the nanosecond
    #[arg(short = 't', long)]
    pub nanoseconds: bool,

    /// Show the time since the line before
    #[arg(long)]
    pub ts_diff: bool,

    /// Count times from the first record
    #[arg(long, alias = "a")]
    align_ts: bool,

    /// Add this many nanoseconds, or ticks, to the times of the -i before it
    #[arg(long, value_name = "OFFSET", allow_negative_numbers = true)]
    ts_offset: Vec<i64>,

    /// Convert ticks to nanoseconds at this rate: those of the -i before it, or else of every file
    #[arg(long, value_name = "HZ")]
    ts2secs: Vec<u64>,

    /// Leave out the offset to the time of day that `trace-cmd record --date` stores
    #[arg(long, aliases = ["n", "no"])]
    nodate: bool,

    /// Show times as the kernel recorded them, without any conversion or offset
    #[arg(long, aliases = ["r", "ra"])]
    raw_ts: bool,

    /// Warn of each time that is earlier than the one before it on its CPU
    #[arg(long)]
    pub ts_check: bool,
}

impl TimeArgs {
    /// Whether times count from the first record. Raw ones never do.
    pub fn aligns(&self) -> bool {
        self.align_ts && !self.raw_ts
    }

    pub fn check(&self, matches: &ArgMatches) -> Result<(), Failure> {
        if places::files(matches, "ts_offset").any(|file| file.is_none()) {
            let advice = "--ts-offset must come after the -i FILE whose times it moves";
            return Err(Failure::Usage(advice.into()));
        }
        Ok(())
    }

    /// Changes the times of the file at `index`, which was read from `path`.
    pub fn apply(
        &self,
        matches: &ArgMatches,
        index: usize,
        path: &Path,
        trace: &mut Trace,
    ) -> Result<(), Failure> {
        let mut adjustment = TimeAdjustment::default();
        adjustment.raw = self.raw_ts;
        adjustment.without_date = self.nodate;
        adjustment.offset = last_for(index, &self.ts_offset, matches, "ts_offset").unwrap_or(0);
        adjustment.ticks_per_second =
            last_for(index, &self.ts2secs, matches, "ts2secs").and_then(NonZeroU64::new);
        trace.adjust_times(adjustment);

        if adjustment.offset < 0 && starts_below_zero(trace) {
            let path = path.display();
            return Err(Failure::Usage(format!("{path}: --ts-offset takes a time below 0")));
        }
        Ok(())
    }
}

/// The order of a merge means nothing if some files count ticks and others nanoseconds.
pub fn warn_of_mixed_clocks(files: &[(&Path, &Trace)]) {
    let (timed, ticking): (Vec<_>, _) = files.iter().partition(|(_, it)| it.info().nanoseconds);
    for &(path, _) in ticking.into_iter().filter(|_| !timed.is_empty()) {
        let path = path.display();
        warn(format!(
            "{path}: its ticks are merged with nanoseconds; give their rate with --ts2secs"
        ));
    }
}

/// Such a time wraps around, and the merge puts it last, so each CPU is asked for its first.
fn starts_below_zero(trace: &Trace) -> bool {
    let each_cpu = trace.info().buffers.iter().enumerate().flat_map(|(index, buffer)| {
        buffer.cpus.iter().map(move |cpu| trace.select().buffer(index).cpu(*cpu))
    });
    let passes = each_cpu.chain([trace.select()]);
    let mut firsts = passes.filter_map(|pass| pass.records().ok()?.next()?.ok());
    firsts.any(|record| i64::try_from(record.time()).is_err())
}

/// The last of the `values` of option `id` that applies to a file.
fn last_for<T: Copy>(index: usize, values: &[T], matches: &ArgMatches, id: &str) -> Option<T> {
    let placed = values.iter().zip(places::files(matches, id));
    placed.filter(|(_, file)| file.is_none_or(|file| file == index)).map(|(value, _)| *value).last()
}
