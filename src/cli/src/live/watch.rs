//! What ends a session: its time, its command's end, or a signal.

use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tep_live::Stopper;

use crate::failure::Failure;
use crate::signals::Signals;

/// How often to look.
pub const INTERVAL: Duration = Duration::from_millis(20);
/// A terminal sends its signal to the command too, which gets this long to end before we pass it on.
const GRACE: Duration = Duration::from_millis(300);

pub struct Watch {
    pub stopper: Stopper,
    pub signals: Signals,
    end: Option<Instant>,
    command: Option<Child>,
}

impl Watch {
    pub fn new(
        stopper: Stopper,
        signals: Signals,
        duration: Option<Duration>,
        command: Option<Child>,
    ) -> Self {
        Self {
            stopper,
            signals,
            end: duration.and_then(|it| Instant::now().checked_add(it)),
            command,
        }
    }

    fn has_command_ended(&mut self) -> bool {
        self.command.as_mut().is_some_and(|child| !matches!(child.try_wait(), Ok(None)))
    }

    /// Stops the session if it is time to. Returns whether it goes on.
    pub fn check(&mut self) -> bool {
        if self.signals.has_come()
            || self.end.is_some_and(|end| Instant::now() >= end)
            || self.has_command_ended()
        {
            self.stopper.stop();
        }
        !self.stopper.is_stopped()
    }

    /// Ends the command if it still runs, and gives its status. Call this once the instance is gone:
    /// the wait may be long, and a second signal then ends tep.
    pub fn end_command(&mut self) -> Result<(), Failure> {
        let (signal, start) = (self.signals.take(), Instant::now());
        while signal.is_some()
            && self.command.is_some()
            && !self.has_command_ended()
            && start.elapsed() < GRACE
        {
            std::thread::sleep(INTERVAL);
        }
        let was_running = !self.has_command_ended();
        let Some(child) = &mut self.command else { return Ok(()) };
        if was_running {
            let _ = kill_process(
                Pid::from_child(child),
                signal.and_then(Signal::from_named_raw).unwrap_or(Signal::TERM),
            );
        }
        let status = loop {
            self.signals.deliver();
            match child
                .try_wait()
                .map_err(|error| Failure::File(format!("the command: {error}")))?
            {
                Some(status) => break status,
                None => std::thread::sleep(INTERVAL),
            }
        };
        // That we ended it, because the time was up or our output was closed, is no fault of its own.
        let is_by_us =
            was_running && signal.is_none() && status.signal() == Some(Signal::TERM.as_raw());
        match status.code().or(status.signal().map(|signal| 128 + signal)) {
            Some(code @ 1..) if !is_by_us => Err(Failure::Status(code as u8)),
            _ => Ok(()),
        }
    }
}
