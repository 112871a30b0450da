//! The options of `tep report` that print something in place of the records.

use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use clap::Args;
use tep_file::Trace;
use tep_report::report::{CpuList, Fact, Options, listing};

use crate::failure::{Failure, warn};

/// Prints a list, and gives the number of its entries.
type PrintList = fn(&Trace, &mut dyn Write) -> io::Result<usize>;

// The aliases are trace-cmd's abbreviations, which other options of ours would make ambiguous.
#[derive(Debug, Args)]
#[command(next_help_heading = "In place of the records")]
pub struct ListingArgs {
    /// List the format files of the events
    #[arg(long)]
    events: bool,

    /// List the kernel's symbols
    #[arg(short = 'f')]
    symbols: bool,

    /// List the kernel's constant strings, such as the formats of trace_printk
    #[arg(short = 'P')]
    strings: bool,

    /// Parse every format; the status is 1 if the fields of one cannot be read
    #[arg(long)]
    check_events: bool,

    /// List the name of every event that the file describes
    #[arg(short = 'E')]
    event_names: bool,

    /// List the CPUs that have records in the top buffer
    #[arg(long)]
    cpus: bool,

    /// The same, with the time of each one's first record
    #[arg(long)]
    first_event: bool,

    /// The same, with the time of each one's last record
    #[arg(long, aliases = ["l", "la"])]
    last_event: bool,

    /// Show the traced system, and the recorder's version
    #[arg(long, aliases = ["u", "un"])]
    uname: bool,

    /// Show the version of the program that recorded the file
    #[arg(long = "version")]
    recorder: bool,

    /// Show the kernel's statistics for each CPU, and the size of its data
    #[arg(long, alias = "s")]
    stat: bool,
}

impl ListingArgs {
    /// Prints the list that is asked for, if any. Of several, the one that trace-cmd prefers.
    pub fn print(
        &self,
        files: &[(&Path, &Trace)],
        options: &Options,
        out: &mut dyn Write,
    ) -> Option<Result<(), Failure>> {
        Some(if self.events {
            list(listing::formats, "event formats", files, out)
        } else if self.symbols {
            list(listing::symbols, "kernel symbols", files, out)
        } else if self.strings {
            list(listing::strings, "kernel strings", files, out)
        } else if self.check_events {
            out.flush().map_err(Failure::writing).and_then(|()| check_formats(files))
        } else if self.event_names {
            list(listing::event_names, "events", files, out)
        } else if self.cpus || self.first_event || self.last_event {
            self.list_cpus(files, options, out)
        } else {
            return None;
        })
    }

    /// What to show after each file's heading, in place of its records.
    pub fn fact(&self) -> Option<Fact> {
        let asked = [
            (self.uname, Fact::Uname),
            (self.recorder, Fact::Version),
            (self.stat, Fact::Statistics),
        ];
        asked.into_iter().find_map(|(is_asked, fact)| is_asked.then_some(fact))
    }

    fn list_cpus(
        &self,
        files: &[(&Path, &Trace)],
        options: &Options,
        out: &mut dyn Write,
    ) -> Result<(), Failure> {
        let mut faults = Vec::new();
        for &(path, trace) in files {
            let cpus = CpuList::of(trace, self.last_event);
            let (name, times) = (path.as_os_str().as_bytes(), (self.first_event, self.last_event));
            let printed = cpus.print(name, times, options, out);
            printed.and_then(|()| out.flush()).map_err(Failure::writing)?;
            if cpus.is_empty() && trace.records().next().is_some_and(|record| record.is_ok()) {
                let path = path.display();
                warn(format!("{path}: the top buffer has no record with a CPU; see `tep info`"));
            }
            faults.extend(cpus.fault.map(|fault| Failure::file(path, fault)));
        }
        Failure::all(faults)
    }
}

fn list(
    print: PrintList,
    entries: &str,
    files: &[(&Path, &Trace)],
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let (path, trace) = files[0];
    let count = print(trace, out).map_err(Failure::writing)?;
    out.flush().map_err(Failure::writing)?;
    trace.check().map_err(|fault| Failure::file(path, fault))?;
    if count == 0 {
        warn(format!("{}: it has no {entries}", path.display()));
    }
    if files.len() > 1 {
        warn(format!("only the {entries} of the first file, {}, are listed", path.display()));
    }
    Ok(())
}

fn check_formats(files: &[(&Path, &Trace)]) -> Result<(), Failure> {
    let mut faults = Vec::new();
    for &(path, trace) in files {
        for complaint in listing::check_formats(trace) {
            warn(format!("{}: {complaint}", path.display()));
        }
        faults.extend(trace.check().err().map(|fault| Failure::file(path, fault)));
    }
    Failure::all(faults)
}
