//! `tep stream`

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use clap::{ArgGroup, Args};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use tep_export::{Export, Format};
use tep_file::{Filter, Selection, Trace};
use tep_live::Session;
use tep_report::Escaped;
use tep_report::report::{self, Input, LineFilter, Options};

use super::watch::{INTERVAL, Watch};
use super::{LiveArgs, report_loss};
use crate::failure::Failure;
use crate::signals::Signals;

/// A pipe that has any room takes this much without blocking.
const PIPE_BUF: usize = 4096;
const MOST_PENDING: usize = 64 << 10;
/// After a signal, a reader that takes nothing for this long is given up.
const PATIENCE: Duration = Duration::from_secs(1);

/// Print the running kernel's events as they come
#[derive(Debug, Args)]
#[command(group = ArgGroup::new("events").args(["event", "filter"]).multiple(true).required(true))]
#[command(after_help = "\
Examples:
  tep stream -e sched_process_exec                    Every program that starts, until Ctrl-C
  tep stream -e 'block_rq_*' --json --duration 10     Ten seconds of disk requests
  tep stream -F 'kmalloc: bytes_req > 65536'          Only large allocations
  tep stream -e 'sys_e*_openat' --syscalls --follow -- make")]
pub struct Stream {
    /// Write the JSON of `tep export json`, and not the text of `tep report`
    #[arg(long)]
    json: bool,

    /// Add each event's printed text to the JSON
    #[arg(long, requires = "json")]
    text: bool,

    /// Print times to the nanosecond
    #[arg(short = 't', long, conflicts_with = "json")]
    nanoseconds: bool,

    /// Print system calls as strace does
    #[arg(long, conflicts_with = "json")]
    syscalls: bool,

    #[command(flatten)]
    live: LiveArgs,
}

/// Standard output. It never blocks for long, so that the session ends on time whatever its reader does.
#[derive(Clone, Default)]
struct Output(Arc<Mutex<Pending>>);

#[derive(Default)]
struct Pending {
    bytes: Vec<u8>,
    /// `None` until the session has started.
    watch: Option<Watch>,
    /// The first failure. It has stopped the session.
    error: Option<io::Error>,
}

impl Stream {
    pub fn run(self) -> Result<(), Failure> {
        let signals = Signals::hold_back();
        let (mut session, _) = self.live.session(|_| Ok(()))?;
        session.follow_names();
        session.leave_out_this_thread();
        let output = Output::default();
        let ticking = output.clone();
        let trace = session.trace_with(move || ticking.lock().drain())?;
        let chosen = self.choose(&session, &trace).predicate().map_err(tep_live::Error::from)?;
        output.lock().watch = Some(self.live.start(&mut session, signals, self.json)?);

        let out: Box<dyn Write + Send> = if io::stdout().is_terminal() {
            Box::new(Escaped::new(output.clone()))
        } else {
            Box::new(output.clone())
        };
        let printed = self.print(&trace, chosen, out);
        session.stopper().stop();
        let counted = report_loss(&session);
        drop((trace, session));
        let Pending { watch, error, .. } = std::mem::take(&mut *output.lock());
        let status = watch.map_or(Ok(()), |mut watch| watch.end_command());
        match error {
            Some(error) if error.kind() == ErrorKind::BrokenPipe => status,
            Some(error) => Err(Failure::writing(error)),
            None => printed.and(counted).and(status),
        }
    }

    /// A filter narrows only the events that it names.
    fn choose<'t>(&self, session: &Session, trace: &'t Trace) -> Selection<'t> {
        let mut chosen = session
            .events()
            .fold(trace.select().with_names_at_the_time(), |all, name| all.event(&name));
        if !self.live.filter.is_empty() {
            let filters: Vec<_> =
                self.live.filter.iter().flat_map(|it| Filter::new(trace.schema(), it)).collect();
            let others =
                trace.event_types().iter().filter(|kind| !filters.iter().any(|it| it.covers(kind)));
            let others = others.map(|kind| format!("{}/{}", kind.system(), kind.name()));
            chosen = self
                .live
                .filter
                .iter()
                .cloned()
                .chain(others)
                .fold(chosen, |all, text| all.filter(&text));
        }
        chosen
    }

    fn print(
        &self,
        trace: &Trace,
        wanted: tep_file::Predicate,
        mut out: Box<dyn Write + Send>,
    ) -> Result<(), Failure> {
        let failure = |error: &dyn ToString| Failure::File(error.to_string());
        if self.json {
            let export = Export::new(trace).only(wanted);
            return if self.text { export.text() } else { export }
                .write(Format::Json, out)
                .map_err(|it| failure(&it));
        }
        let options = Options {
            nanoseconds: self.nanoseconds,
            syscalls: self.syscalls,
            ..Options::default()
        };
        let (name, filter, shown_filters) = (String::new(), LineFilter::default(), Vec::new());
        let input =
            Input { name, trace, wanted, filter, shown_filters, tracker: None, symbolizer: None };
        let outcomes =
            report::report(vec![input], &options, &mut out, &|_| {}).map_err(Failure::writing)?;
        outcomes.into_iter().find_map(|it| it.fault).map_or(Ok(()), |fault| Err(failure(&fault)))
    }
}

impl Output {
    fn lock(&self) -> MutexGuard<'_, Pending> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Pending {
    fn drain(&mut self) {
        let Some(watch) = &mut self.watch else { return };
        if let Err(error) = write_all(&self.bytes, watch) {
            watch.stopper.stop();
            self.error.get_or_insert(error);
        }
        self.bytes.clear();
    }

    fn outcome(&self) -> io::Result<()> {
        self.error.as_ref().map_or(Ok(()), |error| Err(error.kind().into()))
    }
}

/// Even with nothing to write, it notices that the reader has gone.
fn write_all(mut bytes: &[u8], watch: &mut Watch) -> io::Result<()> {
    let (stdout, mut last_progress) = (io::stdout(), Instant::now());
    watch.check();
    loop {
        let wait = Timespec {
            tv_sec: 0,
            tv_nsec: if bytes.is_empty() { 0 } else { INTERVAL.as_nanos() as _ },
        };
        let mut state = [PollFd::new(&stdout, PollFlags::OUT)];
        rustix::io::retry_on_intr(|| poll(&mut state, Some(&wait)))?;
        if state[0].revents().intersects(PollFlags::ERR | PollFlags::HUP) {
            return Err(ErrorKind::BrokenPipe.into());
        } else if bytes.is_empty() {
            return Ok(());
        } else if !state[0].revents().is_empty() {
            bytes = &bytes[rustix::io::write(&stdout, &bytes[..bytes.len().min(PIPE_BUF)])?..];
            last_progress = Instant::now();
        } else if !watch.check() && watch.signals.has_come() && last_progress.elapsed() > PATIENCE {
            return Err(io::Error::other(
                "its reader takes nothing, so the last records are dropped",
            ));
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut pending = self.lock();
        pending.outcome()?;
        pending.bytes.extend_from_slice(bytes);
        if pending.bytes.len() >= MOST_PENDING {
            pending.drain();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let mut pending = self.lock();
        pending.drain();
        pending.outcome()
    }
}
