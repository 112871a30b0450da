//! `tep report`

mod listing;
mod messages;
mod places;
mod profile;
mod times;

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{ArgAction, ArgMatches, Args};
use tep_file::{Filter, Selection, Trace};
use tep_report::report::{self, EventPattern, Input, LineFilter, Options, PluginOption};

pub use self::messages::with_levels_detached;
use crate::failure::{self, Failure, warn};
use crate::files::FilesArgs;
use crate::input::KernelArgs;
use crate::progress::Progress;
use crate::selection::{self, SelectionArgs};
use crate::symbols::{SymbolArgs, warn_of};
use crate::{input, output};

const AFTER_HELP: &str = "\
Examples:
  tep report                                  Print trace.dat
  tep report -t perf.data                     With nanoseconds
  tep report host.dat guest.dat               Merge two files by time
  tep report -F 'kmalloc: bytes_req > 1000'   Only large allocations
  tep report -v -F function                   All but the function tracer's records
  tep report -O tailprint                     Name each function of a graph at its end
  tep report -w                               With the latency of each wake-up
  tep report --first-event --last-event       The span of each CPU
  tep report --files -e 'syscalls:*'          With the file behind each descriptor
  tep report --syscalls -e 'sys_*'            Each call with its arguments and its error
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

    /// Use the narrow columns of the kernel's latency format
    #[arg(short, long)]
    latency: bool,

    /// Show the latency from each sched_wakeup to the task's sched_switch, and their statistics
    #[arg(short)]
    wakeups: bool,

    /// Print every event by its own format, without the plugins and the function graph
    #[arg(short = 'N', long)]
    no_plugins: bool,

    /// The same: in trace-cmd it leaves only the user's own plugins, and tep loads none
    #[arg(short = 'L')]
    local_plugins: bool,

    /// Print by their own format the events or systems that match a regular expression
    #[arg(short, long, value_name = "EVENT")]
    no_handler: Vec<EventPattern>,

    /// Print every event as its raw fields
    #[arg(short = 'R', long)]
    raw: bool,

    /// Print as raw fields the events or systems that match a regular expression
    #[arg(short, long, value_name = "EVENT")]
    raw_event: Vec<EventPattern>,

    /// Set a plugin's option, as NAME=1 or NAME=0; NAME alone is the opposite of its default
    ///
    /// For the function tracer: parent, indent (which is on), offset. For the function graph:
    /// tailprint, depth, retval-skip, retval-dec, retval-hex.
    #[arg(short = 'O', long, value_name = "OPTION")]
    plugin_option: Vec<PluginOption>,

    /// Print system calls as strace does: openat(AT_FDCWD, "/etc/x", O_RDONLY) = -1 ENOENT
    #[arg(long)]
    syscalls: bool,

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

    /// First show what each filter tests in each of its events
    #[arg(short = 'T', long)]
    filter_test: bool,

    #[command(flatten)]
    times: times::TimeArgs,

    #[command(flatten)]
    descriptors: FilesArgs,

    #[command(flatten)]
    kernel: KernelArgs,

    #[command(flatten)]
    symbols: SymbolArgs,

    #[command(flatten)]
    listing: listing::ListingArgs,

    #[command(flatten)]
    messages: messages::MessageArgs,

    #[command(flatten)]
    profile: profile::ProfileArgs,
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
        self.check(matches, paths.len())?;
        let mut traces = Vec::new();
        for (index, path) in paths.iter().enumerate() {
            traces.push(self.kernel.open(path)?);
            self.times.apply(matches, index, path, &mut traces[index])?;
        }
        let (filters, options) = (self.placed_filters(matches), self.options(matches));
        let mut out = output::stdout()?;
        for trace in traces.iter().filter(|_| options.verbose) {
            report::put_file_version(trace, &mut out).map_err(Failure::writing)?;
        }
        let files: Vec<_> = paths.iter().copied().zip(&traces).collect();
        if let Some(outcome) = self.listing.print(&files, &options, &mut out) {
            return outcome;
        }

        let first_time = self.selection.has_times().then(|| report::first_time(&traces));
        let (mut inputs, mut choices) = (Vec::new(), Vec::new());
        for (index, (path, trace)) in paths.iter().zip(&traces).enumerate() {
            let own = filters.iter().filter(|it| it.file.is_none_or(|file| file == index));
            let (input, choice) = self.input(path, trace, own, index == 0, first_time)?;
            inputs.push(input);
            choices.push(choice);
        }
        if let Some(fact) = self.listing.fact() {
            let faults = report::facts(&inputs, fact, &options, &mut out);
            let faults = faults.and_then(|faults| out.flush().map(|()| faults));
            let faults = paths.iter().zip(faults.map_err(Failure::writing)?);
            return Failure::all(
                faults.filter_map(|(path, it)| Some(Failure::file(path, it?))).collect(),
            );
        }
        times::warn_of_mixed_clocks(&files);
        self.plugin_option.iter().filter_map(PluginOption::warning).for_each(warn);
        let patterns = self.raw_event.iter().chain(&self.no_handler);
        patterns.filter_map(|pattern| pattern.warning(&traces)).for_each(warn);

        let progress = Progress::beside_stdout();
        let outcomes = report::report(inputs, &options, &mut out, &|at| progress.set(at));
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
            outcome.about_wakeups.inspect(|it| warn(format!("{}: {it}", path.display())));
            warn_of(path, outcome.about_symbols);
            faults.extend(outcome.fault.map(|fault| Failure::file(path, fault)));
        }
        Failure::all(faults)
    }

    /// Refuses what is wrong whatever the files hold, and heeds `-q` from here on.
    fn check(&self, matches: &ArgMatches, file_count: usize) -> Result<(), Failure> {
        if !self.messages.gives_warnings() {
            failure::silence_warnings();
        }
        self.profile.refuse()?;
        self.times.check(matches)?;
        if self.wakeups && file_count > 1 {
            return Err(Failure::Usage("-w goes with one trace, not several".into()));
        }
        self.descriptors.check_for(file_count)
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
        is_first: bool,
        first_time: Option<u64>,
    ) -> Result<(Input<'t>, Option<Selection<'t>>), Failure> {
        let mut chosen = self.selection.select_unfiltered(path, trace)?;
        chosen = first_time.into_iter().fold(chosen, Selection::first_time);
        if self.times.aligns() {
            chosen = chosen.aligned();
        }
        let wanted = selection::resolve(path, trace, &chosen)?;
        let mut lines = LineFilter::default();
        let (mut shown_for_all, mut shown_own) = (Vec::new(), Vec::new());
        for filter in filters {
            let add = if filter.inverted { LineFilter::drop } else { LineFilter::keep };
            let parsed = Filter::new(trace.schema(), filter.text);
            let parsed = parsed.map_err(|error| selection::failure(path, trace, error))?;
            if self.filter_test {
                let shown = if filter.file.is_some() { &mut shown_own } else { &mut shown_for_all };
                shown.extend(report::filter_lines(trace, filter.text, &parsed));
            }
            add(&mut lines, parsed);
            let add = if filter.inverted { Selection::exclude_filter } else { Selection::filter };
            chosen = add(chosen, filter.text);
        }
        // For its first file, trace-cmd shows twice the filters that apply to all.
        let shown_filters =
            [shown_for_all.repeat(if is_first { 2 } else { 1 }), shown_own].concat();
        if self.no_irqs {
            lines.drop_hard_interrupts();
        }
        if self.no_softirqs {
            lines.drop_soft_interrupts();
        }

        let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned();
        let tracker = self.descriptors.tracker(path, trace)?;
        let chosen = Some(chosen).filter(|_| !wanted.accepts_all() || !lines.passes_all());
        let symbolizer = self.symbols.symbolizer(trace)?;
        Ok((
            Input { name, trace, wanted, filter: lines, shown_filters, tracker, symbolizer },
            chosen,
        ))
    }

    fn options(&self, matches: &ArgMatches) -> Options {
        Options {
            nanoseconds: self.times.nanoseconds,
            narrow: self.latency,
            no_plugins: self.no_plugins || self.local_plugins,
            without_handler: self.no_handler.clone(),
            all_raw: self.raw,
            raw: self.raw_event.clone(),
            plugin_options: self.plugin_option.clone(),
            time_differences: self.times.ts_diff,
            align_times: self.times.aligns(),
            time_check: (self.times.ts_check && !self.messages.quiet).then_some(failure::tell),
            wakeups: self.wakeups,
            syscalls: self.syscalls,
            verbose: self.messages.is_verbose(matches),
        }
    }
}
