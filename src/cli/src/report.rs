//! `tep report`

use std::path::{Path, PathBuf};

use clap::{ArgAction, ArgMatches, Args};
use tep_file::{Filter, Selection, Trace};
use tep_report::report::{self, EventPattern, Input, LineFilter, Options, PluginOption};

use crate::failure::{Failure, warn};
use crate::files::FilesArgs;
use crate::progress::Progress;
use crate::selection::{self, SelectionArgs};
use crate::{input, output};

const AFTER_HELP: &str = "\
Examples:
  tep report                                  Print trace.dat
  tep report -t perf.data                     With nanoseconds
  tep report host.dat guest.dat               Merge two files by time
  tep report -F 'kmalloc: bytes_req > 1000'   Only large allocations
  tep report -v -F function                   All but the function tracer's records
  tep report -O tailprint                     Name each function of a graph at its end
  tep report --files -e 'syscalls:*'          With the file behind each descriptor
  perf record -e 'sched:*' -o - ls | tep report -";

/// Print every record as text, as `trace-cmd report` does
#[derive(Debug, Args)]
#[command(after_help = AFTER_HELP, args_override_self = true)]
pub struct Report {
    /// trace.dat or perf.data files; - is standard input [default: trace.dat]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// A file, as above. Filters that follow it apply to it alone
    #[arg(short, long, value_name = "FILE")]
    input: Vec<PathBuf>,

    /// Show times to the nanosecond
    #[arg(short = 't', long)]
    nanoseconds: bool,

    /// Use the narrow columns of the kernel's latency format
    #[arg(short, long)]
    latency: bool,

    /// Show the time since the line before
    #[arg(long)]
    ts_diff: bool,

    /// Count times from the first record
    #[arg(long)]
    align_ts: bool,

    /// Print every event by its own format, without the plugins and the function graph
    #[arg(short = 'N', long)]
    no_plugins: bool,

    /// Print by their own format the events or systems that match a regular expression
    #[arg(short, long, value_name = "EVENT")]
    no_handler: Vec<EventPattern>,

    /// Print every event as its raw fields
    #[arg(short = 'R', long)]
    raw: bool,

    /// Print as raw fields the events or systems that match a regular expression
    #[arg(short, long, value_name = "EVENT")]
    raw_event: Vec<EventPattern>,

    /// Set a plugin's option, as NAME or NAME=0
    ///
    /// For the function tracer: parent, indent (which is on), offset. For the function graph:
    /// tailprint, depth, retval-skip, retval-dec, retval-hex.
    #[arg(short = 'O', long, value_name = "OPTION")]
    plugin_option: Vec<PluginOption>,

    #[command(flatten)]
    selection: SelectionArgs,

    /// Make the filters that follow drop what they match
    // Appending keeps the place of each occurrence.
    #[arg(short = 'v', long, action = ArgAction::Append, num_args = 0, default_missing_value = "true")]
    invert: Vec<bool>,

    /// Drop what happened in hard interrupts
    #[arg(short = 'I', long)]
    no_irqs: bool,

    /// Drop what happened in soft interrupts
    #[arg(short = 'S', long)]
    no_softirqs: bool,

    #[command(flatten)]
    descriptors: FilesArgs,
}

/// A `-F`, with what its place among the arguments says.
struct PlacedFilter<'a> {
    text: &'a str,
    inverted: bool,
    /// The `-i` that it follows.
    file: Option<usize>,
}

impl Report {
    /// `matches` is what `self` was made from.
    pub fn run(self, matches: &ArgMatches) -> Result<(), Failure> {
        let mut paths: Vec<_> = self.input.iter().chain(&self.files).map(Path::new).collect();
        if paths.is_empty() {
            paths.push(Path::new(input::DEFAULT));
        }
        self.descriptors.check_for(paths.len())?;
        let traces = paths.iter().map(|path| input::open(path)).collect::<Result<Vec<_>, _>>()?;
        let (filters, options) = (self.placed_filters(matches), self.options());
        let first_time = self.selection.has_times().then(|| report::first_time(&traces));
        let (mut inputs, mut choices) = (Vec::new(), Vec::new());
        for (index, (path, trace)) in paths.iter().zip(&traces).enumerate() {
            let own = filters.iter().filter(|it| it.file.is_none_or(|file| file == index));
            let (input, choice) = self.input(path, trace, own, first_time)?;
            inputs.push(input);
            choices.push(choice);
        }
        let patterns = self.raw_event.iter().chain(&self.no_handler);
        patterns.filter_map(|pattern| pattern.warning(&traces)).for_each(warn);

        let progress = Progress::beside_stdout();
        let outcomes =
            report::report(inputs, &options, &mut output::stdout()?, &|at| progress.set(at));
        drop(progress);
        let mut faults = Vec::new();
        let outcomes = outcomes.map_err(Failure::writing)?;
        for ((path, outcome), choice) in paths.iter().zip(outcomes).zip(choices) {
            if let Some(choice) = choice.filter(|_| !outcome.has_events) {
                selection::explain_empty(path, &choice);
            }
            if let Some(warning) = tep_report::info::unlisted_gaps(&outcome.unlisted_gaps) {
                warn(format!("{}: {warning}", path.display()));
            }
            faults.extend(outcome.fault.map(|fault| Failure::file(path, fault)));
        }
        Failure::all(faults)
    }

    fn placed_filters(&self, matches: &ArgMatches) -> Vec<PlacedFilter<'_>> {
        let places = |id| matches.indices_of(id).into_iter().flatten();
        let before = |id, place| places(id).filter(|other| *other < place).count();
        (self.selection.filter.iter().zip(places("filter")))
            .map(|(text, place)| PlacedFilter {
                text,
                inverted: before("invert", place) > 0,
                file: before("input", place).checked_sub(1),
            })
            .collect()
    }

    /// Also gives all that was chosen, filters included, if anything was.
    fn input<'a, 't>(
        &self,
        path: &Path,
        trace: &'t Trace,
        filters: impl Iterator<Item = &'a PlacedFilter<'a>>,
        first_time: Option<u64>,
    ) -> Result<(Input<'t>, Option<Selection<'t>>), Failure> {
        let mut chosen = self.selection.select_unfiltered(path, trace)?;
        chosen = first_time.into_iter().fold(chosen, Selection::first_time);
        if self.align_ts {
            chosen = chosen.aligned();
        }
        let wanted = selection::resolve(path, trace, &chosen)?;
        let mut lines = LineFilter::default();
        for filter in filters {
            let add = if filter.inverted { LineFilter::drop } else { LineFilter::keep };
            let parsed = Filter::new(trace.schema(), filter.text);
            add(&mut lines, parsed.map_err(|error| selection::failure(path, trace, error))?);
            let add = if filter.inverted { Selection::exclude_filter } else { Selection::filter };
            chosen = add(chosen, filter.text);
        }
        if self.no_irqs {
            lines.drop_hard_interrupts();
        }
        if self.no_softirqs {
            lines.drop_soft_interrupts();
        }

        let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned();
        let tracker = self.descriptors.tracker(path, trace)?;
        let chosen = Some(chosen).filter(|_| !wanted.accepts_all() || !lines.passes_all());
        Ok((Input { name, trace, wanted, filter: lines, tracker }, chosen))
    }

    fn options(&self) -> Options {
        Options {
            nanoseconds: self.nanoseconds,
            narrow: self.latency,
            no_plugins: self.no_plugins,
            without_handler: self.no_handler.clone(),
            all_raw: self.raw,
            raw: self.raw_event.clone(),
            plugin_options: self.plugin_option.clone(),
            time_differences: self.ts_diff,
            align_times: self.align_ts,
        }
    }
}
