//! How much `tep report` says besides the records.

use std::ffi::OsString;

use clap::{ArgMatches, Args};

const LEVELS: [&str; 7] = ["none", "crit", "err", "warn", "info", "debug", "all"];
const WARNINGS: usize = 3;
const INFORMATION: usize = 4;

#[derive(Debug, Args)]
#[command(next_help_heading = "Messages")]
pub struct MessageArgs {
    /// Give no warnings
    #[arg(short, long)]
    pub quiet: bool,

    /// Also show each file's version and its empty CPUs
    ///
    /// LEVEL is 0 to 6, or none, crit, err, warn, info, debug or all; -V5 is --verbose=5. Below warn
    /// there are no warnings, and from info on there are the added lines.
    #[arg(short = 'V', long, value_name = "LEVEL", value_parser = level)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "info")]
    verbose: Option<usize>,
}

impl MessageArgs {
    pub fn gives_warnings(&self) -> bool {
        !self.quiet && self.verbose.is_none_or(|level| level >= WARNINGS)
    }

    /// `-q` undoes a `-V` before it.
    pub fn is_verbose(&self, matches: &ArgMatches) -> bool {
        let is_undone = self.quiet && matches.index_of("quiet") > matches.index_of("verbose");
        !is_undone && self.verbose.is_some_and(|level| level >= INFORMATION)
    }
}

fn level(text: &str) -> Result<usize, String> {
    let named = LEVELS.iter().position(|name| text.starts_with(name));
    (named.or_else(|| text.parse().ok()))
        .ok_or_else(|| format!("the levels are 0 to 6, or {}", LEVELS.join(", ")))
}

/// Spells a report's `-V5` as `-V=5`, since clap cannot attach an optional value to a short option.
pub fn with_levels_detached(mut arguments: Vec<OsString>) -> Vec<OsString> {
    if arguments.get(1).is_some_and(|command| command == "report") {
        for argument in arguments.iter_mut().take_while(|argument| *argument != "--") {
            let level = argument.to_str().and_then(|text| text.strip_prefix("-V"));
            if let Some(level) = level.filter(|level| level.parse::<usize>().is_ok()) {
                *argument = format!("-V={level}").into();
            }
        }
    }
    arguments
}
