//! The subcommands that trace the running kernel, and what they share.

mod command;
mod record;
mod snapshot;
mod stream;
mod watch;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use tep_live::{Error, Session, Tracefs};

pub use self::command::Exec;
use self::command::Held;
pub use self::record::Record;
pub use self::snapshot::Snapshot;
pub use self::stream::Stream;
use self::watch::Watch;
use crate::failure::{Failure, warn};
use crate::signals::Signals;

#[derive(Debug, Args)]
struct LiveArgs {
    /// Trace these events: NAME, SYSTEM:NAME, or a glob such as 'block_rq_*'; print is the markers
    #[arg(short, long, value_name = "EVENT", value_delimiter = ',')]
    event: Vec<String>,

    /// Leave out these events, which are named as for --event
    #[arg(short = 'x', long, value_name = "EVENT", value_delimiter = ',')]
    exclude: Vec<String>,

    /// Trace the events that a filter names, if they pass it: 'kmalloc: bytes_req > 4096'
    #[arg(short = 'F', long)]
    filter: Vec<String>,

    /// Trace only the command and its children, and not the whole system
    #[arg(long, requires = "command")]
    follow: bool,

    /// Trace only these threads, and the tasks that they make
    #[arg(long, value_name = "PID", value_delimiter = ',', value_parser = clap::value_parser!(i32).range(1..))]
    pid: Vec<i32>,

    /// Stop after this time, such as 10, 500ms or 2m
    #[arg(long, value_name = "TIME", value_parser = duration)]
    duration: Option<Duration>,

    /// The size of each CPU's buffer in the kernel, in KiB
    #[arg(short, long, value_name = "KIB", value_parser = clap::value_parser!(u32).range(8..))]
    buffer_size: Option<u32>,

    /// Where tracefs is mounted [default: /sys/kernel/tracing]
    #[arg(long, value_name = "DIR")]
    tracefs: Option<PathBuf>,

    /// A command to run. Tracing ends with it, and its exit status is tep's
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let units = [("", 1.0), ("s", 1.0), ("ms", 1e-3), ("m", 60.0), ("min", 60.0), ("h", 3600.0)];
    let seconds = units.iter().find(|it| it.0 == unit).zip(number.trim().parse::<f64>().ok());
    let duration =
        seconds.and_then(|((_, size), number)| Duration::try_from_secs_f64(size * number).ok());
    duration.ok_or("expected seconds, or a number with ms, s, m or h")
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        use tep_file::Error::{Filter, UnknownEvent, UnknownField};
        match error {
            Error::Trace(UnknownEvent { .. } | UnknownField { .. } | Filter { .. }) => {
                Self::Usage(error.to_string())
            }
            _ => Self::File(error.to_string()),
        }
    }
}

impl LiveArgs {
    /// A session with the chosen events, and the events whose filters the kernel cannot apply.
    /// `add_more` adds events before any is taken out. Hold signals back first, as from here on
    /// there is something to remove.
    fn session(
        &self,
        add_more: impl FnOnce(&mut Session) -> tep_live::Result<()>,
    ) -> Result<(Session, Vec<String>), Failure> {
        let tracefs = self.tracefs.as_ref().map_or_else(Tracefs::find, Tracefs::at)?;
        let leftovers = tracefs.leftovers();
        if !leftovers.is_empty() {
            warn(format!(
                "a tep that was killed is still tracing; as root, end that with:\n  {}",
                leftovers.join("\n  ")
            ));
        }
        let mut session = Session::new(&tracefs)?;
        self.buffer_size.into_iter().try_for_each(|kib| session.set_buffer_size(kib))?;
        self.event.iter().try_for_each(|pattern| session.add(pattern.trim()))?;
        add_more(&mut session)?;
        let unfiltered = session.add_filters(&self.filter)?;
        self.exclude.iter().try_for_each(|pattern| session.remove(pattern.trim()))?;
        if session.events().next().is_none() {
            return Err(Failure::Usage("--exclude leaves no event to trace".into()));
        }
        Ok((session, unfiltered))
    }

    /// Starts the session, and then the command. With `keeps_stdout`, the command's output goes to
    /// standard error.
    fn start(
        &self,
        session: &mut Session,
        signals: Signals,
        keeps_stdout: bool,
    ) -> Result<Watch, Failure> {
        let held = (!self.command.is_empty())
            .then(|| Held::new(&self.command, keeps_stdout))
            .transpose()?;
        let followed: Vec<_> =
            held.iter().filter(|_| self.follow).map(Held::pid).chain(self.pid.clone()).collect();
        if let Some(pid) =
            self.pid.iter().find(|pid| !PathBuf::from(format!("/proc/{pid}")).exists())
        {
            return Err(Failure::Usage(format!("no task has the pid {pid}")));
        }
        if !followed.is_empty() {
            session.follow(&followed)?;
        }
        session.start()?;
        session.take_notes().into_iter().for_each(warn);
        // A signal during the set-up ends the run before the command begins.
        let command = held.filter(|_| !signals.has_come()).map(Held::release);
        Ok(Watch::new(session.stopper(), signals, self.duration, command))
    }
}

/// Says how many events were lost, if any.
fn report_loss(session: &Session) -> Result<tep_live::Counts, Failure> {
    let counts = session.counts()?;
    if counts.lost > 0 {
        let larger = session
            .buffer_size()
            .map_or("".into(), |kib| format!(", such as -b {}", kib.saturating_mul(8)));
        warn(format!(
            "{} events were read and {} lost; give the buffers more room with --buffer-size{larger}",
            counts.read, counts.lost
        ));
    }
    Ok(counts)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_duration_takes_its_unit() {
        for (text, milliseconds) in [("2", 2000), ("0.5s", 500), (" 30 MS", 30), ("2m", 120_000)] {
            assert_eq!(super::duration(text).unwrap().as_millis(), milliseconds);
        }
        assert!(["", "-1", "1d", "inf"].iter().all(|text| super::duration(text).is_err()));
    }
}
