//! The progress bar.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Work that is done sooner shows no bar.
const DELAY: Duration = Duration::from_millis(100);

/// A bar on standard error, if that is a terminal. Dropping it erases it.
pub struct Progress {
    bar: ProgressBar,
    /// Whether the bar has the terminal to itself; found out when it is first due.
    is_alone: OnceLock<bool>,
}

impl Progress {
    /// For work that prints nothing until it is done.
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {eta} left")
            .expect("the template is constant");
        let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        Self { bar, is_alone: OnceLock::new() }
    }

    /// For work that prints as it goes. There is no bar if that reaches the terminal.
    pub fn beside_stdout() -> Self {
        let is_alone = if io::stdout().is_terminal() { false.into() } else { OnceLock::new() };
        Self { is_alone, ..Self::new() }
    }

    /// Takes what `Records::progress` gives.
    pub fn set(&self, (done, total): (u64, u64)) {
        let is_due = !self.bar.is_hidden() && self.bar.elapsed() >= DELAY;
        if is_due && *self.is_alone.get_or_init(|| !pipe_reaches_terminal()) {
            self.bar.update(|state| {
                state.set_len(total);
                state.set_pos(done);
            });
        }
    }
}

/// Whether the output is piped, and a process such as `less` or `grep` reads a pipe and writes to
/// the terminal. A bar would garble its text.
fn pipe_reaches_terminal() -> bool {
    let target = |process: &Path, file: &str| fs::read_link(process.join("fd").join(file)).ok();
    let is_pipe = |process: &Path, file| {
        target(process, file).is_some_and(|target| target.to_string_lossy().starts_with("pipe:"))
    };
    let own = Path::new("/proc/self");
    let mut processes = fs::read_dir("/proc").into_iter().flatten().flatten().map(|it| it.path());
    is_pipe(own, "1")
        && processes.any(|it| is_pipe(&it, "0") && target(&it, "1") == target(own, "2"))
}
