//! Long work, which lets other Python threads run and stops on Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::prelude::*;
use tep_export::{Error, Progress};

const INTERVAL: Duration = Duration::from_millis(20);

/// Only the main thread sees signals, so the work has a thread of its own while this one looks.
pub fn run<T: Send>(py: Python, work: impl FnOnce(Progress) -> T + Send) -> PyResult<T> {
    let is_stopped = AtomicBool::new(false);
    let progress =
        |_| if is_stopped.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) };
    py.detach(|| {
        std::thread::scope(|scope| {
            let (alive, ended) = mpsc::channel::<()>();
            let worker = std::thread::Builder::new().spawn_scoped(scope, || {
                let _alive = alive;
                work(&progress)
            })?;
            while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                Python::attach(|py| py.check_signals())
                    .inspect_err(|_| is_stopped.store(true, Ordering::Relaxed))?;
            }
            Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    })
}
