//! The `tep` command: arguments, progress and exit statuses around the library crates.

#![forbid(unsafe_code)]

#[allow(dead_code)]
mod failure;
mod generate;
#[allow(dead_code)]
mod input;
mod output;
#[allow(dead_code)]
mod progress;
#[allow(dead_code)]
mod selection;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use failure::Failure;

const AFTER_HELP: &str = "\
Examples:
  tep report trace.dat                 Print every record
  tep info perf.data                   What was recorded, where and when
  tep describe trace.dat sched_switch  What an event's fields mean

Exit status:
  0  Success
  1  A file is missing, cut or damaged, or the output cannot be written
  2  The arguments are wrong";

/// Print, describe and export Linux kernel traces: trace-cmd's trace.dat and perf's perf.data
#[derive(Debug, Parser)]
#[command(name = "tep", version, after_help = AFTER_HELP, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Completions(generate::Completions),
    #[command(hide = true)]
    Man(generate::Man),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Completions(arguments) => arguments.run(),
        Command::Man(arguments) => arguments.run(),
    };
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}
