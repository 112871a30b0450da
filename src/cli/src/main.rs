//! The `tep` command: arguments, progress and exit statuses around the library crates.

#![forbid(unsafe_code)]

mod describe;
mod export;
mod failure;
mod files;
mod generate;
mod info;
mod input;
mod live;
mod output;
mod progress;
mod report;
mod selection;
mod signals;
mod stat;
mod symbols;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use failure::Failure;

const AFTER_HELP: &str = "\
Examples:
  tep record --preset sched -- make    Trace the machine while a command runs
  tep report trace.dat                 Print every record
  tep stat trace.dat                   What took how long
  tep info perf.data                   What was recorded, where and when
  tep describe trace.dat sched_switch  What an event's fields mean
  tep export json trace.dat            One JSON object for each record

Exit status:
  0  Success
  1  A file is missing, cut or damaged, or the output cannot be written
  2  The arguments are wrong";

/// Record, print, analyse and export Linux kernel traces: trace-cmd's trace.dat and perf's perf.data
#[derive(Debug, Parser)]
#[command(name = "tep", version, after_help = AFTER_HELP, max_term_width = 100)]
#[command(infer_long_args = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Report(Box<report::Report>),
    Stat(Box<stat::Stat>),
    Info(info::Info),
    Describe(describe::Describe),
    Export(Box<export::Export>),
    Record(Box<live::Record>),
    Stream(Box<live::Stream>),
    Snapshot(live::Snapshot),
    Completions(generate::Completions),
    #[command(hide = true)]
    Exec(live::Exec),
    #[command(hide = true)]
    Man(generate::Man),
}

fn main() -> ExitCode {
    let arguments = report::with_levels_detached(std::env::args_os().collect());
    let matches = Cli::command().get_matches_from(arguments);
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let outcome = match cli.command {
        Command::Report(arguments) => {
            arguments.run(matches.subcommand().map_or(&matches, |(_, own)| own))
        }
        Command::Stat(arguments) => arguments.run(),
        Command::Info(arguments) => arguments.run(),
        Command::Describe(arguments) => arguments.run(),
        Command::Export(arguments) => arguments.run(),
        Command::Record(arguments) => arguments.run(),
        Command::Stream(arguments) => arguments.run(),
        Command::Snapshot(arguments) => arguments.run(),
        Command::Exec(arguments) => arguments.run(),
        Command::Completions(arguments) => arguments.run(),
        Command::Man(arguments) => arguments.run(),
    };
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}
