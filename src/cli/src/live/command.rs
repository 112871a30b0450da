//! The traced command. Its pid is needed before it runs, so `tep exec` stands in for it until then.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use clap::Args;
use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions};

use crate::failure::{Failure, warn};

/// Stop, and once continued, become the command
#[derive(Debug, Args)]
pub struct Exec {
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Exec {
    pub fn run(self) -> Result<(), Failure> {
        let _ = process::kill_process(process::getpid(), Signal::STOP);
        let error = Command::new(&self.command[0]).args(&self.command[1..]).exec();
        warn(format!("{}: {error}", self.command[0].to_string_lossy()));
        // As in a shell.
        Err(Failure::Status(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }))
    }
}

/// A command that has its pid, and has not begun. Dropping it ends it.
pub struct Held(Option<Child>);

impl Held {
    pub fn new(command: &[OsString], keeps_stdout: bool) -> Result<Self, Failure> {
        let start = || -> io::Result<_> {
            let stdout = if keeps_stdout { io::stderr().into() } else { Stdio::inherit() };
            let child = Command::new("/proc/self/exe")
                .arg0("tep")
                .args(["exec", "--"])
                .args(command)
                .stdout(stdout)
                .spawn()?;
            let (pid, held) = (Pid::from_child(&child), Self(Some(child)));
            let options = WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            rustix::io::retry_on_intr(|| process::waitid(WaitId::Pid(pid), options))?;
            Ok(held)
        };
        start().map_err(|error| Failure::File(format!("cannot start the command: {error}")))
    }

    pub fn pid(&self) -> i32 {
        self.0.as_ref().map_or(0, |child| child.id() as i32)
    }

    pub fn release(mut self) -> Child {
        let child = self.0.take().expect("it is released once");
        let _ = process::kill_process(Pid::from_child(&child), Signal::CONT);
        child
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}
