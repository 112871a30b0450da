//! The progress bar.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Work that is done sooner shows no bar.
const DELAY: Duration = Duration::from_millis(100);

/// A bar on standard error, if that is a terminal. Dropping it erases it.
pub struct Progress {
    bar: ProgressBar,
}

impl Progress {
    /// For work that prints nothing until it is done.
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {eta} left")
            .expect("the template is constant");
        let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        Self { bar }
    }

    /// For work that prints as it goes. There is no bar if that goes to a terminal, or to a pipe,
    /// whose reader may well print to the terminal.
    pub fn beside_stdout() -> Self {
        if io::stdout().is_terminal() || stdout_is_pipe().unwrap_or(false) {
            return Self { bar: ProgressBar::hidden() };
        }
        Self::new()
    }

    /// Takes what `Records::progress` gives.
    pub fn set(&self, (done, total): (u64, u64)) {
        if !self.bar.is_hidden() && self.bar.elapsed() >= DELAY {
            self.bar.update(|state| {
                state.set_len(total);
                state.set_pos(done);
            });
        }
    }
}

/// Some shells make their pipes from sockets.
fn stdout_is_pipe() -> io::Result<bool> {
    let kind = File::from(io::stdout().as_fd().try_clone_to_owned()?).metadata()?.file_type();
    Ok(kind.is_fifo() || kind.is_socket())
}
