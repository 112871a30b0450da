//! `tep record`

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::{ArgGroup, Args};
use tep_live::{Error, Preset, Recording};

use super::watch::INTERVAL;
use super::{LiveArgs, report_loss, snapshot};
use crate::failure::{Failure, warn};
use crate::input;
use crate::signals::Signals;

/// Record the running kernel's events into a trace.dat
#[derive(Debug, Args)]
#[command(group = ArgGroup::new("events").args(["event", "filter", "preset"]).multiple(true).required(true))]
#[command(after_help = "\
Presets:
  sched    Switches, wake-ups and interrupts    files    System calls, with the names of their files
  io       Block requests and system calls      markers  What programs write to trace_marker

Examples:
  tep record --preset sched,files,markers -- ./app && tep stat
  tep record -e 'btrfs:*' --duration 30 -o btrfs.dat --snapshot kernel")]
pub struct Record {
    /// The file to write
    #[arg(short, long, value_name = "FILE", default_value = input::DEFAULT)]
    output: PathBuf,

    /// Replace the file if it exists
    #[arg(long)]
    force: bool,

    /// Trace what one kind of question needs, as below
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    preset: Vec<Preset>,

    /// Also write the kernel folder, as `tep snapshot` does
    #[arg(long, value_name = "DIR")]
    snapshot: Option<PathBuf>,

    #[command(flatten)]
    live: LiveArgs,
}

impl Record {
    pub fn run(self) -> Result<(), Failure> {
        let signals = Signals::hold_back();
        let add_presets = |session: &mut tep_live::Session| {
            self.preset.iter().try_for_each(|it| session.add_preset(*it))
        };
        let (mut session, unfiltered) = self.live.session(add_presets)?;
        if let Some(event) = unfiltered.iter().find(|it| session.events().any(|own| own == **it)) {
            return Err(Failure::Usage(format!(
                "the kernel cannot apply the filter of {event}; record that whole with -e, and filter when you read"
            )));
        }
        let recording = Recording::new(&mut session, &self.output, self.force).map_err(
            |error| match error {
                Error::Exists(_) => Failure::File(format!("{error}; --force replaces it")),
                other => other.into(),
            },
        )?;
        self.snapshot.iter().try_for_each(|folder| snapshot::write(folder, &signals))?;
        let mut watch = self.live.start(&mut session, signals, false)?;
        if self.live.command.is_empty()
            && self.live.duration.is_none()
            && io::stderr().is_terminal()
        {
            warn("recording; Ctrl-C ends it");
        }
        while watch.check() {
            std::thread::sleep(INTERVAL);
        }
        let written = recording.finish(&session).map_err(Failure::from);
        let counted = report_loss(&session).inspect(|counts| {
            if written.is_ok() {
                warn(format!("{} events are in {}", counts.read, self.output.display()));
            }
        });
        drop(session);
        written.and(counted).and(watch.end_command())
    }
}
