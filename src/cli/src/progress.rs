//! The progress bar.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Work that is done sooner shows no bar.
const DELAY: Duration = Duration::from_millis(200);

/// A bar on standard error, if that is a terminal. Dropping it erases it.
pub struct Progress(ProgressBar);

impl Progress {
    /// For work that prints nothing until it is done.
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {eta} left")
            .expect("the template is constant");
        Self(ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear))
    }

    /// For work that prints as it goes. The bar shows only if the output goes to a file: the other
    /// end of a pipe, such as a pager, is likely to be using the terminal.
    pub fn beside_stdout() -> Self {
        let stdout = io::stdout().as_fd().try_clone_to_owned().map(File::from);
        let is_file = stdout.and_then(|file| file.metadata()).is_ok_and(|stdout| stdout.is_file());
        if is_file { Self::new() } else { Self(ProgressBar::hidden()) }
    }

    /// Takes what `Records::progress` gives.
    pub fn set(&self, (done, total): (u64, u64)) {
        if !self.0.is_hidden() && self.0.elapsed() >= DELAY {
            self.0.update(|state| {
                state.set_len(total);
                state.set_pos(done);
            });
        }
    }
}
